//! The calibrated map: both simulators, with the measurements above them.

use super::measured::{Condition, SIZES, Section};
use super::physics::{Anchored, on_ladder};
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
/// For power, speed and beam size: the map reaches at least this factor beyond the measured ones.
const REACH: [f64; 3] = [1.1, 1.1, 1.3];
/// For the same: its ends are on a ladder of so many rungs an octave.
const RUNGS: [f64; 3] = [4.0, 4.0, 2.0];

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Simulations over every measured condition and the job's own space. Their power is the absorbed one.
pub struct Simulations {
    /// Of absorbed power, speed and, if it varies, the beam's diameter: W and mm.
    ranges: Vec<[f64; 2]>,
    /// Which of [`SIZES`] have been measured.
    pub sizes: Vec<usize>,
    levels: Vec<Level>,
}

impl Simulations {
    pub fn new(job: &Job, plate: &Plate, physics: Physics, rows: &[Anchored], progress: &dyn Progress) -> Result<Self> {
        let ranges = ranges(job, physics.absorptivity, rows)?;
        let sizes: Vec<_> = (0..2).filter(|&size| rows.iter().any(|row| !row.section.sizes[size].is_nan())).collect();
        let anchored = |row: &Anchored| inputs(row.section.condition, row.anchor.absorptivity, ranges.len());
        let mut measured: Vec<_> = rows.iter().map(anchored).collect();
        measured.sort_by(|a, b| a.partial_cmp(b).expect("they are finite"));
        measured.dedup();

        let logarithms: Vec<_> = ranges.iter().map(|range| range.map(f64::ln)).collect();
        let physics = Physics { absorptivity: 1.0, ..physics };
        let level = |index: usize, runs: Option<usize>| {
            let runs = runs.unwrap_or(
                DEFAULT_RUNS[index] * if ranges.len() > 2 { [knob("LF", 2.0) as usize, 1][index] } else { 1 },
            );
            let mut points = latin_hypercube(runs, &logarithms, job.seed.wrapping_add(index as u64));
            points.iter_mut().flatten().for_each(|value| *value = value.exp());
            points.extend(measured.iter().step_by(measured.len().div_ceil(MOST_REPEATED)).cloned());
            let simulate = |inputs: &[f64]| {
                let sigma = inputs.get(2).map_or(job.setup.beam.sigma(), |diameter| diameter / 4e3);
                let condition = Condition { power: inputs[0], speed: inputs[1] / 1e3, sigma };
                let pool = if index == 0 {
                    plate.analytic(physics, condition, 1.0)?
                } else {
                    plate.solved(physics, condition)?
                };
                Ok(sizes
                    .iter()
                    .map(|&size| if pool.limited[size] { f64::NAN } else { pool.sizes()[size] * 1e3 })
                    .collect())
            };
            simulate_level(["low fidelity", "high fidelity"][index], points, &simulate, progress)
        };
        let levels = vec![level(0, job.design.low_fidelity_runs)?, level(1, job.design.high_fidelity_runs)?];
        Ok(Self { ranges, sizes, levels })
    }

    /// The model's point for a condition.
    pub fn point(&self, condition: Condition) -> Vec<f64> {
        inputs(condition, 1.0, self.ranges.len())
    }

    /// The simulations over the laser's power at an `absorptivity`, under the measured `sections`.
    pub fn dataset(&self, absorptivity: f64, sections: &[Section]) -> Dataset {
        let (mut levels, mut ranges) = (self.levels.clone(), self.ranges.clone());
        ranges[0] = ranges[0].map(|absorbed| absorbed / absorptivity);
        levels.iter_mut().flat_map(|level| &mut level.rows).for_each(|row| row.inputs[0] /= absorptivity);
        let row = |section: &Section| Row {
            inputs: self.point(section.condition),
            outputs: self.sizes.iter().map(|&size| section.sizes[size] * 1e3).collect(),
        };
        let rows: Vec<_> = sections.iter().map(row).collect();
        let smallest = rows
            .iter()
            .flat_map(|row| row.outputs.iter().copied())
            .filter(|size| *size > 0.0)
            .fold(f64::INFINITY, f64::min);
        let ratio = knob("RATIO", 1.0) > 0.0;
        if ratio {
            let least: Vec<f64> = (0..self.sizes.len())
                .map(|o| rows.iter().map(|row| row.outputs[o]).fold(f64::INFINITY, f64::min))
                .collect();
            for row in levels.iter_mut().flat_map(|level| &mut level.rows) {
                row.outputs
                    .iter_mut()
                    .zip(&least)
                    .filter(|(size, least)| **size < knob("CUT", 0.3) * **least)
                    .for_each(|(size, _)| *size = f64::NAN);
            }
        }
        let noise = knob("NOISE", LEAST_NOISE);
        levels.push(Level::new("the measurements", Noise::AtLeast(if ratio { noise } else { noise * smallest }), rows));
        let names = ["power_w", "speed_mm_s", "d4sigma_mm"];
        Dataset {
            inputs: names.iter().zip(&ranges).map(|(name, range)| Input::within(*name, *range)).collect(),
            series: None,
            outputs: self
                .sizes
                .iter()
                .map(|&size| Output::new(SIZES[size], if ratio { Domain::Ratio } else { Domain::Size }))
                .collect(),
            levels,
        }
    }
}

/// The ranges of the simulations' inputs. The beam's size is one only if some row's is not the job's.
fn ranges(job: &Job, absorptivity: f64, rows: &[Anchored]) -> Result<Vec<[f64; 2]>> {
    let sigma = job.setup.beam.sigma();
    let count = 2 + usize::from(rows.iter().any(|row| (row.section.condition.sigma / sigma - 1.0).abs() > 1e-3));
    let space = job.document.root().get("space").map(|_| job.space()).transpose()?;
    let measured: Vec<_> = rows.iter().map(|row| inputs(row.section.condition, absorptivity, count)).collect();
    let own = [
        space.map(|space| space.power.map(|power| absorptivity * power.max(0.05 * space.power[1]))),
        space.and_then(|space| space.speed).map(|speeds| speeds.map(|speed| speed * 1e3)),
        Some([sigma * 4e3; 2]),
    ];
    let range = |input: usize| {
        let reached = measured.iter().flat_map(|point| [point[input] / REACH[input], point[input] * REACH[input]]);
        let values = reached.chain(own[input].into_iter().flatten());
        let [low, high] = values.fold([f64::INFINITY, 0.0], |[low, high], value| [value.min(low), value.max(high)]);
        [on_ladder(low, RUNGS[input], f64::floor), on_ladder(high, RUNGS[input], f64::ceil)]
    };
    Ok((0..count).map(range).collect())
}

fn inputs(Condition { power, speed, sigma }: Condition, absorptivity: f64, count: usize) -> Vec<f64> {
    [absorptivity * power, speed * 1e3, sigma * 4e3][..count].to_vec()
}
