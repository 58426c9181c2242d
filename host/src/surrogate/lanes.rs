//! The kernel's arithmetic, eight points at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f64x8};

use super::kernel::Axis;

/// How many points the vector code takes at once.
pub const LANES: usize = 8;

/// Points' coordinates, in blocks of [`LANES`] points that are padded with zeros.
pub struct Blocks {
    axes: usize,
    lanes: Vec<[f64; LANES]>,
}

impl Blocks {
    /// From `coordinate(point, axis)`.
    pub fn new(points: usize, axes: usize, coordinate: impl Fn(usize, usize) -> f64) -> Self {
        let mut lanes = vec![[0.0; LANES]; points.div_ceil(LANES) * axes];
        for point in 0..points {
            for axis in 0..axes {
                lanes[point / LANES * axes + axis][point % LANES] = coordinate(point, axis);
            }
        }
        Self { axes, lanes }
    }

    /// Turns inputs into coordinates, by core's `warp` eight points at a time.
    #[inline(always)]
    pub fn warp<S: Simd>(&mut self, simd: S, axes: &[Axis]) {
        for (lanes, &Axis { bend, stretch, .. }) in self.lanes.iter_mut().zip(axes.iter().cycle()) {
            let x = f64x8::load_array_ref(simd, lanes);
            let inside = x.max(0.0).min(1.0);
            let bent = if bend == 0.0 { inside } else { ln_1p(simd, inside * bend) / bend };
            *lanes = ((bent + (x - inside) / inside.mul_add(bend, 1.0)) * stretch).to_array();
        }
    }

    /// One block's values on each axis.
    #[inline(always)]
    pub fn block(&self, block: usize) -> &[[f64; LANES]] {
        &self.lanes[block * self.axes..][..self.axes]
    }

    /// One point's coordinate on one axis.
    #[inline(always)]
    pub fn get(&self, point: usize, axis: usize) -> f64 {
        self.lanes[point / LANES * self.axes + axis][point % LANES]
    }

    /// Copies out one point, times `factor`.
    #[inline(always)]
    pub fn gather(&self, point: usize, factor: f64, into: &mut Vec<f64>) {
        into.clear();
        into.extend(self.block(point / LANES).iter().map(|lanes| factor * lanes[point % LANES]));
    }

    /// `start` plus the dot product of each point of a block with `point`.
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, block: usize, point: &[f64], start: f64) -> f64x8<S> {
        let mut sum = f64x8::splat(simd, start);
        for (lanes, coordinate) in self.block(block).iter().zip(point) {
            sum = f64x8::load_array_ref(simd, lanes).mul_add(*coordinate, sum);
        }
        sum
    }

    /// The distance `s` from each point of a block to `point`, capped where `exp(-s)` is 1e-87.
    #[inline(always)]
    pub fn distance<S: Simd>(&self, simd: S, block: usize, point: &[f64]) -> f64x8<S> {
        let mut square = f64x8::splat(simd, 0.0);
        for (lanes, coordinate) in self.block(block).iter().zip(point) {
            let step = f64x8::load_array_ref(simd, lanes) - *coordinate;
            square = step.mul_add(step, square);
        }
        square.sqrt().min(200.0)
    }
}

/// A polynomial whose coefficients run from the constant up.
#[inline(always)]
pub fn horner<S: Simd, const N: usize>(simd: S, coefficients: &[f64; N], x: f64x8<S>) -> f64x8<S> {
    let mut sum = f64x8::splat(simd, coefficients[N - 1]);
    for coefficient in coefficients[..N - 1].iter().rev() {
        sum = sum.mul_add(x, *coefficient);
    }
    sum
}

/// `exp(-s)` for `s` from 0 to 200, within 4e-16 of 1: `2ⁿ exp(r)`, with `exp(r)` from its series.
#[inline(always)]
pub fn decay<S: Simd>(simd: S, s: f64x8<S>) -> f64x8<S> {
    // Adding this rounds to a whole number, and leaves 1023 + n in the lowest bits.
    const SHIFT: f64 = (3u64 << 51) as f64 + 1023.0;
    const SERIES: [[f64; 7]; 2] = {
        let (mut terms, mut term, mut order) = ([[0.0; 7]; 2], 1.0, 0);
        while order < 14 {
            terms[order % 2][order / 2] = term;
            order += 1;
            term /= order as f64;
        }
        terms
    };
    let shifted = s.mul_add(-std::f64::consts::LOG2_E, SHIFT);
    let r = (shifted - SHIFT).mul_sub(-std::f64::consts::LN_2, s);
    let square = r * r;
    let series = horner(simd, &SERIES[1], square).mul_add(r, horner(simd, &SERIES[0], square));
    series * f64x8::from_bits(shifted.to_bits() << 52)
}

/// `ln(1 + y)`: `n ln 2 + 2 atanh z` by the series in `z`, plus what rounding `1 + y` lost.
#[inline(always)]
fn ln_1p<S: Simd>(simd: S, y: f64x8<S>) -> f64x8<S> {
    const SERIES: [f64; 11] = {
        let (mut terms, mut order) = ([0.0; 11], 0);
        while order < terms.len() {
            terms[order] = 2.0 / (2 * order + 1) as f64;
            order += 1;
        }
        terms
    };
    // A whole number in the lowest bits of this adds to its value.
    const WHOLE: f64 = (1u64 << 52) as f64;
    let sum = y + 1.0;
    let exponent = (sum * std::f64::consts::SQRT_2).to_bits() >> 52;
    let (n, power) =
        (f64x8::from_bits(exponent | WHOLE.to_bits()) - (WHOLE + 1023.0), f64x8::from_bits(exponent << 52));
    let z = (sum - power) / (sum + power);
    n.mul_add(std::f64::consts::LN_2, horner(simd, &SERIES, z * z).mul_add(z, (y - (sum - 1.0)) / sum))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_warp_matches_cores() {
        let axes = [-0.999, -0.3, 0.0, 1e-12, 1e-3, 0.9, 1100.0].map(|bend| Axis { input: 0, bend, stretch: 2.0 });
        let x = |point: usize| 1.1e-3 * point as f64 - 0.05;
        let mut blocks = Blocks::new(1000, axes.len(), |point, _| x(point));
        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => blocks.warp(simd, &axes));
        for (point, (index, axis)) in (0..1000).flat_map(|point| axes.iter().enumerate().map(move |axis| (point, axis)))
        {
            let expected = 2.0 * meltmap_core::posterior::kernel::warp(x(point), axis.bend);
            assert!((blocks.get(point, index) / expected - 1.0).abs() < 1e-15, "{} bent by {}", x(point), axis.bend);
        }
    }

    #[test]
    fn the_vector_exponential_matches_the_library() {
        for step in 0..2500 {
            let s: [f64; LANES] = std::array::from_fn(|lane| 0.01 * (step * LANES + lane) as f64);
            let level = fearless_simd::Level::new();
            let values = fearless_simd::dispatch!(level, simd => decay(simd, f64x8::load_array(simd, s)).to_array());
            for (s, value) in s.into_iter().zip(values) {
                assert!((value * s.exp() - 1.0).abs() < 5e-16 + 2e-16 * s, "{s}");
            }
        }
    }
}
