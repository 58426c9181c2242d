//! Following a program's laser commands.

use super::Dialect;
use super::pattern::{Capture, Pattern};
use super::token::{Kind, Token};
use crate::{Error, Result};

#[derive(Clone, Copy, Default)]
struct Setting {
    gate: bool,
    /// Whether power follows speed.
    scaled: bool,
    /// In the power word's units.
    power: f64,
}

/// The laser's state as a program runs.
pub struct Laser<'a> {
    dialect: &'a Dialect,
    /// What it is doing now.
    active: Setting,
    /// What it will do once the axes next move.
    commanded: Setting,
    /// The last power word's value.
    pub word: Option<f64>,
    /// The digital output, `P`, that switches the beam.
    output: Option<f64>,
}

impl<'a> Laser<'a> {
    /// A laser at no power, whose gate is open if power alone switches it.
    pub fn new(dialect: &'a Dialect, gate: bool) -> Self {
        let setting = Setting { gate, ..Setting::default() };
        Self { dialect, active: setting, commanded: setting, word: None, output: None }
    }

    /// Obeys the laser commands of a line and marks their tokens, and gives its power word.
    /// `pass_over` marks tokens that a lone power word must not be taken from.
    pub fn obey(
        &mut self,
        line: &[u8],
        tokens: &mut [Token],
        pass_over: impl FnOnce(&mut [Token]),
    ) -> Result<Option<Capture>> {
        let dialect = self.dialect;
        let on = dialect.switches().find(|(pattern, _)| pattern.take(line, tokens).is_some());
        let off = dialect.beam_off.iter().find(|pattern| pattern.take(line, tokens).is_some());
        if let (Some((on, _)), Some(off)) = (on, off) {
            return Err(Error::input(format!("{} and {} switch the beam both on and off", on.text, off.text)));
        }
        let switch = on.map(|(pattern, _)| pattern).or(off);
        let power = |lone: bool, tokens: &mut [Token]| {
            let mut patterns = dialect.power.iter().filter(|pattern| pattern.lone_letter().is_some() == lone);
            patterns.find_map(|pattern| Some((pattern, pattern.take(line, tokens)??)))
        };
        let command = power(false, tokens);
        pass_over(tokens);
        let command = command.or_else(|| power(true, tokens));

        if let Some((pattern, Capture { value, .. })) = &command {
            if *value < 0.0 {
                return Err(Error::input(format!("the power, {value}, is negative")));
            }
            self.word = Some(*value);
            if !dialect.power_waits_for_beam_on {
                self.set(pattern, |setting| setting.power = *value);
            }
        }
        if let Some(pattern) = switch {
            self.check_output(tokens)?;
            let latched = self.word.filter(|_| dialect.power_waits_for_beam_on);
            self.set(pattern, |setting| {
                (setting.gate, setting.scaled) = (on.is_some(), on.is_some_and(|(_, scaled)| scaled));
                setting.power = latched.unwrap_or(setting.power);
            });
        }
        Ok(command.map(|(_, capture)| capture))
    }

    fn set(&mut self, command: &Pattern, change: impl Fn(&mut Setting)) {
        change(&mut self.commanded);
        if !self.dialect.waits(command) {
            change(&mut self.active);
        }
    }

    /// `M62 P1` and `M62 P2` switch different things, and only one can be the beam.
    fn check_output(&mut self, tokens: &mut [Token]) -> Result<()> {
        let others_take_it =
            tokens.iter().any(|token| token.kind == Kind::Word(b'G') && matches!(token.value, Some(4.0 | 64.0)));
        let Some(token) =
            tokens.iter_mut().find(|token| token.kind == Kind::Word(b'P') && !token.used && !others_take_it)
        else {
            return Ok(());
        };
        token.used = true;
        match (std::mem::replace(&mut self.output, token.value), token.value) {
            (Some(earlier), Some(now)) if earlier != now => Err(Error::input(format!(
                "outputs P{earlier} and P{now} are both switched; put the beam's P in `beam_on` and `beam_off` of a machine profile, and the other in `ignore`"
            ))),
            _ => Ok(()),
        }
    }

    /// The power of a move that starts now, and whether it follows speed.
    pub fn start_move(&mut self) -> (f64, bool) {
        self.active = self.commanded;
        (if self.active.gate { self.active.power } else { 0.0 }, self.active.scaled)
    }

    /// The power while the axes stand still.
    pub fn at_rest(&self) -> f64 {
        if self.active.gate && !self.active.scaled { self.active.power } else { 0.0 }
    }

    /// Whether the beam is switched on, whatever its power.
    pub fn gate(&self) -> bool {
        self.commanded.gate
    }

    /// Whether a command that darkens the beam is waiting for a move.
    pub fn waits_to_go_off(&self) -> bool {
        self.at_rest() > 0.0 && !(self.commanded.gate && self.commanded.power > 0.0)
    }

    /// Whether the beam is off at rest, with no command waiting to switch it on.
    pub fn is_idle(&self) -> bool {
        self.at_rest() == 0.0 && !(self.commanded.gate && !self.commanded.scaled && self.commanded.power > 0.0)
    }
}
