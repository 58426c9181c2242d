//! Powers along a part's toolpath that hold its target.

mod blocks;
mod correction;
mod coupon;
mod feeds;
mod kernel;
mod planner;
mod problem;
mod response;
mod rules;
mod score;
mod verdict;
mod zones;

pub use coupon::{Conditions, Coupon};
pub use feeds::feed_factors;
pub use kernel::Kernel;
pub use planner::{Plan, plan};
pub use problem::Problem;
pub use response::Response;
pub use score::{Score, needs, size};
pub use verdict::{Shortfall, Verdict};
pub use zones::settled;

use crate::process::goal::Limits;

/// How long after its command a jump of `change` watts takes effect, s. A jump half-way along the
/// laser's ramp carries the ramp's energy.
pub fn delay(limits: &Limits, change: f64) -> f64 {
    limits.latency + limits.slew.map_or(0.0, |slew| change / (2.0 * slew))
}
