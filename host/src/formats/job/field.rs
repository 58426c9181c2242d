//! `[field]` and `[field.network]`: a layered build, and the network that learns its temperatures.

use std::path::PathBuf;

use meltmap_core::network::{self, Build, Features, MOST_DEPTH, MOST_WIDTH, WIDTH_STEP};

use super::{Entry, Job, Section, millimetres};
use crate::field::{BLOCK, Regimen, Sampling, Study, layout};
use crate::process::Shape;
use crate::thermal::transient::BIRTH_LEAD;
use crate::{Error, Result};

/// The most samples of all training runs: 3.2 GB.
pub const MOST_SAMPLES: usize = 200_000_000;
/// The most lengths of [`Build::scale`] across or down a section.
const MOST_SCALES: f32 = 5000.0;

const BUILD_KEYS: [&str; 8] =
    ["layers", "layer_height_mm", "track_mm", "direction", "power_w", "speed_mm_s", "dwell_s", "check_energy_scale"];
const SOLVER_KEYS: [&str; 5] = ["energy_scales", "sweep_energies", "points", "instants", "pool_points"];
const OTHER_KEYS: [&str; 4] = ["histories", "birth_lead_mm", "refine", "network"];

/// Where the temperatures come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Runs {
    /// The transient solver.
    Solver {
        /// The energies to train on.
        training: Vec<f32>,
        /// Further energies to check.
        sweep: Vec<f32>,
    },
    /// The user's tables.
    Histories(Vec<PathBuf>),
}

/// A job's `[field]`.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldSettings {
    /// The build.
    pub study: Study,
    /// Where its temperatures come from.
    pub runs: Runs,
    /// The energy that is held out for the scores.
    pub check: f32,
    /// Named places whose histories are scored.
    pub probes: Vec<(String, [f32; 2])>,
    /// The network's size.
    pub shape: network::Shape,
    /// How samples are split and drawn.
    pub sampling: Sampling,
    /// How long and how fast to train.
    pub regimen: Regimen,
}

impl Job {
    /// The `[field]`.
    pub fn field(&self) -> Result<FieldSettings> {
        let section = self.document.root().table("field", &[&BUILD_KEYS[..], &SOLVER_KEYS, &OTHER_KEYS].concat())?;
        if !section.is_present() {
            let cause = "this command needs a [field]; `meltmap init field` prints an example";
            return Err(Error::input(cause).in_file(self.document.path()));
        }
        let build = self.build(&section)?;
        let check = section.optional("check_energy_scale", energy)?.unwrap_or(1.0);
        let runs = runs(&section, check)?;
        let points = layout::points(&build, count(&section, "points", 20..=1_000_000, 2500)?);
        let instants = layout::instants(&build, count(&section, "instants", 20..=1_000_000, 2000)?);
        let pool_points = count(&section, "pool_points", 0..=100_000, 250)?;
        if let Runs::Solver { training, .. } = &runs {
            let samples = training.len() * instants.len() * (points.len() + pool_points);
            if samples > MOST_SAMPLES {
                let cause = format!("the runs would give {samples} samples, and the limit is {MOST_SAMPLES}");
                return Err(self.error("field", "points", cause));
            }
        }
        let study = Study {
            setup: self.setup.clone(),
            build,
            power: section.need("power_w")?.within(0.001..=1e6)?,
            points,
            instants,
            pool_points,
            refine: section.optional("refine", |entry| entry.within(0.5..=8.0))?.unwrap_or(1.0),
            seed: self.seed,
        };
        let (shape, sampling, regimen) = network(&section, self.seed)?;
        Ok(FieldSettings { probes: self.field_probes(&build)?, study, runs, check, shape, sampling, regimen })
    }

    fn build(&self, section: &Section) -> Result<Build> {
        let Shape::Block { origin, size } = self.setup.substrate.shape else {
            return Err(self.error("substrate", "shape", "a [field] needs a block for its substrate"));
        };
        let substrate = [origin[0], origin[0] + size[0]].map(|x| x as f32);
        let entry = section.need("track_mm")?;
        let track = entry.array(Entry::number)?.map(|x| x as f32);
        if (track[1] - track[0]).abs() < 1e-5 || !track.iter().all(|x| (substrate[0]..=substrate[1]).contains(x)) {
            let [left, right] = substrate.map(|x| millimetres(x.into()));
            return Err(
                entry.error(format!("must be two different places on the substrate, from {left} to {right} mm"))
            );
        }
        let direction =
            section.optional("direction", |entry| entry.choice(&[("one-way", false), ("alternate", true)]))?;
        let sigma = self.setup.beam.sigma();
        let build = Build {
            substrate,
            depth: size[2] as f32,
            track,
            alternates: direction.unwrap_or(false),
            layers: section.need("layers")?.whole(1..=2000)? as u16,
            layer_height: section.need("layer_height_mm")?.within(0.001..=100.0)? as f32,
            speed: section.need("speed_mm_s")?.within(0.001..=1e5)? as f32,
            dwell: section.need("dwell_s")?.within(0.0..=1e5)? as f32,
            lead: section.optional("birth_lead_mm", Entry::not_negative)?.unwrap_or(BIRTH_LEAD * sigma) as f32,
            sigma: sigma as f32,
        };
        if (size[0] as f32).max(build.depth + build.height()) > MOST_SCALES * build.scale() {
            return Err(section
                .error(format!("the section is more than the limit of {MOST_SCALES} beam radii or layers across")));
        }
        // Times are single precision, on the controller too.
        if build.duration() * f32::EPSILON * build.speed > 0.1 * build.scale() {
            let cause = format!("the build lasts {} s, too long for its times to place the beam", build.duration());
            return Err(self.error("field", "dwell_s", cause));
        }
        Ok(build)
    }

    /// The job's probes, or else one in the substrate and two in the wall, all on its middle.
    fn field_probes(&self, build: &Build) -> Result<Vec<(String, [f32; 2])>> {
        if self.probes.is_empty() {
            let heights = [("S", -build.depth / 4.0), ("P1", build.height() / 4.0), ("P2", build.height() * 0.75)];
            return Ok(heights.map(|(name, z)| (name.into(), [build.centre(), z])).into());
        }
        let entry = self.document.root().need("probe")?;
        let lines = if entry.is_list() { entry.list(|probe| Ok(probe.line()))? } else { vec![entry.line()] };
        let place = |(probe, line): (&crate::process::goal::Probe, usize)| {
            let place = [probe.position[0] as f32, probe.position[2] as f32];
            if !build.holds(&build.moment(build.duration()), place) {
                let cause = "this probe is outside the substrate and the finished wall";
                return Err(Error::input(cause).at_line(line).in_file(self.document.path()));
            }
            Ok((probe.name.clone(), place))
        };
        self.probes.iter().zip(lines).map(place).collect()
    }
}

fn energy(entry: &Entry) -> Result<f32> {
    Ok(entry.within(0.01..=100.0)? as f32)
}

fn count(section: &Section, key: &'static str, range: std::ops::RangeInclusive<u64>, default: usize) -> Result<usize> {
    Ok(section.optional(key, |entry| entry.whole(range))?.map_or(default, |count| count as usize))
}

fn runs(section: &Section, check: f32) -> Result<Runs> {
    if let Some(entry) = section.get("histories") {
        if let Some(idle) = SOLVER_KEYS.into_iter().find_map(|key| section.get(key)) {
            return Err(idle.error("does nothing beside histories; remove it"));
        }
        let paths = if entry.is_list() { entry.list(Entry::path)? } else { vec![entry.path()?] };
        return if paths.is_empty() { Err(entry.error("names no file")) } else { Ok(Runs::Histories(paths)) };
    }
    if let Some(idle) = section.get("birth_lead_mm") {
        return Err(idle.error("belongs with histories; this solver adds material 3σ ahead of the beam"));
    }
    let mut training =
        section.optional("energy_scales", |entry| entry.list(energy))?.unwrap_or(vec![0.8, 0.9, 1.1, 1.2]);
    training.sort_by(f32::total_cmp);
    if !(2..=1000).contains(&training.len()) || training.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(section.need("energy_scales")?.error("must hold from 2 to 1000 energies, all different"));
    }
    let [least, most] = [training[0], training[training.len() - 1]];
    if training.contains(&check) || !(least..most).contains(&check) {
        return Err(section.need("check_energy_scale").or(section.need("energy_scales"))?.error(format!(
            "leaves no check: check_energy_scale, {check}, must be between {least} and {most} and not one of energy_scales"
        )));
    }
    let energies = count(section, "sweep_energies", 0..=1000, 18)?;
    let step = (most - least) / (energies + 1) as f32;
    let untrained = |energy: f32| {
        let trained = training.iter().any(|other| (other - energy).abs() < step / 8.0);
        if trained { energy + step / 2.0 } else { energy }
    };
    let sweep = (1..=energies).map(|index| untrained(least + step * index as f32)).collect();
    Ok(Runs::Solver { training, sweep })
}

fn network(field: &Section, seed: u64) -> Result<(network::Shape, Sampling, Regimen)> {
    const KEYS: [&str; 10] = [
        "features",
        "hidden_layers",
        "width",
        "batch",
        "epochs",
        "samples_per_epoch",
        "patience",
        "learning_rate",
        "validation_share",
        "pool_share",
    ];
    let section = field.table("network", &KEYS)?;
    let multiple =
        |key, step: usize, most: usize, default| match count(&section, key, step as u64..=most as u64, default)? {
            count if count.is_multiple_of(step) => Ok(count),
            _ => Err(section.need(key)?.error(format!("must be a multiple of {step}"))),
        };
    let number = |key, range, default| Ok(section.optional(key, |entry| entry.within(range))?.unwrap_or(default));
    let sets = [("extended", Features::Extended), ("paper", Features::Paper)];
    let shape = network::Shape {
        features: section.optional("features", |entry| entry.choice(&sets))?.unwrap_or(Features::Extended),
        depth: count(&section, "hidden_layers", 1..=MOST_DEPTH as u64, 6)?,
        width: multiple("width", WIDTH_STEP, MOST_WIDTH, 32)?,
    };
    let sampling = Sampling {
        validation_share: number("validation_share", 0.01..=0.7, 0.1)? as f32,
        pool_share: number("pool_share", 0.0..=0.9, 0.15)? as f32,
        seed,
    };
    let batch = multiple("batch", BLOCK, 8192, 512)?;
    let regimen = Regimen {
        batch,
        steps_per_epoch: count(&section, "samples_per_epoch", 1..=1_000_000_000, 1_000_000)?.div_ceil(batch) as u64,
        epochs: count(&section, "epochs", 1..=10_000, 100)?,
        patience: count(&section, "patience", 1..=10_000, 30)?,
        learning_rate: number("learning_rate", 1e-6..=0.1, 0.008)?,
    };
    Ok((shape, sampling, regimen))
}
