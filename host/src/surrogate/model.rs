//! A trained model, and its predictions.

use std::collections::BTreeMap;

use meltmap_core::posterior::kernel::unit;
use meltmap_core::posterior::{Blend, Link};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::covariance::Sites;
use super::dataset::{Dataset, Domain};
use super::fit::{self, Fit, Options};
use super::linear::dot;
use super::normal::Z95;
use super::observations::Observations;
use super::surface::Surface;
use super::validation::{HeldOut, Validation};
use crate::progress::Progress;
use crate::{Error, Result};

/// How many points share one pass over the rows.
const BATCH: usize = 3 * super::packed::STRIP;

/// A multi-fidelity Gaussian process for each output of a [`Dataset`].
pub struct Model {
    /// Whatever its maker wants kept with it, such as the job that it came from.
    pub notes: BTreeMap<String, String>,
    dataset: Dataset,
    options: Options,
    ranges: Vec<[f64; 2]>,
    pub(super) surfaces: Vec<Surface>,
    fits: Vec<Fit>,
}

/// What a file holds of a [`Model`]. The rest follows from it by one factorisation an output.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    notes: BTreeMap<String, String>,
    dataset: Dataset,
    options: Options,
    fits: Vec<(Link, Fit)>,
}

/// An output at one point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    /// The best estimate.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    /// The lower end of the 95% interval.
    pub low: f64,
    /// The upper end of the 95% interval.
    pub high: f64,
}

impl Prediction {
    /// From the mean and standard deviation of the process behind an output.
    pub fn through(link: Link, mean: f64, sd: f64) -> Self {
        let [low, high] = [-Z95, Z95].map(|z| link.output(mean + z * sd));
        Self { mean: link.output(mean), sd: link.sd(mean, sd), low, high }
    }
}

impl Model {
    /// Learns every output.
    pub fn fit(dataset: Dataset, options: &Options, progress: &dyn Progress) -> Result<Self> {
        dataset.check()?;
        progress.begin("fitting the model", dataset.outputs.len() as u64);
        // Large fits take turns, so that memory does not grow with the threads.
        let together = if dataset.rows().count() > 1500 { dataset.outputs.len() } else { 1 };
        let fit = |output| fit_output(&dataset, output, options).inspect(|_| progress.advance(1));
        let fits: Vec<_> = (0..dataset.outputs.len()).into_par_iter().with_min_len(together).map(fit).collect();
        let (surfaces, fits) = fits.into_iter().collect::<Result<_>>()?;
        Ok(Self::assemble(BTreeMap::new(), dataset, *options, surfaces, fits))
    }

    /// The model that was stored.
    pub fn restore(Stored { notes, dataset, options, fits }: Stored) -> Result<Self> {
        dataset.check()?;
        let suits = |Fit { layers, widening, .. }: &Fit| {
            layers.len() == dataset.levels.len()
                && layers.iter().all(|layer| layer.is_valid(dataset.inputs.len()))
                && widening.is_none_or(|widening| (1.0..f64::MAX).contains(&widening))
        };
        if fits.len() != dataset.outputs.len() || !fits.iter().all(|(_, fit)| suits(fit)) {
            return Err(Error::input("the model's hyperparameters do not suit its rows"));
        }
        let condition = |(output, (link, fit)): (_, (_, Fit))| {
            let seen = Observations::new(&dataset, output, link, options.method)?;
            Ok((Surface::new(&seen, fit.layers.clone(), fit.widening)?, fit))
        };
        let (surfaces, fits) = fits.into_iter().enumerate().map(condition).collect::<Result<_>>()?;
        Ok(Self::assemble(notes, dataset, options, surfaces, fits))
    }

    fn assemble(
        notes: BTreeMap<String, String>,
        dataset: Dataset,
        options: Options,
        surfaces: Vec<Surface>,
        fits: Vec<Fit>,
    ) -> Self {
        let mut ranges = dataset.ranges();
        ranges
            .extend(dataset.series.iter().map(|series| [series.instants[0], series.instants[dataset.instants() - 1]]));
        Self { notes, dataset, options, ranges, surfaces, fits }
    }

    /// What to store.
    pub fn store(&self) -> Stored {
        let fits = self.surfaces.iter().map(|surface| surface.link).zip(self.fits.clone()).collect();
        Stored { notes: self.notes.clone(), dataset: self.dataset.clone(), options: self.options, fits }
    }

    /// What it learnt from.
    pub fn dataset(&self) -> &Dataset {
        &self.dataset
    }

    /// How it was fitted.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The names of a point's values: the inputs, then the series.
    pub fn input_names(&self) -> Vec<&str> {
        let inputs = self.dataset.inputs.iter().map(|input| input.name.as_str());
        inputs.chain(self.dataset.series.iter().map(|series| series.name.as_str())).collect()
    }

    /// The trained range of each of a point's values.
    pub fn ranges(&self) -> &[[f64; 2]] {
        &self.ranges
    }

    /// The index of the output of this name.
    pub fn output_index(&self, name: &str) -> Option<usize> {
        self.dataset.outputs.iter().position(|output| output.name == name)
    }

    /// Whether a point lies outside the trained ranges by more than the rounding of a table.
    pub fn is_outside(&self, point: &[f64]) -> bool {
        !point.iter().zip(&self.ranges).all(|(value, range)| meltmap_core::posterior::is_within(*value, *range))
    }

    /// The NLML of an output's standardised values: the mean over the instants.
    pub fn nlml(&self, output: usize) -> f64 {
        let instants = &self.surfaces[output].instants;
        instants.iter().map(|instant| instant.nlml).sum::<f64>() / instants.len() as f64
    }

    /// The lowest objective after each evaluation of the descent that ended the fit.
    pub fn convergence(&self, output: usize) -> &[f64] {
        &self.fits[output].history
    }

    /// How an output follows from its process.
    pub fn link(&self, output: usize) -> Link {
        self.surfaces[output].link
    }

    /// An output's true value at the top level.
    ///
    /// `points` holds point after point, each with a value for all of [`Model::input_names`].
    /// Neighbours that differ only in the series share their work. Beyond the series' ends the
    /// nearest instant holds.
    pub fn predict(&self, output: usize, points: &[f64]) -> Vec<Prediction> {
        self.evaluate(output, points, Some(0.0), Prediction::through)
    }

    /// What a new top-level row would show: [`Model::predict`] with that level's noise.
    pub fn predict_noisy(&self, output: usize, points: &[f64]) -> Vec<Prediction> {
        let surface = &self.surfaces[output];
        self.evaluate(output, points, Some(surface.layers[surface.top()].noise), Prediction::through)
    }

    /// The means of [`Model::predict`], which cost far less.
    pub fn predict_mean(&self, output: usize, points: &[f64]) -> Vec<f64> {
        self.evaluate(output, points, None, |link, mean, _| link.output(mean))
    }

    /// The mean and standard deviation of the smooth process behind an output, before its [`Model::link`].
    pub fn predict_latent(&self, output: usize, points: &[f64]) -> Vec<(f64, f64)> {
        self.evaluate(output, points, Some(0.0), |_, mean, sd| (mean, sd))
    }

    /// Predicts each top-level row from all the others.
    pub fn leave_one_out(&self, output: usize) -> Validation {
        let top = &self.dataset.levels[self.dataset.levels.len() - 1].rows;
        let (first, count) = (self.dataset.rows().count() - top.len(), self.dataset.instants());
        let instants = self.surfaces[output].instants.iter().enumerate();
        let rows = instants.flat_map(|(instant, own)| {
            own.held_out.iter().map(move |&(row, mean, sd)| HeldOut {
                row: row - first,
                instant,
                observed: top[row - first].outputs[output * count + instant],
                prediction: Prediction::through(self.link(output), mean, sd),
            })
        });
        Validation::new(rows.collect())
    }

    /// The sites of points at one level.
    pub(super) fn sites<'a>(&self, points: impl ExactSizeIterator<Item = &'a [f64]>, level: usize) -> Sites {
        let (inputs, levels) = (self.dataset.inputs.len(), vec![level; points.len()]);
        let scaled = |point: &'a [f64]| point[..inputs].iter().zip(&self.ranges).map(|(x, range)| unit(*x, *range));
        Sites { inputs, points: points.flat_map(scaled).collect(), levels }
    }

    /// How the instants share in a point.
    pub(super) fn blend(&self, point: &[f64]) -> Blend {
        let instants = self.dataset.series.as_ref().map_or(&[][..], |series| &series.instants);
        Blend::at(point[point.len() - 1], instants.len(), |index| instants[index])
    }

    /// With `noise`, the variance is found too, and that is added to it.
    fn evaluate<T: Send>(
        &self,
        output: usize,
        points: &[f64],
        noise: Option<f64>,
        finish: fn(Link, f64, f64) -> T,
    ) -> Vec<T> {
        let (surface, inputs) = (&self.surfaces[output], self.dataset.inputs.len());
        assert!(points.len().is_multiple_of(self.ranges.len()), "each point needs {} values", self.ranges.len());
        let points: Vec<_> = points.chunks(self.ranges.len()).collect();
        let runs: Vec<_> = points.chunk_by(|a, b| a[..inputs] == b[..inputs]).collect();
        let batch = |runs: &[&[&[f64]]]| {
            let (means, variances) = surface.moments(&self.sites(runs.iter().map(|run| run[0]), surface.top()), noise);
            let mut results = Vec::with_capacity(runs.len());
            for (site, run) in runs.iter().enumerate() {
                results.extend(run.iter().map(|point| {
                    let Blend { instants, cubic, linear } = self.blend(point);
                    let around = |values: &faer::Mat<f64>| instants.map(|instant| values[(site, instant)]);
                    let mean = dot(cubic.as_slice(), &around(&means));
                    finish(surface.link, mean, dot(linear.as_slice(), &around(&variances)).sqrt())
                }));
            }
            results
        };
        if runs.len() <= BATCH { batch(&runs) } else { runs.par_chunks(BATCH).flat_map_iter(batch).collect() }
    }
}

/// A size that falls to 0 may do so like a depth or like a width. The rows decide which.
fn fit_output(dataset: &Dataset, output: usize, options: &Options) -> Result<(Surface, Fit)> {
    let with = |link| {
        let seen = Observations::new(dataset, output, link, options.method)?;
        let fit = fit::fit(dataset, &seen, options)?;
        Ok((Surface::new(&seen, fit.layers.clone(), fit.widening)?, fit))
    };
    let rows: Vec<_> =
        dataset.rows().map(|(_, row)| &row.outputs[output * dataset.instants()..][..dataset.instants()]).collect();
    let error = |(surface, _): &(Surface, _)| -> f64 {
        let instants = surface.instants.iter().enumerate();
        let errors =
            instants.flat_map(|(instant, own)| own.held_out.iter().map(move |&(row, mean, _)| (row, instant, mean)));
        errors.map(|(row, instant, mean)| (surface.link.output(mean) - rows[row][instant]).powi(2)).sum()
    };
    match dataset.outputs[output].domain {
        Domain::Real => with(Link::Identity),
        Domain::Ratio => with(Link::Exponential),
        Domain::Size if !rows.iter().any(|values| values.contains(&0.0)) => with(Link::Ramp),
        Domain::Size => {
            let (ramp, root) = (with(Link::Ramp)?, with(Link::Root)?);
            Ok(if error(&root) < error(&ramp) { root } else { ramp })
        }
    }
}
