//! Correcting a schedule for its own history: Gauss-Newton steps whose residuals come from the
//! high-fidelity solver and whose derivatives come from the analytic model.

use super::linear::{EDGE, Linear, cost};
use super::{Problem, Score};
use crate::Result;
use crate::process::Schedule;
use crate::thermal::analytic::Analytic;

/// Correction ends once a step would move no depth by more than this share of the tolerance.
const SETTLED: f64 = 0.05;

/// A schedule, and the depth that it gave.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// As planned.
    pub schedule: Schedule,
    /// As simulated.
    pub score: Score,
}

/// What correction came to.
#[derive(Clone, Debug, PartialEq)]
pub struct Corrected {
    /// The schedule that it started from.
    pub first: Trial,
    /// The best that it found.
    pub best: Trial,
    /// The simulations that it ran, the first included.
    pub runs: usize,
    /// Whether it stopped for want of runs.
    pub out_of_budget: bool,
}

/// Simulates `first`, then improves it with at most `budget` more simulations. `simulate` gives the
/// depth of a schedule at each of the times, m.
pub fn correct(
    problem: &Problem,
    model: &Analytic,
    first: Schedule,
    budget: usize,
    simulate: impl Fn(&Schedule, &[f64]) -> Result<Vec<f64>>,
) -> Result<Corrected> {
    let times = problem.check_times();
    let attempt = |schedule: Schedule| -> Result<Trial> {
        let score = Score::new(&problem.target, times.clone(), simulate(&schedule, &times)?);
        Ok(Trial { schedule, score })
    };
    let tolerance = problem.target.tolerance;
    let first = attempt(first)?;
    let (mut current, mut best) = (first.clone(), first.clone());
    let (mut runs, mut boldness, mut vary_speed) = (1, 1.0, false);
    while boldness > 0.1 {
        let linear = Linear::new(problem, model, &current)?;
        let mut step = linear.step(vary_speed);
        // Speed stays as it is unless power alone cannot do the job.
        if !vary_speed && problem.speed[0] < problem.speed[1] && step.max_error > EDGE * tolerance {
            vary_speed = true;
            step = linear.step(true);
        }
        let met = best.score.max_error <= tolerance;
        let schedule = problem.within_limits(linear.knots(&step, boldness))?;
        let missed_for_good = !met && step.max_error > tolerance;
        if schedule == current.schedule || (met || missed_for_good) && boldness * step.max_change < SETTLED * tolerance
        {
            break;
        }
        if runs > budget {
            return Ok(Corrected { first, best, runs, out_of_budget: true });
        }
        let trial = attempt(schedule)?;
        runs += 1;
        if trial.score.max_error.max(EDGE * tolerance) < best.score.max_error
            || trial.score.max_error <= best.score.max_error.max(EDGE * tolerance)
                && trial.score.rms_error < best.score.rms_error
        {
            best = trial.clone();
        }
        let gain = 1.0 - cost(problem, &trial.score) / cost(problem, &current.score);
        if gain >= 0.0 {
            current = trial;
        } else {
            boldness /= 2.0;
        }
        if gain < 0.2 && best.score.max_error <= EDGE * tolerance {
            break;
        }
    }
    Ok(Corrected { first, best, runs, out_of_budget: false })
}
