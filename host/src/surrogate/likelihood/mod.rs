//! The negative log marginal likelihood (NLML) and its gradient.
//!
//! `NLML = ½ yᵀK⁻¹y + ½ ln|K| + ½ n ln 2π`, and its derivative by any hyperparameter is
//! `Σ W ∘ ∂K` with `W = ½ (K⁻¹ - ααᵀ)` and `α = K⁻¹y`.

use faer::Mat;
use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, f64x8};
use meltmap_core::posterior::kernel::matern_polynomial;

use super::covariance::Placed;
use super::kernel::{Layer, gain};
use super::lanes::{Blocks, LANES, decay, horner};
use super::linear;
use super::observations::{Belief, Sample};

/// The likelihood of one sample, with room to work in.
pub struct Likelihood<'a> {
    sample: &'a Sample,
    below: Option<&'a Belief>,
    /// `K`, then its factor, then `W`; with spare rows for the last block.
    matrix: Mat<f64>,
    scratch: Mat<f64>,
    /// For each layer, `s` and `exp(-s)` of each block of its lower triangle, column after column.
    pairs: Vec<Vec<[[f64; LANES]; 2]>>,
}

impl<'a> Likelihood<'a> {
    /// The joint likelihood of a sample whose rows are sorted by level. With `below`, the belief
    /// at these rows about the level beneath the sample's first, it is the likelihood given that.
    pub fn new(sample: &'a Sample, below: Option<&'a Belief>) -> Self {
        let rows = sample.values.len();
        Self { sample, below, matrix: Mat::zeros(rows + LANES, rows), scratch: Mat::zeros(rows, rows), pairs: vec![] }
    }

    /// The NLML. There is none if the covariance cannot be factored.
    pub fn value(&mut self, layers: &[Layer]) -> Option<f64> {
        let (residuals, _) = self.factor(layers)?;
        Some(linear::nlml(self.matrix.get(..residuals.len(), ..), &residuals))
    }

    /// The NLML, and its derivative by each hyperparameter in that hyperparameter's place.
    pub fn evaluate(&mut self, layers: &[Layer]) -> Option<(f64, Vec<Layer>)> {
        let (residuals, placed) = self.factor(layers)?;
        let (sites, rows, simd_level) = (&self.sample.sites, residuals.len(), fearless_simd::Level::new());
        let first = |layer: usize| sites.levels.partition_point(|&level| level < layer);
        let nlml = linear::nlml(self.matrix.get(..rows, ..), &residuals);
        let alpha = linear::solve(self.matrix.get(..rows, ..), &residuals);
        self.form_weights(&alpha);

        let mut gradient = Vec::new();
        let mut by_rho = vec![0.0; layers.len()];
        for (index, layer) in layers.iter().enumerate() {
            let part = Part { layer, placed: &placed[index], first: first(index) };
            let (pairs, sample) = (&self.pairs[index], self.sample);
            let (mut own, by_gain) = dispatch!(simd_level, simd => part.gradient(simd, sample, &self.matrix, pairs));
            own.noise = (first(index)..first(index + 1)).map(|row| self.matrix[(row, row)]).sum();
            gradient.push(own);
            for (&level, by_gain) in sites.levels[part.first..].iter().zip(by_gain) {
                for (link, slope) in by_rho.iter_mut().enumerate().take(level + 1).skip(index + 1) {
                    *slope += by_gain * gain(layers, index, link - 1) * gain(layers, link, level);
                }
            }
        }
        if let Some(Belief { mean, covariance }) = self.below {
            let column =
                |j: usize| linear::dot(&self.matrix.col_as_slice(j)[j..rows], &covariance.col_as_slice(j)[j..]);
            by_rho[0] = 2.0 * layers[0].rho * (0..rows).map(column).sum::<f64>() - linear::dot(&alpha, mean);
        }
        gradient.iter_mut().zip(by_rho).for_each(|(layer, slope)| layer.rho = slope);
        nlml.is_finite().then_some((nlml, gradient))
    }

    /// Forms and factors `K`. It returns the values less their mean, and the rows as each layer sees them.
    fn factor(&mut self, layers: &[Layer]) -> Option<(Vec<f64>, Vec<Placed>)> {
        let (sites, residuals) = (&self.sample.sites, self.inherit(layers));
        self.pairs.resize(layers.len(), Vec::new());
        let add = |(index, pairs)| {
            let first = sites.levels.partition_point(|&level| level < index);
            let placed = Placed::new(layers, index, sites, first);
            let part = Part { layer: &layers[index], placed: &placed, first };
            dispatch!(fearless_simd::Level::new(), simd => part.add_covariance(simd, &mut self.matrix, pairs));
            placed
        };
        let placed = self.pairs.iter_mut().enumerate().map(add).collect();
        linear::factor(self.matrix.get_mut(..residuals.len(), ..)).ok()?;
        Some((residuals, placed))
    }

    /// Starts `K` with the noise and what comes from below, and returns the values less their mean.
    fn inherit(&mut self, layers: &[Layer]) -> Vec<f64> {
        let (mut residuals, rho) = (self.sample.values.clone(), layers[0].rho);
        for (j, &level) in self.sample.sites.levels.iter().enumerate() {
            let column = self.matrix.col_as_slice_mut(j);
            column[j.saturating_sub(LANES)..].fill(0.0);
            if let Some(Belief { mean, covariance }) = self.below {
                residuals[j] -= rho * mean[j];
                column.iter_mut().zip(covariance.col_as_slice(j)).skip(j).for_each(|(k, c)| *k = rho * rho * c);
            }
            column[j] += layers[level].noise;
        }
        residuals
    }

    /// Turns the factor into `W`, folded onto its lower triangle and zero wherever blocks overhang that.
    fn form_weights(&mut self, alpha: &[f64]) {
        linear::invert_covariance(self.matrix.get_mut(..alpha.len(), ..), &mut self.scratch);
        for (j, own) in alpha.iter().enumerate() {
            let column = self.matrix.col_as_slice_mut(j);
            column[j.saturating_sub(LANES)..j].fill(0.0);
            column[j..].iter_mut().zip(&alpha[j..]).for_each(|(weight, other)| *weight -= own * other);
            column[j] *= 0.5;
        }
    }
}

/// One layer's part of `K`, which spans the rows and columns from `first` on.
struct Part<'a> {
    layer: &'a Layer,
    placed: &'a Placed,
    first: usize,
}

impl Part<'_> {
    #[inline(always)]
    fn add_covariance<S: Simd>(&self, simd: S, matrix: &mut Mat<f64>, pairs: &mut Vec<[[f64; LANES]; 2]>) {
        let Placed { coordinates, levers, gains } = self.placed;
        let (polynomial, mut point, mut lever) = (self.layer.polynomial(), Vec::new(), Vec::new());
        pairs.clear();
        for j in 0..matrix.ncols() - self.first {
            coordinates.gather(j, 1.0, &mut point);
            levers.gather(j, self.layer.slope_variance, &mut lever);
            let column = &mut matrix.col_as_slice_mut(self.first + j)[self.first..];
            column[j] += gains[j] * gains[j] * self.layer.nugget();
            let blocks = column.as_chunks_mut::<LANES>().0.iter_mut().zip(gains.as_chunks().0);
            for (block, (sum, row_gains)) in blocks.enumerate().skip(j / LANES) {
                let s = coordinates.distance(simd, block, &point);
                let decay = decay(simd, s);
                pairs.push([s.to_array(), decay.to_array()]);
                let trend = levers.dot(simd, block, &lever, self.layer.offset_variance);
                let own = horner(simd, &polynomial, s).mul_add(decay, trend) * gains[j];
                *sum = own.mul_add(f64x8::load_array_ref(simd, row_gains), f64x8::load_array_ref(simd, sum)).to_array();
            }
        }
    }

    /// The derivatives by the layer's own hyperparameters, and by the gain of each of its rows.
    #[inline(always)]
    fn gradient<S: Simd>(
        &self,
        simd: S,
        sample: &Sample,
        weights: &Mat<f64>,
        pairs: &[[[f64; LANES]; 2]],
    ) -> (Layer, Vec<f64>) {
        let (layer, Placed { coordinates, levers, gains }) = (self.layer, self.placed);
        let (axes, count) = (layer.axes(), weights.ncols() - self.first);
        let warp_slopes = Blocks::new(count, axes.len(), |row, axis| {
            let x = sample.sites.point(self.first + row)[axes[axis].input];
            layer.warp_slope(&axes[axis], x, coordinates.get(row, axis))
        });
        let p = matern_polynomial(layer.roughness);
        // With k = p(s) exp(-s), this is the polynomial in -k'(s) / s.
        let steepness = [p[1] - 2.0 * p[2], p[2] - 3.0 * p[3], p[3] - 4.0 * p[4], p[4]];
        let rougher: [f64; 5] = std::array::from_fn(|n| matern_polynomial(1.0)[n] - matern_polynomial(0.0)[n]);

        let zero = f64x8::splat(simd, 0.0);
        let (mut by_variance, mut by_slope, mut by_roughness, mut diagonal) = (zero, zero, zero, 0.0);
        let mut lever = Vec::new();
        let mut by_axis = vec![[zero; 2]; axes.len()];
        let mut by_gain = vec![0.0; gains.len()];
        let mut pulls = vec![zero; gains.len() / LANES];
        let mut pairs = pairs.iter();
        for j in 0..count {
            let column = &weights.col_as_slice(self.first + j)[self.first..];
            let mut by_own_gain = zero;
            levers.gather(j, 1.0, &mut lever);
            for (block, [s, decay]) in (j / LANES..pulls.len()).zip(&mut pairs) {
                let lanes = block * LANES..(block + 1) * LANES;
                let (s, decay) = (f64x8::load_array_ref(simd, s), f64x8::load_array_ref(simd, decay));
                let weight = f64x8::from_slice(simd, &column[lanes.clone()]);
                let row_gains = f64x8::from_slice(simd, &gains[lanes.clone()]);
                let correlation = horner(simd, &p, s) * decay;
                let product = levers.dot(simd, block, &lever, 0.0);
                let trend = product.mul_add(layer.slope_variance, layer.offset_variance);
                let weighted = weight * correlation.mul_add(layer.variance, trend);
                by_own_gain = weighted.mul_add(row_gains, by_own_gain);
                let by_row_gain = &mut by_gain[lanes];
                weighted.mul_add(gains[j], f64x8::from_slice(simd, by_row_gain)).store_slice(by_row_gain);
                let weight = weight * row_gains * gains[j];
                by_variance = weight.mul_add(correlation, by_variance);
                by_slope = weight.mul_add(product, by_slope);
                by_roughness = (weight * decay).mul_add(horner(simd, &rougher, s), by_roughness);
                pulls[block] = weight * decay * horner(simd, &steepness, s);
            }
            by_gain[j] += by_own_gain.reduce_sum() + 2.0 * column[j] * gains[j] * layer.nugget();
            diagonal += column[j] * gains[j] * gains[j];
            for (axis, sums) in by_axis.iter_mut().enumerate() {
                let (own, own_slope) = (coordinates.get(j, axis), warp_slopes.get(j, axis));
                let [mut by_length, mut by_warp] = *sums;
                for (block, pull) in pulls.iter().enumerate().skip(j / LANES) {
                    let step = f64x8::load_array_ref(simd, &coordinates.block(block)[axis]) - own;
                    let slope = f64x8::load_array_ref(simd, &warp_slopes.block(block)[axis]) - own_slope;
                    by_length = (*pull * step).mul_add(step, by_length);
                    by_warp = (*pull * step).mul_add(slope, by_warp);
                }
                *sums = [by_length, by_warp];
            }
        }

        let mut gradient = Layer {
            variance: by_variance.reduce_sum() + layer.jitter * diagonal,
            slope_variance: by_slope.reduce_sum() + layer.jitter * diagonal,
            roughness: layer.variance * by_roughness.reduce_sum(),
            ..layer.clone()
        };
        for (axis, [by_length, by_warp]) in axes.iter().zip(by_axis) {
            gradient.lengths[axis.input] = layer.variance * by_length.reduce_sum() / layer.lengths[axis.input];
            gradient.warps[axis.input] = -layer.variance * by_warp.reduce_sum();
        }
        (gradient, by_gain)
    }
}

#[cfg(test)]
mod tests;
