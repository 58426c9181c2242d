//! Cells and steps to suit the beam, its speed and the part.

use std::f64::consts::{E, PI};

use super::enthalpy::Law;
use super::grid::Grid;
use super::losses::Losses;
use super::outline;
use super::refinement::Refinement;
use super::route::Route;
use super::run::{MOST_BLOCKS, Pace, Run};
use super::solid::{Slab, Solid};
use super::solver::Solver;
use super::source::Source;
use crate::process::{Bead, Bottom, Setup, Shape};
use crate::{Error, Result};

/// The most cells of added material or outline: about 3 GB.
const MOST_PART_CELLS: f64 = 1.5e8;
/// The most steps with the beam on: hours of computing.
const MOST_STEPS: f64 = 1e8;
/// The most finest cells across the part or the substrate.
const MOST_CELLS_ACROSS: f64 = 1e7;
const REFINE_RANGE: std::ops::RangeInclusive<f64> = 0.5..=8.0;

/// How much of space is solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// All of it.
    Whole,
    /// The half of a block on the `+y` side of a straight track along its middle.
    Half,
    /// One cell across the block's `y`, with no flow of heat that way: a 2-D section.
    Section,
}

/// How fine a kind of simulation is before `refine`.
#[derive(Clone, Copy, Debug)]
pub struct Fineness {
    /// Cells per σ along `x` and `y`.
    pub across: f64,
    /// Cells per σ along `z`.
    pub down: f64,
    /// Cells per `√(αt)` along `z`, where `t` is the time for which the beam heats a place.
    pub skin: f64,
    /// The beam's travel in a step, in σ.
    pub travel: f64,
    /// See [`Refinement`].
    pub margin: f64,
    pub tolerance: f64,
}

/// What is to be simulated.
pub struct Demand<'a> {
    pub setup: &'a Setup,
    pub route: &'a Route,
    pub bead: Option<Bead>,
    pub domain: Domain,
    pub fineness: Fineness,
    pub refine: f64,
    /// The shortest time for which the beam heats before the pool is measured, s.
    pub exposure: f64,
    /// Whether to solve the finest cells everywhere, as a plain solver would.
    pub uniform: bool,
    /// The most that the finest cells may measure along `x` and `y`, m.
    pub widest_cell: f64,
}

impl<'a> Demand<'a> {
    /// Unrefined, with graded cells, for a pool that is measured once it has grown.
    pub fn new(setup: &'a Setup, route: &'a Route, bead: Option<Bead>, domain: Domain, fineness: Fineness) -> Self {
        let (exposure, widest_cell) = (f64::INFINITY, f64::INFINITY);
        Self { setup, route, bead, domain, fineness, refine: 1.0, exposure, uniform: false, widest_cell }
    }

    /// Sets the simulation up, or refuses one that is too large.
    pub fn start(&self) -> Result<Run<'a>> {
        let Setup { material, beam, substrate } = self.setup;
        if !REFINE_RANGE.contains(&self.refine) {
            let (least, most) = REFINE_RANGE.into_inner();
            return Err(Error::input(format!("--refine is {}, but must be from {least} to {most}", self.refine)));
        }
        let solidus = material.latent_heat.map_or(material.liquidus, |heat| heat.solidus);
        if substrate.temperature >= solidus {
            return Err(Error::input(format!(
                "the substrate starts at {} K, but melts at {solidus} K",
                substrate.temperature
            )));
        }
        let law = Law::new(material, substrate.temperature, substrate.temperature.min(substrate.ambient));
        let (grid, slab) = self.grid(&law)?;
        let source = Source::new(beam, &grid, self.domain == Domain::Section);
        let pace = Pace { travel: self.fineness.travel * source.sigma() / self.refine, growth: 0.25 / self.refine };
        let length: f64 = self.route.moves().iter().filter(|step| step.beam_on()).map(|step| step.length).sum();
        within("time steps", length / pace.travel, MOST_STEPS)?;
        let cell = grid.spacing[0] * grid.spacing[1] * grid.heights[0];
        let volume = self.bead.map_or(0.0, |bead| length * bead.width * bead.height);
        within("cells of added material", volume / cell, MOST_PART_CELLS)?;

        let [near_side, far_side] = [self.domain == Domain::Whole, self.domain != Domain::Section];
        let exposed = [true, true, near_side, far_side, substrate.bottom == Bottom::Free, true];
        let surface_share = source.surface_share(if self.bead.is_some() { grid.heights[0] } else { grid.heights[1] });
        let mut solid = Solid::new(grid, slab, exposed);
        if let Shape::Outline { filled, .. } = substrate.shape {
            let bead = self.bead.ok_or_else(|| Error::input("an outline substrate needs a bead's width"))?;
            let footprint = outline::footprint(&solid.grid, self.route, bead, filled, |cells| {
                within("cells of substrate", cells * f64::from(solid.grid.substrate_cells), MOST_PART_CELLS)
            })?;
            let layers = -solid.grid.substrate_cells..0;
            solid.add(layers.flat_map(|z| footprint.iter().map(move |&([x, y], mask)| ([x, y, z], mask))));
        }
        let refinement = Refinement::new(
            (self.fineness.margin * self.refine).round() as i32,
            self.fineness.tolerance / self.refine.powi(2),
        );
        let solver = Solver::new(law, solid, Losses::new(substrate), refinement, surface_share);
        Ok(Run::new(self.route, solver, source, self.bead, pace, beam.sigma()))
    }

    /// The finest cells' width and height, m. Both vary smoothly with power and speed.
    fn cell_size(&self, law: &Law) -> [f64; 2] {
        let (beam, fineness) = (&self.setup.beam, &self.fineness);
        let (mut time, mut energy, mut fourth_power) = (0.0, 0.0, 0.0);
        for step in self.route.moves().iter().filter(|step| step.beam_on() && step.duration > 0.0) {
            time += step.duration;
            energy += step.duration * step.power_at(0.5);
            fourth_power += step.duration * (step.length / step.duration).powi(4);
        }
        // Fast moves need the thinnest cells, so they weigh most.
        let speed = (fourth_power / time.max(f64::MIN_POSITIVE)).powf(0.25);
        let absorbed = beam.absorptivity * energy / time.max(f64::MIN_POSITIVE);
        let diffusivity = law.mean_diffusivity;
        // Rosenthal's pool radius at rest and at high speed, and how far heat has had time to go.
        let radii = [
            absorbed / (2.0 * PI * law.liquidus),
            (2.0 * absorbed * diffusivity / (PI * E * law.liquidus * speed)).sqrt(),
            2.0 * (diffusivity * self.exposure).sqrt(),
        ];
        let radius = radii.iter().map(|radius| radius.powi(-2)).sum::<f64>().powf(-0.5);
        // A spot far smaller than its pool need not be resolved.
        let scale = beam.sigma().max(if self.domain == Domain::Section { 0.0 } else { radius / 8.0 });
        let skin = (diffusivity * self.exposure.min(2.0 * scale / speed)).sqrt();
        let width = (scale / fineness.across).min(self.widest_cell);
        [width, (scale / fineness.down).min(skin / fineness.skin).min(self.setup.substrate.shape.depth() / 4.0)]
    }

    fn grid(&self, law: &Law) -> Result<(Grid, Option<Slab>)> {
        let [width, height] = self.cell_size(law);
        let above = self.bead.map_or(height, |bead| bead.height / (bead.height / height - 1e-6).ceil().max(1.0));
        // A jump from a thin layer's cells to much higher ones would misplace a shallow melt.
        let height = height.min(self.bead.map_or(height, |bead| bead.height));
        let [width, height, above] = [width, height, above].map(|size| size / self.refine);
        let shape = self.setup.substrate.shape;
        let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
        for point in self.route.moves().iter().filter(|step| step.beam_on()).flat_map(|step| [step.from, step.to]) {
            (low, high) = ([0, 1, 2].map(|i| low[i].min(point[i])), [0, 1, 2].map(|i| high[i].max(point[i])));
        }
        let (origin, size) = match (shape, self.domain) {
            (Shape::Block { origin, size }, Domain::Half) => {
                ([origin[0], origin[1] + size[1] / 2.0], [size[0], size[1] / 2.0])
            }
            (Shape::Block { origin, size }, _) => (origin, [size[0], size[1]]),
            (Shape::Outline { .. }, _) => ([low[0], low[1]], [0, 1].map(|axis| (high[axis] - low[axis]).max(width))),
        };
        let tall = high[2].max(0.0) / above;
        within(
            "cells across",
            (size[0].max(size[1]) / width).max(shape.depth() / height).max(tall),
            MOST_CELLS_ACROSS,
        )?;
        let mut cells = size.map(|size| (size / width - 1e-6).ceil().max(1.0));
        if self.domain == Domain::Section {
            cells[1] = 1.0;
        }
        let slab = matches!(shape, Shape::Block { .. }).then_some(Slab { cells: cells.map(|cells| cells as i32) });
        let spacing = [0, 1].map(|axis| if slab.is_some() { size[axis] / cells[axis] } else { width });

        // Levels are added until few blocks cover everything, while two root cells fit in the depth.
        let deep = shape.depth() / height;
        let blocks = |level: usize, down: f64| -> f64 {
            [cells[0] / 8.0, cells[1] / 4.0, down / 4.0]
                .iter()
                .map(|blocks| (blocks / f64::from(1 << level)).ceil())
                .product()
        };
        let enough =
            |&level: &usize| self.uniform || blocks(level, deep + tall) <= 24.0 || deep / f64::from(2 << level) < 1.9;
        let root = (0..).find(enough).unwrap_or(0);
        within(
            "cells of substrate",
            128.0 * blocks(root, deep) * f64::from(slab.is_some()),
            128.0 * MOST_BLOCKS as f64,
        )?;
        let root_height = height * f64::from(1 << root);
        let root_cells = (shape.depth() / root_height + 0.1).floor();
        let lowest = (shape.depth() - (root_cells - 1.0) * root_height) / f64::from(1 << root);
        let grid = Grid {
            origin,
            spacing,
            heights: [above, height, lowest],
            substrate_cells: (root_cells as i32) << root,
            root,
        };
        Ok((grid, slab))
    }
}

fn within(what: &str, needed: f64, limit: f64) -> Result<()> {
    if needed <= limit {
        return Ok(());
    }
    Err(Error::input(format!(
        "the simulation would need {needed:.1e} {what}, and the limit is {limit:.1e}; check the sizes of the beam and the substrate, the path's units and --refine"
    )))
}
