//! Where cells and blocks lie. Level 0 is the finest, and each level's cells are twice the last's.

use super::tile::{SIZE, STRIDE};

/// A cell's or a block's whole-number coordinates on one level. Cells from `z` index 0 up lie above
/// the substrate.
pub type Key = [i32; 3];

/// The lines of the finest grid.
#[derive(Clone, Debug)]
pub struct Grid {
    /// Where the lines of index 0 cross, m.
    pub origin: [f64; 2],
    /// Along `x` and `y`, m.
    pub spacing: [f64; 2],
    /// Cell heights above `z = 0`, below it, and in the substrate's lowest root cell, m. With these
    /// three, both the layers and the bottom face fall on grid lines.
    pub heights: [f64; 3],
    /// Finest cells from the top face to the bottom one: a whole number of root cells.
    pub substrate_cells: i32,
    /// The coarsest level, which covers everything.
    pub root: usize,
}

impl Grid {
    /// Where the line before a level's cell `index` lies along `axis`, m.
    pub fn edge(&self, level: usize, axis: usize, index: i32) -> f64 {
        let index = index << level;
        if axis < 2 {
            return self.origin[axis] + f64::from(index) * self.spacing[axis];
        }
        let [above, below, lowest] = self.heights;
        let seam = self.seam();
        f64::from(index.max(0)) * above
            + f64::from(index.clamp(seam, 0)) * below
            + f64::from((index - seam).min(0)) * lowest
    }

    /// The size along `axis` of a level's cell `index`, m.
    pub fn width(&self, level: usize, axis: usize, index: i32) -> f64 {
        let finest = match axis {
            0 | 1 => self.spacing[axis],
            _ => self.heights[usize::from(index < 0) + usize::from((index << level) < self.seam())],
        };
        finest * f64::from(1 << level)
    }

    /// The index along `axis` of the level's cell that holds `coordinate`.
    pub fn cell_at(&self, level: usize, axis: usize, coordinate: f64) -> i32 {
        let [above, below, lowest] = self.heights;
        let seam = f64::from(self.seam());
        let finest = match axis {
            0 | 1 => (coordinate - self.origin[axis]) / self.spacing[axis],
            _ if coordinate >= 0.0 => coordinate / above,
            _ if coordinate >= seam * below => coordinate / below,
            _ => seam + (coordinate - seam * below) / lowest,
        };
        (finest.floor() as i32) >> level
    }

    /// The level's cell that holds `point`.
    pub fn locate(&self, level: usize, point: [f64; 3]) -> Key {
        [0, 1, 2].map(|axis| self.cell_at(level, axis, point[axis]))
    }

    /// `2 Σ 1/h²` for a level's smallest cells, 1/m². Forward Euler is stable while the diffusivity
    /// times the step times this is at most 1.
    pub fn stiffness(&self, level: usize) -> f64 {
        let thinnest = self.heights.into_iter().fold(f64::INFINITY, f64::min);
        let sum: f64 = [self.spacing[0], self.spacing[1], thinnest].iter().map(|h| h.powi(-2)).sum();
        2.0 * sum / f64::from(1 << level).powi(2)
    }

    /// The index of the line on top of the substrate's lowest root cell.
    fn seam(&self) -> i32 {
        (1 << self.root) - self.substrate_cells
    }
}

/// The block that holds a cell, and the cell's place in it.
#[inline(always)]
pub fn split(cell: Key) -> (Key, usize) {
    let place = (0..3).map(|axis| cell[axis] as usize % SIZE[axis] * STRIDE[axis]).sum();
    ([cell[0] >> 3, cell[1] >> 2, cell[2] >> 2], place)
}

/// The cell at `position` in a block.
#[inline(always)]
pub fn join(block: Key, position: [usize; 3]) -> Key {
    [0, 1, 2].map(|axis| block[axis] * SIZE[axis] as i32 + position[axis] as i32)
}

/// The cell or block of the next level that holds this one.
#[inline(always)]
pub fn parent(key: Key) -> Key {
    key.map(|index| index >> 1)
}

/// Which eighth of its parent a block is.
#[inline(always)]
pub fn octant(block: Key) -> [usize; 3] {
    block.map(|index| (index & 1) as usize)
}

/// A box of cells or of blocks, with both corners in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub low: Key,
    pub high: Key,
}

impl Span {
    pub fn of(key: Key) -> Self {
        Self { low: key, high: key }
    }

    pub fn including(self, key: Key) -> Self {
        Self {
            low: [0, 1, 2].map(|axis| self.low[axis].min(key[axis])),
            high: [0, 1, 2].map(|axis| self.high[axis].max(key[axis])),
        }
    }

    pub fn grown(self, margins: [i32; 3]) -> Self {
        let [low, high] =
            [(self.low, -1), (self.high, 1)].map(|(key, sign)| [0, 1, 2].map(|i| key[i] + sign * margins[i]));
        Self { low, high }
    }

    /// What holds it, `levels` coarser.
    pub fn coarsened(self, levels: usize) -> Self {
        Self { low: self.low.map(|index| index >> levels), high: self.high.map(|index| index >> levels) }
    }

    /// The blocks that hold these cells.
    pub fn blocks(self) -> Self {
        Self { low: split(self.low).0, high: split(self.high).0 }
    }

    pub fn contains(&self, key: Key) -> bool {
        (0..3).all(|axis| (self.low[axis]..=self.high[axis]).contains(&key[axis]))
    }

    pub fn keys(self) -> impl Iterator<Item = Key> {
        let Self { low, high } = self;
        (low[2]..=high[2])
            .flat_map(move |z| (low[1]..=high[1]).flat_map(move |y| (low[0]..=high[0]).map(move |x| [x, y, z])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_cells_and_widths_agree_on_every_level() {
        let grid =
            Grid { origin: [1.0, -2.0], spacing: [0.5, 0.25], heights: [0.1, 0.3, 0.45], substrate_cells: 12, root: 2 };
        assert!((grid.edge(2, 2, -3) + 8.0 * 0.3 + 4.0 * 0.45).abs() < 1e-12);
        for (level, axis, index) in (0..3).flat_map(|l| (0..3).flat_map(move |a| (-14..6).map(move |i| (l, a, i)))) {
            let (low, high) = (grid.edge(level, axis, index), grid.edge(level, axis, index + 1));
            assert!((high - low - grid.width(level, axis, index)).abs() < 1e-12);
            assert_eq!(grid.cell_at(level, axis, (low + high) / 2.0), index);
        }
    }
}
