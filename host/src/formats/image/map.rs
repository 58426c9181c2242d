//! A trained model in the two forms that an image carries.

use meltmap_core::posterior::Link;
use meltmap_core::table::{Bounds, Table};

use crate::progress::Progress;
use crate::surrogate::table::Compiled;
use crate::surrogate::{Model, Row};
use crate::{Error, Result};

/// Metres in the millimetres of a model's speeds and sizes.
const MILLIMETRE: f64 = 1e-3;
/// A size that leaps from 0 like a root has no spline there, so its table holds above this share of its largest.
const LEAST_ROOT: f64 = 0.2;

/// One output of a forward map, as a real-time table and as the exact posterior.
#[derive(Clone, Debug)]
pub struct Map {
    table: Compiled,
    /// The least size for which the table's bounds hold, m.
    least_size: f32,
    posterior: Vec<u8>,
    has_state: bool,
}

impl Map {
    /// The model's inputs are `power_w`, `speed_mm_s` and at most one more, the state. `output` is a size in mm.
    pub fn compile(model: &Model, output: &str, progress: &dyn Progress) -> Result<Self> {
        let names = model.input_names();
        let index = match (&names[..], model.output_index(output)) {
            (["power_w", "speed_mm_s"] | ["power_w", "speed_mm_s", _], Some(index)) => index,
            _ => {
                let needs = format!("the output {output} over power_w, speed_mm_s and at most one more input");
                return Err(Error::input(format!("a controller image needs a model of {needs}")));
            }
        };
        progress.begin("compiling the real-time table", 1);
        let link = model.link(index);
        let edge = if link == Link::Root { LEAST_ROOT * largest(model, index) } else { 0.0 };
        let exact = |points: &[[f64; 3]]| {
            let point = |&[power, speed, state]: &[f64; 3]| [power, speed / MILLIMETRE, state].into_iter();
            let points: Vec<f64> = points.iter().flat_map(|values| point(values).take(names.len())).collect();
            let latents = model.predict_latent(index, &points).into_iter();
            latents.map(|(mean, sd)| smoothly(link, edge, mean, sd).map(|size| size * MILLIMETRE)).collect()
        };
        let ranges = model.ranges();
        let state = ranges.get(2).copied().unwrap_or_default();
        let table =
            Compiled::new([ranges[0], ranges[1].map(|speed| speed * MILLIMETRE), state], &exact, &trained(model));
        progress.advance(1);
        if !table.is_accurate() {
            let [mean, sd] = [table.table().bounds.mean, table.table().bounds.sd].map(|bound| bound * 1e6);
            progress.note(&format!(
                "warning: the map is too rough for a real-time table within 1 µm; \
                 the image states its bounds, {mean:.1} µm on the mean and {sd:.1} µm on the standard deviation"
            ));
        }
        let least_size = (edge * MILLIMETRE) as f32;
        Ok(Self { table, least_size, posterior: model.posterior_bytes(index), has_state: names.len() == 3 })
    }

    /// As core reads it.
    pub fn table(&self) -> Table<'_> {
        let table = self.table.table();
        Table { bounds: Bounds { least_size: self.least_size, ..table.bounds }, ..table }
    }

    pub(super) fn posterior(&self) -> &[u8] {
        &self.posterior
    }

    pub(super) fn has_state(&self) -> bool {
        self.has_state
    }
}

/// Where the model's rows are, in the table's units: a series' rows at each of its instants.
fn trained(model: &Model) -> Vec<[f64; 3]> {
    let dataset = model.dataset();
    let rows = dataset.levels.iter().flat_map(|level| &level.rows);
    let points = rows.flat_map(|Row { inputs, .. }| {
        let states = dataset.series.as_ref().map_or(&inputs[2..], |series| &series.instants);
        let states = if states.is_empty() { &[0.0] } else { states };
        states.iter().map(|&state| [inputs[0], inputs[1] * MILLIMETRE, state])
    });
    points.collect()
}

/// The largest value of an output in the model's rows.
fn largest(model: &Model, output: usize) -> f64 {
    let instants = model.dataset().instants();
    let rows = model.dataset().levels.iter().flat_map(|level| &level.rows);
    rows.flat_map(|row| &row.outputs[output * instants..][..instants]).copied().fold(0.0, f64::max)
}

/// The output's mean and standard deviation, continued smoothly below 0 or, for a root, below `edge`.
fn smoothly(link: Link, edge: f64, mean: f64, sd: f64) -> [f64; 2] {
    match link {
        Link::Ramp => [mean, sd],
        Link::Root if mean < edge * edge => {
            // This has the root's value, slope and curvature at the edge, and ends up straight.
            let x = mean / (edge * edge) - 1.0;
            [edge * (1.0 + x / 2.0 - x * x / (8.0 * (1.0 - x))), link.sd(edge * edge, sd)]
        }
        _ => [link.output(mean), link.sd(mean, sd)],
    }
}
