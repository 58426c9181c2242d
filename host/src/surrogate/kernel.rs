//! One level's own process `d_l`.

use meltmap_core::posterior::kernel::{lever, matern_polynomial};
use serde::{Deserialize, Serialize};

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

    /// What the jitter is a share of.
    fn amplitude(&self) -> f64 {
        self.variance + self.offset_variance + self.slope_variance
    }

    /// The white part of its variance.
    pub fn nugget(&self) -> f64 {
        self.jitter * self.amplitude()
    }

    /// With the noise up to [`RIPPLE`] counted as a white part of the true value, which a prediction must allow for.
    pub fn with_ripple(&self) -> Self {
        let ripple = self.noise.min(RIPPLE);
        let jitter = self.jitter + ripple / self.amplitude();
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
