//! The calibrated map: both simulators, with the measurements above them.

use super::measured::{Condition, SIZES, Section};
use super::plate::{Physics, Plate};
use crate::Result;
use crate::formats::job::Job;
use crate::progress::Progress;
use crate::surrogate::design::latin_hypercube;
use crate::surrogate::{Dataset, Domain, Input, Level, Noise, Output, Row};
use crate::workflow::track::{DEFAULT_RUNS, simulate_level};

/// The most measured conditions that are simulated for the map too.
const MOST_REPEATED: usize = 100;
/// No cross-section is taken to be known better than this share of its size.
const LEAST_NOISE: f64 = 0.02;

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Simulations over every measured condition and the job's own space.
pub struct Simulations {
    physics: Physics,
    /// Of power, speed and, if it varies, the beam's diameter: W and mm.
    ranges: Vec<[f64; 2]>,
    /// Which of [`SIZES`] have been measured.
    pub sizes: Vec<usize>,
    levels: [Level; 2],
}

impl Simulations {
    pub fn new(job: &Job, plate: &Plate, physics: Physics, sections: &[Section], progress: &dyn Progress) -> Result<Self> {
        let sigma = job.setup.beam.sigma();
        let conditions = || sections.iter().map(|section| section.condition);
        let space = job.document.root().get("space").map(|_| job.space()).transpose()?;
        let span = |values: Vec<f64>| values.iter().fold([f64::INFINITY, 0.0], |[low, high], &x| [x.min(low), x.max(high)]);
        let mut ranges = vec![
            span(conditions().map(|own| own.power).chain(space.into_iter().flat_map(|space| space.power)).collect()),
            span(conditions().map(|own| own.speed).chain(space.into_iter().flat_map(|space| space.speed).flatten()).collect()).map(|speed| speed * 1e3),
        ];
        if conditions().any(|own| (own.sigma / sigma - 1.0).abs() > 1e-3) {
            ranges.push(span(conditions().map(|own| own.sigma).chain([sigma]).collect()).map(|sigma| sigma * 4e3));
        }
        let pad = knob("PAD", 1.1);
        ranges.iter_mut().for_each(|range| *range = [range[0] / pad, range[1] * pad]);

        let sizes: Vec<_> = (0..2).filter(|&size| sections.iter().any(|section| !section.sizes[size].is_nan())).collect();
        let mut measured: Vec<_> = conditions().map(|condition| inputs(condition, ranges.len())).collect();
        measured.sort_by(|a, b| a.partial_cmp(b).expect("they are finite"));
        measured.dedup();
        let every = measured.len().div_ceil(MOST_REPEATED);
        let level = |index: usize, runs: Option<usize>| {
            let mut points = latin_hypercube(runs.unwrap_or(DEFAULT_RUNS[index]), &ranges, job.seed.wrapping_add(index as u64));
            points.extend(measured.iter().step_by(every).cloned());
            let simulate = |inputs: &[f64]| {
                let sigma = inputs.get(2).map_or(sigma, |diameter| diameter / 4e3);
                let condition = Condition { power: inputs[0], speed: inputs[1] / 1e3, sigma };
                let pool = if index == 0 { plate.low(physics, condition, 1.0)? } else { plate.high(physics, condition)? };
                Ok(sizes.iter().map(|&size| pool[size] * 1e3).collect())
            };
            simulate_level(["low fidelity", "high fidelity"][index], points, &simulate, progress)
        };
        let levels = [level(0, job.design.low_fidelity_runs)?, level(1, job.design.high_fidelity_runs)?];
        Ok(Self { physics, ranges, sizes, levels })
    }

    /// The model's point for a condition.
    pub fn point(&self, condition: Condition) -> Vec<f64> {
        inputs(condition, self.ranges.len())
    }

    /// The simulations as they would be at another `absorptivity`, under the measured `sections`.
    /// Only the absorbed power matters, so each run stands for one at another power.
    pub fn dataset(&self, absorptivity: f64, sections: &[Section]) -> Dataset {
        let mut levels = self.levels.to_vec();
        for row in levels.iter_mut().flat_map(|level| &mut level.rows) {
            row.inputs[0] *= self.physics.absorptivity / absorptivity;
        }
        let row = |section: &Section| Row {
            inputs: self.point(section.condition),
            outputs: self.sizes.iter().map(|&size| section.sizes[size] * 1e3).collect(),
        };
        let rows: Vec<_> = sections.iter().map(row).collect();
        let smallest = rows.iter().flat_map(|row| row.outputs.iter().copied()).filter(|size| *size > 0.0).fold(f64::INFINITY, f64::min);
        let ratio = knob("RATIO", 1.0) > 0.0;
        if ratio {
            let least: Vec<f64> = (0..self.sizes.len()).map(|o| rows.iter().map(|row| row.outputs[o]).fold(f64::INFINITY, f64::min)).collect();
            for row in levels.iter_mut().flat_map(|level| &mut level.rows) {
                row.outputs.iter_mut().zip(&least).filter(|(size, least)| **size < knob("CUT", 0.3) * **least).for_each(|(size, _)| *size = f64::NAN);
            }
        }
        let noise = knob("NOISE", LEAST_NOISE);
        levels.push(Level::new("the measurements", Noise::AtLeast(if ratio { noise } else { noise * smallest }), rows));
        let names = ["power_w", "speed_mm_s", "d4sigma_mm"];
        Dataset {
            inputs: names.iter().zip(&self.ranges).map(|(name, range)| Input::within(*name, *range)).collect(),
            series: None,
            outputs: self.sizes.iter().map(|&size| Output::new(SIZES[size], if ratio { Domain::Ratio } else { Domain::Size })).collect(),
            levels,
        }
    }
}

fn inputs(Condition { power, speed, sigma }: Condition, count: usize) -> Vec<f64> {
    [power, speed * 1e3, sigma * 4e3][..count].to_vec()
}
