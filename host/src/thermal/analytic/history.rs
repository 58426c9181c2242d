//! The beam's past as puffs of heat: Gauss-Legendre panels in `u = √age`, which removes the
//! `1 / √age` singularity of a surface source.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;

use super::Analytic;
use crate::process::Schedule;
use crate::{Error, Result};

/// A panel ends at most this many times further out in `u` than it starts.
const GROWTH: f64 = 2.5;
/// Within a panel the beam travels at most this many widths `√(4 a age + 2σ²)` of its heat.
const TRAVEL: f64 = 2.0;
/// Panels beyond one for each knot. A kilometre at 2 m/s in steel takes about 12,000.
const MOST_PANELS: usize = 50_000;

/// Rules of 3, 5 and 8 nodes on `[0, 1]`: the shorter ones serve panels cut short by knots.
static RULES: LazyLock<[Vec<(f64, f64)>; 3]> = LazyLock::new(|| {
    [3, 5, 8].map(|nodes| {
        let rule = GaussLegendre::new(NonZeroUsize::new(nodes).expect("it is not 0"));
        let mut pairs: Vec<_> = rule.iter().map(|&(node, weight)| ((node + 1.0) / 2.0, weight / 2.0)).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs
    })
});

/// The heat of a short stretch of the past.
#[derive(Clone, Copy, Debug)]
pub struct Puff {
    /// s.
    pub age: f64,
    /// Its quadrature weight, s.
    pub duration: f64,
    /// W.
    pub power: f64,
    /// From the track's start, m.
    pub position: f64,
    /// The knot before it.
    pub knot: usize,
    /// How far it is from that knot to the next, from 0 to 1.
    pub share: f64,
}

/// A schedule, looking back from one time.
pub struct History<'a> {
    model: &'a Analytic,
    schedule: &'a Schedule,
    time: f64,
    oldest_age: f64,
}

impl<'a> History<'a> {
    pub fn new(model: &'a Analytic, schedule: &'a Schedule, time: f64, oldest_age: f64) -> Self {
        Self { model, schedule, time, oldest_age }
    }

    /// W.
    pub fn most_power(&self) -> f64 {
        self.schedule.knots().iter().map(|knot| knot.power).fold(0.0, f64::max)
    }

    /// Whether power and speed never change.
    pub fn is_steady(&self) -> bool {
        self.schedule.knots().windows(2).all(|pair| (pair[0].power, pair[0].speed) == (pair[1].power, pair[1].speed))
    }

    /// Youngest first, and fine enough to give the temperature `depth` metres down, or deeper.
    pub fn puffs(&self, depth: f64) -> Result<Vec<Puff>> {
        let knots = self.schedule.knots();
        let (end, time) = (self.schedule.duration(), self.time);
        if time > end * (1.0 + 1e-8) {
            return Err(Error::input(format!("the schedule ends at {end} s, before {time} s")));
        }
        let time = time.min(end);
        let first_panel = self.first_panel(depth);
        let mut puffs = Vec::with_capacity(64);
        let mut panels = 0;
        for knot in (0..knots.partition_point(|knot| knot.time < time)).rev() {
            let (from, to) = (knots[knot], knots[knot + 1]);
            let (span, travelled) = (to.time - from.time, self.schedule.distance(from.time));
            let mut start = (time - to.time).max(0.0).sqrt();
            let last = (time - from.time).min(self.oldest_age).sqrt();
            while start < last && from.power.max(to.power) > 0.0 {
                let crossing = TRAVEL * self.model.spreads(start * start)[0].sqrt() / from.speed.max(to.speed);
                let allowed = (GROWTH * start).max(first_panel).min((start * start + crossing).sqrt()) - start;
                let width = allowed.min(last - start);
                let rule = &RULES[usize::from(width > 0.03 * allowed) + usize::from(width > 0.25 * allowed)];
                puffs.extend(rule.iter().map(|&(node, weight)| {
                    let root = start + node * width;
                    let elapsed = time - from.time - root * root;
                    let share = elapsed / span;
                    Puff {
                        age: root * root,
                        duration: 2.0 * root * weight * width,
                        power: from.power + share * (to.power - from.power),
                        position: travelled + elapsed * (from.speed + share * (to.speed - from.speed) / 2.0),
                        knot,
                        share,
                    }
                }));
                start = if width < allowed { last } else { start + width };
                panels += 1;
                if panels > MOST_PANELS + knots.len() {
                    return Err(Error::input(format!(
                        "the track is too long or too fast for the low fidelity: the limit is {MOST_PANELS} \
                         quadrature panels"
                    )));
                }
            }
        }
        Ok(puffs)
    }

    /// Where the first panel ends, √s: as heat diffuses across the smallest length that matters.
    fn first_panel(&self, depth: f64) -> f64 {
        let beam = self.model.beam_spread.sqrt();
        let lengths = [depth / 3.0, self.model.depth_spread.sqrt(), self.model.axes[2].bounds()[1] / 2.0];
        let smallest = lengths.into_iter().filter(|&length| length > 0.0).fold(beam, f64::min);
        smallest.max(1e-7 * beam) / (4.0 * self.model.diffusivity).sqrt()
    }
}
