//! How far a simulated part is from its target.

use crate::process::goal::{Measure, PartTarget};
use crate::thermal::transient::{Options, Reading};

/// The size that a target is about, m.
pub fn size(reading: &Reading, measure: Measure) -> f64 {
    match measure {
        Measure::FusionDepth => reading.fusion_depth,
        Measure::PoolWidth => reading.pool.width,
    }
}

/// What must be measured to judge a part against `target`.
pub fn needs(target: &PartTarget) -> Options {
    Options { pools: target.measure == Measure::PoolWidth, fronts: target.columnar, ..Options::default() }
}

/// The error outside the settle zones, m.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    /// The root mean square.
    pub rms: f64,
    /// The largest of either sign.
    pub largest: f64,
    /// The site where that is.
    pub worst: usize,
}

impl Score {
    /// Of `readings`, of which those that are `settled` count.
    pub fn new(readings: &[Reading], settled: &[bool], target: &PartTarget) -> Self {
        let (mut score, mut count) = (Self::default(), 0);
        for (site, reading) in readings.iter().enumerate().filter(|(site, _)| settled[*site]) {
            let error = (size(reading, target.measure) - target.size).abs();
            (score.rms, count) = (score.rms + error * error, count + 1);
            if error > score.largest {
                (score.largest, score.worst) = (error, site);
            }
        }
        Self { rms: (score.rms / f64::from(count.max(1))).sqrt(), ..score }
    }
}
