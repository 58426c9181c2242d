//! One time step of one level.
//!
//! Cells are finite volumes with the seven-point flux. A correction worked out once a step, from the
//! curvature along each axis, raises that to fourth order without making the stages any dearer.

use fearless_simd::{dispatch, f32x8, prelude::*};
use rayon::prelude::*;

use super::enthalpy::Law;
use super::grid::Grid;
use super::level::{Block, Level};
use super::losses::{Losses, Surface};
use super::stages::{Stage, stages};
use super::tile::{Face, ROWS, Stencil, Tile};

/// Blocks in a thread's share. Below two shares, threads cost more than they save.
const SHARE: usize = 96;

/// What a step needs besides the level.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub law: &'a Law,
    pub grid: &'a Grid,
    pub losses: &'a Losses,
    pub level: usize,
    /// s.
    pub duration: f64,
    /// How much of the light in a cell acts as a flux through its top: 1 unless the beam reaches deep.
    pub surface_share: f32,
    /// Whether only the first row of each layer of a block holds material, as in a section.
    pub one_cell_thick: bool,
}

/// Runs `$body` for each block, with `$block` and a tile of each of `$fields` to write to. Blocks
/// are independent, so the result is the same on any number of threads.
macro_rules! sweep {
    ($blocks:expr, [$($tile:ident in $field:expr),*], |$simd:ident, $slot:ident, $block:ident| $body:expr) => {{
        let count = $blocks.len();
        let share = if count >= 2 * SHARE && rayon::current_num_threads() > 1 { SHARE } else { count.max(1) };
        $(let mut $tile = $field.chunks_mut(share);)*
        let shares = $blocks.chunks_mut(share).enumerate().map(|(index, blocks)| {
            (index * share, blocks, ($($tile.next().expect("a field has a tile for each block"),)*))
        });
        run_shares(share < count, shares, |(first, blocks, ($($tile,)*))| {
            dispatch!(fearless_simd::Level::new(), $simd => {
                for (index, $block) in blocks.iter_mut().enumerate() {
                    let $slot = first + index;
                    $(let $tile = &mut $tile[index];)*
                    $body
                }
            })
        });
    }};
}

/// Runs `$body` for each row, a layer at a time, so that each row's place in its layer is a constant.
macro_rules! each_row {
    (|$row:ident| $body:block) => {
        for layer in 0..4 {
            each_row!(@ $row $body layer 0 1 2 3);
        }
    };
    (@ $row:ident $body:block $layer:ident $($y:literal)*) => {
        $({
            let $row = 4 * $layer + $y;
            $body
        })*
    };
}

fn run_shares<T: Send>(threaded: bool, shares: impl Iterator<Item = T>, work: impl Fn(T) + Sync + Send) {
    if threaded {
        shares.collect::<Vec<_>>().into_par_iter().for_each(work);
    } else {
        shares.for_each(work);
    }
}

impl Step<'_> {
    /// Advances the level, whose `boundary` has been set. Returns the number of stages.
    pub fn take(&self, level: &mut Level) -> usize {
        let stages = stages(self.duration * self.law.top_diffusivity * self.grid.stiffness(self.level));
        let Level { blocks, potential, mean, spare, bend, boundary, interfaces, .. } = level;
        let ghosts = blocks.len()..blocks.len() + boundary.len();

        blend(&mut potential[ghosts.clone()], boundary, [2.0, -1.0]);
        let [bend_x, bend_y, bend_z] = bend;
        sweep!(blocks, [x in bend_x, y in bend_y, z in bend_z], |simd, slot, block| {
            self.measure_bends(simd, block, Stencil::new(potential, slot, &block.neighbours), [x, y, z])
        });
        // The correction carries nothing across an interface.
        for interface in interfaces.iter() {
            let (face, bend) = (interface.face, &mut bend[interface.face.axis()]);
            for cell in face.squares().flatten() {
                bend[ghosts.start + interface.ghost][face.facing(cell)] = bend[interface.block][cell];
            }
        }
        sweep!(blocks, [start in potential, sum in mean, before in spare], |simd, slot, block| {
            self.gather_supply(simd, block, slot, bend, start);
            *before = Tile::ZERO;
            for row in 0..ROWS {
                sum.set_row(row, start.row(simd, row) * stages[0].first);
            }
        });

        for (index, stage) in stages.iter().enumerate() {
            blend(&mut mean[ghosts.clone()], boundary, [stage.elapsed - 2.0 * stage.tilted, 2.0 * stage.tilted]);
            let Some(next) = stages.get(index + 1) else { break };
            sweep!(blocks, [sum in spare], |simd, slot, block| {
                let (last, first) = (Stencil::new(mean, slot, &block.neighbours), &potential[slot]);
                if self.one_cell_thick {
                    self.advance_sum::<_, 4, 4>(simd, block, last, [stage, next], first, sum);
                } else {
                    self.advance_sum::<_, 1, 8>(simd, block, last, [stage, next], first, sum);
                }
            });
            std::mem::swap(mean, spare);
        }
        sweep!(blocks, [end in potential], |simd, slot, block| {
            self.finish(simd, block, Stencil::new(mean, slot, &block.neighbours), &bend[2][slot]);
            refresh_potential(simd, self.law, block, end);
        });
        blend(&mut potential[ghosts], boundary, [0.0, 1.0]);
        stages.len()
    }

    #[inline(always)]
    fn measure_bends<S: Simd>(&self, simd: S, block: &mut Block, potential: Stencil, mut bends: [&mut Tile; 3]) {
        let shape = &*block.shape;
        let light_rate = self.surface_share / self.duration as f32;
        each_row!(|row| {
            let mut spread = f32x8::splat(simd, 0.0);
            for (axis, bend) in bends.iter_mut().enumerate() {
                let [low, mut high] = potential.inflows(simd, &shape.conductance, axis, row);
                if let (2, Some(light)) = (axis, &block.light) {
                    high += light.tilt.row(simd, row).mul_add(-0.5, light.total.row(simd, row)) * light_rate;
                }
                let scale = shape.inverse_volume.row(simd, row) * (shape.width(axis, row).powi(2) / 12.0);
                bend.set_row(row, (low + high) * scale);
                let change = (high - low) * scale;
                spread = change.mul_add(change, spread);
            }
            // A cell that the front crosses holds a spread of temperatures, and so melts over a wider
            // range than the alloy does. Without this the front would stall in each cell in turn.
            if let Some(melting) = self.law.melting {
                let spread = spread * (6.0 / self.law.mean_diffusivity as f32).powi(2);
                let span = ((spread + melting.range.powi(2)).sqrt() + melting.latent).min(2.0 * melting.middle);
                block.sharpness.set_row(row, f32x8::splat(simd, 1.0) / span);
            }
        });
    }

    /// Adds the light, the losses and the correction to the block's supply.
    #[inline(always)]
    fn gather_supply<S: Simd>(
        &self,
        simd: S,
        block: &mut Block,
        slot: usize,
        bend: &[Vec<Tile>; 3],
        potential: &mut Tile,
    ) {
        if self.law.melting.is_some() {
            refresh_potential(simd, self.law, block, potential);
        }
        let duration = self.duration as f32;
        block.lost = 0.0;
        if block.shape.has_surface && self.losses.any() {
            let surface = Surface { potential, light_rate: self.surface_share / duration };
            let (rates, cooling_rate) = self.losses.rates(simd, (self.law, self.grid, self.level), block, surface);
            let mut lost = f32x8::splat(simd, 0.0);
            for row in 0..ROWS {
                let loss = rates.row(simd, row) * duration;
                block.supply.set_row(row, block.supply.row(simd, row) - loss);
                lost = loss.mul_add(f32x8::load_array(simd, block.uncovered(row)), lost);
            }
            (block.lost, block.cooling_rate) = (lost.reduce_sum(), cooling_rate);
        }
        let [x, y, z] = bend;
        let around = &block.neighbours;
        let stencils = [Stencil::new(x, slot, around), Stencil::new(y, slot, around), Stencil::new(z, slot, around)];
        each_row!(|row| {
            let mut supply = block.supply.row(simd, row);
            for (axis, stencil) in stencils.iter().enumerate() {
                let [low, high] = stencil.inflows(simd, &block.shape.conductance, axis, row);
                supply = (low + high).mul_add(-duration, supply);
            }
            if let Some(light) = &block.light {
                supply += light.total.row(simd, row);
            }
            block.supply.set_row(row, supply);
        });
    }

    /// From `W` of this stage and, in `sum`, of the one before, puts the next one's in `sum`. See
    /// [`energy_to_potential`] for the constants.
    #[inline(always)]
    fn advance_sum<S: Simd, const STRIDE: usize, const BATCH: usize>(
        &self,
        simd: S,
        block: &Block,
        last: Stencil,
        [stage, next]: [&Stage; 2],
        first: &Tile,
        sum: &mut Tile,
    ) {
        let shape = &*block.shape;
        let duration = self.duration as f32;
        let Stage { elapsed, tilted, .. } = *stage;
        let mut values = Tile::ZERO;
        each_row!(|row| {
            if row % STRIDE == 0 {
                let supplied = block.supply.row(simd, row).mul_add(elapsed, block.energy.row(simd, row));
                values.set_row(row, last.inflow(simd, &shape.conductance, row).mul_add(duration, supplied));
            }
        });
        if let Some(light) = &block.light {
            for row in 0..ROWS {
                values.set_row(row, light.tilt.row(simd, row).mul_add(tilted, values.row(simd, row)));
            }
        }
        energy_to_potential::<_, STRIDE, BATCH>(simd, self.law, block, &mut values);
        let next = *next;
        for row in 0..ROWS / STRIDE {
            let row = row * STRIDE;
            let past = sum.row(simd, row).mul_add(next.before, first.row(simd, row) * next.first);
            let recent = last.centre.row(simd, row).mul_add(next.last, past);
            sum.set_row(row, values.row(simd, row).mul_add(next.newest, recent));
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, block: &mut Block, mean: Stencil, bend_z: &Tile) {
        let shape = &*block.shape;
        let duration = self.duration as f32;
        each_row!(|row| {
            let change = mean.inflow(simd, &shape.conductance, row).mul_add(duration, block.supply.row(simd, row));
            block.energy.set_row(row, block.energy.row(simd, row) + change);
        });
        for row in shape.grounded.map_or(0..0, |layer| 4 * layer..4 * layer + 4) {
            let flow =
                shape.conductance[Face::BELOW.0].row(simd, row) * (mean.centre.row(simd, row) - bend_z.row(simd, row));
            block.lost += (flow * f32x8::load_array(simd, block.uncovered(row))).reduce_sum() * duration;
        }
        block.supply = Tile::ZERO;
        block.light = None;
    }
}

/// Sets the ghosts' tiles to a weighted sum of their mean and final potential.
fn blend(ghosts: &mut [Tile], boundary: &[[Tile; 2]], weights: [f32; 2]) {
    dispatch!(fearless_simd::Level::new(), simd => {
        for (ghost, [mean, end]) in ghosts.iter_mut().zip(boundary) {
            for row in 0..ROWS {
                ghost.set_row(row, mean.row(simd, row).mul_add(weights[0], end.row(simd, row) * weights[1]));
            }
        }
    });
}

/// Works out a block's potential from its energy.
#[inline(always)]
pub fn refresh_potential<S: Simd>(simd: S, law: &Law, block: &Block, potential: &mut Tile) {
    *potential = block.energy;
    energy_to_potential::<_, 1, 8>(simd, law, block, potential);
}

/// Converts every `STRIDE`th row, `BATCH` at a time.
#[inline(always)]
fn energy_to_potential<S: Simd, const STRIDE: usize, const BATCH: usize>(
    simd: S,
    law: &Law,
    block: &Block,
    values: &mut Tile,
) {
    let inverse_volume = &block.shape.inverse_volume;
    for batch in 0..ROWS / (STRIDE * BATCH) {
        let at = |index: usize| (batch * BATCH + index) * STRIDE;
        let mut rows = [f32x8::splat(simd, 0.0); BATCH];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = values.row(simd, at(index)) * inverse_volume.row(simd, at(index));
        }
        if let Some(melting) = law.melting {
            for (index, row) in rows.iter_mut().enumerate() {
                let liquid = (*row - melting.middle).mul_add(block.sharpness.row(simd, at(index)), 0.5);
                *row = liquid.max(0.0).min(1.0).mul_add(-melting.latent, *row);
            }
        }
        for (index, potential) in law.potential.at(simd, rows).iter().enumerate() {
            values.set_row(at(index), *potential);
        }
    }
}
