//! Multi-fidelity Bayesian optimisation: inputs that bring an output to a target, in few top-level runs.

use super::acquisition::{MutualInformation, expected_improvement, maximise};
use super::dataset::{Dataset, Row};
use super::fit::Options;
use super::model::{Model, Prediction};
use super::window::Window;
use crate::progress::Silent;
use crate::{Error, Result};

/// Runs one level: from a row's inputs to its outputs.
pub type Simulator<'a> = &'a dyn Fn(&[f64]) -> Result<Vec<f64>>;

/// How the next runs are picked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Policy {
    /// The point most likely to meet the target. The lower levels try it first, until they stop
    /// moving it, so that a top-level run learns only what they cannot. It needs no top-level rows to start.
    #[default]
    Greedy,
    /// The paper's: a top-level run by expected improvement, then lower-level runs by GP-MI.
    Paper,
}

/// What to look for.
#[derive(Clone, Debug)]
pub struct Search {
    /// The output's index.
    pub output: usize,
    /// The value to reach.
    pub target: f64,
    /// The search ends at a top-level row this near the target.
    pub tolerance: f64,
    /// The range of each input, then of the series, which must be fixed. Equal ends fix a value.
    pub bounds: Vec<[f64; 2]>,
    /// The most top-level runs to add.
    pub budget: usize,
    /// How to pick them.
    pub policy: Policy,
    /// How to fit the model after each.
    pub options: Options,
}

/// A top-level run.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// Its inputs, without the series.
    pub inputs: Vec<f64>,
    /// Its value of the output: NaN if that was left out.
    pub value: f64,
}

/// What a search found.
pub struct Found {
    /// The model of all the rows, old and new.
    pub model: Model,
    /// The top-level row within the bounds that is nearest the target. Lower levels never count.
    pub best: Option<Trial>,
    /// The new top-level runs, in order.
    pub trials: Vec<Trial>,
}

impl Search {
    /// Adds runs to `dataset` until the target is met, the budget is spent or no new point promises
    /// more. There is a simulator for each level.
    pub fn run(&self, dataset: Dataset, simulators: &[Simulator<'_>]) -> Result<Found> {
        let mut model = Model::fit(dataset, &self.options, &Silent)?;
        self.check(&model, simulators.len())?;
        let top = simulators.len() - 1;
        let (mut trials, mut information) = (Vec::new(), MutualInformation::default());
        let extend = |model: &mut Model, levels: std::ops::Range<usize>, point: &[f64]| -> Result<()> {
            let mut dataset = model.dataset().clone();
            let inputs = &point[..dataset.inputs.len()];
            for level in levels.filter(|&level| !self.has_run(model, level, point)) {
                let own =
                    |(input, &x): (usize, &f64)| if dataset.levels[level].has_input(input) { x } else { f64::NAN };
                let row =
                    Row { inputs: inputs.iter().enumerate().map(own).collect(), outputs: simulators[level](inputs)? };
                dataset.levels[level].rows.push(row);
            }
            if dataset.rows().count() > model.dataset().rows().count() {
                *model = Model::fit(dataset, &self.options, &Silent)?;
            }
            Ok(())
        };

        loop {
            let best = self.best(&model);
            let miss = best.as_ref().map(|best| (best.value - self.target).abs());
            if trials.len() >= self.budget || miss.is_some_and(|miss| miss <= self.tolerance) {
                return Ok(Found { model, best, trials });
            }
            let mut point = self.pick(&model, miss);
            if self.policy == Policy::Greedy && top > 0 {
                const MOST_REHEARSALS: usize = 3;
                for _ in 0..MOST_REHEARSALS {
                    let before = model.predict_mean(self.output, &point)[0];
                    extend(&mut model, 0..top, &point)?;
                    if (model.predict_mean(self.output, &point)[0] - before).abs() <= 0.2 * self.tolerance {
                        break;
                    }
                    point = self.pick(&model, miss);
                }
            }
            let is_futile = miss.zip(self.sure_miss(&model, &point)).is_some_and(|(best, next)| best <= 1.01 * next);
            if is_futile || self.has_run(&model, top, &point) {
                return Ok(Found { model, best, trials });
            }
            extend(&mut model, top..top + 1, &point)?;
            trials.extend(model.dataset().levels[top].rows.last().map(|row| self.trial(&model, row)));
            if self.policy == Policy::Paper && top > 0 {
                let point = self.maximise(&model, |at| information.score(-(at.mean - self.target).abs(), at.sd));
                information.record(model.predict(self.output, &point)[0].sd);
                extend(&mut model, 0..top, &point)?;
            }
        }
    }

    fn check(&self, model: &Model, simulators: usize) -> Result<()> {
        let dataset = model.dataset();
        if simulators != dataset.levels.len() || self.output >= dataset.outputs.len() {
            return Err(Error::input("a search needs a simulator for each level, and one of the outputs"));
        }
        model.check_bounds(&self.bounds)
    }

    fn pick(&self, model: &Model, best_miss: Option<f64>) -> Vec<f64> {
        if let (Policy::Paper, Some(miss)) = (self.policy, best_miss) {
            return self.maximise(model, |at| match expected_improvement(at.mean, at.sd, self.target, miss) {
                0.0 => -(at.mean - self.target).abs(),
                improvement => improvement,
            });
        }
        // With no tolerance to speak of, any clear gain on the best run will do.
        let reach = self.tolerance.max(1e-6 * self.target.abs()).max(1e-100);
        let target = Window { output: self.output, range: [self.target - reach, self.target + reach] };
        let likeliest = maximise(&self.bounds, self.options.seed, |points| model.target_scores(&target, points));
        match self.sure_miss(model, &likeliest) {
            Some(_) => self.maximise(model, |at| -(at.mean - self.target).abs()),
            None => likeliest,
        }
    }

    /// The miss at a point, if the model rules out the target there.
    fn sure_miss(&self, model: &Model, point: &[f64]) -> Option<f64> {
        let Prediction { mean, sd, .. } = model.predict(self.output, point)[0];
        Some((mean - self.target).abs()).filter(|miss| *miss > self.tolerance + 6.0 * sd)
    }

    fn maximise(&self, model: &Model, score: impl Fn(&Prediction) -> f64) -> Vec<f64> {
        maximise(&self.bounds, self.options.seed, |points| {
            model.predict(self.output, points).iter().map(&score).collect()
        })
    }

    fn has_run(&self, model: &Model, level: usize, point: &[f64]) -> bool {
        let same =
            |((own, x), [low, high]): ((&f64, &f64), &[f64; 2])| own.is_nan() || (own - x).abs() <= 1e-6 * (high - low);
        model.dataset().levels[level].rows.iter().any(|row| row.inputs.iter().zip(point).zip(&self.bounds).all(same))
    }

    fn trial(&self, model: &Model, row: &Row) -> Trial {
        let blend = model.blend(&self.bounds[self.bounds.len() - 1]);
        let values = &row.outputs[self.output * model.dataset().instants()..];
        let shares = blend.instants.iter().zip(&blend.cubic).filter(|(_, weight)| **weight != 0.0);
        Trial { inputs: row.inputs.clone(), value: shares.map(|(&instant, weight)| weight * values[instant]).sum() }
    }

    fn best(&self, model: &Model) -> Option<Trial> {
        let inside = |row: &&Row| row.inputs.iter().zip(&self.bounds).all(|(x, [low, high])| (low..=high).contains(&x));
        let trials = model.dataset().levels.last()?.rows.iter().filter(inside).map(|row| self.trial(model, row));
        let miss = |trial: &Trial| (trial.value - self.target).abs();
        trials.filter(|trial| !trial.value.is_nan()).min_by(|a, b| miss(a).total_cmp(&miss(b)))
    }
}
