//! The standard normal distribution.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use rand::RngExt;

/// Half the width of its central 95% interval.
pub const Z95: f64 = 1.959_963_984_540_054;

/// `φ(z)`.
pub fn density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// `Φ(z)`.
pub fn below(z: f64) -> f64 {
    0.5 * libm::erfc(-z * FRAC_1_SQRT_2)
}

/// A random value, by Box and Muller's method.
pub fn draw(random: &mut impl RngExt) -> f64 {
    (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (TAU * random.random::<f64>()).cos()
}

/// The mean of the part below `z`: `-φ(z) / Φ(z)`.
pub fn mean_below(z: f64) -> f64 {
    // Far in the tail both underflow, and their ratio's expansion is good to 1e-7.
    if z < -30.0 { z + 1.0 / z - 2.0 / z.powi(3) } else { -density(z) / below(z) }
}
