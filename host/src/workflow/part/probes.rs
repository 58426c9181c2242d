//! Temperatures at fixed places, at even times.

use std::path::Path;

use crate::Result;
use crate::formats::files::Draft;
use crate::formats::table::Writer;
use crate::process::goal::Probe;
use crate::thermal::transient::Build;

/// Each probe's times and temperatures, as often as the solver has a new one.
pub struct Histories<'a> {
    probes: &'a [Probe],
    samples: Vec<Vec<[f64; 2]>>,
    interval: f64,
}

impl<'a> Histories<'a> {
    /// The table will have a row every `interval` seconds.
    pub fn new(probes: &'a [Probe], interval: f64) -> Self {
        Self { probes, samples: vec![Vec::new(); probes.len()], interval }
    }

    pub fn record(&mut self, build: &Build) {
        let readings = build.temperatures(self.probes.iter().map(|probe| probe.position));
        for (samples, sample) in self.samples.iter_mut().zip(readings) {
            let Some(sample) = sample.filter(|new| samples.last().is_none_or(|last| new[0] > last[0] + 1e-9)) else {
                continue;
            };
            // Only the two samples around each row's time are needed.
            let row = |sample: &[f64; 2]| (sample[0] / self.interval).ceil();
            samples.truncate(
                samples.len()
                    - usize::from(matches!(&samples[..], [.., a, _] if row(a) == row(&sample) && samples.len() > 2)),
            );
            samples.push(sample);
        }
    }

    /// The probes that were never in material.
    pub fn absent(&self) -> impl Iterator<Item = &str> {
        self.probes.iter().zip(&self.samples).filter(|(_, samples)| samples.is_empty()).map(|(probe, _)| &*probe.name)
    }

    /// Writes the rows up to `end`. A probe's cells are blank until there is material at it.
    pub fn write(&self, path: &Path, end: f64) -> Result<()> {
        let names = self.probes.iter().map(|probe| format!("{}_k", probe.name));
        let mut table = Writer::new(Draft::new(path)?, path, ["time_s".to_owned()].into_iter().chain(names));
        for time in (0..=(end / self.interval + 1e-9) as usize).map(|row| row as f64 * self.interval) {
            let temperatures = self.samples.iter().map(|samples| {
                let next = samples.partition_point(|sample| sample[0] <= time);
                match (next.checked_sub(1).map(|last| samples[last]), samples.get(next)) {
                    (None, _) => f64::NAN,
                    (Some(last), None) => last[1],
                    (Some(last), Some(next)) => last[1] + (next[1] - last[1]) * (time - last[0]) / (next[0] - last[0]),
                }
            });
            table.row(&[time].into_iter().chain(temperatures).collect::<Vec<_>>())?;
        }
        table.finish()?.commit()
    }
}
