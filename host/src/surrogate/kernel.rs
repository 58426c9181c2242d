//! One level's own process `d_l`, and its covariance eight points at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f64x8};
use meltmap_core::posterior::kernel::{lever, matern_polynomial, warp};
use serde::{Deserialize, Serialize};

/// How many points the vector code takes at once.
pub const LANES: usize = 8;

/// Scatter up to this variance, about 0.5% of an output's spread, is too fine to be a measurement's.
pub const RIPPLE: f64 = 3e-5;

/// The hyperparameters of one level, for inputs from 0 to 1 and standardised outputs.
///
/// Its process has the covariance `offset_variance + slope_variance u·u′ + variance p(s) exp(-s)`,
/// where `u` has the [`lever`] of each input that it depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// `ρ`, the multiple of the level below that this one inherits.
    pub rho: f64,
    pub variance: f64,
    /// The variance of the process's unknown mean.
    pub offset_variance: f64,
    /// The variance of its unknown slope along each input.
    pub slope_variance: f64,
    /// The share of Matérn 5/2 in the correlation. The rest is Matérn 9/2.
    pub roughness: f64,
    /// A length scale for each input: infinite for one that this level does not depend on.
    pub lengths: Vec<f64>,
    /// For each input, the logarithm of its length scale at 1 over that at 0.
    pub warps: Vec<f64>,
    /// The variance of this level's rows about its true value.
    pub noise: f64,
    /// The share of the prior variance that is added as white noise, to bound the condition number.
    pub jitter: f64,
}

/// Takes one input to the coordinate in which distance is `s`: `stretch × warp(x, bend)`.
#[derive(Clone, Copy)]
pub struct Axis {
    pub input: usize,
    pub bend: f64,
    pub stretch: f64,
}

impl Axis {
    pub fn coordinate(&self, point: &[f64]) -> f64 {
        self.stretch * warp(point[self.input], self.bend)
    }
}

impl Layer {
    /// The inputs that it depends on.
    pub fn axes(&self) -> Vec<Axis> {
        let axis = |input: usize| {
            let (a, bend) = (self.warps[input], self.warps[input].exp_m1());
            // The factor bend / a keeps the warped range 1 long.
            Axis { input, bend, stretch: 5f64.sqrt() / self.lengths[input] * if a == 0.0 { 1.0 } else { bend / a } }
        };
        (0..self.lengths.len()).filter(|&input| self.lengths[input].is_finite()).map(axis).collect()
    }

    /// The derivative by the warp `a` of the coordinate `(√5 / length) ln(1 + (eᵃ - 1) x) / a`.
    pub fn warp_slope(&self, axis: &Axis, x: f64, coordinate: f64) -> f64 {
        let (a, span) = (self.warps[axis.input], 5f64.sqrt() / self.lengths[axis.input]);
        if a.abs() < 1e-7 {
            return span * 0.5 * x * (1.0 - x);
        }
        (span * (1.0 + axis.bend) * x / (1.0 + axis.bend * x) - coordinate) / a
    }

    /// `variance × p`.
    pub fn polynomial(&self) -> [f64; 5] {
        matern_polynomial(self.roughness).map(|coefficient| self.variance * coefficient)
    }

    /// The white part of its variance.
    pub fn nugget(&self) -> f64 {
        self.jitter * (self.variance + self.offset_variance)
    }

    /// With the noise up to [`RIPPLE`] counted as a white part of the true value, which a prediction must allow for.
    pub fn with_ripple(&self) -> Self {
        let ripple = self.noise.min(RIPPLE);
        let jitter = self.jitter + ripple / (self.variance + self.offset_variance);
        Self { noise: self.noise - ripple, jitter, ..self.clone() }
    }

    /// Whether it can serve a model of so many inputs.
    pub fn is_valid(&self, inputs: usize) -> bool {
        let variances = [self.variance, self.offset_variance, self.slope_variance, self.noise, self.jitter];
        (self.lengths.len(), self.warps.len()) == (inputs, inputs)
            && self.rho.abs() < 1e6
            && variances.iter().all(|variance| (0.0..f64::MAX).contains(variance))
            && (0.0..=1.0).contains(&self.roughness)
            && self.lengths.iter().all(|length| *length > 1e-6)
            && self.warps.iter().all(|warp| warp.abs() < 20.0)
    }
}

/// The multiple of layer `layer`'s process in level `level`: the product of the `ρ` between them.
pub fn gain(layers: &[Layer], layer: usize, level: usize) -> f64 {
    if level < layer { 0.0 } else { layers[layer + 1..=level].iter().map(|layer| layer.rho).product() }
}

/// The prior variance of a level's true value at a point.
pub fn prior_variance(layers: &[Layer], level: usize, point: &[f64]) -> f64 {
    let own = |(index, layer): (usize, &Layer)| {
        let levers = layer.lengths.iter().zip(point).filter(|(length, _)| length.is_finite());
        let trend = layer.slope_variance * levers.map(|(_, x)| lever(*x).powi(2)).sum::<f64>();
        gain(layers, index, level).powi(2) * (layer.variance + layer.offset_variance + layer.nugget() + trend)
    };
    layers.iter().enumerate().map(own).sum()
}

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

#[cfg(test)]
mod tests {
    use super::*;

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
