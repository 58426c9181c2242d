//! What an image holds, for `inspect` and the report.

use std::fmt;

use meltmap_core::image::{self, FORMAT};
use meltmap_core::table::{Bounds, Table};
use serde::Serialize;

use super::Source;
use crate::Result;

/// An image's contents, in the units that the names give.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    /// The format's version.
    pub version: u32,
    /// The job that it came from.
    pub job: Source,
    /// The program whose tracks it numbers.
    pub program: Option<Source>,
    /// The highest layer.
    pub layers: u32,
    /// Runs from a beam-on to a beam-off.
    pub tracks: usize,
    /// Pieces of linear power.
    pub segments: usize,
    /// Stops with the beam on.
    pub dwells: usize,
    /// The length of all tracks.
    pub beam_on_mm: f64,
    /// When the last track ends.
    pub total_s: f64,
    /// The least and most planned power.
    pub planned_power_w: [f32; 2],
    /// The least and most power that may be commanded.
    pub power_limits_w: [f32; 2],
    /// `None` for no limit.
    pub slew_w_s: Option<f32>,
    /// `None` if power is continuous.
    pub power_step_w: Option<f32>,
    /// How far the controller looks ahead.
    pub latency_s: f64,
    /// The real-time map.
    pub table: Option<TableDescription>,
    /// Flash use by section.
    pub sections: Vec<Section>,
    /// The whole length.
    pub bytes: usize,
    /// The length without the exact posterior.
    pub real_time_bytes: usize,
}

/// The real-time map's ranges and accuracy.
#[derive(Clone, Debug, Serialize)]
pub struct TableDescription {
    /// The trained powers.
    pub power_w: [f32; 2],
    /// The trained speeds.
    pub speed_mm_s: [f32; 2],
    /// The trained range of the third input.
    pub state: [f32; 2],
    /// The mean is within this of the exact posterior's.
    pub mean_bound_um: f32,
    /// The standard deviation is between the exact one and 1.5 times it plus this.
    pub sd_bound_um: f32,
    /// The least size for which those bounds hold.
    pub least_size_um: f32,
}

/// One part of an image.
#[derive(Clone, Debug, Serialize)]
pub struct Section {
    /// What it holds.
    pub name: &'static str,
    /// Its length.
    pub bytes: usize,
}

/// Checks and describes an image.
pub fn describe(bytes: &[u8]) -> Result<Description> {
    let image = super::open(bytes)?;
    let (schedule, limits) = (image.schedule, image.limits);
    let ends: Vec<_> = schedule.tracks().filter_map(|track| schedule.segments(&track).next_back()).collect();
    let segments = || schedule.tracks().flat_map(|track| schedule.segments(&track).rev().skip(1));
    let powers = || segments().flat_map(|segment| segment.power);
    let table_bytes = |table: Table<'_>| table.mean.coefficients.len() + table.variance.coefficients.len();
    let schedule_bytes = [schedule.tracks, schedule.segments, schedule.dwells, schedule.corrections].map(<[u8]>::len);
    let mut sections = vec![
        Section { name: "schedule", bytes: schedule_bytes.iter().sum() },
        Section { name: "real-time table", bytes: image.table.map_or(0, table_bytes) },
        Section { name: "exact posterior", bytes: image.posterior.len() },
    ];
    let header = bytes.len() - sections.iter().map(|section| section.bytes).sum::<usize>();
    sections.insert(0, Section { name: "header", bytes: header });
    Ok(Description {
        version: FORMAT.version,
        job: source(image.job),
        program: image.program.map(source),
        layers: schedule.tracks().map(|track| track.layer).max().unwrap_or(0),
        tracks: ends.len(),
        segments: segments().count(),
        dwells: schedule.dwells().len(),
        beam_on_mm: ends.iter().map(|end| f64::from(end.distance_um)).sum::<f64>() / 1e3,
        total_s: ends.last().map_or(0.0, |end| end.time_us as f64 / 1e6),
        planned_power_w: [powers().fold(f32::MAX, f32::min), powers().fold(0.0, f32::max)],
        power_limits_w: [limits.least_power, limits.most_power],
        slew_w_s: Some(limits.slew).filter(|slew| slew.is_finite()),
        power_step_w: Some(limits.step).filter(|&step| step > 0.0),
        latency_s: f64::from(limits.latency_us) / 1e6,
        table: image.table.map(|table| {
            let [power_w, speed, state] = table.axes.map(|axis| [axis.low, axis.high]);
            let speed_mm_s = speed.map(|speed| speed * 1e3);
            let Bounds { mean, sd, least_size } = table.bounds;
            let [mean_bound_um, sd_bound_um, least_size_um] = [mean, sd, least_size].map(|size| size * 1e6);
            TableDescription { power_w, speed_mm_s, state, mean_bound_um, sd_bound_um, least_size_um }
        }),
        sections,
        bytes: bytes.len(),
        real_time_bytes: super::real_time(bytes)?.len(),
    })
}

fn source(stored: image::Source<'_>) -> Source {
    Source { name: String::from_utf8_lossy(stored.name).into_owned(), bytes: stored.length, crc32: stored.checksum }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}, {} bytes, CRC-32 {:08x}", self.name, self.bytes, self.crc32)
    }
}

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = |[low, high]: [f32; 2], digits: usize| format!("{low:.digits$} to {high:.digits$}");
        let limit = |value: Option<f32>, unit| value.map_or("none".into(), |value| format!("{value} {unit}"));
        writeln!(out, "Controller image, format version {}", self.version)?;
        writeln!(out, "job:        {}", self.job)?;
        if let Some(program) = &self.program {
            writeln!(out, "program:    {program}")?;
        }
        let Self { layers, tracks, segments, dwells, beam_on_mm, total_s, .. } = self;
        writeln!(out, "schedule:   layers {layers}, tracks {tracks}, segments {segments}, beam-on dwells {dwells}")?;
        writeln!(out, "            {beam_on_mm} mm in {total_s} s at {} W", range(self.planned_power_w, 1))?;
        let (slew, step) = (limit(self.slew_w_s, "W/s"), limit(self.power_step_w, "W"));
        let power = range(self.power_limits_w, 1);
        writeln!(out, "limits:     {power} W, slew {slew}, power step {step}, latency {} s", self.latency_s)?;
        match &self.table {
            None => writeln!(out, "table:      none, so power is not corrected for speed")?,
            Some(table) => {
                let (power, speed) = (range(table.power_w, 1), range(table.speed_mm_s, 3));
                writeln!(out, "table:      {power} W, {speed} mm/s, state {}", range(table.state, 3))?;
                writeln!(out, "            mean within {:.2} µm of the exact posterior's", table.mean_bound_um)?;
                writeln!(
                    out,
                    "            standard deviation from 1 to 1.5 times its, plus {:.2} µm",
                    table.sd_bound_um
                )?;
                if table.least_size_um > 0.0 {
                    writeln!(out, "            both for sizes of {:.0} µm or more", table.least_size_um)?;
                }
            }
        }
        writeln!(out, "flash:      {} bytes, or {} as a real-time image", self.bytes, self.real_time_bytes)?;
        self.sections.iter().try_for_each(|section| writeln!(out, "{:>20} {}", section.bytes, section.name))
    }
}
