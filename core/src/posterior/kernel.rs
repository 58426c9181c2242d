//! The shape of the covariance, which the trainer shares.

/// Coefficients, from the constant up, of `p` in the correlation `p(s) exp(-s)`, where `s` is `√5`
/// times the distance in length scales.
///
/// A `roughness` of 1 is Matérn 5/2, `1 + s + s²/3`, and 0 is the smoother Matérn 9/2. Between them
/// it is their mixture, which costs no second exponential.
pub const fn matern_polynomial(roughness: f64) -> [f64; 5] {
    let smoothness = 1.0 - roughness;
    [1.0, 1.0, roughness / 3.0 + smoothness * (3.0 / 7.0), smoothness * (2.0 / 21.0), smoothness * (1.0 / 105.0)]
}

/// Where `value` lies in a range, from 0 to 1. An input that is absent or never varied is at 0.
pub fn unit(value: f64, [low, high]: [f64; 2]) -> f64 {
    if high > low && !value.is_nan() { (value - low) / (high - low) } else { 0.0 }
}

/// What a linear trend multiplies: an input's distance from the middle of its range, up to one whole range.
pub fn lever(x: f64) -> f64 {
    (x - 0.5).clamp(-1.0, 1.0)
}

/// Bends an input `x`, whose trained range is 0 to 1, so that its length scale grows as
/// `1 + bend x`: the result is `ln(1 + bend x) / bend`, continued straight beyond the range.
pub fn warp(x: f64, bend: f64) -> f64 {
    if bend == 0.0 {
        return x;
    }
    let inside = x.clamp(0.0, 1.0);
    let bent = libm::log1p(bend * inside) / bend;
    if x == inside { bent } else { bent + (x - inside) / (1.0 + bend * inside) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warp_is_a_logarithm_that_goes_on_straight() {
        assert!((warp(0.5, 2.0) - core::f64::consts::LN_2 / 2.0).abs() < 1e-15);
        assert_eq!(warp(-0.25, 2.0), -0.25);
        assert!((warp(1.3, 2.0) - warp(1.0, 2.0) - 0.1).abs() < 1e-15);
    }
}
