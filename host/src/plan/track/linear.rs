//! One correction of a schedule: the best step under a linear model of its depth.

use rayon::prelude::*;

use super::bands::{self, Band};
use super::{Problem, Score, Trial};
use crate::Result;
use crate::process::Knot;
use crate::thermal::analytic::Analytic;

/// Errors beyond this share of the tolerance count `EDGE_WEIGHT` times more, so that where a limit
/// binds, the plan gives up mean error to keep the worst inside.
pub const EDGE: f64 = 0.8;
const EDGE_WEIGHT: f64 = 300.0;
/// The weight of a hard limit.
const LIMIT_WEIGHT: f64 = 1e6;

/// The bands on the change in depth, as a share of the target, from `depth` at `time`.
fn depth_bands(problem: &Problem, time: f64, depth: f64, row: &[(usize, f64)]) -> [Band; 2] {
    let target = &problem.target;
    let (wanted, edge) = (1.0 - depth / target.depth, EDGE * target.tolerance / target.depth);
    // Until it has settled the pool may be shallow, but not deep.
    let low = if time < target.settle { f64::NEG_INFINITY } else { wanted };
    [([low, wanted], 1.0), ([low - edge, wanted + edge], EDGE_WEIGHT)].map(|(range, weight)| Band {
        row: row.to_vec(),
        range,
        weight,
    })
}

/// What a step minimises, apart from smoothness.
pub fn cost(problem: &Problem, score: &Score) -> f64 {
    let bands =
        score.times.iter().zip(&score.depths).flat_map(|(&time, &depth)| depth_bands(problem, time, depth, &[]));
    bands.map(|band| band.weight * band.excess(0.0).powi(2)).sum()
}

/// The depth at each check time as a linear function of changes to the knots. The unknowns are the
/// changes in every knot's power and then in its speed, each over a typical size.
pub struct Linear<'a> {
    problem: &'a Problem,
    trial: &'a Trial,
    scales: [f64; 2],
    rows: Vec<Vec<(usize, f64)>>,
}

/// Changes to the knots, and what the linear model expects of them, m.
pub struct Step {
    changes: Vec<f64>,
    pub max_error: f64,
    pub max_change: f64,
}

impl<'a> Linear<'a> {
    pub fn new(problem: &'a Problem, model: &Analytic, trial: &'a Trial) -> Result<Self> {
        let (schedule, target) = (&trial.schedule, problem.target.depth);
        let power = (schedule.energy(problem.duration) / problem.duration).max(0.01 * problem.power[1]);
        let scales = [power, problem.speed[1]];
        let row = |(&time, &depth): (&f64, &f64)| {
            // Halfway to the target, the slope is nearly that of the chord.
            let middle = if time < problem.target.settle { depth.max(0.1 * target) } else { (depth + target) / 2.0 };
            let response = model.depth_response(schedule, time, middle.min(1.5 * depth + 0.1 * target))?;
            let powers = response.to_power.iter().map(|slope| slope * scales[0] / target);
            let speeds = response.to_speed.iter().map(|slope| slope * scales[1] / target);
            Ok(powers.chain(speeds).enumerate().filter(|entry| entry.1 != 0.0).collect())
        };
        let rows = trial.score.times.par_iter().zip(&trial.score.depths).map(row).collect::<Result<_>>()?;
        Ok(Self { problem, trial, scales, rows })
    }

    /// The best change to the powers, and to the speeds if they may vary.
    pub fn step(&self, vary_speed: bool) -> Step {
        let (problem, score) = (self.problem, &self.trial.score);
        let unknowns = self.trial.schedule.knots().len() * (1 + usize::from(vary_speed));
        let mut bands = Vec::new();
        for ((row, &time), &depth) in self.rows.iter().zip(&score.times).zip(&score.depths) {
            bands.extend(depth_bands(problem, time, depth, &row[..row.partition_point(|entry| entry.0 < unknowns)]));
        }
        self.add_knot_bands(0, &mut bands);
        if vary_speed {
            self.add_knot_bands(1, &mut bands);
        }
        let changes = bands::solve(&bands, unknowns);

        let (mut max_error, mut max_change) = (0.0_f64, 0.0_f64);
        for (index, &time) in score.times.iter().enumerate() {
            if time >= problem.target.settle {
                let change = bands[2 * index].value(&changes) * problem.target.depth;
                max_error = max_error.max((score.depths[index] + change - problem.target.depth).abs());
                max_change = max_change.max(change.abs());
            }
        }
        Step { changes, max_error, max_change }
    }

    /// Limits and smoothness for the powers (`kind` 0) or the speeds (1).
    fn add_knot_bands(&self, kind: usize, bands: &mut Vec<Band>) {
        let (problem, knots, scale) = (self.problem, self.trial.schedule.knots(), self.scales[kind]);
        let value = |knot: &Knot| [knot.power, knot.speed][kind];
        let slew = problem.limits.slew.filter(|_| kind == 0);
        // Smoothing then costs a few percent of the tolerance at most.
        let smoothness = [1.0, 30.0][kind] * problem.target.tolerance / problem.target.depth;
        for (index, knot) in knots.iter().enumerate() {
            let unknown = kind * knots.len() + index;
            let [least, most] = [problem.usable_power(), problem.speed][kind];
            let most = if index == 0 && slew.is_some() { least } else { most };
            // The linear model is trusted for half of a typical size.
            let range = [least, most].map(|limit| ((limit - value(knot)) / scale).clamp(-0.5, 0.5));
            bands.push(Band { row: vec![(unknown, 1.0)], range, weight: LIMIT_WEIGHT });
            bands.push(Band { row: vec![(unknown, 1.0)], range: [0.0; 2], weight: 0.01 * smoothness });

            let Some(before) = index.checked_sub(1).map(|before| &knots[before]) else { continue };
            let (row, rise) = (vec![(unknown - 1, -1.0), (unknown, 1.0)], value(knot) - value(before));
            if let Some(slew) = slew {
                let range = [-slew, slew].map(|rate| (rate * (knot.time - before.time) - rise) / scale);
                bands.push(Band { row: row.clone(), range, weight: LIMIT_WEIGHT });
            }
            if index > 1 || slew.is_none() {
                bands.push(Band { row, range: [-rise / scale; 2], weight: smoothness });
            }
        }
    }

    /// The knots after a `share` of `step`.
    pub fn knots(&self, step: &Step, share: f64) -> Vec<Knot> {
        let knots = self.trial.schedule.knots();
        let change = |kind: usize, index: usize| {
            step.changes.get(kind * knots.len() + index).map_or(0.0, |change| share * change * self.scales[kind])
        };
        let moved = |(index, knot): (usize, &Knot)| Knot {
            time: knot.time,
            power: knot.power + change(0, index),
            speed: knot.speed + change(1, index),
        };
        knots.iter().enumerate().map(moved).collect()
    }
}
