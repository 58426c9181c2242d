//! A block's material as the conduction step needs it: volumes, areas and conductances.

use std::sync::Arc;

use fearless_simd::{dispatch, f32x8, prelude::*};
use rustc_hash::FxHashMap;

use super::grid::{self, Key};
use super::solid::Solid;
use super::tile::{Face, ROWS, STRIDE, Stencil, Tile};

/// The root of a wall is narrower than its coarse cells, so its heat must spread as it enters the
/// substrate. That adds this many cell widths to the path, for each unit by which the fills differ.
/// The value makes a graded grid agree with a uniform one.
const SPREADING: f32 = 0.9;

/// A block's material.
pub struct Shape {
    /// Area over distance across each face of each cell, m.
    pub conductance: [Tile; 6],
    /// 1/m³, and 0 where there is no material.
    pub inverse_volume: Tile,
    /// m³.
    pub volume: Tile,
    /// Free surface, m².
    pub area: Tile,
    pub has_surface: bool,
    /// The cells' size along `x` and `y`, m.
    pub spacing: [f32; 2],
    /// The height of each layer of cells, m.
    pub heights: [f32; 4],
    /// The layer of cells that lies on a bottom face held at its temperature.
    pub grounded: Option<usize>,
}

impl Shape {
    /// The size along `axis` of the cells of a row, m.
    #[inline(always)]
    pub fn width(&self, axis: usize, row: usize) -> f32 {
        if axis < 2 { self.spacing[axis] } else { self.heights[row / 4 % 4] }
    }

    #[inline(always)]
    fn new<S: Simd>(simd: S, solid: &Solid, level: usize, block: Key, coarse_faces: u8) -> Self {
        let own = solid.contents(level, block);
        let near = Face::ALL.map(|face| solid.contents(level, face.beyond(block)));
        let stencil = Stencil { centre: &own.fill, around: [0, 1, 2, 3, 4, 5].map(|face| &near[face].fill) };
        let lowest = grid::join(block, [0; 3])[2];
        let height = |layer: i32| solid.grid.width(level, 2, lowest + layer) as f32;
        let bottom = (-solid.grid.substrate_cells >> level) - lowest;
        let mut shape = Self {
            conductance: [Tile::ZERO; 6],
            inverse_volume: Tile::ZERO,
            volume: Tile::ZERO,
            area: own.area,
            has_surface: own.area.max() > 0.0,
            spacing: [0, 1].map(|axis| solid.grid.width(level, axis, 0) as f32),
            heights: [0, 1, 2, 3].map(height),
            grounded: (!solid.exposed[Face::BELOW.0] && (0..4).contains(&bottom)).then_some(bottom as usize),
        };
        let detour = SPREADING * shape.spacing[0].min(shape.spacing[1]);
        let on_substrate = |face: Face, layer: usize| face.axis() == 2 && lowest + (layer + face.0 % 2) as i32 == 0;
        let spreading = |face: Face, layer: usize| if on_substrate(face, layer) { detour } else { 0.0 };
        for row in 0..ROWS {
            let layer = row / 4;
            let whole = shape.spacing[0] * shape.spacing[1] * shape.heights[layer];
            let fill = own.fill.row(simd, row);
            shape.volume.set_row(row, fill * whole);
            shape.inverse_volume.set_row(row, fill.simd_gt(0.0).select(f32x8::splat(simd, 1.0 / whole) / fill, fill));
            for face in Face::ALL {
                let here = shape.width(face.axis(), row);
                let there = if face.axis() < 2 { here } else { height(layer as i32 + 2 * face.0 as i32 - 9) };
                let beyond = stencil.beyond(simd, face.axis(), row)[face.0 % 2];
                // Two half cells in series. This harmonic mean is the most that leaves a sliver of a
                // cell stable at a whole cell's time step.
                let series = if face == Face::BELOW && shape.grounded == Some(layer) {
                    fill / here
                } else {
                    let detour = (fill - beyond).abs() * if level > 0 { spreading(face, layer) } else { 0.0 };
                    fill * beyond / (beyond * here + fill * there + detour).max(f32::MIN_POSITIVE)
                };
                shape.conductance[face.0].set_row(row, series * (2.0 * whole / here));
            }
        }
        for face in Face::ALL.into_iter().filter(|face| coarse_faces & 1 << face.0 != 0) {
            let layer = 3 * (face.0 % 2);
            shape.match_coarse_cells(
                face,
                [&own.fill, &near[face.0].fill],
                spreading(face, layer) / shape.heights[layer],
            );
        }
        shape
    }

    /// Where a face meets coarser cells, the two levels' fluxes are reconciled a step late. That is
    /// stable only if part-filled cells couple no more tightly than whole ones do.
    fn match_coarse_cells(&mut self, face: Face, [own, beyond]: [&Tile; 2], spreading: f32) {
        let inward = STRIDE[face.axis()];
        let harmonic = |a: f32, b: f32| a * b / (a + b).max(f32::MIN_POSITIVE);
        for square in face.squares() {
            let (mut fine, mut inside, mut outside) = (0.0, 0.0, 0.0);
            for cell in square {
                let facing = face.facing(cell);
                fine += harmonic(own[cell], beyond[facing]);
                inside += own[cell] + own[cell ^ inward];
                outside += beyond[facing] + beyond[facing ^ inward];
            }
            let detour = spreading * f32::abs(inside - outside);
            let allowed = inside * outside / (inside + outside + detour).max(f32::MIN_POSITIVE) / 2.0;
            if fine > 1.001 * allowed {
                for cell in square {
                    self.conductance[face.0][cell] *= allowed / fine;
                }
            }
        }
    }
}

/// Makes shapes. Blocks of bare slab that look alike share one, which then stays in the cache.
#[derive(Clone, Default)]
pub struct Shapes(FxHashMap<(usize, Key, u8), Arc<Shape>>);

impl Shapes {
    /// `coarse_faces` has a bit for each face beyond which the cells are coarser.
    pub fn get(&mut self, solid: &Solid, level: usize, block: Key, coarse_faces: u8) -> Arc<Shape> {
        let make = || {
            Arc::new(
                dispatch!(fearless_simd::Level::new(), simd => Shape::new(simd, solid, level, block, coarse_faces)),
            )
        };
        let changed = |block| solid.is_changed(level, block);
        let bare = !changed(block) && !Face::ALL.iter().any(|face| changed(face.beyond(block)));
        let Some(slab) = solid.slab().filter(|_| bare) else { return make() };
        let last = slab.coarsened(level).blocks().high;
        let kind =
            [0, 1, 2].map(|axis| if axis < 2 && (1..last[axis] - 1).contains(&block[axis]) { 1 } else { block[axis] });
        Arc::clone(self.0.entry((level, kind, coarse_faces)).or_insert_with(make))
    }
}
