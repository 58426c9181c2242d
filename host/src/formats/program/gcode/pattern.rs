//! A profile's commands, such as `M67 E0 Q{}`, and finding them in a line.

use std::ops::Range;

use super::token::{self, Kind, Token};
use crate::formats::program::text;

/// Stands for `{}` while a pattern is split, and is no number that a profile would hold.
const PLACEHOLDER: &str = "987654321.125";

#[derive(Clone, Debug, PartialEq)]
enum Argument {
    /// `{}`.
    Captured,
    /// None was given, so any will do.
    Any,
    /// None was given to a letter of arcs, so it must have none: the I of `M3 I` is no centre.
    Bare,
    Number(f64),
    /// In upper case without spaces.
    Text(Vec<u8>),
    /// `{}` within a comment, after this text.
    CapturedAfter(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq)]
struct Part {
    kind: Kind,
    /// Of an assignment, with its `=`.
    name: Vec<u8>,
    argument: Argument,
}

/// Tokens that make a command when a line has them all, in any order.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// As the profile has it.
    pub text: String,
    parts: Vec<Part>,
    /// Whether it ends in `*`, and so takes the rest of the line.
    pub takes_rest: bool,
}

/// A number that `{}` matched.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    pub span: Range<usize>,
    pub value: f64,
}

fn squeezed(bytes: &[u8]) -> impl Iterator<Item = u8> {
    bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_uppercase)
}

impl Pattern {
    /// Nothing, unless `text` is G-code with `{}` just `captures` times.
    pub fn new(text: &str, captures: usize) -> Option<Self> {
        let body = text.trim().strip_suffix('*');
        let filled = body.unwrap_or(text).replace("{}", PLACEHOLDER);
        let (line, mut tokens) = (filled.as_bytes(), Vec::new());
        token::split(line, false, &mut tokens).ok()?;
        let part = |token: &Token| {
            let written = filled.get(token.argument.clone())?;
            let argument = match (token.kind, written.strip_suffix(PLACEHOLDER), token.value) {
                (Kind::Unknown, ..) => return None,
                (Kind::Comment, Some(before), _) => Argument::CapturedAfter(squeezed(before.as_bytes()).collect()),
                (_, Some(""), _) => Argument::Captured,
                _ if written.contains(PLACEHOLDER) => return None,
                (Kind::Word(b'I'..=b'K' | b'R'), ..) if written.is_empty() => Argument::Bare,
                _ if written.is_empty() => Argument::Any,
                (_, _, Some(value)) => Argument::Number(value),
                _ => Argument::Text(squeezed(written.as_bytes()).collect()),
            };
            Some(Part {
                kind: token.kind,
                name: squeezed(&line[token.span.start..token.argument.start]).collect(),
                argument,
            })
        };
        let parts: Vec<Part> =
            tokens.iter().filter(|token| token.kind != Kind::BlockDelete).map(part).collect::<Option<_>>()?;
        let found =
            parts.iter().filter(|part| matches!(part.argument, Argument::Captured | Argument::CapturedAfter(_)));
        (!parts.is_empty() && found.count() == captures).then(|| Self {
            text: text.into(),
            parts,
            takes_rest: body.is_some(),
        })
    }

    /// The letter, if the pattern is a single word.
    pub fn lone_letter(&self) -> Option<u8> {
        if let [Part { kind: Kind::Word(letter), .. }] = self.parts[..] { Some(letter) } else { None }
    }

    /// Whether it has every token of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        other.parts.iter().all(|part| self.parts.contains(part))
    }

    /// Whether the line has the command.
    #[inline]
    pub fn occurs(&self, line: &[u8], tokens: &[Token]) -> bool {
        self.parts.iter().all(|part| tokens.iter().any(|token| part.fit(line, token).is_some()))
    }

    /// If the line has the command, marks its tokens as used and gives what `{}` matched, if anything.
    pub fn take(&self, line: &[u8], tokens: &mut [Token]) -> Option<Option<Capture>> {
        if !self.occurs(line, tokens) {
            return None;
        }
        let mut captured = None;
        for part in &self.parts {
            let (token, capture) = tokens.iter_mut().find_map(|token| part.fit(line, token).map(|fit| (token, fit)))?;
            if capture.is_some() && token.used {
                return None;
            }
            token.used = true;
            captured = captured.or(capture);
        }
        if self.takes_rest {
            let start = self.start(line, tokens)?;
            // On a line that the laser obeys, another command or a garbled number must not go unseen.
            let is_parameter =
                |token: &&mut Token| matches!(token.kind, Kind::Word(letter) if !b"GM".contains(&letter));
            tokens[start + 1..].iter_mut().take_while(is_parameter).for_each(|token| token.used = true);
        }
        Some(captured)
    }

    /// The index of the command's first token, if the line has the command.
    pub fn start(&self, line: &[u8], tokens: &[Token]) -> Option<usize> {
        self.occurs(line, tokens).then(|| tokens.iter().position(|token| self.parts[0].fit(line, token).is_some()))?
    }
}

impl Part {
    /// Nearly every token is of another kind, so that test is kept cheap.
    #[inline(always)]
    fn fit(&self, line: &[u8], token: &Token) -> Option<Option<Capture>> {
        if token.kind == self.kind { self.fit_argument(line, token) } else { None }
    }

    fn fit_argument(&self, line: &[u8], token: &Token) -> Option<Option<Capture>> {
        let name = || squeezed(&line[token.span.start..token.argument.start]);
        if self.kind == Kind::Assignment && !name().eq(self.name.iter().copied()) {
            return None;
        }
        let Range { start, end } = token.argument;
        match &self.argument {
            Argument::Any => Some(None),
            Argument::Bare => (start == end).then_some(None),
            Argument::Number(number) => (token.value == Some(*number)).then_some(None),
            Argument::Text(text) => squeezed(&line[start..end]).eq(text.iter().copied()).then_some(None),
            Argument::Captured => Some(Some(Capture { span: start..end, value: token.value? })),
            Argument::CapturedAfter(before) => {
                let mut from = start;
                for expected in before {
                    from = end - line[from..end].trim_ascii_start().len();
                    from += line[from..end].first().filter(|byte| byte.eq_ignore_ascii_case(expected)).map(|_| 1)?;
                }
                from = end - line[from..end].trim_ascii_start().len();
                let span = from..from + line[from..end].trim_ascii_end().len();
                Some(Some(Capture { value: text::number(&line[span.clone()])?, span }))
            }
        }
    }
}
