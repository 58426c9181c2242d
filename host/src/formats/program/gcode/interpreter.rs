//! Running G-code a line at a time.

use super::Dialect;
use super::frame::Frame;
use super::laser::Laser;
use super::modes::{Axes, Modes, Requests};
use super::motion::{AXES, Motion, Position, Words};
use super::pattern::Capture;
use super::refusal::{two_words, unknown};
use super::token::{Kind, Token};
use crate::formats::program::Notes;
use crate::formats::program::text::Line;
use crate::{Error, Result};

/// What a line does that takes time or moves the beam.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::large_enum_variant, reason = "there is one at a time, and most are moves")]
pub enum Action {
    #[default]
    Nothing,
    /// Its length in seconds, the letter that gave it, and that letter's units in a second.
    Dwell(f64, u8, f64),
    Move(Motion),
}

/// What one line does.
#[derive(Default)]
pub struct Block {
    pub action: Action,
    /// During the action, in the power word's units.
    pub power: f64,
    /// Whether that power follows speed.
    pub scaled: bool,
    pub power_word: Option<Capture>,
}

/// A machine's state as a program runs.
pub struct Interpreter<'a> {
    dialect: &'a Dialect,
    /// Those of the last line.
    pub tokens: Vec<Token>,
    pub modes: Modes,
    pub laser: Laser<'a>,
    pub position: Position,
    /// mm/min.
    pub feed: Option<f64>,
    frame: Frame,
    ended: bool,
}

impl<'a> Interpreter<'a> {
    /// The machine before the first line of `program`.
    pub fn new(dialect: &'a Dialect, program: &[u8]) -> Self {
        let switches_on = || dialect.is_used(program, dialect.switches().map(|(on, _)| on));
        let by_power = dialect.beam_off.is_empty() || (dialect.beam_on_is_optional && !switches_on());
        let laser = Laser::new(dialect, by_power);
        Self {
            dialect,
            tokens: Vec::new(),
            modes: Modes::default(),
            laser,
            position: [0.0; 10],
            feed: None,
            frame: Frame::default(),
            ended: false,
        }
    }

    /// Runs a line.
    pub fn run(&mut self, line: Line, notes: &mut Notes) -> Result<Block> {
        self.obey(line, notes).map_err(|error| error.at_line(line.number))
    }

    fn obey(&mut self, Line { number, content, .. }: Line, notes: &mut Notes) -> Result<Block> {
        let dialect = self.dialect;
        let split = dialect.split(content, &mut self.tokens);
        if self.ended {
            if self.tokens.iter().any(|token| matches!(token.kind, Kind::Word(b'G' | b'X' | b'Y' | b'Z'))) {
                notes.warn(number, "this comes after the program's end, so it is never run");
            }
            return Ok(Block::default());
        }
        if let Some(ignored) = split? {
            notes.pass_over(&ignored.text);
        }
        let mut dwell = None;
        let power_word = self.laser.obey(content, &mut self.tokens, |tokens| {
            dwell = take_dwell(dialect, tokens);
            for pattern in dialect.ignore.iter().filter(|pattern| pattern.take(content, tokens).is_some()) {
                notes.pass_over(&pattern.text);
            }
        })?;
        let (requests, mut words) = self.read_codes(content, notes)?;
        if let Some(feed) = words.take(b'F') {
            self.feed = Some(feed * self.modes.scale);
        }
        let motion = self.read_axes(number, &requests, &mut words)?;
        if let Some(letter) = words.left() {
            let token = self.tokens.iter().find(|token| token.kind == Kind::Word(letter) && !token.used);
            return Err(unknown(content, token.map_or(content, |token| &content[token.span.clone()])));
        }

        let mut block = Block { power_word, ..Block::default() };
        match (dwell.transpose()?, motion) {
            (Some(_), Some(_)) => return Err(Error::input("a dwell and a move need a line each")),
            (Some(Action::Dwell(_, letter, _)), None)
                if self.tokens.iter().filter(|token| token.kind == Kind::Word(letter)).count() > 1 =>
            {
                return Err(two_words(letter));
            }
            (Some(dwell), None) => (block.action, block.power) = (dwell, self.laser.at_rest()),
            (None, Some(motion)) => {
                block.action = Action::Move(motion);
                (block.power, block.scaled) = self.laser.start_move();
            }
            (None, None) => {}
        }
        self.check_beam(&mut block, &requests, number, notes)?;
        self.ended = requests.ends;
        Ok(block)
    }

    /// Obeys the G and M codes, and gathers the other words.
    fn read_codes(&mut self, content: &[u8], notes: &mut Notes) -> Result<(Requests, Words)> {
        let (mut requests, mut words) = (Requests::default(), Words::default());
        for token in &self.tokens {
            notes.block_delete |= token.kind == Kind::BlockDelete;
            if let (Kind::Word(letter @ (b'G' | b'M')), Some(number), false) = (token.kind, token.value, token.used)
                && !self.modes.obey(letter, number, &mut requests)?
            {
                return Err(unknown(content, &content[token.span.clone()]));
            }
        }
        for token in self.tokens.iter().filter(|token| !token.used) {
            let (letter, value) = match (token.kind, token.value) {
                (Kind::Comment | Kind::BlockDelete, _) | (Kind::Word(b'G' | b'M' | b'N' | b'O' | b'T'), Some(_)) => {
                    continue;
                }
                (Kind::Word(letter), Some(_)) if requests.takes(letter) => continue,
                (Kind::Word(letter), Some(value)) => (letter, value),
                (Kind::Word(letter), None) if requests.axes == Axes::Leave && AXES.contains(&letter) => (letter, 0.0),
                _ => return Err(unknown(content, &content[token.span.start..])),
            };
            if words.slot(letter).replace(value).is_some() {
                return Err(two_words(letter));
            }
        }
        Ok((requests, words))
    }

    fn read_axes(&mut self, line: usize, requests: &Requests, words: &mut Words) -> Result<Option<Motion>> {
        let shared = &self.dialect.shared_axes;
        let given =
            AXES.map(
                |letter| {
                    if b"XYZABC".contains(&letter) || shared.contains(&letter) { words.take(letter) } else { None }
                },
            );
        let (from, mut to) = (self.position, self.position);
        for (axis, value) in given.into_iter().enumerate().filter_map(|(axis, value)| Some((axis, value?))) {
            let (scale, relative) = self.modes.of_axis(axis);
            let relative = relative && requests.axes == Axes::Move;
            to[axis] = value * scale + if relative { from[axis] } else { 0.0 };
            if axis < 3 && !relative {
                self.frame.find(axis);
            }
            if (3..6).contains(&axis) && to[axis] != from[axis] {
                self.frame.turn(line);
            }
        }
        if requests.changes_frame
            || (requests.axes == Axes::Rename
                && (0..6).any(|axis| to[axis] != from[axis] && !shared.contains(&AXES[axis])))
        {
            self.frame.change(line);
        }
        let any_given = given.iter().any(Option::is_some);
        let is_arc = matches!(self.modes.motion, Some(2 | 3));
        match requests.axes {
            Axes::Move if any_given || (is_arc && b"IJK".iter().any(|&letter| words.slot(letter).is_some())) => {
                if is_arc
                    && self.dialect.power.iter().any(|power| matches!(power.lone_letter(), Some(b'I'..=b'K' | b'R')))
                {
                    return Err(Error::input(
                        "on this machine the power word is also a word of arcs, so arcs cannot be read",
                    ));
                }
                self.position = to;
                return Motion::new(from, to, &self.modes, self.feed, words).map(Some);
            }
            Axes::Rename => self.position = to,
            Axes::Leave => {
                for axis in (0..3).filter(|&axis| given[axis].is_some() || !any_given) {
                    self.frame.lose(axis, line);
                    to[axis] = 0.0;
                }
                self.position = to;
                return Ok(Some(Motion { from, to, arc: None, feed: None }));
            }
            Axes::Move | Axes::Offset => {}
        }
        Ok(None)
    }

    /// Darkens rapids, and refuses what cannot be simulated with the beam on.
    fn check_beam(&mut self, block: &mut Block, requests: &Requests, line: usize, notes: &mut Notes) -> Result<()> {
        let dialect = self.dialect;
        if requests.pauses {
            if self.laser.at_rest() > 0.0 {
                return Err(Error::input("the program stops for the operator with the beam on"));
            }
            notes.warn(line, "the program stops for the operator; the stop is simulated as taking no time");
        }
        if dialect.greatest_power.is_some_and(|greatest| block.power > greatest) {
            notes.warn(line, "the power is above the profile's greatest_power; it is simulated as written");
        }
        match block.action {
            Action::Move(_) if block.power > 0.0 && requests.at_feed && self.modes.motion != Some(0) => {
                return Err(Error::input("the beam is on in a move to a machine position (G53), which is not known"));
            }
            Action::Dwell(..) if block.power > 0.0 && self.laser.waits_to_go_off() => {
                notes.warn(
                    line,
                    "the beam is on in this dwell, since the command to switch it off waits for the next move",
                );
            }
            Action::Move(motion @ Motion { feed: None, .. }) => {
                let fires = std::mem::take(&mut block.power) > 0.0 && dialect.rapids_fire;
                if fires && motion.length() > 0.0 {
                    if dialect.dynamics.rapid_speed.is_some() {
                        return Err(Error::input("the beam is on in a rapid move; switch it off first, or use G1"));
                    }
                    notes.warn(
                        line,
                        "the beam is on in a rapid move, which is simulated as instant and so adds no heat",
                    );
                }
            }
            Action::Move(_)
                if self.laser.gate()
                    && self.laser.word.is_none()
                    && !dialect.beam_off.is_empty()
                    && !dialect.beam_on_is_optional =>
            {
                notes.warn(line, "the beam is switched on but has been given no power, so it is taken as off");
            }
            Action::Dwell(..) if block.power > 0.0 && !dialect.rapids_fire && self.modes.motion == Some(0) => {
                notes.warn(line, "this dwell is simulated with the beam on, but after G0 the machine may hold it off; put G1 before it");
            }
            _ => {}
        }
        if block.power > 0.0 {
            if let Action::Move(motion) = &block.action {
                self.frame.deposit(&motion.from, &dialect.shared_axes, line, notes)?;
            }
            self.frame.deposit(&self.position, &dialect.shared_axes, line, notes)?;
        }
        Ok(())
    }
}

/// If the line has G4, marks it and its length as used.
fn take_dwell(dialect: &Dialect, tokens: &mut [Token]) -> Option<Result<Action>> {
    tokens.iter_mut().find(|token| token.kind == Kind::Word(b'G') && token.value == Some(4.0))?.used = true;
    if tokens.iter().all(|token| token.used || matches!(token.kind, Kind::Comment | Kind::Word(b'N'))) {
        // With no length, it only waits for the axes to stop.
        return Some(Ok(Action::Dwell(0.0, b'P', 1.0)));
    }
    let found = dialect.dwell.iter().find_map(|&(letter, per_second)| {
        let token = tokens.iter_mut().find(|token| token.kind == Kind::Word(letter) && !token.used)?;
        token.used = true;
        token.value.filter(|value| *value >= 0.0).map(|value| Action::Dwell(value / per_second, letter, per_second))
    });
    let letters: Vec<String> = dialect.dwell.iter().map(|&(letter, _)| char::from(letter).into()).collect();
    Some(found.ok_or_else(|| match letters[..] {
        [] => Error::input("the machine's profile needs `dwell` to give the unit of G4"),
        _ => Error::input(format!("on this machine G4 needs {}, of 0 or more", letters.join(" or "))),
    }))
}
