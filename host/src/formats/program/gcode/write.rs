//! Writing G-code back with planned powers, feeds and dwells.

use std::f64::consts::{PI, TAU};

use super::Dialect;
use super::interpreter::{Action, Block, Interpreter};
use super::motion::Motion;
use super::split::{self, Word};
use super::token::{Kind, Token};
use crate::formats::program::Notes;
use crate::formats::program::cuts::{Cuts, Stroke};
use crate::formats::program::text::{self, Edit, Line, fixed, lines};
use crate::{Error, Result};

/// The program with the changes of `cuts`, and every other byte as it was.
pub fn rewrite(bytes: &[u8], first_line: usize, dialect: &Dialect, cuts: &Cuts) -> Result<Vec<u8>> {
    let mut machine = Interpreter::new(dialect, bytes);
    let mut writer = Writer {
        dialect,
        cuts,
        newline: text::newline(bytes),
        out: Vec::new(),
        power: None,
        feed: None,
        idle_at: None,
    };
    let mut strokes = cuts.strokes.iter().peekable();
    let mut notes = Notes::default();
    for line in lines(bytes, first_line) {
        writer.out.extend_from_slice(line.mark);
        if machine.laser.is_idle() {
            writer.idle_at = Some(writer.out.len());
        }
        let block = machine.run(line, &mut notes)?;
        let next_power = strokes.peek().map(|stroke| stroke.pieces[0].power);
        let stroke = strokes.next_if(|stroke| stroke.line == line.number);
        writer.line(line, &machine, &block, stroke, next_power).map_err(|error| error.at_line(line.number))?;
        writer.out.extend_from_slice(line.ending);
    }
    Ok(writer.out)
}

struct Writer<'a> {
    dialect: &'a Dialect,
    cuts: &'a Cuts,
    newline: &'a [u8],
    out: Vec<u8>,
    /// W, as the program written so far leaves it, if we have set it.
    power: Option<f64>,
    /// mm/min, if we have left it other than the original has it.
    feed: Option<f64>,
    /// The last place in `out`, since the beam was last on, at which a dwell would be dark.
    idle_at: Option<usize>,
}

impl Writer<'_> {
    fn line(
        &mut self,
        line: Line,
        machine: &Interpreter,
        block: &Block,
        stroke: Option<&Stroke>,
        next_power: Option<f64>,
    ) -> Result<()> {
        if let Some(stroke) = stroke {
            self.add_dwell(stroke)?;
            self.idle_at = None;
        }
        let mut edits = Vec::new();
        if let Some(word) = &block.power_word {
            // A power of 0 switches the beam off, so it stays.
            self.power = next_power.or(self.power).filter(|_| word.value > 0.0);
            edits.extend(self.power.map(|power| (word.span.clone(), self.cuts.word(power))));
            if self.dialect.power_waits_for_beam_on && machine.laser.gate() {
                self.power = None;
            }
        }
        let feed = self.feed_word(machine, block, stroke.map_or(1.0, |stroke| stroke.feed_factor));
        let pieces = stroke.map_or_else(Vec::new, |stroke| short_of_turns(stroke, &block.action));
        let ends: Vec<f64> = pieces.iter().map(|&(end, _)| end).collect();
        let (code, mut words) = if ends.len() > 1 {
            split::pieces(&block.action, &ends, line.content, machine)
        } else {
            (0, vec![Vec::new()])
        };
        words[0].extend(feed);

        // A stop or an end acts after the line's move, so it goes on the last piece.
        let is_stop = |token: &&Token| {
            token.kind == Kind::Word(b'M') && !token.used && matches!(token.value, Some(0.0 | 1.0 | 2.0 | 30.0))
        };
        let stops: Vec<&Token> = machine.tokens.iter().filter(|token| ends.len() > 1 && is_stop(token)).collect();
        let optional = machine.tokens.iter().any(|token| token.kind == Kind::BlockDelete);
        for (index, mut words) in words.into_iter().enumerate() {
            if index > 0 {
                self.out.extend_from_slice(self.newline);
            }
            if let Some(&(_, power)) = pieces.get(index) {
                words.extend(self.set_power(power, matches!(block.action, Action::Move(_))));
            }
            if index == 0 {
                let is_arc_word = |token: &&Token| {
                    matches!(token.kind, Kind::Word(b'R' | b'P'))
                        && !token.used
                        && ends.len() > 1
                        && matches!(code, 2 | 3)
                };
                let dropped = machine.tokens.iter().filter(is_arc_word).chain(stops.iter().copied());
                edits.extend(dropped.map(|token| (token.span.clone(), String::new())));
                edits.extend(words.into_iter().map(|word| placed(word, line.content, &machine.tokens)));
                text::apply(line.content, std::mem::take(&mut edits), &mut self.out);
            } else {
                self.out.extend_from_slice(format!("{}G{code}", if optional { "/" } else { "" }).as_bytes());
                for (letter, number) in words {
                    self.out.extend([b' ', letter].into_iter().chain(number.bytes()));
                }
            }
        }
        for stop in stops {
            self.out.push(b' ');
            self.out.extend_from_slice(&line.content[stop.span.clone()]);
        }
        Ok(())
    }

    /// The F word that the line needs to move at `factor` times its programmed feed, if it needs one.
    fn feed_word(&mut self, machine: &Interpreter, block: &Block, factor: f64) -> Option<Word> {
        if machine.tokens.iter().any(|token| token.kind == Kind::Word(b'F') && !token.used) {
            self.feed = None;
        }
        let Action::Move(motion) = &block.action else { return None };
        let programmed = motion.feed?;
        let wanted = (factor != 1.0).then_some(programmed * factor);
        (std::mem::replace(&mut self.feed, wanted) != wanted).then(|| {
            let value = wanted.unwrap_or(programmed) / machine.modes.scale;
            (b'F', fixed(value, if wanted.is_some() { 4 } else { 9 }))
        })
    }

    /// Changes the power if need be: by a word for the coming move, or by lines of its own.
    fn set_power(&mut self, power: f64, moving: bool) -> Option<Word> {
        if self.power.replace(power) == Some(power) {
            return None;
        }
        let number = self.cuts.word(power);
        if let Some(letter) = self.dialect.power[0].lone_letter().filter(|_| moving && self.dialect.power_on_move) {
            return Some((letter, number));
        }
        for command in self.dialect.power_change.replace("{}", &number).lines() {
            self.out.extend_from_slice(command.as_bytes());
            self.out.extend_from_slice(self.newline);
        }
        None
    }

    fn add_dwell(&mut self, stroke: &Stroke) -> Result<()> {
        if stroke.dwell_before == 0.0 {
            return Ok(());
        }
        let &(letter, per_second) = self
            .dialect
            .dwell
            .first()
            .ok_or_else(|| Error::input("the machine's profile needs `dwell` before one can be added"))?;
        let at = self.idle_at.unwrap_or_else(|| {
            // The beam was left switched on through a rapid.
            self.set_power(0.0, false);
            self.out.len()
        });
        // Some controllers read a whole number in milliseconds, whatever they make of `5.0`.
        let length = if per_second == 1.0 {
            format!("{:?}", stroke.dwell_before)
        } else {
            fixed(stroke.dwell_before * per_second, 0)
        };
        let dwell = format!("G4 {}{length}", char::from(letter));
        self.out.splice(at..at, dwell.bytes().chain(self.newline.iter().copied()));
        Ok(())
    }
}

/// Each piece's end and power. A cut arc's pieces stay short of a whole turn, since one that ends
/// near its start could be read as a whole turn or as none.
fn short_of_turns(stroke: &Stroke, action: &Action) -> Vec<(f64, f64)> {
    /// mm.
    const LEAST_GAP: f64 = 0.05;
    let least_parts = match action {
        Action::Move(Motion { arc: Some(arc), .. }) if stroke.pieces.len() > 1 => {
            arc.sweep.abs() / (TAU - LEAST_GAP / arc.radius()).max(PI)
        }
        _ => 0.0,
    };
    let mut pieces = Vec::new();
    for piece in &stroke.pieces {
        let parts = ((piece.end - piece.start) * least_parts).ceil().max(1.0);
        pieces.extend(
            (1..parts as usize)
                .map(|part| (piece.start + (piece.end - piece.start) * part as f64 / parts, piece.power)),
        );
        pieces.push((piece.end, piece.power));
    }
    pieces
}

/// The edit that gives a line this word: in place of its own, or after its last word.
fn placed((letter, number): Word, line: &[u8], tokens: &[Token]) -> Edit {
    let own = |token: &&Token| token.kind == Kind::Word(letter);
    // The word of a dwell is marked as used, but so is the E of `M67 E0` on a line that moves.
    if let Some(token) = tokens.iter().rfind(|token| own(token) && !token.used).or_else(|| tokens.iter().rfind(own)) {
        return (token.argument.clone(), number);
    }
    let last = tokens.iter().rfind(|token| token.kind != Kind::Comment).map_or(0..0, |token| token.span.clone());
    let letter =
        if line.get(last.start).is_some_and(u8::is_ascii_lowercase) { letter.to_ascii_lowercase() } else { letter };
    (last.end..last.end, format!(" {}{number}", char::from(letter)))
}
