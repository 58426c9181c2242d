//! The solver's own run of a `[field]` job, as a table.

use std::io::Write;
use std::path::Path;

use super::predict::write_areas;
use crate::Result;
use crate::field::Study;
use crate::formats::histories::COLUMNS;
use crate::formats::network::decimal;
use crate::formats::table::{Writer, round_to_digits};
use crate::progress::Progress;

/// Writes the temperature of every deposited point at every instant, in the form that training reads.
pub fn simulate(study: &Study, energy: f32, out: &mut dyn Write, progress: &dyn Progress) -> Result<()> {
    let mut writer = Writer::new(out, Path::new("standard output"), COLUMNS);
    progress.begin("Simulating", study.instants.len() as u64);
    let (shown, mut written) = (decimal(energy, 1.0), Ok(()));
    study.sample(energy, |samples, _| {
        let time = samples.first().map_or(0.0, |sample| decimal(sample.time, 1.0));
        for sample in samples {
            // To 10 nm, which hides the rounding of single precision.
            let [x, z] = sample.place.map(|length| (f64::from(length) * 1e8).round() / 1e5);
            if written.is_ok() {
                written = writer.row(&[shown, x, z, time, round_to_digits(sample.temperature.into(), 7)]);
            }
        }
        progress.advance(1);
    })?;
    written?;
    writer.finish().map(drop)
}

/// Writes the melt pool's area at every instant.
pub fn simulate_pool(study: &Study, energy: f32, out: &mut dyn Write) -> Result<()> {
    write_areas(&study.build, &study.instants, &study.pool_areas(energy, &study.instants)?, out)
}
