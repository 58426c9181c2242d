//! Which parts of a cell a piece of bead fills.
//!
//! A cell holds 64 sample points, and a mask says which are solid. Overlapping beads then unite
//! exactly. The points form a lattice with 64 different values on each axis, so that a face parallel
//! to the grid is placed to 1/64 of a cell.

use std::sync::LazyLock;

use fearless_simd::{f32x8, prelude::*};

use super::grid::{Grid, Key, Span};
use crate::process::Bead;

/// The samples' offsets from the cell's centre, in cells, along each axis.
static SAMPLES: LazyLock<[[f32; 64]; 3]> =
    LazyLock::new(|| [1, 19, 39].map(|step| std::array::from_fn(|i| ((i * step % 64) as f32 + 0.5) / 64.0 - 0.5)));

/// A straight piece of bead with flat ends, or the round joint where two pieces meet at an angle.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// On the centre line of the top face, m.
    pub from: [f64; 3],
    /// The same at the other end. A joint has `to` equal to `from`.
    pub to: [f64; 3],
    /// In a joint, the unit headings before and after it. It fills the wedge outside the bend.
    pub turn: [[f64; 2]; 2],
    pub bead: Bead,
}

impl Piece {
    pub fn straight(from: [f64; 3], to: [f64; 3], bead: Bead) -> Self {
        Self { from, to, turn: [[0.0; 2]; 2], bead }
    }

    /// The finest cells that it can touch.
    pub fn cells(&self, grid: &Grid) -> Span {
        let (length, [dx, dy]) = self.heading();
        let half = self.bead.width / 2.0;
        let reach = if length > 0.0 { [half * dy.abs(), half * dx.abs()] } else { [half; 2] };
        // Faces that lie on a grid line, to rounding, do not claim the cells beyond it.
        let shy = 1e-3 * grid.heights[0];
        let below = [reach[0], reach[1], self.bead.height - shy];
        let above = [reach[0], reach[1], -shy];
        Span {
            low: grid.locate(0, [0, 1, 2].map(|axis| self.from[axis].min(self.to[axis]) - below[axis])),
            high: grid.locate(0, [0, 1, 2].map(|axis| self.from[axis].max(self.to[axis]) + above[axis])),
        }
    }

    /// The samples of a finest cell that lie in it.
    #[inline(always)]
    pub fn mask<S: Simd>(&self, simd: S, grid: &Grid, cell: Key) -> u64 {
        let (length, [dx, dy]) = self.heading();
        let size = [0, 1, 2].map(|axis| grid.width(0, axis, cell[axis]));
        let centre = [0, 1, 2].map(|axis| grid.edge(0, axis, cell[axis]) + size[axis] / 2.0 - self.from[axis]);
        let climb = if length > 0.0 { (self.to[2] - self.from[2]) / length } else { 0.0 };
        // Pieces overlap a little, so that rounding leaves no sample between two of them.
        let overlap = (1e-4 * size[0]) as f32;
        let half = (self.bead.width / 2.0) as f32;
        let (samples, mut mask) = (&*SAMPLES, 0);
        for group in 0..8 {
            let mut points = [f32x8::splat(simd, 0.0); 3];
            for (axis, points) in points.iter_mut().enumerate() {
                let offsets = f32x8::from_slice(simd, &samples[axis][8 * group..][..8]);
                *points = offsets.mul_add(size[axis] as f32, centre[axis] as f32);
            }
            let [x, y, z] = points;
            let along = x * dx as f32 + y * dy as f32;
            let within = if length > 0.0 {
                (y * dx as f32 - x * dy as f32).abs().simd_le(half)
                    & along.simd_ge(-overlap)
                    & along.simd_le(length as f32 + overlap)
            } else {
                let [before, after] = self.turn;
                (x * x + y * y).simd_le(half * half)
                    & (x * before[0] as f32 + y * before[1] as f32).simd_ge(-overlap)
                    & (x * after[0] as f32 + y * after[1] as f32).simd_le(overlap)
            };
            let height = z - along * climb as f32;
            let inside = within & height.simd_le(0.0) & height.simd_ge(-self.bead.height as f32);
            mask |= inside.to_bitmask() << (8 * group);
        }
        mask
    }

    /// The length seen from above, and the unit vector along it.
    #[inline(always)]
    pub fn heading(&self) -> (f64, [f64; 2]) {
        let [dx, dy] = [self.to[0] - self.from[0], self.to[1] - self.from[1]];
        let length = (dx * dx + dy * dy).sqrt();
        (length, if length > 0.0 { [dx / length, dy / length] } else { [0.0; 2] })
    }
}
