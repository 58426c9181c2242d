//! Changing a layer's speed where power alone cannot hold the target.

use super::correction::ratio;
use super::planner::Plan;
use super::problem::Problem;
use super::score::size;
use crate::plan::track::bisect;

/// The speed is changed until the power is this far inside its range.
const MARGIN: f64 = 1.1;
/// Slowing by this much raises `Gⁿ/V`, since it lowers both V and the power.
const COLUMNAR_SLOWING: f64 = 0.75;

/// The layers whose feeds should change, each with its factor. Speeds stay within `speeds`, m/s.
pub fn feed_factors(problem: &Problem, plan: &Plan, speeds: [f64; 2]) -> Vec<(u32, f64)> {
    let Problem { part, target, response, power: [least, most], .. } = *problem;
    let (mut factors, mut first) = (Vec::new(), 0);
    for sites in part.sites.chunk_by(|a, b| a.layer == b.layer) {
        let own = (first..first + sites.len()).filter(|&site| problem.settled[site] && part.sites[site].speed > 0.0);
        first += sites.len();
        let error = |site: usize| (size(&plan.readings[site], target.measure) - target.size).abs();
        let Some(worst) = own.clone().max_by(|&a, &b| error(a).total_cmp(&error(b))) else { continue };
        let [slowest, fastest] = own
            .clone()
            .map(|site| part.sites[site].speed)
            .fold([f64::INFINITY, 0.0], |[low, high], speed| [low.min(speed), high.max(speed)]);
        let allowed = [(speeds[0] / slowest).min(1.0), (speeds[1] / fastest).max(1.0)];

        let (reading, speed) = (&plan.readings[worst], part.sites[worst].speed);
        let wanted = plan.powers[worst] * ratio(problem, worst, reading);
        let power = |factor: f64| response.power(target.size, factor * speed, reading.ahead);
        let equiaxed = |site: usize| problem.columnar_margin(&plan.readings[site]).is_some_and(|margin| margin < 1.1);
        let factor = if error(worst) > 0.8 * target.tolerance && !(least..=most).contains(&wanted) {
            let aim = if wanted < least { least * MARGIN } else { most / MARGIN };
            bisect(allowed, |factor| wanted * power(factor) / power(1.0) < aim)
        } else if own.into_iter().any(equiaxed) {
            COLUMNAR_SLOWING.max(allowed[0])
        } else {
            1.0
        };
        factors.extend(((factor - 1.0).abs() > 0.005).then_some((sites[0].layer, factor)));
    }
    factors
}
