//! The forward map: a job's designs of runs, and the model fitted to them.

use std::path::Path;

use rayon::prelude::*;

use super::Solver;
use crate::Result;
use crate::formats::cache::Cache;
use crate::formats::job::Job;
use crate::process::goal::{Fit, LowFidelity};
use crate::process::{Pool, Schedule};
use crate::progress::Progress;
use crate::surrogate::design::latin_hypercube;
use crate::surrogate::{Dataset, Domain, Input, Level, MOST_ROWS, Method, Model, Noise, Options, Output, Row, Series};
use crate::thermal::analytic::Analytic;
use crate::workflow::calibrate::Origin;

/// The runs of the first design, low and high fidelity, unless the job says otherwise.
const DEFAULT_RUNS: [usize; 2] = [80, 40];
/// The map's instants are at most this ratio apart, as long as there are no more than `MOST_INSTANTS`.
const INSTANT_RATIO: f64 = 1.26;
const MOST_INSTANTS: usize = 24;

/// Trains the forward map of a job. Finished runs are kept beside `model_file`, which is not written.
pub fn train(job: &Job, model_file: &Path, progress: &dyn Progress) -> Result<Model> {
    let options = Forward::options(job);
    let solver = Solver::new(Cache::beside(model_file));
    let forward = Forward::new(job, &solver)?;
    let model = forward.fit(forward.design(options.seed, progress)?, &options, progress)?;
    solver.note_reuse(progress);
    Ok(model)
}

/// The two fidelities of a job, as rows for a model. Their units are W, mm and s.
pub struct Forward<'a> {
    job: &'a Job,
    solver: &'a Solver,
    start: f64,
    cheap: Analytic,
    /// The ranges of power and speed.
    pub ranges: [[f64; 2]; 2],
    /// When each run records its pool.
    pub instants: Vec<f64>,
}

impl<'a> Forward<'a> {
    /// Checks that the job has what a map needs.
    pub fn new(job: &'a Job, solver: &'a Solver) -> Result<Self> {
        let (track, space) = (job.track()?, job.space()?);
        let has_target = job.document.root().get("target").is_some();
        let first = if has_target { job.track_target()?.settle.min(track.times[0]) } else { track.times[0] };
        let cheap = match job.design.low_fidelity {
            LowFidelity::Block => Analytic::block(&job.setup, track.start),
            LowFidelity::HalfSpace => Analytic::half_space(&job.setup),
        };
        let ranges = [space.power, space.speed.expect("a track's space has speeds").map(|speed| speed * 1e3)];
        Ok(Self { job, solver, start: track.start, cheap, ranges, instants: instants(first, &track.times) })
    }

    /// How the job wants its map fitted.
    pub fn options(job: &Job) -> Options {
        let method =
            if job.design.fit == Fit::MaximumLikelihood { Method::MaximumLikelihood } else { Method::Regularised };
        Options { method, seed: job.seed }
    }

    /// The outputs of a low-fidelity run at a power and a speed.
    pub fn low(&self, inputs: &[f64]) -> Result<Vec<f64>> {
        Ok(outputs(&self.cheap.pools(&self.steady(inputs)?, &self.instants)?))
    }

    /// The outputs of a high-fidelity run at a power and a speed.
    pub fn high(&self, inputs: &[f64]) -> Result<Vec<f64>> {
        Ok(outputs(&self.solver.pools(&self.job.setup, self.start, &self.steady(inputs)?, &self.instants)?))
    }

    fn steady(&self, inputs: &[f64]) -> Result<Schedule> {
        Schedule::constant(inputs[0], inputs[1] / 1e3, self.instants[self.instants.len() - 1])
    }

    /// Runs a Latin hypercube for each fidelity.
    pub fn design(&self, seed: u64, progress: &dyn Progress) -> Result<Dataset> {
        let counts = design_runs(self.job)?;
        let design = |level: usize| latin_hypercube(counts[level], &self.ranges, seed.wrapping_mul(2) + level as u64);
        let mut levels = Vec::new();
        if counts[0] > 0 {
            levels.push(simulate_level("low fidelity", design(0), &|inputs| self.low(inputs), progress)?);
        }
        levels.push(simulate_level("high fidelity", design(1), &|inputs| self.high(inputs), progress)?);
        if let Some(cause) = self.unlearnable(&levels, 0) {
            return Err(self.job.error(
                "substrate",
                "size_mm",
                cause + "; thicken the block, or lower [space] power_w",
            ));
        }
        Ok(self.dataset(levels))
    }

    /// The model of a dataset of these runs, marked as this job's. On a narrow rib, say, it has no width.
    pub fn fit(&self, mut dataset: Dataset, options: &Options, progress: &dyn Progress) -> Result<Model> {
        let count = self.instants.len();
        for size in [2, 1] {
            let Some(cause) = self.unlearnable(&dataset.levels, size) else { continue };
            progress.note(&format!("warning: the map has no {}: {cause}", dataset.outputs.remove(size).name));
            for row in dataset.levels.iter_mut().flat_map(|level| &mut level.rows) {
                row.outputs.drain(size * count..(size + 1) * count);
            }
        }
        let mut model = Model::fit(dataset, options, progress)?;
        Origin::simulated(&self.job.setup).record(&mut model);
        Ok(model)
    }

    /// The dataset that holds `levels` of these runs.
    pub fn dataset(&self, levels: Vec<Level>) -> Dataset {
        Dataset {
            inputs: vec![Input::within("power_w", self.ranges[0]), Input::within("speed_mm_s", self.ranges[1])],
            series: Some(Series { name: "time_s".into(), instants: self.instants.clone() }),
            outputs: ["depth_mm", "width_mm", "length_mm"].map(|name| Output::new(name, Domain::Size)).to_vec(),
            levels,
        }
    }

    /// If the block's faces leave too few runs to learn a size from, a clause that says so.
    fn unlearnable(&self, levels: &[Level], size: usize) -> Option<String> {
        let count = self.instants.len();
        let too_few = |instant: &usize| {
            let known =
                |level: &Level| level.rows.iter().filter(|row| !row.outputs[size * count + instant].is_nan()).count();
            levels.iter().any(|level| known(level) < 2)
        };
        let (name, time) = (["depth", "width", "length"][size], self.instants[(0..count).find(too_few)?]);
        Some(format!("by {time:.3} s the block's faces limit the pool's {name} in nearly every run"))
    }
}

/// How many runs a job's first design has, of low and of high fidelity.
pub fn design_runs(job: &Job) -> Result<[usize; 2]> {
    let [low, high] = [job.design.low_fidelity_runs, job.design.high_fidelity_runs];
    let refuse = |cause: String| Err(job.error("design", "low_fidelity_runs", cause));
    match [low.unwrap_or(DEFAULT_RUNS[0]), high.unwrap_or(DEFAULT_RUNS[1])] {
        [1, _] => refuse("low_fidelity_runs must be 0, or at least 2".into()),
        [low, high] if low + high > MOST_ROWS / 2 => {
            refuse(format!("the limit is {} runs of both fidelities together", MOST_ROWS / 2))
        }
        counts => Ok(counts),
    }
}

/// Runs `simulator` at each of `points`, in parallel.
pub fn simulate_level(
    name: &str,
    points: Vec<Vec<f64>>,
    simulator: &(dyn Fn(&[f64]) -> Result<Vec<f64>> + Sync),
    progress: &dyn Progress,
) -> Result<Level> {
    progress.begin(&format!("simulating in {name}"), points.len() as u64);
    let run =
        |inputs: Vec<f64>| simulator(&inputs).map(|outputs| Row { inputs, outputs }).inspect(|_| progress.advance(1));
    let rows: Vec<_> = points.into_par_iter().with_max_len(1).map(run).collect();
    Ok(Level::new(name, Noise::Ripple, rows.into_iter().collect::<Result<_>>()?))
}

/// Every depth, then every width, then every length, in mm. A size that a face limits is left out.
fn outputs(pools: &[Pool]) -> Vec<f64> {
    let size = |pool: &Pool, index: usize| if pool.limited[index] { f64::NAN } else { pool.sizes()[index] * 1e3 };
    (0..3).flat_map(|index| pools.iter().map(move |pool| size(pool, index))).collect()
}

/// From `first` to the last reporting instant in equal ratios, through each of them if they are few.
fn instants(first: f64, reporting: &[f64]) -> Vec<f64> {
    let last = &reporting[reporting.len() - 1..];
    let ratio = INSTANT_RATIO.max((last[0] / first).powf(1.0 / MOST_INSTANTS as f64));
    let mut instants = vec![first];
    for &to in if reporting.len() <= MOST_INSTANTS { reporting } else { last } {
        let from = instants[instants.len() - 1];
        let steps = ((to / from).ln() / ratio.ln()).ceil() as usize;
        instants.extend((1..steps).map(|step| from * (to / from).powf(step as f64 / steps as f64)));
        instants.extend((to > from).then_some(to));
    }
    instants
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_instants_pass_through_the_reporting_ones_and_stay_few() {
        let reporting = [2.0, 4.0, 6.0, 8.0, 10.0];
        let grid = instants(1.0, &reporting);
        assert!(grid.len() == 12 && grid[0] == 1.0 && reporting.iter().all(|time| grid.contains(time)), "{grid:?}");
        assert_eq!(instants(3.0, &[3.0]), [3.0]);
        let many: Vec<f64> = (1..=5000).map(f64::from).collect();
        assert!(instants(1e-6, &many).len() <= MOST_INSTANTS + 2);
    }
}
