//! The bare plate that the measured tracks were made on, at either fidelity.

use super::measured::Condition;
use super::with_beam;
use crate::Result;
use crate::formats::job::Job;
use crate::formats::table::round_to_digits;
use crate::process::{Pool, Schedule, Setup, Shape};
use crate::thermal::analytic::Analytic;
use crate::workflow::track::Solver;

/// What calibration fits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Physics {
    pub absorptivity: f64,
    /// The beam's true size over its stated one.
    pub beam_scale: f64,
}

/// A job's substrate with one straight track on it, sectioned at its end.
pub struct Plate<'a> {
    setup: Setup,
    solver: &'a Solver,
    /// Where the track starts, m.
    start: f64,
    /// The furthest that it travels, m.
    room: f64,
    /// The longest that it lasts, s.
    duration: f64,
    section: [f64; 2],
}

impl<'a> Plate<'a> {
    /// The job's own track, or for a part a track along its block.
    pub fn new(job: &Job, solver: &'a Solver) -> Self {
        let mut setup = job.setup.clone();
        let size = match setup.substrate.shape {
            Shape::Block { size, .. } => size,
            Shape::Outline { depth, .. } => [100.0 * setup.beam.sigma(), 50.0 * setup.beam.sigma(), depth],
        };
        setup.substrate.shape = Shape::Block { origin: [0.0; 2], size };
        let (start, duration) =
            job.track().map_or((size[0] / 8.0, f64::INFINITY), |track| (track.start, track.duration()));
        // A fast track is cut short before the block's end can heat it.
        Self { setup, solver, start, room: 0.85 * (size[0] - start), duration, section: [size[2], size[1]] }
    }

    /// The depth and width of the block, m.
    pub fn largest_section(&self) -> [f64; 2] {
        self.section
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Depth and width, m, from the analytic model at a `share` of the way along the track.
    pub fn low(&self, physics: Physics, condition: Condition, share: f64) -> Result<[f64; 2]> {
        Ok(sizes(&self.analytic(physics, condition, share)?))
    }

    /// The analytic model's pool at a `share` of the way along the track.
    pub fn analytic(&self, physics: Physics, condition: Condition, share: f64) -> Result<Pool> {
        let (setup, schedule) = self.track(physics, condition, share)?;
        Analytic::block(&setup, self.start).pool(&schedule, schedule.duration())
    }

    /// The transient solver's pool at the track's end. It stops at twice the time by which the
    /// analytic model's section has settled, which for a fast beam is far sooner.
    pub fn solved(&self, physics: Physics, condition: Condition) -> Result<Pool> {
        let end = self.low(physics, condition, 1.0)?;
        let settled = |early: [f64; 2]| (0..2).all(|size| (early[size] - end[size]).abs() < 1e-3 * end[size]);
        let mut share = 1.0;
        while share > 1e-3 && settled(self.low(physics, condition, share / 4.0)?) {
            share /= 2.0;
        }
        let (setup, schedule) = self.track(physics, condition, share)?;
        Ok(self.solver.pools(&setup, self.start, &schedule, &[schedule.duration()])?[0])
    }

    /// Only the absorbed power matters, so runs that differ in nothing else share a place in the cache.
    fn track(&self, physics: Physics, condition: Condition, share: f64) -> Result<(Setup, Schedule)> {
        // Units come and go on the way here, which must not change the last digits.
        let [power, speed, sigma] = [physics.absorptivity * condition.power, condition.speed, condition.sigma]
            .map(|value| round_to_digits(value, 10));
        let setup = with_beam(&self.setup, 1.0, physics.beam_scale * sigma);
        let duration = share * self.duration.min(self.room / speed);
        Ok((setup, Schedule::constant(power, speed, duration)?))
    }
}

/// Depth and width, m.
pub fn sizes(pool: &Pool) -> [f64; 2] {
    [pool.depth, pool.width]
}
