//! How the machine departs from its program: feed override and holds.

use crate::formats::image::course::Leg;
use crate::{Error, Result};

/// A feed hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hold {
    /// Where, in beam-on path length, m.
    pub distance: f64,
    /// s.
    pub duration: f64,
}

/// How a job is run. The default is as planned.
#[derive(Clone, Debug, PartialEq)]
pub struct Playback {
    /// The feed override: 1 is the programmed speed. Dwells keep their length.
    pub feed: f64,
    /// In any order.
    pub holds: Vec<Hold>,
    /// The laser's true latency, s, if it is not the image's.
    pub latency: Option<f64>,
    /// The time between steps, s. Without it, 1 ms, or less where the job is fast or short.
    pub period: Option<f64>,
    /// Gives the controller only the clock, as a plain schedule player would have.
    pub by_clock: bool,
}

impl Default for Playback {
    fn default() -> Self {
        Self { feed: 1.0, holds: Vec::new(), latency: None, period: None, by_clock: false }
    }
}

/// A leg as the machine runs it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Motion {
    pub leg: Leg,
    /// How long the plan takes over it, s.
    pub planned_duration: f64,
    pub held: bool,
}

impl Playback {
    /// The legs at the overridden feed, with the holds cut in.
    pub(super) fn motions(&self, legs: &[Leg]) -> Result<Vec<Motion>> {
        let mut holds = self.holds.clone();
        holds.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        let mut motions = Vec::with_capacity(legs.len() + 2 * holds.len());
        let mut distance = 0.0;
        for leg in legs {
            let length = if leg.gate { leg.length } else { 0.0 };
            let mut start = 0.0;
            while let Some(hold) = holds.pop_if(|hold| length > 0.0 && hold.distance < distance + length) {
                let share = leg.share_at((hold.distance - distance).max(0.0));
                if share > start {
                    motions.push(self.overridden(leg.piece(start, share)));
                }
                let stop = Leg { duration: hold.duration, speed: [0.0; 2], ..leg.piece(share, share) };
                motions.push(Motion { leg: stop, planned_duration: 0.0, held: true });
                start = share;
            }
            motions.push(self.overridden(leg.piece(start, 1.0)));
            distance += length;
        }
        match holds.last() {
            None => Ok(motions),
            Some(hold) => Err(Error::input(format!(
                "a hold is at {:.3} mm, but the beam-on path ends at {:.3} mm",
                hold.distance * 1e3,
                distance * 1e3
            ))),
        }
    }

    fn overridden(&self, leg: Leg) -> Motion {
        let feed = if leg.length > 0.0 { self.feed } else { 1.0 };
        let actual = Leg { duration: leg.duration / feed, speed: leg.speed.map(|speed| speed * feed), ..leg };
        Motion { leg: actual, planned_duration: leg.duration, held: false }
    }

    /// The time between steps, s: by default at most 1 ms, 20 µm of travel and a thousandth of the job.
    pub(super) fn period(&self, motions: &[Motion]) -> f64 {
        let duration: f64 = motions.iter().map(|motion| motion.leg.duration).sum();
        let speeds = motions.iter().filter(|motion| motion.leg.gate).flat_map(|motion| motion.leg.speed);
        self.period.unwrap_or((20e-6 / speeds.fold(0.0, f64::max)).min(duration / 1000.0).clamp(2e-6, 1e-3))
    }
}
