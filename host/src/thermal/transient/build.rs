//! A part being built: the solver, and the sites that it is watching.

use std::ops::Range;

use super::extents::Gauge;
use super::part::{Options, Part};
use super::run::{BIRTH_LEAD, Run};
use super::snapshot::Cell;
use super::solver::{Effort, EnergyBalance};
use super::thermometer::Thermometer;
use super::watch::{Reading, Watch};
use crate::Result;

/// Cells in each fit. A bead may be only five cells wide.
const ORDER: usize = 4;

/// A simulation of a part in progress. A copy is a checkpoint.
///
/// Its results go to the caller's `readings`, one for each of the part's sites, so that a checkpoint
/// does not grow with the path behind it.
#[derive(Clone)]
pub struct Build<'a> {
    part: &'a Part,
    run: Run<'a>,
    options: Options,
    watches: Vec<Watch>,
    /// The first site that the beam has not come near.
    next: usize,
}

impl<'a> Build<'a> {
    pub(super) fn new(part: &'a Part, run: Run<'a>, options: Options) -> Self {
        Self { part, run, options, watches: Vec::new(), next: 0 }
    }

    /// The time along the toolpath, s. Rests do not count.
    pub fn time(&self) -> f64 {
        self.run.time()
    }

    /// Starts to watch the sites on which bead is about to be born, and returns them. Their readings
    /// then hold the temperature ahead of the beam.
    pub fn look_ahead(&mut self, readings: &mut [Reading]) -> Range<usize> {
        let (first, Part { route, sites, .. }) = (self.next, self.part);
        let sigma = self.run.source.sigma();
        let reach = route.distance_at(self.time()) + ((BIRTH_LEAD + 1.0) * sigma).max(self.part.spacing() + sigma);
        let mut thermometer = Thermometer::new(&self.run.solver);
        while let Some(site) = sites.get(self.next) {
            let [start, end] = route.track_times(site.track);
            if self.time() < start || (site.distance > reach && self.time() < end) {
                break;
            }
            let [x, y, z] = site.position;
            let under = self.part.bead.map_or(sigma / 2.0, |bead| 1.5 * bead.height);
            let ahead =
                thermometer.read([x, y, z - under]).map_or(self.part.setup.substrate.temperature, |read| read[0]);
            let starts_layer = self.next > 0 && sites[self.next - 1].layer != site.layer;
            let interlayer = starts_layer.then(|| self.hottest());
            self.watches.push(Watch::new(self.next, Reading { ahead, interlayer, ..Reading::default() }));
            readings[self.next] = self.watches[self.watches.len() - 1].reading;
            self.next += 1;
        }
        first..self.next
    }

    /// Takes one step, which ends at `until` or sooner. `powers` are `[time, factor]` steps in order;
    /// from the first on, they multiply the toolpath's own.
    pub fn step(&mut self, until: f64, powers: &[[f64; 2]], readings: &mut [Reading]) -> Result<()> {
        self.look_ahead(readings);
        self.run.step(until, powers)?;
        self.observe(readings);
        Ok(())
    }

    /// Takes one step of at most `longest` seconds with the beam off and the toolpath held. Returns its length.
    pub fn rest(&mut self, longest: f64, readings: &mut [Reading]) -> f64 {
        let duration = self.run.rest(longest);
        self.observe(readings);
        duration
    }

    /// The sites whose readings may yet change.
    pub fn open_sites(&self) -> Range<usize> {
        self.watches.first().map_or(self.next, |watch| watch.site)..self.next
    }

    /// Whether the toolpath is over and everything on it has been measured.
    pub fn is_finished(&self) -> bool {
        self.time() >= self.part.route.duration() && self.open_sites().start == self.part.sites.len()
    }

    /// Builds on to the end, and until the last melt has frozen.
    pub fn finish(&mut self, powers: &[[f64; 2]], readings: &mut [Reading]) -> Result<()> {
        while !self.is_finished() {
            self.step(f64::INFINITY, powers, readings)?;
        }
        Ok(())
    }

    /// The temperature of the hottest cell, K.
    pub fn hottest(&self) -> f64 {
        self.run.solver.hottest()
    }

    /// For each point that is in material, a recent time and the temperature there then, K.
    pub fn temperatures(&self, points: impl IntoIterator<Item = [f64; 3]>) -> Vec<Option<[f64; 2]>> {
        let mut thermometer = Thermometer::new(&self.run.solver);
        points
            .into_iter()
            .map(|point| thermometer.read(point).map(|[kelvin, lag]| [self.time() - lag, kelvin]))
            .collect()
    }

    /// The whole field.
    pub fn snapshot(&self) -> Vec<Cell> {
        self.run.solver.snapshot()
    }

    /// Where the beam's energy has gone so far.
    pub fn energy_balance(&self) -> EnergyBalance {
        self.run.solver.energy_balance()
    }

    /// The computing so far.
    pub fn effort(&self) -> Effort {
        self.run.solver.effort
    }

    fn observe(&mut self, readings: &mut [Reading]) {
        let mut gauge = Gauge::new(&self.run, ORDER);
        self.watches.retain_mut(|watch| {
            let open = watch.observe(self.part, &self.run, &mut gauge, self.options);
            readings[watch.site] = watch.reading;
            open
        });
    }
}
