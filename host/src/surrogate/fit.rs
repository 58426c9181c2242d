//! Finds the hyperparameters of one output.
//!
//! The joint likelihood is the product of each level's given those below it. The default fit
//! descends these factors in turn, since an upper level's few rows make its factor cheap, and then
//! the joint one. All the instants of a series share their hyperparameters.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::averaging;
use super::dataset::Dataset;
use super::kernel::Layer;
use super::likelihood::Likelihood;
use super::minimise::{Minimum, Patience, minimise};
use super::observations::{Belief, Observations, Sample};
use super::parameters::{self, Parameter, Slot};
use crate::{Error, Result};

/// Hyperparameters are found from at most this many rows of a level. Predictions use every row.
const MOST_ROWS_SEARCHED: usize = 1000;
/// The starts are compared on this many rows of a level, and only the best goes on to more.
const FIRST_ROWS: usize = 250;
/// Up to this many rows in all, the joint likelihood is cheap.
const FEW_ROWS: usize = 300;

/// How hyperparameters are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    /// Priors, warped inputs, trends, a learnt smoothness, and intervals that allow for the fit being uncertain.
    #[default]
    Regularised,
    /// Plain maximum likelihood with Matérn 5/2, as in the paper. It is fragile with few rows.
    MaximumLikelihood,
}

/// How to fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Options {
    /// How hyperparameters are chosen.
    pub method: Method,
    /// Seeds the starts of the search.
    pub seed: u64,
}

/// The hyperparameters of one output.
#[derive(Clone, Serialize, Deserialize)]
pub struct Fit {
    pub layers: Vec<Layer>,
    /// The factor on standard deviations for the doubt about `layers`. Maximum likelihood has none.
    pub widening: Option<f64>,
    /// The lowest value of the last descent's objective after each evaluation.
    pub history: Vec<f64>,
}

pub fn fit(dataset: &Dataset, seen: &Observations, options: &Options) -> Result<Fit> {
    let mut random = ChaCha8Rng::seed_from_u64(options.seed);
    let samples: Vec<_> = telling_instants(seen).map(|instant| shuffled(seen.sample(instant), &mut random)).collect();
    let (levels, rows) = (dataset.levels.len(), seen.sites.len());
    let (mut layers, mut parameters, mut history) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..levels {
        let (layer, own) = parameters::of_level(dataset, seen, &layers, options.method);
        layers.push(layer);
        if options.method == Method::Regularised {
            history = fit_top_layer(&samples, &mut layers, &own, &mut random)?;
        }
        parameters.push(own);
    }

    let terms = samples.iter().map(|all| (all.head(0..levels, MOST_ROWS_SEARCHED), None)).collect();
    let joint = Objective { terms, parameters: parameters.concat() };
    if options.method == Method::MaximumLikelihood {
        let starts = if rows <= FEW_ROWS { 10 } else { 3 };
        let history = joint.descend(&mut layers, starts, Patience { evaluations: 300, gain: 1e-4 }, &mut random)?;
        return Ok(Fit { layers, widening: None, history });
    }
    if levels > 1 && rows <= FEW_ROWS {
        history = joint.descend(&mut layers, 1, Patience { evaluations: 40, gain: 0.05 }, &mut random)?;
    }
    let widening = samples.last().map(|all| averaging::widening(all, &layers, &parameters[levels - 1], &mut random));
    layers[levels - 1] = layers[levels - 1].with_ripple();
    Ok(Fit { layers, widening: Some(widening.unwrap_or(Ok(1.0))?), history })
}

/// Fits the last of `layers` to its own level's rows, given the levels below.
fn fit_top_layer(
    samples: &[Sample],
    layers: &mut [Layer],
    parameters: &[Parameter],
    random: &mut ChaCha8Rng,
) -> Result<Vec<f64>> {
    let level = layers.len() - 1;
    let given_below = |all: &Sample| {
        let own = all.alone(level, MOST_ROWS_SEARCHED);
        all.belief_below(layers, level, own.sites.points.clone()).map(|below| (own, below))
    };
    let whole = Objective {
        terms: samples.iter().map(given_below).collect::<Result<_>>()?,
        parameters: parameters.iter().map(|parameter| parameter.alone()).collect(),
    };
    let count = whole.terms.iter().map(|(own, _)| own.values.len()).max().unwrap_or(0);
    let (layer, starts) = (&mut layers[level..], if count <= 50 { 4 } else { 2 });
    let history = whole.head(FIRST_ROWS).descend(layer, starts, Patience { evaluations: 100, gain: 0.005 }, random)?;
    if count <= FIRST_ROWS {
        return Ok(history);
    }
    whole.descend(layer, 1, Patience { evaluations: 20, gain: 0.5 }, random)
}

/// The first, middle and last of the instants at which the output varies.
fn telling_instants(seen: &Observations) -> impl Iterator<Item = usize> {
    let varied: Vec<_> = (0..seen.instants.len()).filter(|&instant| seen.instants[instant].scales[0] > 0.0).collect();
    let count = varied.len();
    varied.into_iter().enumerate().filter(move |(n, _)| [0, count / 2, count - 1].contains(n)).map(|(_, index)| index)
}

/// The rows of each level in random order, so that the first few are a fair share of them.
fn shuffled(sample: Sample, random: &mut ChaCha8Rng) -> Sample {
    let mut rows: Vec<_> = (0..sample.values.len()).collect();
    rows.shuffle(random);
    rows.sort_by_key(|&row| sample.sites.levels[row]);
    sample.select(&rows)
}

/// The mean NLML of some samples, each perhaps given the level below, plus the priors' cost.
/// A mean and no sum, because the instants of one run are far from independent.
struct Objective {
    terms: Vec<(Sample, Option<Belief>)>,
    parameters: Vec<Parameter>,
}

impl Objective {
    /// The same on the first `most_rows` of a single level.
    fn head(&self, most_rows: usize) -> Self {
        let term = |(sample, below): &(Sample, Option<Belief>)| {
            let rows = most_rows.min(sample.values.len());
            (sample.head(0..1, rows), below.as_ref().map(|below| below.head(rows)))
        };
        Self { terms: self.terms.iter().map(term).collect(), parameters: self.parameters.clone() }
    }

    /// Moves `layers` to the best end of descents from where they are and, with several `starts`, from elsewhere.
    fn descend(
        &self,
        layers: &mut [Layer],
        starts: usize,
        patience: Patience,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<f64>> {
        let mut points = vec![self.parameters.iter().map(|parameter| parameter.get(layers)).collect::<Vec<_>>()];
        if starts > 1 {
            // From long length scales, quick variation passes for noise and the descent stays there.
            let short = |(own, x): (&Parameter, &f64)| if matches!(own.slot, Slot::Length(_)) { x - 2.5 } else { *x };
            points.push(self.parameters.iter().zip(&points[0]).map(short).collect());
        }
        let mut draw = |&Parameter { starts: [low, high], .. }| low + (high - low) * random.random::<f64>();
        points.extend((1..starts).map(|_| self.parameters.iter().map(&mut draw).collect()));
        let ends: Vec<_> = points.par_iter().map(|start| self.descend_from(layers.to_vec(), start, patience)).collect();
        let best =
            ends.into_iter().filter(|end| end.value().is_finite()).min_by(|a, b| a.value().total_cmp(&b.value()));
        let best = best.ok_or_else(|| Error::Failed("no start gave a covariance that could be factored".into()))?;
        self.parameters.iter().zip(&best.point).for_each(|(parameter, x)| parameter.set(layers, *x));
        Ok(best.history)
    }

    fn descend_from(&self, mut layers: Vec<Layer>, start: &[f64], patience: Patience) -> Minimum {
        let terms = self.terms.iter().filter(|(sample, _)| !sample.values.is_empty());
        let mut likelihoods: Vec<_> = terms.map(|(sample, below)| Likelihood::new(sample, below.as_ref())).collect();
        let share = 1.0 / likelihoods.len() as f64;
        let function = |point: &[f64]| {
            let parameters = || self.parameters.iter().zip(point.iter().copied());
            parameters().for_each(|(parameter, x)| parameter.set(&mut layers, x));
            let (costs, mut slopes): (Vec<_>, Vec<_>) = parameters().map(|(parameter, x)| parameter.cost(x)).unzip();
            let mut value: f64 = costs.iter().sum();
            for likelihood in &mut likelihoods {
                let (nlml, mut gradient) = likelihood.evaluate(&layers)?;
                value += share * nlml;
                for (slope, (parameter, x)) in slopes.iter_mut().zip(parameters()) {
                    *slope += share * parameter.slope(&mut gradient, x);
                }
            }
            Some((value, slopes))
        };
        let bounds: Vec<_> = self.parameters.iter().map(|parameter| parameter.bounds).collect();
        minimise(function, start, &bounds, patience)
    }
}
