//! Planning against a calibrated model.
//!
//! A cross-section says nothing of history, so the solver still plans. It is given the absorptivity
//! at which it agrees with the calibrated map on the power that the target needs. That carries the
//! measurements' own correction into the plan, besides the fitted physics.

use super::Origin;
use super::measured::SIZES;
use crate::formats::job::{Job, millimetres};
use crate::formats::table::round_to_digits;
use crate::plan::track::bisect;
use crate::process::goal::Measure;
use crate::progress::Silent;
use crate::report::plot::span;
use crate::surrogate::Model;
use crate::{Error, Result};

/// Within this factor of the measured conditions, a plan is not said to leave them.
const NEAR: f64 = 1.25;

/// Where a plan will work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aim {
    /// Which size it holds.
    pub measure: Measure,
    /// m.
    pub size: f64,
    /// Its usual speed, m/s.
    pub speed: f64,
}

/// A job as the measurements would have it.
pub struct Applied {
    /// With the beam's absorptivity and size replaced.
    pub job: Job,
    /// For the report: labels and values.
    pub facts: Vec<(String, String)>,
    /// What the user should know, without a prefix.
    pub warnings: Vec<String>,
}

/// Applies a model from `calibrate` to a track's or a part's job. Any other model is refused.
pub fn apply(job: &Job, model: &Model, aim: Aim) -> Result<Applied> {
    let origin = Origin::of(model);
    let Origin::Calibrated { absorptivity, trends, .. } = &origin else {
        return Err(Error::input("the model is not from `meltmap calibrate`"));
    };
    let mut applied = Applied { job: job.clone(), facts: Vec::new(), warnings: Vec::new() };
    applied.job.setup = origin.setup(&job.setup)?;
    applied.facts.push(("Absorptivity fitted to the measurements".into(), format!("{absorptivity:.4}")));

    let name = SIZES[usize::from(aim.measure == Measure::PoolWidth)];
    let point = |power: f64| [power, aim.speed * 1e3, job.setup.beam.sigma() * 4e3][..model.ranges().len()].to_vec();
    let at = format!("{name} = {} at {} mm/s", millimetres(aim.size), millimetres(aim.speed));
    let mut simulations = model.dataset().clone();
    simulations.levels.pop();
    let simulations = Model::fit(simulations, model.options(), &Silent)?;
    let power_for = |size: &dyn Fn(&[f64]) -> f64| {
        let range = model.ranges()[0];
        let power = bisect(range, |power| size(&point(power)) < aim.size * 1e3);
        (range[0] * (1.0 + 1e-6) < power && power < range[1] && !model.is_outside(&point(power))).then_some(power)
    };
    let powers = model.output_index(name).and_then(|output| {
        let (trend, mean) = (trends.get(output)?, |model: &Model, point: &[f64]| model.predict_mean(output, point)[0]);
        let measured = power_for(&|point| mean(model, point))?;
        let simulated = power_for(&|point| mean(&simulations, point) / trend.at(point))?;
        Some((measured, simulated, model.predict(output, &point(measured))[0]))
    });
    let Some((measured, simulated, size)) = powers else {
        applied.warnings.push(format!(
            "the calibrated map does not reach {at} with this beam, so only its fitted physics is used; measure \
             tracks near there"
        ));
        return Ok(applied);
    };
    let rows = &model.dataset().levels[model.dataset().levels.len() - 1].rows;
    for (input, (name, value)) in model.input_names().into_iter().zip(point(measured)).enumerate() {
        let [low, high] = span(rows.iter().map(|row| row.inputs[input]));
        if !(low / NEAR..=high * NEAR).contains(&value) {
            let [value, low, high] = [value, low, high].map(|value| round_to_digits(value, 4));
            applied.warnings.push(format!(
                "the plan works near {name} = {value}, but the measurements go only from {low} to {high}; there \
                 it rests mostly on the solver"
            ));
        }
    }
    let beam = &mut applied.job.setup.beam;
    beam.absorptivity *= simulated / measured;
    applied.facts.extend([
        ("Absorptivity planned with, to match the calibrated map".into(), format!("{:.4}", beam.absorptivity)),
        (format!("The calibrated map's 95% interval for {at}"), format!("{:.4} to {:.4} mm", size.low, size.high)),
    ]);
    Ok(applied)
}
