//! The reference track at both fidelities, and seeded designs on it.

use std::sync::OnceLock;

use meltmap::Result;
use meltmap::formats::job::Job;
use meltmap::process::{Pool, Schedule};
use meltmap::surrogate::design::{latin_hypercube, sobol};
use meltmap::surrogate::{Dataset, Domain, Input, Level, Method, Noise, Options, Output, Row};
use meltmap::thermal::analytic::Analytic;
use meltmap::thermal::transient::simulate_track;
use rayon::prelude::*;

/// Of power, W, and speed, mm/s.
pub const RANGES: [[f64; 2]; 2] = [[300.0, 1300.0], [0.1, 1.5]];
/// The reporting instants, s.
pub const TIMES: [f64; 5] = [2.0, 4.0, 6.0, 8.0, 10.0];
/// The index of the last of them.
pub const END: usize = TIMES.len() - 1;
/// Designs draw their high-fidelity runs from this many, which spares ten runs in eleven.
const STOCK: usize = 1024;
const TESTS: usize = 100;

/// A cheap level and a way to fit.
#[derive(Clone, Copy, PartialEq)]
pub enum Approach {
    /// The half-space, and maximum likelihood.
    Paper,
    /// The analytic block, and the regularised fit.
    Defaults,
}

impl Approach {
    pub const BOTH: [Self; 2] = [Self::Paper, Self::Defaults];

    pub fn name(self) -> &'static str {
        if self == Self::Paper { "paper's method" } else { "defaults" }
    }

    pub fn options(self, seed: u64) -> Options {
        Options { method: if self == Self::Paper { Method::MaximumLikelihood } else { Method::Regularised }, seed }
    }
}

pub struct Bench {
    job: Job,
    designs: u64,
    /// The stock, then the tests, each with its depth at all of [`TIMES`].
    runs: OnceLock<Vec<Row>>,
}

impl Bench {
    pub fn new(designs: u64) -> Result<Self> {
        let job = Job::parse(include_str!("../../jobs/track.toml"), "track.toml".as_ref())?;
        Ok(Self { job, designs, runs: OnceLock::new() })
    }

    /// The results of `study` for each design's seed, in parallel.
    pub fn over_designs<T: Send>(&self, study: impl Fn(u64) -> Result<T> + Sync + Send) -> Result<Vec<T>> {
        // Before the threads start, which would otherwise wait on one another for it.
        self.runs();
        (0..self.designs).into_par_iter().map(study).collect()
    }

    /// A point for each design.
    pub fn points(&self) -> Vec<Vec<f64>> {
        latin_hypercube(self.designs as usize, &RANGES, 0)
    }

    /// The pool at `time` from the approach's cheap level.
    pub fn low(&self, approach: Approach, inputs: &[f64], time: f64) -> Result<Pool> {
        let model = match approach {
            Approach::Paper => Analytic::half_space(&self.job.setup),
            Approach::Defaults => Analytic::block(&self.job.setup, self.job.track()?.start),
        };
        model.pool(&Schedule::constant(inputs[0], inputs[1] / 1e3, time)?, time)
    }

    /// The pools from the transient solver at the first `count` of [`TIMES`].
    pub fn high(&self, inputs: &[f64], count: usize) -> Result<Vec<Pool>> {
        let schedule = Schedule::constant(inputs[0], inputs[1] / 1e3, TIMES[END])?;
        simulate_track(&self.job.setup, self.job.track()?.start, &schedule, &TIMES[..count], 1.0)
    }

    /// Runs that no design has.
    pub fn tests(&self) -> &[Row] {
        &self.runs()[STOCK..]
    }

    /// The depth, mm, at one of [`TIMES`], on a Latin hypercube of each count: low fidelity, then high.
    pub fn dataset(&self, approach: Approach, [low, high]: [usize; 2], instant: usize, seed: u64) -> Result<Dataset> {
        let cheap = |inputs: Vec<f64>| {
            Ok(Row { outputs: vec![self.low(approach, &inputs, TIMES[instant])?.depth * 1e3], inputs })
        };
        let cheap = latin_hypercube(low, &RANGES, 2 * seed).into_iter().map(cheap).collect::<Result<_>>()?;
        let mut stock: Vec<_> = self.runs()[..STOCK].iter().collect();
        let nearest = |point: Vec<f64>| {
            let offset =
                |run: &Row, axis: usize| (run.inputs[axis] - point[axis]) / (RANGES[axis][1] - RANGES[axis][0]);
            let distance = |index: &usize| offset(stock[*index], 0).hypot(offset(stock[*index], 1));
            let index =
                (0..stock.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("the stock is larger");
            let run = stock.swap_remove(index);
            Row { inputs: run.inputs.clone(), outputs: vec![run.outputs[instant]] }
        };
        let solved = latin_hypercube(high, &RANGES, 2 * seed + 1).into_iter().map(nearest).collect();
        // The paper learns a noise for each level.
        let noise = if approach == Approach::Paper { Noise::Unknown } else { Noise::Ripple };
        let levels = [Level::new("low", noise, cheap), Level::new("high", noise, solved)];
        Ok(Dataset {
            inputs: vec![Input::within("power_w", RANGES[0]), Input::within("speed_mm_s", RANGES[1])],
            series: None,
            outputs: vec![Output::new("depth_mm", Domain::Size)],
            levels: levels.into_iter().filter(|level| !level.rows.is_empty()).collect(),
        })
    }

    fn runs(&self) -> &[Row] {
        let run = |inputs: Vec<f64>| {
            let pools = self.high(&inputs, TIMES.len()).expect("the reference track can be simulated");
            Row { inputs, outputs: pools.iter().map(|pool| pool.depth * 1e3).collect() }
        };
        let points = || [sobol(STOCK, &RANGES, 1), latin_hypercube(TESTS, &RANGES, u64::MAX)].concat();
        self.runs.get_or_init(|| points().into_par_iter().map(run).collect())
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    mean(values.into_iter().map(|value| value * value)).sqrt()
}
