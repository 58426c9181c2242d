//! The last stage of every command: power range, slew and power step.

use crate::bound;
use crate::image::Limits;

/// Turns any wanted power, even NaN, into one that the laser may be given.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limiter {
    least: f32,
    most: f32,
    /// W/µs.
    slew: f32,
    step: f32,
    /// The last command before rounding to a step, so that slow ramps are not rounded away. `None` while off.
    level: Option<f32>,
}

impl Limiter {
    /// `None` if no power is within both the limits and the ceiling.
    pub(super) fn new(limits: &Limits, ceiling: f32) -> Option<Self> {
        let Limits { least_power, most_power, slew, step, .. } = *limits;
        let top = if most_power < ceiling { most_power } else { ceiling };
        // A step that an `f32` cannot count up to the most power is none.
        let step = if step < most_power * f32::EPSILON { 0.0 } else { step };
        let (mut least, mut most) = (least_power, top);
        if step > 0.0 {
            // The slack keeps a limit that is a multiple of the step but for rounding.
            least = bound((least / step + 0.999) as u32 as f32 * step, least, f32::MAX);
            most = bound((most / step + 1e-3) as u32 as f32 * step, 0.0, most);
        }
        let usable = limits.are_sound() && least <= most && 0.0 < most && most <= ceiling;
        usable.then_some(Self { least, most, slew: slew * 1e-6, step, level: None })
    }

    pub(super) fn is_on(&self) -> bool {
        self.level.is_some()
    }

    /// The last command before rounding, or 0.
    pub(super) fn level(&self) -> f32 {
        self.level.unwrap_or(0.0)
    }

    /// Slew does not apply.
    pub(super) fn turn_off(&mut self) {
        self.level = None;
    }

    /// The command `elapsed_us` after the last, and whether a limit bound. Slew does not apply from off.
    #[inline(always)]
    pub(super) fn apply(&mut self, wanted: f32, elapsed_us: u32) -> (f32, bool) {
        let to = bound(wanted, self.least, self.most);
        let from = self.level.unwrap_or(to);
        // An infinite slew over no time is NaN, which fails both comparisons, as it should.
        let reach = self.slew * elapsed_us as f32;
        let level = match to - from {
            rise if rise > reach => from + reach,
            rise if rise < -reach => from - reach,
            _ => to,
        };
        self.level = Some(level);
        let rounded = if self.step > 0.0 { (level / self.step + 0.5) as u32 as f32 * self.step } else { level };
        (bound(rounded, self.least, self.most), level != wanted)
    }
}
