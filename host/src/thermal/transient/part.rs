//! A part that is ready to simulate: its route, checked, and the places where the melt is measured.

use super::build::Build;
use super::route::Route;
use super::sizing::{Demand, Domain, Fineness};
use super::support;
use crate::process::{Bead, Setup, Toolpath};
use crate::{Error, Result};

const FINENESS: Fineness = Fineness { across: 1.5, down: 1.5, skin: 2.5, travel: 0.3, margin: 3.0, tolerance: 0.005 };
/// The fewest cells across a bead, in a solid part and in a thin-walled one.
const CELLS_ACROSS_BEAD: [f64; 2] = [5.0, 7.5];
/// The widest spacing of sites, m.
const WIDEST_SPACING: f64 = 0.5e-3;
/// A kilometre of path has two million.
const MOST_SITES: f64 = 2e7;

/// A place on the centre line of a pass. Each stands in the middle of an equal share of its track.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// The unbroken run with the beam on that it belongs to, from 0.
    pub track: usize,
    /// From 1.
    pub layer: u32,
    /// The program's line.
    pub line: u32,
    /// The beam-on path length up to here, m.
    pub distance: f64,
    /// On top of the bead, m.
    pub position: [f64; 3],
    /// When the beam passes, s.
    pub time: f64,
    /// The toolpath's own, W.
    pub power: f64,
    /// m/s.
    pub speed: f64,
}

/// How to simulate a part.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// Divides the cells and steps near the beam.
    pub refine: f64,
    /// Whether to solve the finest cells everywhere, as a plain solver would.
    pub uniform: bool,
    /// Whether to measure the pool's extents as the beam passes each site.
    pub pools: bool,
    /// Whether to measure the solidifying front at each site.
    pub fronts: bool,
    /// K. The substrate starts at it, while beads are still born at the setup's temperature.
    pub preheat: Option<f64>,
}

impl Default for Options {
    fn default() -> Self {
        Self { refine: 1.0, uniform: false, pools: false, fronts: false, preheat: None }
    }
}

/// A toolpath on its substrate.
#[derive(Debug)]
pub struct Part {
    /// The material, the beam and the substrate.
    pub setup: Setup,
    /// What each pass adds, if it adds anything.
    pub bead: Option<Bead>,
    /// The toolpath.
    pub route: Route,
    /// In path order.
    pub sites: Vec<Site>,
    thin_share: f64,
}

impl Part {
    /// Refuses a path that is off the substrate or in mid-air, at its line.
    pub fn new(setup: &Setup, toolpath: &Toolpath, bead: Option<Bead>) -> Result<Self> {
        let mut part =
            Self { setup: setup.clone(), bead, route: Route::new(toolpath), sites: Vec::new(), thin_share: 0.0 };
        if part.route.track_count() == 0 {
            return Err(Error::input("the beam is never on for any time"));
        }
        let count = toolpath.beam_on_length() / part.spacing();
        if count > MOST_SITES {
            let cause =
                format!("the path would give {count:.1e} rows, and the limit is {MOST_SITES:.0e}; check its units");
            return Err(Error::input(cause));
        }
        let support = support::survey(&part.route, setup.substrate.shape, bead)?;
        part.route.fill_gaps(support.gaps);
        part.thin_share = support.thin_share;
        part.sites = (0..part.route.track_count()).flat_map(|track| part.sites_of(track)).collect();
        Ok(part)
    }

    /// The most that sites are apart, m.
    pub fn spacing(&self) -> f64 {
        (1.5 * self.setup.beam.sigma()).max(self.bead.map_or(0.0, |bead| bead.width / 3.0)).min(WIDEST_SPACING)
    }

    /// The layer height, m, or 0 if nothing is added.
    pub fn layer_height(&self) -> f64 {
        self.bead.map_or(0.0, |bead| bead.height)
    }

    /// Whether most beads stand on something no wider than themselves.
    pub fn is_thin_walled(&self) -> bool {
        self.thin_share > 0.5
    }

    /// The speed, m/s, that this `share` of the moving sites is at or under.
    pub fn speed_quantile(&self, share: f64) -> Option<f64> {
        let mut speeds: Vec<f64> = self.sites.iter().map(|site| site.speed).filter(|&speed| speed > 0.0).collect();
        let rank = (share * speeds.len().checked_sub(1)? as f64).round() as usize;
        Some(*speeds.select_nth_unstable_by(rank, f64::total_cmp).1)
    }

    /// Sets the simulation up, or refuses one that is too large.
    pub fn start(&self, options: Options) -> Result<Build<'_>> {
        let Options { refine, uniform, preheat, .. } = options;
        // A thin wall's sides, and the gaps where walls meet, govern its heat.
        let cells = if self.is_thin_walled() { CELLS_ACROSS_BEAD[1] } else { CELLS_ACROSS_BEAD[0] };
        let widest_cell = self.bead.map_or(f64::INFINITY, |bead| bead.width / cells);
        let demand = Demand::new(&self.setup, &self.route, self.bead, Domain::Whole, FINENESS);
        let mut run = Demand { refine, uniform, widest_cell, ..demand }.start()?;
        preheat.into_iter().for_each(|kelvin| run.solver.preheat(kelvin));
        Ok(Build::new(self, run, options))
    }

    fn sites_of(&self, track: usize) -> impl Iterator<Item = Site> {
        let [start, end] = self.route.track_distances(track);
        let count = ((end - start) / self.spacing() - 1e-6).ceil().max(1.0);
        let share = (end - start) / count;
        (0..count as usize).map(move |site| {
            let distance = start + (site as f64 + 0.5) * share;
            let (index, fraction) = self.route.locate(track, distance);
            let step = &self.route.moves()[index];
            // A step in Z lays no bead, so a site in one is measured on the bead that follows, or else the last.
            let level = |index: &usize| self.route.heading(*index).is_some();
            let moves = self.route.track(track);
            let after = (index..moves.end).find(level).map(|next| self.route.progress(next, 0.0)[1] + share / 2.0);
            let before =
                || (moves.start..index).rfind(level).map(|last| self.route.progress(last, 1.0)[1] - share / 2.0);
            let place = if level(&index) { distance } else { after.or_else(before).unwrap_or(distance) };
            Site {
                track,
                layer: step.layer,
                line: step.line,
                distance,
                position: self.route.pose(track, place.clamp(start, end)).0,
                time: self.route.progress(index, fraction)[0],
                power: step.power_at(fraction),
                speed: if step.duration > 0.0 { step.length / step.duration } else { 0.0 },
            }
        })
    }
}
