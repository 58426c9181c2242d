//! A network's whole field at chosen times, for ParaView.

use std::path::Path;

use meltmap_core::network::{Build, Query};

use super::predict::trained;
use crate::field::Model;
use crate::formats::network::decimal;
use crate::formats::vtk::Series;
use crate::progress::Progress;
use crate::{Error, Result};

/// The most cells of one field.
const MOST_CELLS: f64 = 4e6;

/// Writes a field for each of `times`, or if there are none for the middle of each pass. Cells are
/// about `spacing` metres across, or by default half a [`Build::scale`].
pub fn paraview(
    model: &Model,
    energy: f64,
    times: &[f64],
    spacing: Option<f64>,
    folder: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    let (energy, build) = (trained(model, 0, energy)?, &model.header.build);
    let middles = (0..build.layers).map(|layer| f32::from(layer) * build.period() + build.pass() / 2.0);
    let mut times: Vec<f32> = if times.is_empty() {
        middles.filter(|&time| trained(model, 3, time.into()).is_ok()).collect()
    } else {
        times.iter().map(|&time| trained(model, 3, time)).collect::<Result<_>>()?
    };
    times.sort_by(f32::total_cmp);
    times.dedup();
    let cells = cells(build, spacing.unwrap_or(f64::from(build.scale()) / 2.0))?;

    let mut series = Series::create(folder)?;
    progress.begin("Writing fields", times.len() as u64);
    for time in times {
        let moment = build.moment(time);
        let query = |[low, high]: &[[f64; 3]; 2]| Query {
            energy,
            place: [0, 2].map(|axis| (low[axis] + high[axis]) as f32 / 2.0),
            time,
        };
        let known = |(_, query): &(_, Query)| build.holds(&moment, query.place) && model.header.covers(query);
        let (boxes, queries): (Vec<_>, Vec<_>) = cells.iter().map(|cell| (*cell, query(cell))).filter(known).unzip();
        series.add(decimal(time, 1.0), &boxes, &[("temperature_k", model.temperatures(&queries))])?;
        progress.advance(1);
    }
    series.finish()
}

/// The lowest and highest corners of boxes that fill the finished section, one thick.
fn cells(build: &Build, spacing: f64) -> Result<Vec<[[f64; 3]; 2]>> {
    let [left, right] = build.substrate.map(f64::from);
    let [start, end] = [build.track[0].min(build.track[1]), build.track[0].max(build.track[1])].map(f64::from);
    let [depth, layer_height] = [build.depth, build.layer_height].map(f64::from);
    let count = |size: f64| (size / spacing).round().max(1.0);
    // Each block is its ends along x and z, and its cells along each.
    let substrate = ([left, right], [-depth, 0.0], [count(right - left), count(depth)]);
    let rows = f64::from(build.layers) * count(layer_height);
    let blocks = [substrate, ([start, end], [0.0, build.height().into()], [count(end - start), rows])];
    let total: f64 = blocks.iter().map(|(.., [columns, rows])| columns * rows).sum();
    if total > MOST_CELLS {
        return Err(Error::input(format!(
            "a field would have {total:.1e} cells, and the limit is {MOST_CELLS:.0e}; raise --spacing-mm"
        )));
    }
    let edge = |[from, to]: [f64; 2], index: usize, count: f64| from + (to - from) * index as f64 / count;
    let fill = |(along, up, [columns, rows]): ([f64; 2], [f64; 2], [f64; 2])| {
        let places = (0..rows as usize).flat_map(move |row| (0..columns as usize).map(move |column| (column, row)));
        places.map(move |(column, row)| {
            [0, 1].map(|far| {
                [
                    edge(along, column + far, columns),
                    f64::from(build.scale()) * (far as f64 - 0.5),
                    edge(up, row + far, rows),
                ]
            })
        })
    };
    Ok(blocks.into_iter().flat_map(fill).collect())
}
