//! The exact posterior of a trained Gaussian process.

mod exact;
pub mod fixed;
pub mod kernel;
mod link;
mod series;

pub use exact::{Estimate, Posterior, Process};
pub use link::Link;
pub use series::Blend;

/// Whether `value` is in a trained range, allowing for its having been written with six digits.
pub fn is_within(value: f64, [low, high]: [f64; 2]) -> bool {
    let slack = 5e-6 * low.abs().max(high.abs());
    value >= low - slack && value <= high + slack
}
