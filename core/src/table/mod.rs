//! The forward map in real-time form: splines that the exporter fits to the exact posterior.
//!
//! The inputs are power in W, speed in m/s, and a state: the time on a track, the temperature
//! ahead of the beam on a part. The output is a size of the melt pool, in m.

mod correction;
mod spline;

use micromath::F32;
use serde::{Deserialize, Serialize};

pub use spline::{Axis, COORDINATE_BITS, Spline, Stencil};

/// What the exporter measured against the exact posterior.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The mean is within this of the exact one, m.
    pub mean: f32,
    /// The standard deviation lies between the exact one and 1.5 times it plus this, m.
    pub sd: f32,
    /// Both hold where the exact mean is at least this, m. It is 0 unless the size leaps from 0, as a width does.
    pub least_size: f32,
}

/// The compiled map.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table<'a> {
    /// Power, speed and state.
    pub axes: [Axis; 3],
    /// The mean, m. It runs on below 0 where nothing melts, which keeps it smooth.
    #[serde(borrow)]
    pub mean: Spline<'a>,
    /// An upper bound on the variance, m². Unlike its root, it is smooth at the training points.
    pub variance: Spline<'a>,
    /// How far it is from the exact posterior.
    pub bounds: Bounds,
}

/// A predicted size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// m.
    pub mean: f32,
    /// The standard deviation, m.
    pub sd: f32,
}

impl Table<'_> {
    /// The prediction at a power, speed and state, each held within its trained range.
    #[inline(never)]
    pub fn estimate(&self, [power, speed, state]: [f32; 3]) -> Estimate {
        let [x, y, z] = &self.axes;
        let point = [x.coordinate(power), y.coordinate(speed), z.coordinate(state)];
        let mean = self.mean.value(point);
        // The greater of the mean and 0, without a comparison.
        Estimate { mean: 0.5 * (mean + mean.abs()), sd: root_from_above(self.variance.value(point)) }
    }

    /// Whether a power, speed and state are all within their trained ranges.
    #[inline(always)]
    pub fn contains(&self, [power, speed, state]: [f32; 3]) -> bool {
        let [x, y, z] = &self.axes;
        x.contains(power) && y.contains(speed) && z.contains(state)
    }

    pub(crate) fn is_sound(&self) -> bool {
        let ranged = |axis: &Axis| (0.0..f32::INFINITY).contains(&(axis.high - axis.low));
        self.axes.iter().all(ranged) && self.mean.is_sound() && self.variance.is_sound()
    }
}

/// The square root, at most 0.2% high: micromath's estimate, which is up to 6% off, and one step of
/// Heron's method, which never lands below the root by more than rounding.
#[inline(always)]
fn root_from_above(square: f32) -> f32 {
    let guess = F32(square).sqrt().0;
    if square >= 0.0 { 0.5 * (guess + square / guess) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    #[test]
    fn the_root_is_never_low_and_at_most_a_fifth_of_a_percent_high() {
        for bits in (1e-24_f32.to_bits()..1e6_f32.to_bits()).step_by(9973) {
            let square = f32::from_bits(bits);
            let ratio = f64::from(root_from_above(square)) / libm::sqrt(f64::from(square));
            assert!((1.0 - 1e-7..1.002).contains(&ratio), "{square}: {ratio}");
        }
    }

    /// `x y + z²` over cells of unit size has the B-spline coefficients `(i - ½)(j - ½) + k (k - 1)`.
    #[test]
    fn a_spline_reproduces_a_quadratic() {
        let coefficient = |i: i32, j: i32, k: i32| (100 * ((2 * i - 1) * (2 * j - 1) + 4 * k * (k - 1) + 40)) as i16;
        let bytes: Vec<u8> = (0..6 * 7 * 5).flat_map(|n| coefficient(n / 35, n / 5 % 7, n % 5).to_le_bytes()).collect();
        let spline = Spline { cells: [4, 5, 3], offset: -10.0, scale: 1.0 / 400.0 / 65536.0, coefficients: &bytes };
        assert!(spline.is_sound());
        for point in [[0.0, 0.0, 0.0], [0.3, 4.2, 1.5], [2.0, 1.0, 2.0], [3.999, 4.999, 2.999_f32]] {
            let coordinates = [0, 1, 2].map(|axis| (point[axis] / f32::from(spline.cells[axis]) * 1_048_576.0) as u32);
            let [x, y, z] = point;
            assert!((spline.value(coordinates) - (x * y + z * z)).abs() < 5e-4, "{point:?}");
        }
    }
}
