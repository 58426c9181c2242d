//! From a model and a table of points to a table of predictions, in constant memory.

use std::io::Write;
use std::path::Path;

use crate::Result;
use crate::formats::table::{Column, Reader, Writer};
use crate::formats::{files, model, network};
use crate::progress::Progress;
use crate::surrogate::{Model, Output, Prediction};

/// The column that is 1 for a point beyond the trained ranges.
pub(super) const OUTSIDE: &str = "outside_range";
/// Points that are read, predicted and written together.
const BATCH: usize = 6144;

/// Writes each point with its predictions. With `noisy`, intervals are those of a new measurement.
pub fn predict(model: &Path, points: &Path, noisy: bool, out: &mut dyn Write, progress: &dyn Progress) -> Result<()> {
    let bytes = files::read(model, model::LARGEST)?;
    if bytes.starts_with(&network::MAGIC) {
        let network = network::from_bytes(&bytes).map_err(|error| error.in_file(model))?;
        return crate::workflow::field::predict(&network, points, noisy, out, progress);
    }
    let model = model::from_bytes(&bytes).map_err(|error| error.in_file(model))?;
    let evaluate = |points: &[f64]| Ok(columns(&model, points, noisy));
    stream(points, &model.input_names(), model.ranges(), &column_names(&model), evaluate, out, progress)
}

/// The names of a model's [`columns`].
pub(super) fn column_names(model: &Model) -> Vec<String> {
    let names = |output: &Output| ["", "_sd", "_low", "_high"].map(|end| format!("{}{end}", output.name));
    model.dataset().outputs.iter().flat_map(names).collect()
}

/// Point after point, each output's mean, standard deviation and interval.
pub(super) fn columns(model: &Model, points: &[f64], noisy: bool) -> Vec<f64> {
    let predict = if noisy { Model::predict_noisy } else { Model::predict };
    let columns: Vec<_> = (0..model.dataset().outputs.len()).map(|output| predict(model, output, points)).collect();
    let cells = (0..columns[0].len()).flat_map(|row| columns.iter().map(move |column| column[row]));
    cells.flat_map(|Prediction { mean, sd, low, high }| [mean, sd, low, high]).collect()
}

/// Copies the columns `inputs` of a table to `out`, followed by the columns `outputs` and then by
/// `outside_range`, which is 1 for a point beyond `ranges`.
///
/// `evaluate` takes point after point, and returns the outputs of each in turn.
pub fn stream(
    points: &Path,
    inputs: &[&str],
    ranges: &[[f64; 2]],
    outputs: &[String],
    evaluate: impl Fn(&[f64]) -> Result<Vec<f64>>,
    out: &mut dyn Write,
    progress: &dyn Progress,
) -> Result<()> {
    let mut reader = Reader::open(points, &inputs.iter().map(|name| Column::required(name)).collect::<Vec<_>>())?;
    let names = inputs.iter().copied().chain(outputs.iter().map(String::as_str)).chain([OUTSIDE]);
    let mut writer = Writer::new(out, Path::new("standard output"), names);
    let stray = |point: &[f64]| (0..point.len()).find(|&x| !meltmap_core::posterior::is_within(point[x], ranges[x]));
    let (mut batch, mut row) = (Vec::new(), Vec::new());
    let (mut count, mut strays, mut first_stray) = (0_u64, 0_u64, None);
    loop {
        batch.clear();
        while batch.len() < BATCH * inputs.len()
            && let Some(point) = reader.next_row()?
        {
            batch.extend_from_slice(point);
            count += 1;
            if let Some((input, value)) = stray(point).map(|input| (input, point[input])) {
                strays += 1;
                first_stray.get_or_insert((reader.line(), input, value));
            }
        }
        if batch.is_empty() {
            break;
        }
        for (point, values) in batch.chunks(inputs.len()).zip(evaluate(&batch)?.chunks(outputs.len())) {
            row.clear();
            row.extend(point.iter().chain(values).chain([&f64::from(stray(point).is_some())]));
            writer.row(&row)?;
        }
    }
    writer.finish()?;
    if let Some((line, input, value)) = first_stray {
        let (file, name, [low, high]) = (points.display(), inputs[input], ranges[input]);
        progress.note(&format!(
            "warning: {file}:{line}: {name} is {value}, outside the trained range of {low} to {high}; \
             {strays} of {count} points have outside_range 1, and their predictions are extrapolations"
        ));
    }
    Ok(())
}
