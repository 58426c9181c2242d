//! The posterior of one output.

use faer::Mat;
use meltmap_core::posterior::Link;

use super::covariance::{self, Embedding, Sites};
use super::kernel::{Layer, prior_variance};
use super::observations::Observations;
use super::packed::Packed;
use super::{edge, linear, validation};
use crate::Result;

/// One output's process, conditioned on its rows.
pub struct Surface {
    pub link: Link,
    pub layers: Vec<Layer>,
    /// The rows. Those that some instants leave out come last.
    pub sites: Sites,
    pub embedding: Embedding,
    /// `L⁻¹`, where `L Lᵀ` is the rows' covariance.
    pub whitening: Packed,
    /// `K⁻¹y` with a row for each instant: 0 for a row that it leaves out.
    pub weights: Packed,
    pub instants: Vec<Instant>,
}

/// What one instant adds to what all of them share.
pub struct Instant {
    /// The top level's latent mean is `centre + scale kᵀ weights`.
    pub centre: f64,
    pub scale: f64,
    /// Its variance is `spread² (prior - |L⁻¹k|²)`, over the first `known` rows.
    pub spread: f64,
    /// The count of rows before the first that it leaves out.
    pub known: usize,
    /// The NLML of its standardised values.
    pub nlml: f64,
    /// For each top-level row, its place in the dataset and its latent mean and sd when left out.
    pub held_out: Vec<(usize, f64, f64)>,
}

/// The factored covariance of the rows that an instant has.
struct Factored {
    rows: Vec<usize>,
    factor: Mat<f64>,
    whitening: Mat<f64>,
}

impl Factored {
    fn new(layers: &[Layer], sites: &Sites, rows: Vec<usize>) -> Result<Self> {
        let mut factor = covariance::observed(layers, &sites.select(&rows));
        linear::factor(factor.as_mut())?;
        Ok(Self { rows, whitening: linear::invert(factor.as_ref()), factor })
    }
}

impl Surface {
    /// With `widening`, standard deviations are multiplied by it and by what the leave-one-out errors call for.
    pub fn new(seen: &Observations, layers: Vec<Layer>, widening: Option<f64>) -> Result<Self> {
        let top = layers.len() - 1;
        let mut order: Vec<_> = (0..seen.rows.len()).collect();
        order.sort_by_cached_key(|&row| seen.instants.iter().filter(|instant| instant.values[row].is_nan()).count());
        let sites = seen.sites.select(&order);
        let all = Factored::new(&layers, &sites, (0..order.len()).collect())?;
        let mut fewer: Option<Factored> = None;
        let mut weights = Mat::zeros(order.len(), seen.instants.len());
        let mut instants = Vec::new();
        for (index, snapshot) in seen.instants.iter().enumerate() {
            let filled = edge::fill(seen, index, &layers)?;
            let rows: Vec<_> = (0..order.len()).filter(|&row| !filled[order[row]].is_nan()).collect();
            let Factored { rows, factor, whitening } = match fewer.take() {
                _ if rows == all.rows => &all,
                Some(last) if rows == last.rows => fewer.insert(last),
                _ => fewer.insert(Factored::new(&layers, &sites, rows)?),
            };
            let values: Vec<_> = rows.iter().map(|&row| filled[order[row]]).collect();
            let alpha = linear::solve(factor.as_ref(), &values);
            rows.iter().zip(&alpha).for_each(|(&row, weight)| weights[(row, index)] = *weight);

            // Left out, row i errs by α_i / (K⁻¹)_ii with the variance 1 / (K⁻¹)_ii.
            let tops = (0..rows.len()).filter(|&i| sites.levels[rows[i]] == top);
            let sds: Vec<_> = tops.map(|i| (i, 1.0 / whitening.col(i).norm_l2())).collect();
            let exact = sds.iter().filter(|(i, _)| !snapshot.bounded[order[rows[*i]]]);
            let scores: Vec<_> = exact.map(|(i, sd)| alpha[*i] * sd).collect();
            let (centre, scale) = (snapshot.centres[top], snapshot.scales[top]);
            let spread = scale * widening.map_or(1.0, |widening| widening * validation::widening(&scores));
            let held_out = |&(i, sd): &(usize, f64)| {
                let noise = layers[top].noise;
                let variance = spread * spread * (sd * sd - noise).max(0.0) + scale * scale * noise;
                (seen.rows[order[rows[i]]], centre + scale * (values[i] - alpha[i] * sd * sd), variance.sqrt())
            };
            instants.push(Instant {
                centre,
                scale,
                spread,
                known: rows.iter().enumerate().take_while(|(i, row)| i == *row).count(),
                nlml: linear::nlml(factor.as_ref(), &values),
                held_out: sds.iter().map(held_out).collect(),
            });
        }
        let embedding = Embedding::new(&layers, &sites);
        let Factored { whitening, .. } = { all };
        let whitening = Packed::new(order.len(), |row| row + 1, |row, column| whitening[(row, column)]);
        let weights = Packed::new(instants.len(), |_| order.len(), |instant, row| weights[(row, instant)]);
        Ok(Self { link: seen.link, layers, sites, embedding, whitening, weights, instants })
    }

    pub fn top(&self) -> usize {
        self.layers.len() - 1
    }

    /// `kᵀ` for each site, its prior covariance with the rows, and then padding.
    fn cross(&self, sites: &Sites) -> Mat<f64> {
        covariance::padded(&self.layers, &Embedding::new(&self.layers, sites), &self.embedding)
    }

    /// `(L⁻¹k)ᵀ` for each site.
    pub fn whiten(&self, sites: &Sites) -> Mat<f64> {
        let mut whitened = self.whitening.multiply(&self.cross(sites));
        whitened.truncate(sites.len(), self.sites.len());
        whitened
    }

    /// The latent mean and variance of each top-level site at each instant. The variance has `noise`
    /// added, and without that is left at 0.
    pub fn moments(&self, sites: &Sites, noise: Option<f64>) -> (Mat<f64>, Mat<f64>) {
        let cross = self.cross(sites);
        let zeros = || Mat::zeros(sites.len(), self.instants.len());
        let mut means = self.means(&cross);
        means.truncate(sites.len(), self.instants.len());
        (means, noise.map_or_else(zeros, |noise| self.variances(sites, &cross, noise)))
    }

    fn means(&self, cross: &Mat<f64>) -> Mat<f64> {
        let mut means = self.weights.multiply(cross);
        for (index, Instant { centre, scale, .. }) in self.instants.iter().enumerate() {
            means.col_as_slice_mut(index).iter_mut().for_each(|mean| *mean = centre + scale * *mean);
        }
        means
    }

    fn variances(&self, sites: &Sites, cross: &Mat<f64>, noise: f64) -> Mat<f64> {
        let whitened = self.whitening.multiply(cross);
        let mut left: Vec<_> =
            (0..sites.len()).map(|site| prior_variance(&self.layers, self.top(), sites.point(site))).collect();
        let mut variances = Mat::zeros(sites.len(), self.instants.len());
        let mut instants: Vec<_> = self.instants.iter().enumerate().collect();
        instants.sort_by_key(|(_, instant)| instant.known);
        let mut used = 0;
        for (index, instant) in instants {
            for row in std::mem::replace(&mut used, instant.known)..instant.known {
                left.iter_mut().zip(whitened.col_as_slice(row)).for_each(|(left, v)| *left -= v * v);
            }
            for (variance, left) in variances.col_as_slice_mut(index).iter_mut().zip(&left) {
                *variance = instant.spread.powi(2) * left.max(0.0) + instant.scale.powi(2) * noise;
            }
        }
        variances
    }
}
