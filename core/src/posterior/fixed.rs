//! 64-bit fixed point. It is finer than `f64` near 1, and without a double-precision unit several times quicker.
//!
//! Sums and products wrap, so that no bytes can make them panic.

/// A share is stored times `2^SHARE_BITS`, and so lies between -8 and 8.
pub const SHARE_BITS: u32 = 60;
/// A coordinate is stored times `2^COORDINATE_BITS`, and so lies between -2048 and 2048.
pub const COORDINATE_BITS: u32 = 52;
/// The share 1.
const ONE: i64 = 1 << SHARE_BITS;

/// Eight little-endian bytes, which need no alignment.
pub(super) type Word = [u8; 8];

/// `value` times `2^bits`, held within what an `i64` can take.
#[inline]
pub fn from_float(value: f64, bits: u32) -> i64 {
    (value * power_of_two(bits as i32)) as i64
}

/// `value` over `2^bits`.
#[inline]
pub(super) fn to_float(value: i64, bits: u32) -> f64 {
    value as f64 * power_of_two(-(bits as i32))
}

#[inline]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// `value` times a share.
#[inline]
pub(super) fn times(value: i64, share: i64) -> i64 {
    ((i128::from(value) * i128::from(share)) >> SHARE_BITS) as i64
}

/// The sum of products of shares, times `2^(2 SHARE_BITS)`.
///
/// Each factor is split into signed halves. The product of the low ones, under `2⁻⁵⁸` and of either sign, is left out.
#[inline(never)]
pub(super) fn dot(words: &[Word], shares: &[i64]) -> i128 {
    let halves = |x: i64| (i64::from((x.wrapping_add(1 << 31) >> 32) as i32), i64::from(x as i32));
    let (mut high, mut low) = (0_i64, 0_u64);
    for (word, share) in words.iter().zip(shares) {
        let ((a, b), (c, d)) = (halves(i64::from_le_bytes(*word)), halves(*share));
        let middle = (a * d).wrapping_add(b * c);
        high = high.wrapping_add(a * c).wrapping_add(middle >> 32);
        low += u64::from(middle as u32);
    }
    (i128::from(high) << 64).wrapping_add(i128::from(low) << 32)
}

/// The share `p(s) exp(-s)`, where `s` is the distance between two points' coordinates.
pub(super) fn correlation(polynomial: &[i64; 5], site: &[Word], point: &[i64]) -> i64 {
    // From here on the result is under 1e-22.
    const FAR: u64 = 64 << COORDINATE_BITS;
    let steps = site.iter().zip(point).map(|(own, other)| i64::from_le_bytes(*own).abs_diff(*other).min(FAR));
    let square = steps.fold(0, |sum: u128, step| sum.wrapping_add(u128::from(step) * u128::from(step)));
    // s/4, with 4 bits more than a coordinate has.
    let quarter = (from_float(libm::sqrt(square as f64), 2) as u64).min(4 * FAR) as i64;
    // With q = exp(-s/4) and t = s q, the result is Σ pᵢ tⁱ q⁴⁻ⁱ, in which no factor exceeds 1.5.
    let q = decay(quarter);
    let t = times(quarter, q << 2) << (SHARE_BITS - COORDINATE_BITS - 4);
    let [lower @ .., highest] = polynomial;
    let term = |(sum, power): (i64, i64), coefficient: &i64| {
        (times(sum, t).wrapping_add(times(*coefficient, power)), times(power, q))
    };
    lower.iter().rev().fold((*highest, q), term).0
}

/// The share `exp(-x)`, for `x` from 0 to 16 times `2^(COORDINATE_BITS + 4)`: `2⁻ⁿ exp(-r)`, by the series in `r`.
fn decay(x: i64) -> i64 {
    const BITS: u32 = COORDINATE_BITS + 4;
    const LOG2_E: i64 = 0x1715_4765_2b82_fe17;
    const LN_2: i64 = 0x0b17_217f_7d1c_f79b;
    const SERIES: [i64; 15] = {
        let (mut terms, mut order) = ([ONE; 15], 1);
        while order < terms.len() {
            terms[order] = terms[order - 1] / order as i64;
            order += 1;
        }
        terms
    };
    let doublings = times(x, LOG2_E);
    let n = (doublings + (1 << (BITS - 1))) >> BITS;
    let minus_r = times(((n << BITS) - doublings) << (SHARE_BITS - BITS), LN_2);
    SERIES.iter().rev().fold(0, |sum, term| times(sum, minus_r) + term).wrapping_shr(n as u32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::posterior::kernel::matern_polynomial;

    #[test]
    fn the_correlation_is_as_good_as_in_floating_point() {
        for (step, roughness) in (0..40_000).zip([0.0, 0.4, 1.0].into_iter().cycle()) {
            let (s, p) = (f64::from(step).powi(2) / f64::from(1 << 24), matern_polynomial(roughness));
            let site = [0.75 * s, -s].map(|x| from_float(x, COORDINATE_BITS).to_le_bytes());
            let found = correlation(&p.map(|c| from_float(c, SHARE_BITS)), &site, &[0, 0]);
            let expected = p.iter().rev().fold(0.0, |sum, c| sum * 1.25 * s + c) * libm::exp(-1.25 * s);
            assert!((to_float(found, SHARE_BITS) - expected).abs() < 6e-16, "{s}");
        }
    }
}
