//! From a model and what the user wants, by name, to a table of runs.

use std::io::Write;
use std::path::Path;

use super::predict::{OUTSIDE, column_names, columns};
use crate::formats::table::{Writer, names};
use crate::progress::Progress;
use crate::surrogate::{Aim, Model, Request, Window};
use crate::{Error, Result};

/// Unless costs are given, each level costs this many times the one below.
const COST_RATIO: f64 = 10.0;
/// Unless a tolerance is given, it is this share of the target.
const TOLERANCE: f64 = 0.01;

/// What the next runs are wanted for.
#[derive(Clone, Debug, Default)]
pub struct Wish {
    /// An output and the value that it should have. Without one, the runs are for a better map.
    pub target: Option<(String, f64)>,
    /// How near the target is near enough.
    pub tolerance: Option<f64>,
    /// The outputs whose map should improve. With none given, all of them.
    pub outputs: Vec<String>,
    /// Ranges for inputs or outputs. An input's infinite end is that of its trained range.
    pub limits: Vec<(String, [f64; 2])>,
    /// The cost of a run at each level.
    pub costs: Vec<f64>,
    /// How many runs.
    pub count: usize,
}

/// Writes the runs: their level from 1, inputs, predictions, and chance of meeting the target and the limits.
pub fn suggest(model: &Model, wish: &Wish, out: &mut dyn Write, progress: &dyn Progress) -> Result<()> {
    let request = wish.request(model, progress)?;
    let runs = model.suggest(&request)?;
    if let (Aim::Target(_), Some(run)) = (&request.aim, runs.first().filter(|run| run.chance < 0.01)) {
        progress
            .note(&format!("warning: even the best run has a chance of only {:.1e} of meeting the target", run.chance));
    }
    let outputs = column_names(model);
    let names = ["level"].into_iter().chain(model.input_names()).chain(outputs.iter().map(String::as_str));
    let mut writer = Writer::new(out, Path::new("standard output"), names.chain(["chance", OUTSIDE]));
    for run in runs {
        let ends = [run.chance, model.is_outside(&run.point).into()];
        writer.row(&[&[run.level as f64 + 1.0], &run.point[..], &columns(model, &run.point, false), &ends].concat())?;
    }
    writer.finish().map(drop)
}

impl Wish {
    fn request(&self, model: &Model, progress: &dyn Progress) -> Result<Request> {
        let (inputs, dataset) = (model.input_names(), model.dataset());
        let outputs: Vec<_> = dataset.outputs.iter().map(|output| output.name.as_str()).collect();
        let (mut bounds, mut constraints) = (model.ranges().to_vec(), Vec::new());
        if dataset.series.is_some() {
            bounds[inputs.len() - 1][0] = bounds[inputs.len() - 1][1];
        }
        for (index, (name, range)) in self.limits.iter().enumerate() {
            if self.limits[..index].iter().any(|(other, _)| other == name) {
                return Err(Error::input(format!("{name} is limited twice")));
            }
            let place = find(name, &[&inputs[..], &outputs].concat(), "inputs or outputs")?;
            match place.checked_sub(inputs.len()) {
                Some(_) if range[0] == range[1] => {
                    return Err(Error::input(format!("{name} is an output: give it a target or a range")));
                }
                Some(output) => constraints.push(Window { output, range: *range }),
                None => bounds[place] = input_bounds(model, place, *range)?,
            }
        }
        let aim = match &self.target {
            Some((name, value)) => {
                let reach = self.tolerance.unwrap_or(TOLERANCE * value.abs());
                if !(value - reach < value + reach && reach.is_finite()) {
                    return Err(Error::input(format!("a target of {value} needs a tolerance above 0")));
                }
                Aim::Target(Window { output: find(name, &outputs, "outputs")?, range: [value - reach, value + reach] })
            }
            None if self.outputs.is_empty() => Aim::Map((0..outputs.len()).collect()),
            None => Aim::Map(self.outputs.iter().map(|name| find(name, &outputs, "outputs")).collect::<Result<_>>()?),
        };
        let mut costs = self.costs.clone();
        if costs.is_empty() {
            costs.extend((0..dataset.levels.len()).map(|level| COST_RATIO.powi(level as i32)));
            if costs.len() > 1 {
                progress.note(&format!("note: without --cost, a level costs {COST_RATIO} times the one below it"));
            }
        }
        Ok(Request { aim, constraints, bounds, costs, count: self.count })
    }
}

fn input_bounds(model: &Model, input: usize, given: [f64; 2]) -> Result<[f64; 2]> {
    let (name, trained @ [least, most]) = (model.input_names()[input], model.ranges()[input]);
    let [low, high] = [0, 1].map(|end| if given[end].is_finite() { given[end] } else { trained[end] });
    let within = [low, high].iter().all(|end| meltmap_core::posterior::is_within(*end, trained));
    // A run beyond the range of another input extends the model. Nothing extends its series.
    if low > high || (!within && input == model.dataset().inputs.len()) {
        return Err(Error::input(format!("the limit on {name} lies outside its trained range of {least} to {most}")));
    }
    Ok([low, high])
}

fn find(name: &str, known: &[&str], kind: &str) -> Result<usize> {
    known.iter().position(|own| *own == name).ok_or_else(|| {
        Error::input(format!("{} is not among the model's {kind}: {}", names::quoted(name), known.join(", ")))
    })
}
