//! What a track's plan came to, for `summary.json` and the report.

use serde::Serialize;
use serde_json::json;

use super::given::{self, DEPTH};
use crate::Result;
use crate::formats::job::{Job, millimetres};
use crate::formats::summary::{Summary, Verified};
use crate::formats::table::round_to_digits;
use crate::plan::track::{Corrected, Picks, Problem, Score};
use crate::process::Knot;
use crate::report::{Baseline, Comparison, Plan, Report, plot};
use crate::surrogate::Model;
use crate::workflow::calibrate::Applied;

/// As a share of the depth, at its default cells.
const SOLVER_ACCURACY: f64 = 0.005;

/// What the high-fidelity runs were spent on.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Effort {
    pub design: usize,
    pub search: usize,
    pub correction: usize,
    /// With those that check a given model or the plan.
    #[serde(skip)]
    pub total: usize,
}

/// A finished plan.
pub struct Verdict<'a> {
    pub job: &'a Job,
    pub problem: Problem,
    pub model: &'a Model,
    pub picks: Picks<'a>,
    /// Its best trial is the plan, with the verified score.
    pub corrected: Corrected,
    /// The plan's score with the absorptivity times each factor.
    pub sensitivity: Vec<(f64, Score)>,
    pub effort: Effort,
    pub calibration: Option<&'a Applied>,
}

impl Verdict<'_> {
    pub fn summary(&self) -> Result<Summary> {
        let (target, best) = (&self.problem.target, &self.corrected.best);
        let errors = |score: &Score| json!({ "rms_error_mm": millimetres(score.rms_error), "max_error_mm": millimetres(score.max_error) });
        let pick = |&time: &f64| {
            let (power, speed) = (self.picks.power(time), self.picks.speed);
            let depth = given::predict(self.model, power, speed, time);
            let [power, mean, sd] = [power, depth.mean, depth.sd].map(|value| round_to_digits(value, 6));
            json!({ "time_s": time, "power_w": power, "speed_mm_s": millimetres(speed), "depth_mm": mean, "depth_mm_sd": sd })
        };
        let sensitivity = |(factor, score): &(f64, Score)| {
            let mut entry = errors(score);
            entry["absorptivity_factor"] = json!(factor);
            entry
        };
        let settled = self.job.track()?.times.iter().filter(|&&time| time >= target.settle);
        let details = json!({
            "kind": "track",
            "target_depth_mm": millimetres(target.depth),
            "absorptivity": round_to_digits(self.job.setup.beam.absorptivity, 6),
            "high_fidelity_runs_for": self.effort,
            "power_w": self.span(|knot| knot.power),
            "speed_mm_s": self.span(|knot| knot.speed).map(millimetres),
            "picks": settled.map(pick).collect::<Vec<_>>(),
            "picks_in_sequence": errors(&self.corrected.first.score),
            "sensitivity": self.sensitivity.iter().map(sensitivity).collect::<Vec<_>>(),
            "warnings": self.warnings(),
        });
        let [rms_error_mm, max_error_mm, tolerance_mm] =
            [best.score.rms_error, best.score.max_error, target.tolerance].map(millimetres);
        Ok(Summary {
            shortfall: self.problem.shortfall(&self.corrected, self.job.setup.substrate.shape.depth()),
            high_fidelity_runs: self.effort.total,
            verified: Verified { rms_error_mm, max_error_mm, tolerance_mm },
            details,
        })
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.calibration.map_or_else(Vec::new, |applied| applied.warnings.clone());
        let point = |knot: &Knot| [knot.power, knot.speed * 1e3, knot.time.max(self.problem.target.settle)];
        if let Some(knot) = self.corrected.best.schedule.knots().iter().find(|knot| self.model.is_outside(&point(knot)))
        {
            warnings.push(format!(
                "from {} s the plan leaves the model's trained range; the solver has verified it, but there the \
                 controller cannot correct for another speed",
                knot.time
            ));
        }
        let target = &self.problem.target;
        if target.tolerance < SOLVER_ACCURACY * target.depth {
            warnings.push(format!(
                "the tolerance is finer than the solver's own accuracy, about {}% of the depth; check the plan with \
                 `meltmap simulate --schedule --refine 2`",
                100.0 * SOLVER_ACCURACY
            ));
        }
        warnings
    }

    pub fn report<'a>(&'a self, summary: &'a Summary, image: &'a [u8], warnings: Vec<String>) -> Report<'a> {
        let Corrected { first, best, .. } = &self.corrected;
        let curve =
            |score: &Score| score.times.iter().zip(&score.depths).map(|(&time, &depth)| [time, depth]).collect();
        let comparison =
            |name: String, score: &Score| Comparison { name, rms_error: score.rms_error, max_error: score.max_error };
        let name = "Each instant's own pick";
        let mut comparisons = vec![comparison(name.into(), &first.score)];
        comparisons.extend(self.sensitivity.iter().map(|(factor, score)| {
            let side = if *factor < 1.0 { "lower" } else { "higher" };
            comparison(format!("The plan, with absorptivity {:.0}% {side}", 100.0 * (factor - 1.0).abs()), score)
        }));
        let Effort { design, search, correction, .. } = self.effort;
        let runs = format!("{design} for the map, {search} for the search, {correction} for the history correction");
        let mut facts = vec![("High-fidelity runs before verification".to_owned(), runs)];
        let held_out = self.model.output_index(DEPTH).map(|depth| self.model.leave_one_out(depth));
        facts.extend(
            held_out.map(|own| ("The map's leave-one-out RMSE in depth".into(), format!("{:.5} mm", own.rmse))),
        );
        facts.extend(self.calibration.into_iter().flat_map(|applied| applied.facts.clone()));
        let before = Some(Baseline { name: name.into(), schedule: &first.schedule, replayed: curve(&first.score) });
        Report {
            job: self.job,
            summary,
            model: Some(self.model),
            image: summary.shortfall.is_none().then_some(image),
            plan: Plan::Track {
                target: self.problem.target,
                schedule: &best.schedule,
                replayed: curve(&best.score),
                before,
            },
            comparisons,
            facts,
            relies_on: Vec::new(),
            warnings,
        }
    }

    /// The least and the most of a quantity over the plan.
    fn span(&self, of: fn(&Knot) -> f64) -> [f64; 2] {
        plot::span(self.corrected.best.schedule.knots().iter().map(of))
    }
}
