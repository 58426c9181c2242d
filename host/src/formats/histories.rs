//! Temperature histories from another solver, as tables with a row for each energy, place and time.

use std::collections::BTreeMap;
use std::path::PathBuf;

use meltmap_core::network::Build;

use super::job::{MOST_SAMPLES, millimetres};
use super::table::{Column, Reader};
use crate::field::{History, Sample};
use crate::progress::Progress;
use crate::{Error, Result};

/// The columns: the four inputs of a network, and its output.
pub const COLUMNS: [&str; 5] = ["energy_scale", "x_mm", "z_mm", "time_s", "temperature_k"];
const MOST_ENERGIES: usize = 1000;

/// Reads tables whose rows are in any order, and returns a history for each energy, lowest first.
///
/// A row is left out if its temperature is blank or its place is not deposited yet.
pub fn read(paths: &[PathBuf], build: &Build, progress: &dyn Progress) -> Result<Vec<History>> {
    let mut columns = COLUMNS.map(Column::required);
    columns[4] = columns[4].with_blanks();
    let finished = build.moment(build.duration());
    // The bits of positive numbers sort as the numbers do.
    let (mut runs, mut total) = (BTreeMap::<u32, Vec<Sample>>::new(), 0);
    progress.begin("Reading histories", paths.len() as u64);
    for path in paths {
        let (mut reader, mut kept, mut early) = (Reader::open(path, &columns)?, 0_u64, 0_u64);
        while let Some(&[energy, x, z, time, temperature]) = reader.next_row()? {
            if temperature.is_nan() {
                continue;
            }
            let sample = Sample {
                place: [x, z].map(|mm| (mm / 1e3) as f32 + 0.0),
                time: time as f32 + 0.0,
                temperature: temperature as f32,
            };
            if !(0.01..=100.0).contains(&energy) {
                return Err(
                    reader.error(format!("energy_scale is {energy}, but must be from 0.01 to 100; 1 is nominal"))
                );
            }
            if !(0.0..=1.001 * build.duration()).contains(&sample.time) {
                let end = build.duration();
                return Err(reader.error(format!("time_s is {time}, but the job's build runs from 0 to {end} s")));
            }
            if !build.holds(&finished, sample.place) {
                return Err(
                    reader.error(format!("x = {x} mm, z = {z} mm is outside the job's section: {}", extent(build)))
                );
            }
            if !build.holds(&build.moment(sample.time), sample.place) {
                early += 1;
                continue;
            }
            if !(60.0..=2e4).contains(&temperature) {
                return Err(reader.error(format!(
                    "temperature_k is {temperature}, but must be from 60 to 20000; for °C, name the column temperature_c"
                )));
            }
            runs.entry((energy as f32).to_bits()).or_default().push(sample);
            (kept, total) = (kept + 1, total + 1);
            if total > MOST_SAMPLES || runs.len() > MOST_ENERGIES {
                return Err(reader.error(format!("the limits are {MOST_SAMPLES} samples and {MOST_ENERGIES} energies")));
            }
        }
        if kept == 0 {
            return Err(Error::input("the table has no temperature of a deposited point").in_file(path));
        }
        if early > 0 {
            let (file, rows) = (path.display(), kept + early);
            progress.note(&format!(
                "note: {file}: {early} of {rows} rows are of points not yet deposited, and are left out"
            ));
        }
        progress.advance(1);
    }
    let history = |(energy, mut samples): (u32, Vec<Sample>)| {
        let order = |sample: &Sample| [sample.time, sample.place[1], sample.place[0], sample.temperature];
        samples.sort_unstable_by(|a, b| order(a).partial_cmp(&order(b)).expect("every number is finite"));
        samples.dedup();
        History { energy: f32::from_bits(energy), samples }
    };
    Ok(runs.into_iter().map(history).collect())
}

fn extent(build: &Build) -> String {
    let [left, right, start, end, depth, height] =
        [build.substrate[0], build.substrate[1], build.track[0], build.track[1], build.depth, build.height()]
            .map(|length| millimetres(length.into()));
    format!(
        "the substrate has x from {left} to {right} and z from -{depth} to 0, and the wall x from {start} to {end} and z up to {height}"
    )
}
