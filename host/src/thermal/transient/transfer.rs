//! What passes between a level and the next coarser one. Every exchange conserves energy.

use fearless_simd::{dispatch, f32x8, prelude::*};

use super::conduction::refresh_potential;
use super::enthalpy::Law;
use super::grid::{self, Key};
use super::level::{Block, Level};
use super::tile::{CELLS, STRIDE, Tile, coarse_cell, position};

/// A field of the coarse block in `slot`, on the cells of its child at `key`.
///
/// Each coarse cell's slope comes from the fluxes through its faces, which makes it right at free
/// surfaces, at the held bottom and where a wall meets its substrate.
#[inline(always)]
fn interpolate<S: Simd>(simd: S, coarse: &Level, field: &[Tile], slot: usize, key: Key) -> Tile {
    let (stencil, shape) = (coarse.stencil(field, slot), &*coarse.blocks[slot].shape);
    let octant = grid::octant(key);
    let mut fine = Tile::ZERO;
    for (y, z) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        let row = 2 * octant[1] + y + 4 * (2 * octant[2] + z);
        // The change from a coarse cell's centre to its high child's.
        let centre = stencil.centre.row(simd, row);
        let mut changes = [centre; 3];
        for (axis, change) in changes.iter_mut().enumerate() {
            let [low, high] = stencil.inflows(simd, &shape.conductance, axis, row);
            *change = (high - low) * shape.inverse_volume.row(simd, row) * (shape.width(axis, row).powi(2) / 8.0);
        }
        let [dx, dy, dz] = changes;
        let [centre, dy, dz] = if octant[0] == 0 {
            [(centre - dx).zip_low(centre + dx), dy.zip_low(dy), dz.zip_low(dz)]
        } else {
            [(centre - dx).zip_high(centre + dx), dy.zip_high(dy), dz.zip_high(dz)]
        };
        let first = 2 * y + 8 * z;
        fine.set_row(first, centre - dy - dz);
        fine.set_row(first + 1, centre + dy - dz);
        fine.set_row(first + 4, centre - dy + dz);
        fine.set_row(first + 5, centre + dy + dz);
    }
    fine
}

/// The potential of the coarse block in `slot`, on the cells of its child at `key`.
pub fn finer_potential(coarse: &Level, slot: usize, key: Key) -> Tile {
    dispatch!(fearless_simd::Level::new(), simd => interpolate(simd, coarse, &coarse.potential, slot, key))
}

/// Sets the ghosts for the next step of `fine`. If `coarse` has not just taken the same step, they
/// hold still.
pub fn set_boundary(fine: &mut Level, coarse: &Level, stepped: bool) {
    dispatch!(fearless_simd::Level::new(), simd => {
        for (ghost, [mean, end]) in fine.ghosts.iter().zip(&mut fine.boundary) {
            *end = interpolate(simd, coarse, &coarse.potential, ghost.parent, ghost.key);
            *mean = if stepped { interpolate(simd, coarse, &coarse.mean, ghost.parent, ghost.key) } else { *end };
        }
    });
}

/// Credits the coarse cells around `fine` with what its last step passed to them.
pub fn credit_interfaces(fine: &Level, coarse: &mut Level, duration: f64) {
    for interface in &fine.interfaces {
        let (face, ghost) = (interface.face, fine.ghosts[interface.ghost]);
        let conductance = &fine.blocks[interface.block].shape.conductance[face.0];
        let (inside, outside) = (&fine.mean[interface.block], &fine.mean[fine.blocks.len() + interface.ghost]);
        let mismatch = &mut coarse.blocks[ghost.parent].mismatch;
        for square in face.squares() {
            let flow: f32 =
                square.iter().map(|&cell| conductance[cell] * (inside[cell] - outside[face.facing(cell)])).sum();
            mismatch[coarse_cell(grid::octant(ghost.key), position(face.facing(square[0])))] += flow * duration as f32;
        }
    }
}

/// After a step of `coarse`, replaces its estimates by what `fine` found over the same time: the
/// energy of the covered cells at once, and the flux into those around them in its next step.
pub fn reconcile(fine: &Level, coarse: &mut Level, law: &Law, duration: f64) {
    for interface in &fine.interfaces {
        let (face, block, ghost) = (interface.face, &fine.blocks[interface.block], fine.ghosts[interface.ghost]);
        let bend = &coarse.bend[face.axis()];
        for square in face.squares() {
            let inside = coarse_cell(grid::octant(block.key), position(square[0]));
            let outside = coarse_cell(grid::octant(ghost.key), position(face.facing(square[0])));
            let drop = (coarse.mean[block.parent][inside] - coarse.mean[ghost.parent][outside])
                - (bend[block.parent][inside] - bend[ghost.parent][outside]);
            let outer = &mut coarse.blocks[ghost.parent];
            outer.mismatch[outside] -= outer.shape.conductance[face.opposite().0][outside] * drop * duration as f32;
        }
    }
    dispatch!(fearless_simd::Level::new(), simd => {
        for block in &fine.blocks {
            coarse.blocks[block.parent].energy.gather(grid::octant(block.key), &block.energy, 1.0);
        }
        for (block, potential) in coarse.blocks.iter_mut().zip(&mut coarse.potential) {
            block.supply = std::mem::replace(&mut block.mismatch, Tile::ZERO);
            if block.covered != 0 {
                refresh_potential(simd, law, block, potential);
            }
        }
    });
}

/// Gives a new block its share of its parent's energy, and returns its potential.
pub fn refine(block: &mut Block, coarse: &mut Level, law: &Law) -> Tile {
    let slot = coarse.slots[&grid::parent(block.key)];
    let mut potential = finer_potential(coarse, slot, block.key);
    let parent = &mut coarse.blocks[slot];
    let octant = grid::octant(block.key);
    let volume = &block.shape.volume;
    let guess = Tile(std::array::from_fn(|cell| law.potential.invert(potential[cell]) * volume[cell]));
    for first in (0..CELLS).filter(|&cell| position(cell).iter().all(|index| index % 2 == 0)) {
        let cells: [usize; 8] =
            std::array::from_fn(|i| first + (0..3).map(|axis| (i >> axis & 1) * STRIDE[axis]).sum::<usize>());
        let whole: f32 = cells.iter().map(|&cell| volume[cell]).sum();
        let from = coarse_cell(octant, position(first));
        let missing = parent.energy[from] - cells.iter().map(|&cell| guess[cell]).sum::<f32>();
        let supply = std::mem::take(&mut parent.supply[from]);
        for cell in cells.into_iter().filter(|_| whole > 0.0) {
            block.energy[cell] = guess[cell] + missing * (volume[cell] / whole);
            block.supply[cell] = supply * (volume[cell] / whole);
        }
    }
    parent.covered |= Block::octant_bit(block.key);
    dispatch!(fearless_simd::Level::new(), simd => refresh_potential(simd, law, block, &mut potential));
    potential
}

/// Hands a block that is no longer solved back to its parent, which has its energy already.
pub fn coarsen(block: &Block, coarse: &mut Level) {
    let parent = &mut coarse.blocks[coarse.slots[&grid::parent(block.key)]];
    parent.supply.gather(grid::octant(block.key), &block.supply, 1.0);
    parent.covered &= !Block::octant_bit(block.key);
}

/// The most by which the coarse level misses the potential of the block in `slot`, W/m. A
/// part-filled cell counts in part.
pub fn detail(fine: &Level, slot: usize, coarse: &Level) -> f32 {
    let block = &fine.blocks[slot];
    dispatch!(fearless_simd::Level::new(), simd => {
        let estimate = interpolate(simd, coarse, &coarse.potential, block.parent, block.key);
        let mut worst = f32x8::splat(simd, 0.0);
        for row in 0..super::tile::ROWS {
            let miss = (fine.potential[slot].row(simd, row) - estimate.row(simd, row)).abs();
            worst = worst.max(miss * block.shape.volume.row(simd, row));
        }
        worst.reduce_max() / block.shape.volume.max().max(f32::MIN_POSITIVE)
    })
}
