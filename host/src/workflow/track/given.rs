//! A model that the user gives a plan, and what it is good for.

use std::path::Path;

use super::Solver;
use crate::formats::job::{Job, millimetres};
use crate::formats::{files, model};
use crate::plan::track::{Picks, Problem};
use crate::process::Schedule;
use crate::process::goal::Measure;
use crate::surrogate::{Model, Prediction};
use crate::thermal::analytic::Analytic;
use crate::workflow::calibrate::{self, Aim, Applied, Origin};
use crate::{Error, Result};

/// The output that a track's plan reads.
pub const DEPTH: &str = "depth_mm";

/// What a plan takes from a model.
pub enum Given {
    /// It is a forward map of the job.
    Map(Box<Model>),
    /// It is a calibration, which changes the job's beam.
    Calibration(Box<Applied>),
}

/// Reads a model and checks that it suits `job`. Returns the file's contents too.
pub fn read(path: &Path, job: &Job, problem: &Problem, solver: &Solver) -> Result<(Given, Vec<u8>)> {
    let bytes = files::read(path, model::LARGEST)?;
    let given = model::from_bytes(&bytes).and_then(|model| examine(model, job, problem, solver));
    Ok((given.map_err(|error| error.in_file(path))?, bytes))
}

fn examine(model: Model, job: &Job, problem: &Problem, solver: &Solver) -> Result<Given> {
    let origin = Origin::of(&model);
    if let Origin::Calibrated { .. } = origin {
        let fitted = Analytic::block(&origin.setup(&job.setup)?, job.track()?.start);
        let depth = |power, speed, time| {
            Schedule::constant(power, speed, time)
                .and_then(|run| fitted.pool(&run, time))
                .map_or(0.0, |pool| pool.depth)
        };
        let aim =
            Aim { measure: Measure::FusionDepth, size: problem.target.depth, speed: Picks::new(problem, &depth).speed };
        return Ok(Given::Calibration(Box::new(calibrate::apply(job, &model, aim)?)));
    }
    origin.setup(&job.setup)?;
    let names = model.input_names();
    if !matches!(names[..], ["power_w", "speed_mm_s"] | ["power_w", "speed_mm_s", "time_s"])
        || model.output_index(DEPTH).is_none()
    {
        return Err(Error::input(format!(
            "a track's plan needs a model of {DEPTH} over power_w, speed_mm_s and optionally time_s, in that order; \
             this one has the inputs {}",
            names.join(", ")
        )));
    }
    let known = within_model(problem, &model)?;
    if origin == Origin::Tables {
        check_against_solver(&model, job, &known, solver)?;
    }
    Ok(Given::Map(Box::new(model)))
}

/// The part of a problem's powers and speeds that a model was trained on.
pub fn within_model(problem: &Problem, model: &Model) -> Result<Problem> {
    let overlap = |input: usize, wanted: [f64; 2], scale: f64| {
        let ([low, high], [least, most]) = (model.ranges()[input], wanted.map(|end| end * scale));
        if least > high * (1.0 + 1e-9) || most < low * (1.0 - 1e-9) {
            let name = model.input_names()[input];
            return Err(Error::input(format!(
                "the model knows {name} from {low} to {high}, but the job's is from {least} to {most}"
            )));
        }
        Ok([low, high].map(|end| (end / scale).clamp(wanted[0], wanted[1])))
    };
    Ok(Problem { power: overlap(0, problem.power, 1.0)?, speed: overlap(1, problem.speed, 1e3)?, ..*problem })
}

/// The model's depth, mm, after a power, W, and a speed, m/s, have held for a time, s.
pub fn predict(model: &Model, power: f64, speed: f64, time: f64) -> Prediction {
    let mut point = vec![power, speed * 1e3];
    point.extend(model.ranges().get(2).map(|&[first, last]| time.clamp(first, last)));
    model.predict(model.output_index(DEPTH).expect("a track's map has a depth"), &point)[0]
}

/// The solver has the last word on a plan, so a model of something else would be overruled unseen.
fn check_against_solver(model: &Model, job: &Job, problem: &Problem, solver: &Solver) -> Result<()> {
    let time = model.ranges().get(2).map_or(problem.duration, |&[first, last]| problem.duration.clamp(first, last));
    let map = |power, speed, time| predict(model, power, speed, time).mean / 1e3;
    let picks = Picks::new(problem, &map);
    let (power, speed) = (picks.power(time), picks.speed);
    let run = Schedule::constant(power, speed, time)?;
    let solved = solver.depths(&job.setup, job.track()?.start, &run, &[time])?[0];
    let Prediction { mean, sd, .. } = predict(model, power, speed, time);
    if (mean - solved * 1e3).abs() > problem.target.tolerance * 1e3 + 4.0 * sd {
        return Err(Error::input(format!(
            "at {power:.0} W and {} mm/s the model's depth is {mean:.3} mm but the job's solver gives {:.3} mm, so it \
             is no map of this job; to plan on measurements or another solver's results, use `meltmap calibrate`",
            millimetres(speed),
            solved * 1e3
        )));
    }
    Ok(())
}
