//! A network's temperatures at given points, and its melt pool over time.

use std::io::Write;
use std::path::Path;

use meltmap_core::network::{Build, Query};
use meltmap_core::posterior::is_within;
use rayon::prelude::*;

use crate::field::{Model, layout};
use crate::formats::histories::COLUMNS;
use crate::formats::network::{self, decimal};
use crate::formats::table::Writer;
use crate::progress::Progress;
use crate::workflow::tables;
use crate::{Error, Result};

/// Instants in each layer of a table of pool areas.
const INSTANTS_PER_LAYER: usize = 56;

/// Writes each point with `temperature_k` and `deposited`. The temperature is blank where there is no
/// material, and before or after the build.
pub fn predict(model: &Model, points: &Path, noisy: bool, out: &mut dyn Write, progress: &dyn Progress) -> Result<()> {
    if noisy {
        return Err(Error::input("--with-noise needs a model with intervals, and a temperature network has none"));
    }
    let build = &model.header.build;
    let end = build.duration().max(model.header.ranges[3][1]);
    let evaluate = |points: &[f64]| {
        let query = |&[energy, x, z, time]: &[f64; 4]| Query {
            energy: energy as f32,
            place: [x, z].map(|mm| (mm / 1e3) as f32),
            time: time as f32,
        };
        let queries: Vec<Query> = points.as_chunks().0.iter().map(query).collect();
        let cells = queries.iter().zip(model.temperatures(&queries)).flat_map(|(query, kelvin)| {
            let deposited = build.holds(&build.moment(query.time), query.place);
            let known = deposited && kelvin.is_finite() && is_within(query.time.into(), [0.0, end.into()]);
            [if known { decimal(kelvin, 1.0) } else { f64::NAN }, f64::from(deposited)]
        });
        Ok(cells.collect())
    };
    let outputs = [COLUMNS[4].to_owned(), "deposited".to_owned()];
    tables::stream(points, &COLUMNS[..4], &network::ranges(model), &outputs, evaluate, out, progress)
}

/// Writes the melt pool's area over the build, at a trained energy.
pub fn pool(model: &Model, energy: f64, out: &mut dyn Write) -> Result<()> {
    let (energy, build) = (trained(model, 0, energy)?, &model.header.build);
    let [_, [left, right], [bottom, top], [_, end]] = model.header.ranges;
    let reach = build.length() / 2.0 - build.scale();
    let spans_track = left <= build.centre() - reach && right >= build.centre() + reach;
    if !(spans_track && bottom <= 0.0 && top >= build.moment(end).beam[1] - 2.0 * build.scale()) {
        return Err(Error::input("the model's histories cover only part of the wall, so its melt pool is unknown"));
    }
    let mut times = layout::instants(build, INSTANTS_PER_LAYER * usize::from(build.layers));
    times.retain(|&time| is_within(time.into(), network::ranges(model)[3]));
    let areas = times.par_iter().map_init(|| model.thermometer(), |own, &time| own.pool_area(energy, time));
    write_areas(build, &times, &areas.collect::<Vec<_>>(), out)
}

pub(super) fn write_areas(build: &Build, times: &[f32], areas: &[f64], out: &mut dyn Write) -> Result<()> {
    let mut writer = Writer::new(out, Path::new("standard output"), ["time_s", "layer", "beam_on", "pool_area_mm2"]);
    for (&time, area) in times.iter().zip(areas) {
        let moment = build.moment(time);
        writer.row(&[decimal(time, 1.0), moment.layer.into(), f64::from(moment.dark == 0.0), 1e6 * area])?;
    }
    writer.finish().map(drop)
}

/// Refuses a value of one of the model's inputs that is outside its trained range.
pub(super) fn trained(model: &Model, input: usize, value: f64) -> Result<f32> {
    let [least, most] = network::ranges(model)[input];
    if !is_within(value, [least, most]) {
        return Err(Error::input(format!(
            "{} is {value}, outside the trained range of {least} to {most}",
            COLUMNS[input]
        )));
    }
    Ok(value as f32)
}
