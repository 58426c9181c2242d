//! One whole simulation of a part, with a progress bar.

use std::time::Instant;

use crate::Result;
use crate::plan::part::{Score, delay, settled};
use crate::process::goal::{Limits, PartTarget};
use crate::process::{Bead, Setup, Toolpath};
use crate::progress::Progress;
use crate::thermal::transient::{Build, Effort, EnergyBalance, Options, Part, Reading};

/// A run is announced if it will take longer than this, s.
const LONG_RUN: f64 = 10.0;

/// A part and what the solver found in it.
pub struct Simulation {
    /// What was simulated.
    pub part: Part,
    /// One for each of its sites.
    pub readings: Vec<Reading>,
    /// At the end.
    pub energy: EnergyBalance,
    /// What it took.
    pub effort: Effort,
}

impl Simulation {
    /// The names of the values in each of [`Simulation::rows`].
    pub const COLUMNS: [&str; 8] =
        ["layer", "distance_mm", "x_mm", "y_mm", "z_mm", "time_s", "power_w", "fusion_depth_mm"];

    /// Simulates a toolpath just as it is. An error names its line, but no file.
    pub fn new(
        setup: &Setup,
        toolpath: &Toolpath,
        bead: Option<Bead>,
        options: Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        Self::watched(Part::new(setup, toolpath, bead)?, options, progress, |_| Ok(f64::INFINITY))
    }

    /// `visit` sees the start and the end of every step, and gives the latest time at which the next may end.
    pub(super) fn watched(
        part: Part,
        options: Options,
        progress: &dyn Progress,
        mut visit: impl FnMut(&Build) -> Result<f64>,
    ) -> Result<Self> {
        let mut readings = vec![Reading::default(); part.sites.len()];
        let mut build = part.start(options)?;
        let mut bar = Bar::begin("simulating", readings.len(), progress);
        let mut until = visit(&build)?;
        while !build.is_finished() {
            build.step(until, &[], &mut readings)?;
            until = visit(&build)?;
            bar.reach(build.open_sites().start);
        }
        let (energy, effort) = (build.energy_balance(), build.effort());
        Ok(Self { part, readings, energy, effort })
    }

    /// For each site, the start of a table's row, and its reading.
    pub fn rows(&self) -> impl Iterator<Item = (Vec<f64>, &Reading)> {
        self.part.sites.iter().zip(&self.readings).map(|(site, reading)| {
            // To the picometre, so that a 0 is not printed as rounding noise.
            let [x, y, z] = site.position.map(|coordinate| (coordinate * 1e12).round() / 1e9);
            let (distance, depth) = (site.distance * 1e3, reading.fusion_depth * 1e3);
            (vec![site.layer.into(), distance, x, y, z, site.time, site.power, depth], reading)
        })
    }

    /// The error outside the settle zones.
    pub fn score(&self, target: &PartTarget) -> Score {
        Score::new(&self.readings, &settled(&self.part, target.settle), target)
    }
}

/// A program's toolpath as a laser with these `limits` plays it.
pub fn as_played(toolpath: &Toolpath, limits: &Limits) -> Toolpath {
    if delay(limits, 1.0) == 0.0 { toolpath.clone() } else { toolpath.delayed(|change| delay(limits, change)) }
}

/// Progress along a part's sites, which tells the user once how long a long stage will take.
pub(super) struct Bar<'a> {
    stage: &'a str,
    progress: &'a dyn Progress,
    done: usize,
    total: usize,
    /// When it began, until the estimate is made.
    began: Option<Instant>,
}

impl<'a> Bar<'a> {
    pub fn begin(stage: &'a str, total: usize, progress: &'a dyn Progress) -> Self {
        progress.begin(stage, total as u64);
        Self { stage, progress, done: 0, total, began: Some(Instant::now()) }
    }

    pub fn reach(&mut self, site: usize) {
        if site <= self.done {
            return;
        }
        self.progress.advance((site - std::mem::replace(&mut self.done, site)) as u64);
        let Some(began) = self.began.take_if(|began| began.elapsed().as_secs() >= 2) else { return };
        let seconds = began.elapsed().as_secs_f64() * self.total as f64 / site as f64;
        if seconds > LONG_RUN {
            let time = if seconds < 100.0 { format!("{seconds:.0} s") } else { format!("{:.0} min", seconds / 60.0) };
            self.progress.note(&format!("{}: expect about {time}, and more if the part grows hot", self.stage));
        }
    }
}
