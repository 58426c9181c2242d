//! The power for each instant as if it had held since time 0, at one steady speed.

use super::Problem;
use crate::Result;
use crate::process::{Knot, Schedule};

/// A forward map: the depth, m, after a power, W, and a speed, m/s, have held for a time, s.
pub type DepthMap<'a> = &'a (dyn Fn(f64, f64, f64) -> f64 + Sync);

/// A speed is as good as any other if the power limits leave this share of the depth to spare.
const ENOUGH_HEADROOM: f64 = 0.1;

/// The forward map, inverted instant by instant.
#[derive(Clone, Copy)]
pub struct Picks<'a> {
    problem: &'a Problem,
    map: DepthMap<'a>,
    /// m/s.
    pub speed: f64,
}

impl<'a> Picks<'a> {
    /// Chooses the one speed for all instants. Many hold the depth equally well, so of those with
    /// headroom in power it takes the nearest to the middle, where the map is surest.
    pub fn new(problem: &'a Problem, map: DepthMap<'a>) -> Self {
        let ([slowest, fastest], [least, most]) = (problem.speed, problem.power);
        let (depth, settle, duration) = (problem.target.depth, problem.target.settle, problem.duration);
        let headroom = |speed: f64| {
            let spare = (map(most, speed, settle) - depth).min(depth - map(least, speed, duration));
            (spare / depth).min(ENOUGH_HEADROOM)
        };
        let mut best = (f64::NEG_INFINITY, slowest);
        for offset in (0..=10).flat_map(|step| [step, -step]) {
            let speed = (slowest + (fastest - slowest) * f64::from(10 + offset) / 20.0).min(fastest);
            if headroom(speed) > best.0 {
                best = (headroom(speed), speed);
            }
        }
        Self { problem, map, speed: best.1 }
    }

    /// The power that gives the target depth at `time`, or the limit that comes nearest, W.
    pub fn power(&self, time: f64) -> f64 {
        let target = &self.problem.target;
        bisect(self.problem.power, |power| (self.map)(power, self.speed, time.max(target.settle)) < target.depth)
    }

    /// The picks in sequence, within the limits of `whole`, which may allow more than the map knows.
    pub fn schedule(&self, whole: &Problem) -> Result<Schedule> {
        let knot = |time| Knot { time, power: self.power(time), speed: self.speed };
        whole.within_limits(whole.knot_times().into_iter().map(knot).collect())
    }
}

impl Problem {
    /// The nearest schedule that the machine can play, going forwards in time.
    pub(super) fn within_limits(&self, mut knots: Vec<Knot>) -> Result<Schedule> {
        let [least, most] = self.usable_power();
        // Six digits are finer than any laser, and keep the file readable.
        let step = self.limits.power_step.unwrap_or(10f64.powf((1e-5 * most).log10().floor()));
        let in_steps = |steps: f64| if step < 1.0 { steps / step.recip() } else { steps * step };
        let mut before = Knot { time: 0.0, power: least, speed: 0.0 };
        for knot in &mut knots {
            let change = self.limits.slew.map_or(f64::INFINITY, |slew| slew * (knot.time - before.time));
            let [fall, rise] = [((before.power - change) / step).ceil(), ((before.power + change) / step).floor()];
            let steps = (knot.power / step).round().max(fall).min(rise);
            knot.power = if fall <= rise { in_steps(steps).max(least).min(most) } else { before.power };
            knot.speed = knot.speed.clamp(self.speed[0], self.speed[1]);
            before = *knot;
        }
        Schedule::new(knots)
    }
}

/// Where in `range` the test `below` turns false, or the end that is nearest to that.
pub fn bisect(mut range: [f64; 2], below: impl Fn(f64) -> bool) -> f64 {
    if below(range[1]) {
        return range[1];
    }
    for _ in 0..40 {
        let middle = (range[0] + range[1]) / 2.0;
        range[usize::from(!below(middle))] = middle;
    }
    range[1]
}
