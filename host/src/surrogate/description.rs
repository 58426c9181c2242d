//! What a model holds, for people and scripts.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::fit::Method;
use super::model::Model;

/// A summary of a [`Model`].
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    method: &'static str,
    inputs: Vec<InputSummary>,
    levels: Vec<LevelSummary>,
    outputs: Vec<OutputSummary>,
    notes: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize)]
struct InputSummary {
    name: String,
    low: f64,
    high: f64,
}

#[derive(Clone, Debug, Serialize)]
struct LevelSummary {
    name: String,
    rows: usize,
}

#[derive(Clone, Debug, Serialize)]
struct OutputSummary {
    name: String,
    held_out: usize,
    leave_one_out_rmse: f64,
    leave_one_out_coverage: f64,
    /// Of a top-level row of middling value, at the last instant.
    noise_sd: f64,
    nlml: f64,
}

impl Model {
    /// A summary that can be printed or serialised.
    pub fn describe(&self) -> Description {
        let input = |(name, &[low, high]): (&str, &[f64; 2])| InputSummary { name: name.into(), low, high };
        let output = |(index, output): (usize, &super::Output)| {
            let (surface, validation) = (&self.surfaces[index], self.leave_one_out(index));
            let last = &surface.instants[surface.instants.len() - 1];
            OutputSummary {
                name: output.name.clone(),
                held_out: validation.rows.len(),
                leave_one_out_rmse: validation.rmse,
                leave_one_out_coverage: validation.coverage,
                noise_sd: surface.link.sd(last.centre, last.scale * surface.layers[surface.top()].noise.sqrt()),
                nlml: self.nlml(index),
            }
        };
        let levels = self.dataset().levels.iter();
        Description {
            method: match self.options().method {
                Method::Regularised => "regularised",
                Method::MaximumLikelihood => "maximum-likelihood",
            },
            inputs: self.input_names().into_iter().zip(self.ranges()).map(input).collect(),
            levels: levels.map(|level| LevelSummary { name: level.name.clone(), rows: level.rows.len() }).collect(),
            outputs: self.dataset().outputs.iter().enumerate().map(output).collect(),
            notes: self.notes.clone(),
        }
    }

    /// What a user should know before trusting it.
    pub fn warnings(&self) -> Vec<String> {
        const FEW: usize = 5;
        let fixed = self.input_names().into_iter().zip(self.ranges()).filter(|(_, [low, high])| low == high);
        let mut warnings: Vec<_> = fixed
            .map(|(name, [value, _])| format!("{name} is {value} in every row, so its effect is unknown"))
            .collect();
        for (index, output) in self.dataset().outputs.iter().enumerate() {
            let (name, instants) = (&output.name, &self.surfaces[index].instants);
            let rows = instants.iter().map(|instant| instant.held_out.len()).min().unwrap_or(0);
            if instants.iter().all(|instant| instant.scale == 0.0) {
                let value = rounded(self.link(index).output(instants[0].centre), 10);
                warnings.push(format!("{name} is {value} in every row, so the model can say nothing else"));
            } else if rows < FEW {
                warnings.push(format!("{name} has too few top-level rows ({rows}) to check its intervals against"));
            }
        }
        warnings
    }
}

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Gaussian-process model, {} fit", self.method)?;
        for InputSummary { name, low, high } in &self.inputs {
            writeln!(out, "input {name}: {} to {}", rounded(*low, 6), rounded(*high, 6))?;
        }
        for (index, LevelSummary { name, rows }) in self.levels.iter().enumerate() {
            writeln!(out, "level {}: {rows} rows, {name}", index + 1)?;
        }
        for output in &self.outputs {
            match output.held_out {
                0 => writeln!(out, "output {}: no value at the top level", output.name)?,
                count => writeln!(
                    out,
                    "output {}: leave-one-out RMSE {}, coverage of the 95% interval {:.0}% of {count} values, noise {}",
                    output.name,
                    rounded(output.leave_one_out_rmse, 3),
                    100.0 * output.leave_one_out_coverage,
                    rounded(output.noise_sd, 2),
                )?,
            }
        }
        self.notes.iter().try_for_each(|(key, text)| writeln!(out, "{key}: {text}"))
    }
}

/// To so many significant digits.
pub(super) fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}
