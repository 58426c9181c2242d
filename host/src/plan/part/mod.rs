//! Powers along a part's toolpath that hold its target.

mod score;
mod zones;

pub use score::{Score, needs, size};
pub use zones::settled;

use crate::process::goal::Limits;

/// How long after its command a jump of `change` watts takes effect, s. A jump half-way along the
/// laser's ramp carries the ramp's energy.
pub fn delay(limits: &Limits, change: f64) -> f64 {
    limits.latency + limits.slew.map_or(0.0, |slew| change / (2.0 * slew))
}
