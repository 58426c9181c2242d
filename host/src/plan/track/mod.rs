//! The inverse map of a track: the power over time that holds the pool's depth.
//!
//! The forward map gives, for each instant, the power that would give the depth had it held since
//! time 0 ([`Picks`]). Played in sequence those picks miss, because the earlier ones were higher
//! and their heat is still there. [`correct`] removes that error against the high-fidelity solver.

mod bands;
mod correction;
mod grid;
mod linear;
mod picks;
mod score;
mod shortfall;
#[cfg(test)]
mod tests;

pub use correction::{Corrected, Trial, correct};
pub use picks::{DepthMap, Picks, bisect};
pub use score::Score;

use crate::process::goal::{Limits, TrackTarget};

/// What to hold, for how long, and within which limits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Problem {
    /// The depth, its tolerance, and from when.
    pub target: TrackTarget,
    /// The track's duration, s.
    pub duration: f64,
    /// The least and the most power, W.
    pub power: [f64; 2],
    /// The least and the most speed, m/s. They are equal if the speed is fixed.
    pub speed: [f64; 2],
    /// What the machine can do.
    pub limits: Limits,
}

impl Problem {
    /// The least and the most power that are multiples of the machine's step, W.
    fn usable_power(&self) -> [f64; 2] {
        let [least, most] = self.power;
        self.limits.power_step.map_or(self.power, |step| {
            [((least / step - 1e-9).ceil() * step).max(least), ((most / step + 1e-9).floor() * step).min(most)]
        })
    }
}
