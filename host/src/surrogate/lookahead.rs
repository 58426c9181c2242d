//! What a run would teach. A Gaussian process's variance does not depend on the values, so that is known beforehand.

use faer::Mat;

use super::covariance::{self, Embedding, Sites};
use super::kernel::prior_variance;
use super::linear::dot;
use super::surface::Surface;

/// The posterior's doubt about the true values at some sites, in standardised units.
pub struct Doubt<'a> {
    surface: &'a Surface,
    sites: Sites,
    /// `(L⁻¹k)ᵀ` for each site.
    whitened: Mat<f64>,
}

impl<'a> Doubt<'a> {
    pub fn new(surface: &'a Surface, sites: Sites) -> Self {
        Self { surface, whitened: surface.whiten(&sites), sites }
    }

    /// The variance of a site's true value.
    pub fn variance(&self, site: usize) -> f64 {
        let layers = &self.surface.layers;
        let prior = prior_variance(layers, self.sites.levels[site], self.sites.point(site));
        (prior - self.whitened.row(site).squared_norm_l2()).max(f64::EPSILON * prior)
    }

    /// The variance of what a run at a site would show.
    pub fn run_variance(&self, site: usize) -> f64 {
        self.variance(site) + self.surface.layers[self.sites.levels[site]].noise
    }

    /// Of each of its sites with each of `other`'s.
    pub fn covariance(&self, other: &Self) -> Mat<f64> {
        let layers = &self.surface.layers;
        let [rows, columns] = [self, other].map(|doubt| Embedding::new(layers, &doubt.sites));
        covariance::between(layers, &rows, &columns) - &self.whitened * other.whitened.transpose()
    }
}

/// How much each of some runs would lower the mean variance of a map, given the runs taken before it.
pub struct Lookahead<'a> {
    runs: Doubt<'a>,
    /// Of each place on the map, times the root of its share of the map's variance, with each run.
    covariance: Mat<f64>,
    variances: Vec<f64>,
    /// For each run taken, its covariance with every run over its own standard deviation.
    taken: Vec<Vec<f64>>,
}

impl<'a> Lookahead<'a> {
    /// The map is `places`, each with a weight.
    pub fn new(surface: &'a Surface, runs: Sites, places: Sites, weights: &[f64]) -> Self {
        let (runs, places) = (Doubt::new(surface, runs), Doubt::new(surface, places));
        let whole: f64 = weights.iter().enumerate().map(|(place, weight)| weight * places.variance(place)).sum();
        let roots: Vec<_> = weights.iter().map(|weight| (weight / whole.max(f64::MIN_POSITIVE)).sqrt()).collect();
        let mut covariance = places.covariance(&runs);
        for run in 0..runs.sites.len() {
            covariance.col_as_slice_mut(run).iter_mut().zip(&roots).for_each(|(entry, root)| *entry *= root);
        }
        // Taken as exact, two runs side by side would pass for a measurement of the slope.
        let variances = (0..runs.sites.len()).map(|run| 1.05 * runs.run_variance(run)).collect();
        Self { runs, covariance, variances, taken: Vec::new() }
    }

    /// The share of the map's first variance that a run would remove.
    pub fn gain(&self, run: usize) -> f64 {
        let column = self.covariance.col_as_slice(run);
        dot(column, column) / self.variances[run]
    }

    /// Counts a run as made.
    pub fn take(&mut self, run: usize) {
        let sd = self.variances[run].sqrt();
        let before = self.runs.covariance(&Doubt::new(self.runs.surface, self.runs.sites.select(&[run])));
        let explained = |other: usize| self.taken.iter().map(|pull| pull[other] * pull[run]).sum::<f64>();
        let pull: Vec<_> =
            (0..self.variances.len()).map(|other| (before[(other, 0)] - explained(other)) / sd).collect();
        let own = self.covariance.col_as_slice(run).to_vec();
        for (other, (pull, variance)) in pull.iter().zip(&mut self.variances).enumerate() {
            let column = self.covariance.col_as_slice_mut(other);
            column.iter_mut().zip(&own).for_each(|(entry, own)| *entry -= own / sd * pull);
            *variance = (*variance - pull * pull).max(1e-9 * *variance);
        }
        self.taken.push(pull);
    }
}
