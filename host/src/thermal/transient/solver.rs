//! The levels together: who steps when, and where the energy has gone.
//!
//! Fine levels take every step, coarsest first so that each knows its boundary. A level whose own
//! stable step is much longer lags behind and catches up now and then.

use std::sync::Arc;

use fearless_simd::dispatch;

use super::bead::Piece;
use super::conduction::{Step, refresh_potential};
use super::enthalpy::Law;
use super::grid::{self, Key, Span};
use super::level::{Block, Level, Light};
use super::losses::Losses;
use super::refinement::Refinement;
use super::shape::Shapes;
use super::solid::Solid;
use super::tile::Tile;
use super::{stages, transfer};

/// How far a level may lag, in its own forward Euler steps. Its children see it standing still.
const LONGEST_LAG: f64 = 0.5;
/// More stages than this would magnify rounding in single precision.
const MOST_STAGES: usize = 63;
/// The share of a block's heat that its surface may lose in a step, since losses are held over it.
const MOST_COOLING: f64 = 0.01;

/// Where the beam's energy has gone, J.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EnergyBalance {
    /// Taken up by the material.
    pub absorbed: f64,
    /// What would have been absorbed, had it not passed beside the material.
    pub missed: f64,
    /// Given to the gas, the surroundings and the held bottom face.
    pub lost: f64,
    /// In the material, above that of the initial temperature.
    pub stored: f64,
}

/// How much computing a simulation has taken. Unlike its time, this is the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    /// Steps of the finest level.
    pub steps: u64,
    /// Blocks of 128 cells, times the stages through which each went.
    pub block_stages: u64,
    /// The most blocks at one time.
    pub most_blocks: usize,
}

/// Energy for one finest cell in the next step, J. See [`Light`].
#[derive(Clone, Copy, Debug)]
pub struct Dose {
    pub cell: Key,
    pub total: f32,
    pub tilt: f32,
}

/// The temperature field, and all that it takes to advance it.
#[derive(Clone)]
pub struct Solver {
    pub law: Arc<Law>,
    pub solid: Solid,
    pub losses: Losses,
    pub levels: Vec<Level>,
    pub shapes: Shapes,
    pub refinement: Refinement,
    pub balance: EnergyBalance,
    pub effort: Effort,
    /// See [`Step::surface_share`].
    pub surface_share: f32,
}

impl Solver {
    /// Everything at the initial temperature, on the coarsest level alone.
    pub fn new(law: Law, solid: Solid, losses: Losses, refinement: Refinement, surface_share: f32) -> Self {
        let root = solid.grid.root;
        let (mut levels, mut shapes) = (vec![Level::default(); root + 1], Shapes::default());
        for key in solid.blocks(root) {
            if !levels[root].slots.contains_key(&key) {
                levels[root].insert(Block::new(key, shapes.get(&solid, root, key, 0), &law), Tile::ZERO);
            }
        }
        levels[root].link(&solid, root);
        let (balance, effort) = Default::default();
        Self { law: Arc::new(law), solid, losses, levels, shapes, refinement, balance, effort, surface_share }
    }

    /// Brings all the material to `kelvin`, below the solidus, before the first step.
    pub fn preheat(&mut self, kelvin: f64) {
        let enthalpy = self.law.enthalpy_at(kelvin) as f32;
        let Level { blocks, potential, .. } = &mut self.levels[self.solid.grid.root];
        for (block, potential) in blocks.iter_mut().zip(potential) {
            block.energy = Tile(block.shape.volume.0.map(|volume| volume * enthalpy));
            dispatch!(fearless_simd::Level::new(), simd => refresh_potential(simd, &self.law, block, potential));
        }
    }

    /// Forward Euler's longest stable step on a level, s.
    pub fn euler_step(&self, level: usize) -> f64 {
        1.0 / (self.law.top_diffusivity * self.solid.grid.stiffness(level))
    }

    /// The longest step that the field itself allows, s.
    pub fn longest_step(&self) -> f64 {
        let finest = self.finest();
        let cooling = self.levels[finest].blocks.iter().map(|block| block.cooling_rate).fold(0.0, f32::max);
        (stages::reach(MOST_STAGES) * self.euler_step(finest)).min(MOST_COOLING / f64::from(cooling))
    }

    /// Brings up to date the levels that could not lag through a step of `duration` more.
    pub fn prepare(&mut self, duration: f64) {
        let due = |&level: &usize| self.levels[level].lag + duration > LONGEST_LAG * self.euler_step(level);
        let top = (0..self.levels.len()).rfind(due).unwrap_or(0);
        self.catch_up(top.max(self.coarsest_in_step(duration)));
    }

    /// Brings the levels up to `top` to the finest one's time.
    pub fn catch_up(&mut self, top: usize) {
        for level in 1..=top.min(self.solid.grid.root) {
            let lag = std::mem::take(&mut self.levels[level].lag);
            if lag > 0.0 {
                self.step_level(level, lag, false);
                self.reconcile(level, lag);
            }
        }
    }

    /// Adds material at the initial temperature, in blocks that are being solved.
    pub fn add(&mut self, pieces: &[Piece]) {
        let Some(cells) = self.solid.add_pieces(pieces) else { return };
        for (index, level) in self.levels.iter_mut().enumerate() {
            // A shape looks two cells into its neighbours.
            for key in cells.coarsened(index).grown([2; 3]).blocks().keys() {
                if let Some(&slot) = level.slots.get(&key) {
                    level.blocks[slot].stale = true;
                }
            }
        }
    }

    /// Gives the next step's light to every level. One that lags gathers it until it catches up.
    pub fn illuminate(&mut self, doses: &[Dose], duration: f64) {
        self.balance.absorbed += doses.iter().map(|dose| f64::from(dose.total)).sum::<f64>();
        let in_step = self.coarsest_in_step(duration);
        for (index, level) in self.levels.iter_mut().enumerate() {
            let locate = |dose: &Dose| grid::split(Span::of(dose.cell).coarsened(index).low);
            for run in doses.chunk_by(|a, b| locate(a).0 == locate(b).0) {
                let Some(&slot) = level.slots.get(&locate(&run[0]).0) else { continue };
                let dark = || Box::new(Light { total: Tile::ZERO, tilt: Tile::ZERO });
                let light = level.blocks[slot].light.get_or_insert_with(dark);
                for dose in run {
                    let place = locate(dose).1;
                    light.total[place] += dose.total;
                    light.tilt[place] += if index <= in_step { dose.tilt } else { 0.0 };
                }
            }
        }
    }

    /// Takes the step for which [`Solver::prepare`] was called.
    pub fn advance(&mut self, duration: f64) {
        let top = self.coarsest_in_step(duration);
        for level in (self.finest()..=top).rev() {
            self.step_level(level, duration, level < top);
        }
        for level in 1..=top {
            self.reconcile(level, duration);
        }
        for level in &mut self.levels[top + 1..] {
            level.lag += duration;
        }
        self.effort.steps += 1;
        self.effort.most_blocks = self.effort.most_blocks.max(self.block_count());
    }

    pub fn block_count(&self) -> usize {
        self.levels.iter().map(|level| level.blocks.len()).sum()
    }

    pub fn energy_balance(&self) -> EnergyBalance {
        EnergyBalance { stored: self.levels.iter().map(Level::stored).sum(), ..self.balance }
    }

    /// Rebuilds the shapes that material or neighbours have changed.
    pub fn refresh_shapes(&mut self, index: usize) {
        let Level { blocks, potential, .. } = &mut self.levels[index];
        for (block, potential) in blocks.iter_mut().zip(potential).filter(|(block, _)| block.stale) {
            block.shape = self.shapes.get(&self.solid, index, block.key, block.coarse_faces);
            block.stale = false;
            dispatch!(fearless_simd::Level::new(), simd => refresh_potential(simd, &self.law, block, potential));
        }
    }

    fn finest(&self) -> usize {
        self.levels.iter().position(|level| !level.blocks.is_empty()).unwrap_or(self.solid.grid.root)
    }

    /// The coarsest level that gains nothing by lagging.
    fn coarsest_in_step(&self, duration: f64) -> usize {
        let in_step = |&level: &usize| 2.0 * duration > LONGEST_LAG * self.euler_step(level);
        (0..self.levels.len()).rfind(in_step).unwrap_or(0).max(self.finest())
    }

    fn step_level(&mut self, index: usize, duration: f64, coarser_has_stepped: bool) {
        self.refresh_shapes(index);
        let (level, coarser) = self.levels[index..].split_first_mut().expect("the level exists");
        if let Some(coarser) = coarser.first() {
            transfer::set_boundary(level, coarser, coarser_has_stepped);
        }
        let (law, grid, losses) = (&*self.law, &self.solid.grid, &self.losses);
        let (surface_share, one_cell_thick) = (self.surface_share, self.solid.is_section());
        let stages = Step { law, grid, losses, level: index, duration, surface_share, one_cell_thick }.take(level);
        if let Some(coarser) = coarser.first_mut() {
            transfer::credit_interfaces(level, coarser, duration);
        }
        self.balance.lost += level.blocks.iter().map(|block| f64::from(block.lost)).sum::<f64>();
        self.effort.block_stages += (stages * level.blocks.len()) as u64;
    }

    fn reconcile(&mut self, coarse: usize, duration: f64) {
        let (finer, coarser) = self.levels.split_at_mut(coarse);
        transfer::reconcile(&finer[coarse - 1], &mut coarser[0], &self.law, duration);
    }
}
