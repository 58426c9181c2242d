//! A part's forward map: the size of a pass from its power, its speed and the temperature of its base.

use std::path::Path;

use super::planning::checked_part;
use crate::formats::cache::Cache;
use crate::formats::job::{Job, millimetres};
use crate::plan::part::{Conditions, Coupon, Response};
use crate::process::goal::{Measure, PartTarget};
use crate::progress::Progress;
use crate::surrogate::design::latin_hypercube;
use crate::surrogate::{Dataset, Domain, Input, Level, Model, Noise, Options, Output};
use crate::thermal::transient::Part;
use crate::workflow::calibrate::Origin;
use crate::workflow::track::{self, simulate_level};
use crate::{Error, Result};

const INPUTS: [&str; 3] = ["power_w", "speed_mm_s", "temperature_ahead_k"];
/// The solver's own error in a run, as a share of the target: about 1% of sizes that reach several times it.
const SOLVER_ERROR: f64 = 0.025;
/// The shares of the path that are slower than the map's slowest and fastest programmed speed.
const USUAL_SPEEDS: [f64; 2] = [0.05, 0.95];

/// Trains the forward map of a `[toolpath]` job. Finished runs are kept beside `model_file`, which is not written.
pub fn train(job: &Job, model_file: &Path, progress: &dyn Progress) -> Result<Model> {
    let options = track::Forward::options(job);
    let forward = Forward::new(job, &checked_part(job, &job.program(None)?)?)?;
    forward.train(&options, &Cache::beside(model_file), progress)
}

/// The coupon that stands for a job's part, and the conditions to learn it over.
pub struct Forward<'a> {
    job: &'a Job,
    target: PartTarget,
    /// The pass that is simulated.
    pub coupon: Coupon,
    ranges: [[f64; 2]; 3],
}

impl<'a> Forward<'a> {
    /// Checks that the job has what a map needs.
    pub fn new(job: &'a Job, part: &Part) -> Result<Self> {
        let (target, space) = (job.part_target()?, job.space()?);
        let [Some(slowest), Some(fastest)] = USUAL_SPEEDS.map(|share| part.speed_quantile(share)) else {
            return Err(job.error(
                "toolpath",
                "file",
                "the beam never moves while it is on, so there is no pass to plan",
            ));
        };
        let speeds = space.speed.map_or([slowest, fastest], |[least, most]| [slowest.min(least), fastest.max(most)]);
        let coupon = Coupon::new(part, &target);
        Ok(Self { job, target, ranges: coupon.ranges(&target, space.power, speeds)?, coupon })
    }

    /// The name of the map's one output.
    pub fn output(&self) -> &'static str {
        if self.target.measure == Measure::FusionDepth { "fusion_depth_mm" } else { "pool_width_mm" }
    }

    /// Runs the designs and fits a model to them.
    pub fn train(&self, options: &Options, cache: &Cache, progress: &dyn Progress) -> Result<Model> {
        let counts = track::design_runs(self.job)?;
        let ranges = [self.ranges[0], self.ranges[1].map(millimetres), self.ranges[2]];
        // Even in the root of the power: a hot wall needs little, and answers most sharply.
        let design = |level: usize| {
            let roots = [ranges[0].map(f64::sqrt), ranges[1], ranges[2]];
            let points = latin_hypercube(counts[level], &roots, options.seed.wrapping_mul(2) + level as u64);
            points.into_iter().map(|point| vec![point[0] * point[0], point[1], point[2]]).collect()
        };
        let conditions = |inputs: &[f64]| [inputs[0], inputs[1] / 1e3, inputs[2]];
        let low = |inputs: &[f64]| Ok(vec![1e3 * self.coupon.low(conditions(inputs))?]);
        let high = |inputs: &[f64]| {
            let size: f64 = cache.get_or((&self.coupon, inputs), || self.coupon.high(conditions(inputs)))?;
            Ok(vec![1e3 * size])
        };
        let mut levels = Vec::new();
        if counts[0] > 0 {
            levels.push(simulate_level("low fidelity", design(0), &low, progress)?);
        }
        let noise = Noise::AtLeast(SOLVER_ERROR * 1e3 * self.target.size);
        levels.push(Level { noise, ..simulate_level("high fidelity", design(1), &high, progress)? });
        if levels[levels.len() - 1].rows.iter().all(|row| row.outputs[0].is_nan()) {
            let cause =
                "every power in this range melts many times deeper than the target; check it and the absorptivity";
            return Err(self.job.error("space", "power_w", cause));
        }
        let inputs = INPUTS.into_iter().zip(ranges).map(|(name, range)| Input::within(name, range)).collect();
        let dataset = Dataset { inputs, series: None, outputs: vec![Output::new(self.output(), Domain::Size)], levels };
        let mut model = Model::fit(dataset, options, progress)?;
        Origin::simulated(&self.job.setup).record(&mut model);
        Ok(model)
    }

    /// Checks that a given model is a map for this job.
    pub fn accept(&self, model: &Model) -> Result<()> {
        Origin::of(model).setup(&self.job.setup)?;
        if model.input_names() != INPUTS || model.output_index(self.output()).is_none() {
            return Err(Error::input(format!(
                "this part's plan needs a model of {} over {}, as `meltmap train` makes from its job; this one has the inputs {}",
                self.output(),
                INPUTS.join(", "),
                model.input_names().join(", ")
            )));
        }
        let ([low, high], [least, most]) = (model.ranges()[1], self.ranges[1].map(millimetres));
        if least > high || most < low {
            let cause =
                format!("the model knows speeds from {low} to {high} mm/s, but the job needs {least} to {most}");
            return Err(Error::input(cause));
        }
        Ok(())
    }

    /// A model that has been trained or accepted, as the planner uses it.
    pub fn response(&self, model: &Model) -> Response {
        let (output, ranges) = (model.output_index(self.output()).expect("the model was checked"), model.ranges());
        Response::new([ranges[0], ranges[1].map(|speed| speed / 1e3), ranges[2]], |points: &[Conditions]| {
            let points: Vec<f64> =
                points.iter().flat_map(|&[power, speed, ahead]| [power, speed * 1e3, ahead]).collect();
            model.predict_mean(output, &points).into_iter().map(|size| size / 1e3).collect()
        })
    }
}
