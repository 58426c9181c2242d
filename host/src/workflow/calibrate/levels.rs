//! The calibrated map: both simulators, with the measurements above them.

use super::Origin;
use super::measured::{Condition, SIZES};
use super::physics::{Anchored, on_ladder};
use super::plate::{Physics, Plate};
use super::trend::{Comparison, Trend};
use crate::Result;
use crate::formats::job::Job;
use crate::progress::Progress;
use crate::report::plot::span;
use crate::surrogate::design::latin_hypercube;
use crate::surrogate::{Dataset, Domain, Input, Level, Model, Noise, Options, Output, Row};
use crate::workflow::track::{design_runs, simulate_level};

/// The most measured conditions that are simulated for the map too.
const MOST_REPEATED: usize = 100;
/// Neither a cross-section, nor the map between them, is taken to be known better than this share of the mean size.
const LEAST_NOISE: f64 = 0.02;
/// For power, speed and beam size: the factor by which the map reaches beyond the measured ones, if
/// the job has no range of its own.
const REACH: [f64; 3] = [1.6, 4.0, 1.5];
/// The same if it has one, which the map then covers too.
const MARGIN: f64 = 1.1;
/// For the same: its ends are on a ladder of so many rungs an octave.
const RUNGS: [f64; 3] = [4.0, 4.0, 2.0];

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
        let [low, high] = design_runs(job)?;
        // A third input takes more runs, of the kind that costs little.
        let counts = [(low * (ranges.len() - 1)).max(2), high];
        let level = |index: usize| {
            let mut points = latin_hypercube(counts[index], &logarithms, job.seed.wrapping_add(index as u64));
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
        let levels = vec![level(0)?, level(1)?];
        Ok(Self { ranges, sizes, levels })
    }

    /// The model's point for a condition.
    pub fn point(&self, condition: Condition) -> Vec<f64> {
        inputs(condition, 1.0, self.ranges.len())
    }

    /// The map of the measured `rows`, over the simulations at the fitted `physics` times the rows' trend.
    pub fn fit(
        &self,
        plate: &Plate,
        physics: Physics,
        rows: &[Anchored],
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Model> {
        let solved: Vec<_> = rows.iter().map(|row| row.predict(plate, physics)).collect::<Result<_>>()?;
        let trend = |&size: &usize| {
            let compare = |(row, solved): (&Anchored, &[f64; 2])| Comparison {
                point: self.point(row.section.condition),
                measured: row.section.sizes[size],
                simulated: solved[size],
            };
            let melted = rows.iter().zip(&solved).map(compare).filter(|row| row.measured > 0.0 && row.simulated > 0.0);
            Trend::fit(&melted.collect::<Vec<_>>())
        };
        let trends: Vec<_> = self.sizes.iter().map(trend).collect();
        let (mut levels, mut ranges) = (self.levels.clone(), self.ranges.clone());
        ranges[0] = ranges[0].map(|absorbed| absorbed / physics.absorptivity);
        for row in levels.iter_mut().flat_map(|level| &mut level.rows) {
            row.inputs[0] /= physics.absorptivity;
            row.outputs.iter_mut().zip(&trends).for_each(|(size, trend)| *size *= trend.at(&row.inputs));
        }
        let row = |Anchored { section, .. }: &Anchored| Row {
            inputs: self.point(section.condition),
            outputs: self.sizes.iter().map(|&size| section.sizes[size] * 1e3).collect(),
        };
        let rows: Vec<_> = rows.iter().map(row).collect();
        // The lower levels take the trends as exact, so the doubt about them goes into the remainder.
        let doubt = trends.iter().map(|trend| trend.doubt).sum::<f64>() / trends.len() as f64;
        levels.push(Level::new("the measurements", Noise::Remainder(doubt.max(LEAST_NOISE)), rows));
        let names = ["power_w", "speed_mm_s", "d4sigma_mm"];
        let dataset = Dataset {
            inputs: names.iter().zip(&ranges).map(|(name, range)| Input::within(*name, *range)).collect(),
            series: None,
            outputs: self.sizes.iter().map(|&size| Output::new(SIZES[size], Domain::Size)).collect(),
            levels,
        };
        let mut model = Model::fit(dataset, options, progress)?;
        Origin::calibrated(plate.setup(), physics, trends).record(&mut model);
        Ok(model)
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
        None,
    ];
    let range = |input: usize| {
        let reach = if own[input].is_some() { MARGIN } else { REACH[input] };
        let reached = measured.iter().flat_map(|point| [point[input] / reach, point[input] * reach]);
        let [low, high] =
            span(reached.chain(own[input].into_iter().flatten()).chain((input == 2).then_some(sigma * 4e3)));
        [on_ladder(low, RUNGS[input], f64::floor), on_ladder(high, RUNGS[input], f64::ceil)]
    };
    Ok((0..count).map(range).collect())
}

fn inputs(Condition { power, speed, sigma }: Condition, absorptivity: f64, count: usize) -> Vec<f64> {
    [absorptivity * power, speed * 1e3, sigma * 4e3][..count].to_vec()
}
