//! Splitting a line of G-code into tokens that remember their bytes.

use std::ops::Range;

use crate::formats::program::text::{self, quoted};
use crate::{Error, Result};

const MOST_TOKENS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A letter, here in upper case, and perhaps a number.
    Word(u8),
    /// `#901=4000` or `LPW=LPWW`.
    Assignment,
    /// In parentheses. What follows `;` makes no token.
    Comment,
    /// `/` at the start.
    BlockDelete,
    /// Anything else, up to the next space.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
    /// The number of a word, the right side of an assignment, or the inside of a comment.
    pub argument: Range<usize>,
    pub value: Option<f64>,
    /// Whether something has understood it.
    pub used: bool,
}

/// Replaces `tokens` with those of `line`. With `exponents`, `1e2` is one number and not `1 E2`.
pub fn split(line: &[u8], exponents: bool, tokens: &mut Vec<Token>) -> Result<()> {
    tokens.clear();
    let run = |from: usize, test: fn(&u8) -> bool| from + line[from..].iter().take_while(|byte| test(byte)).count();
    // Tape padding and DOS's end-of-file mark count as spaces.
    let skip_spaces = |from| run(from, |byte| matches!(byte, b' ' | b'\t' | 0 | 0x0c | 0x1a));
    let mut start = skip_spaces(0);
    while let Some(&first) = line.get(start) {
        let name_end = match (first, line.get(start + 1)) {
            (b'#' | b'$', _) => run(start + 1, u8::is_ascii_alphanumeric),
            (_, Some(second)) if first.is_ascii_alphabetic() && second.is_ascii_alphabetic() => {
                start + line[start..].iter().take(32).take_while(|byte| byte.is_ascii_alphanumeric()).count()
            }
            _ => start,
        };
        let (kind, argument, end) = match first {
            b';' => break,
            b'%' if tokens.is_empty() => break,
            b'/' if tokens.iter().all(|token| token.kind == Kind::Word(b'N')) => {
                (Kind::BlockDelete, start..start, start + 1)
            }
            b'(' => match comment_end(&line[start..]) {
                Some(length) => (Kind::Comment, start + 1..start + length, start + length + 1),
                None => (Kind::Unknown, start..start, line.len()),
            },
            _ if name_end > start && line.get(skip_spaces(name_end)) == Some(&b'=') => {
                let from = skip_spaces(skip_spaces(name_end) + 1);
                let end = run(from, |byte| !b" \t(;".contains(byte));
                (Kind::Assignment, from..end, end)
            }
            _ if first.is_ascii_alphabetic() => {
                let from = skip_spaces(start + 1);
                let end = number_end(line, from);
                let end = if end > from { exponent_end(line, start, end, exponents)? } else { start + 1 };
                (Kind::Word(first.to_ascii_uppercase()), from.min(end)..end, end)
            }
            _ => (Kind::Unknown, start..start, run(start + 1, |byte| !b" \t(;".contains(byte))),
        };
        let value = text::number(&line[argument.clone()]);
        let kind =
            if matches!(kind, Kind::Word(_)) && value.is_none() && !argument.is_empty() { Kind::Unknown } else { kind };
        tokens.push(Token { kind, span: start..end, argument, value, used: false });
        if tokens.len() > MOST_TOKENS {
            return Err(Error::input(format!("the line has more than the limit of {MOST_TOKENS} words")));
        }
        start = skip_spaces(end);
    }
    Ok(())
}

/// Where the parenthesis that closes the one at the start is. If they do not balance, the first.
fn comment_end(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let balanced = text.iter().position(|&byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    });
    balanced.or_else(|| text.iter().position(|&byte| byte == b')'))
}

/// The end of the signs, digits and points that start at `from`.
fn number_end(line: &[u8], from: usize) -> usize {
    let digits = from + usize::from(matches!(line.get(from), Some(b'+' | b'-')));
    digits + line[digits..].iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count()
}

/// The end of the word at `start`, whose digits end at `end` unless an exponent follows.
fn exponent_end(line: &[u8], start: usize, end: usize, exponents: bool) -> Result<usize> {
    let [mark @ (b'e' | b'E'), next, ..] = line[end..] else { return Ok(end) };
    let after = number_end(line, end + 1);
    if after == end + 1 || line[start].eq_ignore_ascii_case(&b'G') || line[start].eq_ignore_ascii_case(&b'M') {
        return Ok(end);
    }
    let spaced = start > 0 && line[start - 1] == b' ';
    if !exponents
        && (next == b'+' || (next == b'-' && spaced) || mark.is_ascii_lowercase() != line[start].is_ascii_lowercase())
    {
        let word = quoted(&line[start..after]);
        return Err(Error::input(format!(
            "{word} is either a number with an exponent or two words; put a space before the E, or set `exponents = true` in the machine's profile"
        )));
    }
    Ok(if exponents { after } else { end })
}
