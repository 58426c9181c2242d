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

use super::dataset::Dataset;
use super::kernel::Layer;
use super::likelihood::Likelihood;
use super::minimise::{Minimum, Patience, minimise};
use super::observations::{Belief, Observations, Sample};
use super::parameters::{self, Parameter, knob};
use crate::{Error, Result};

/// Hyperparameters are found from at most this many rows of a level. Predictions use every row.
const MOST_ROWS_SEARCHED: usize = 1000;

/// How hyperparameters are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    /// Priors, warped inputs, a learnt smoothness and intervals scaled by leave-one-out errors.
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

/// The layers, and the lowest value of the last descent's objective after each evaluation.
pub fn fit(dataset: &Dataset, seen: &Observations, options: &Options) -> Result<(Vec<Layer>, Vec<f64>)> {
    let levels = 0..dataset.levels.len();
    let (mut layers, parameters): (Vec<_>, Vec<_>) =
        levels.clone().map(|level| parameters::of_level(dataset, seen, level, options.method)).unzip();
    let mut random = ChaCha8Rng::seed_from_u64(options.seed);
    let samples: Vec<_> = telling_instants(seen).map(|instant| shuffled(seen.sample(instant), &mut random)).collect();
    let joint =
        |most_rows| -> Vec<_> { samples.iter().map(|all| (head(all, levels.clone(), most_rows), None)).collect() };
    let rows = seen.sites.len();

    if options.method == Method::MaximumLikelihood {
        let objective = Objective { terms: joint(MOST_ROWS_SEARCHED), parameters: parameters.concat() };
        let starts = if rows <= 300 { 10 } else { 3 };
        let history = objective.descend(&mut layers, starts, Patience { evaluations: 300, gain: 1e-4 }, &mut random)?;
        return Ok((layers, history));
    }

    let mut history = Vec::new();
    for level in levels.clone() {
        let count = seen.sites.levels.iter().filter(|&&own| own == level).count();
        let given_below = |all: &Sample| -> Result<_> {
            let mut own = head(all, level..level + 1, MOST_ROWS_SEARCHED);
            own.sites.levels.fill(level.saturating_sub(1));
            let below = (level > 0).then(|| head(all, 0..level, usize::MAX).belief(&layers[..level], &own.sites));
            own.sites.levels.fill(0);
            Ok((own, below.transpose()?))
        };
        let whole = Objective {
            terms: samples.iter().map(given_below).collect::<Result<_>>()?,
            parameters: parameters[level].iter().map(|parameter| parameter.alone()).collect(),
        };
        let layer = &mut layers[level..=level];
        let first = knob("FIRST", 250.0) as usize;
        let patience = Patience { evaluations: 100, gain: knob("GAIN", 0.02) };
        let starts = if count <= 50 { knob("S1", 4.0) } else { knob("S0", 2.0) } as usize;
        history = whole.head(first).descend(layer, starts, patience, &mut random)?;
        if count > first {
            let patience = Patience { evaluations: knob("MORE", 20.0) as usize, gain: 0.5 };
            history = whole.descend(layer, 1, patience, &mut random)?;
        }
    }
    if levels.len() > 1 && rows <= knob("JOINT", 300.0) as usize {
        let objective = Objective { terms: joint(usize::MAX), parameters: parameters.concat() };
        history = objective.descend(&mut layers, 1, Patience { evaluations: 40, gain: 0.05 }, &mut random)?;
    }
    Ok((layers, history))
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

/// The first `most_rows` of each of `levels`.
fn head(sample: &Sample, levels: std::ops::Range<usize>, most_rows: usize) -> Sample {
    let rows = |level| (0..sample.values.len()).filter(move |&row| sample.sites.levels[row] == level).take(most_rows);
    sample.select(&levels.flat_map(rows).collect::<Vec<_>>())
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
            let part = |Belief { mean, covariance }: &Belief| Belief {
                mean: mean[..rows].to_vec(),
                covariance: covariance.get(..rows, ..rows).to_owned(),
            };
            (head(sample, 0..1, rows), below.as_ref().map(part))
        };
        Self { terms: self.terms.iter().map(term).collect(), parameters: self.parameters.clone() }
    }

    /// Moves `layers` to the best end of descents from where they are and from random starts.
    fn descend(
        &self,
        layers: &mut [Layer],
        starts: usize,
        patience: Patience,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<f64>> {
        let mut points = vec![self.parameters.iter().map(|parameter| parameter.get(layers)).collect::<Vec<_>>()];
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
