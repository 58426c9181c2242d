//! The bare plate that the measured tracks were made on, at either fidelity.

use super::measured::Condition;
use super::with_beam;
use crate::Result;
use crate::formats::job::Job;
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
        let (start, duration) = job.track().map_or((size[0] / 8.0, f64::INFINITY), |track| (track.start, track.duration()));
        // A fast track is cut short before the block's end can heat it.
        Self { setup, solver, start, room: 0.85 * (size[0] - start), duration }
    }

    /// Depth and width, m, from the analytic model at a `share` of the way along the track.
    pub fn low(&self, physics: Physics, condition: Condition, share: f64) -> Result<[f64; 2]> {
        let (setup, schedule) = self.track(physics, condition)?;
        Ok(sizes(&Analytic::block(&setup, self.start).pool(&schedule, share * schedule.duration())?))
    }

    /// Depth and width, m, from the transient solver.
    pub fn high(&self, physics: Physics, condition: Condition) -> Result<[f64; 2]> {
        let (setup, schedule) = self.track(physics, condition)?;
        Ok(sizes(&self.solver.pools(&setup, self.start, &schedule, &[schedule.duration()])?[0]))
    }

    fn track(&self, physics: Physics, Condition { power, speed, sigma }: Condition) -> Result<(Setup, Schedule)> {
        let setup = with_beam(&self.setup, physics.absorptivity, physics.beam_scale * sigma);
        Ok((setup, Schedule::constant(power, speed, self.duration.min(self.room / speed))?))
    }
}

fn sizes(pool: &Pool) -> [f64; 2] {
    [pool.depth, pool.width]
}
