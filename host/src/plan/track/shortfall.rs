//! Why a track's target was missed: where, and which limit binds.

use super::grid::tidy;
use super::{Corrected, Problem};
use crate::process::Knot;

impl Problem {
    /// Nothing if the best schedule holds the tolerance. `thickness` is the substrate's, m.
    pub fn shortfall(&self, corrected: &Corrected, thickness: f64) -> Option<String> {
        let (target, score) = (&self.target, &corrected.best.score);
        if score.max_error <= target.tolerance {
            return None;
        }
        let (time, depth) = (score.times[score.worst], score.depths[score.worst]);
        Some(format!(
            "at {} s the depth is {} mm, against a target of {} ± {} mm: {}",
            tidy(time),
            tidy(depth * 1e3),
            tidy(target.depth * 1e3),
            tidy(target.tolerance * 1e3),
            self.binding_limit(corrected, thickness)
        ))
    }

    fn binding_limit(&self, corrected: &Corrected, thickness: f64) -> String {
        let (target, score, schedule) = (&self.target, &corrected.best.score, &corrected.best.schedule);
        let (time, shallow) = (score.times[score.worst], score.depths[score.worst] < target.depth);
        let end_error = (score.depths[score.depths.len() - 1] - target.depth).abs();
        let settling = shallow && time < 1.5 * target.settle && end_error <= target.tolerance;
        let wait = if settling { ", or allow a later [target] settle_s" } else { "" };
        if shallow && target.depth - target.tolerance >= thickness {
            return format!("the substrate is only {} mm thick ([substrate] size_mm)", tidy(thickness * 1e3));
        }
        if shallow && time <= self.limits.latency {
            return format!("the laser's latency of {} s binds ([limits] latency_s){wait}", self.limits.latency);
        }

        // The depth answers to the power of the recent past.
        let knots = schedule.knots();
        let last = knots.partition_point(|knot| knot.time < time).min(knots.len() - 1);
        let recent = &knots[last.saturating_sub(4)..=last];
        let [least, most] = self.usable_power();
        let (limit, name, remedy) = if shallow { (most, "maximum", "raise") } else { (least, "minimum", "lower") };
        let at_slew = self.limits.slew.filter(|slew| {
            let fastest =
                |pair: &[Knot]| (pair[1].power - pair[0].power).abs() >= 0.98 * slew * (pair[1].time - pair[0].time);
            recent.windows(2).any(fastest)
        });
        let mut limits = Vec::new();
        if recent.iter().any(|knot| knot.time > 0.0 && (knot.power - limit).abs() <= 1e-3 * (most - least)) {
            let (speed, direction) = if shallow { (self.speed[0], "lower") } else { (self.speed[1], "higher") };
            let table = if target.speed.is_some() { "target" } else { "space" };
            limits.push(format!(
                "the {name} power of {} W binds; {remedy} it in [space] power_w, or try a {direction} [{table}] \
                 speed_mm_s than {}",
                tidy(limit),
                tidy(speed * 1e3)
            ));
        }
        limits.extend(at_slew.map(|slew| format!("the slew limit of {slew} W/s binds ([limits] slew_w_s)")));
        if !limits.is_empty() {
            return limits.join("; and ") + wait;
        }
        match self.limits.power_step {
            _ if corrected.out_of_budget => "the budget of runs is spent; raise [design] optimisation_runs".into(),
            Some(step) => format!("the power step of {step} W is too coarse ([limits] power_step_w)"),
            None => format!("no power limit binds, but no schedule found holds so fine a [target] tolerance_mm{wait}"),
        }
    }
}
