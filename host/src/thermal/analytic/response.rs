//! How the depth at one time answers to each knot of the schedule before it.

use super::history::History;
use super::plane::Plane;
use super::{Analytic, extent};
use crate::Result;
use crate::process::Schedule;

/// The derivatives of a depth, with an entry for each knot of a schedule.
#[derive(Clone, Debug, PartialEq)]
pub struct DepthResponse {
    /// m/W.
    pub to_power: Vec<f64>,
    /// m per m/s.
    pub to_speed: Vec<f64>,
}

impl Analytic {
    /// How the bottom of the isotherm that reaches down to `depth` at `time` moves with each knot.
    ///
    /// That isotherm need not be this model's liquidus, so the answer holds for a better model's
    /// pool of that depth too. The bottom is level, so only the temperature there matters:
    /// `δdepth = δθ / (-∂θ/∂z)`.
    pub fn depth_response(&self, schedule: &Schedule, time: f64, depth: f64) -> Result<DepthResponse> {
        let knots = schedule.knots();
        let history = History::new(self, schedule, time, self.oldest_age(schedule, time));
        let (mut to_power, mut to_speed) = (vec![0.0; knots.len()], vec![0.0; knots.len()]);
        let Some(bottom) = extent::hottest(&Plane::new(self, &history, depth, 2)?, depth) else {
            return Ok(DepthResponse { to_power, to_speed });
        };
        let mut gradient = 0.0;
        // For each stretch between knots, how the rise changes if all of its puffs move ahead.
        let mut to_shift = vec![0.0; knots.len()];
        for puff in history.puffs(depth)? {
            let [rise, by_x, by_z] = self.rise_per_watt(&puff, [bottom.x, 0.0, depth]);
            let (knot, share, shift) = (puff.knot, puff.share, by_x * puff.power);
            let span = knots[knot + 1].time - knots[knot].time;
            gradient -= by_z * puff.power;
            to_power[knot] += rise * (1.0 - share);
            to_power[knot + 1] += rise * share;
            to_speed[knot] += shift * span * share * (1.0 - share / 2.0);
            to_speed[knot + 1] += shift * span * share * share / 2.0;
            to_shift[knot] += shift;
        }
        // A knot's speed also moves every puff laid after the stretches beside it.
        let mut later = 0.0;
        for knot in (1..knots.len()).rev() {
            later += to_shift[knot];
            let travel = later * (knots[knot].time - knots[knot - 1].time) / 2.0;
            to_speed[knot - 1] += travel;
            to_speed[knot] += travel;
        }
        let scale = if gradient > 0.0 { 1.0 / gradient } else { 0.0 };
        to_power.iter_mut().chain(&mut to_speed).for_each(|entry| *entry *= scale);
        Ok(DepthResponse { to_power, to_speed })
    }
}
