//! A field's values over one block of cells, laid out for vector instructions.

use std::ops::{Index, IndexMut};

use fearless_simd::{f32x8, prelude::*};

/// Cells along each axis of a block. A row along `x` is one vector.
pub const SIZE: [usize; 3] = [8, 4, 4];
/// From a cell to the next along each axis.
pub const STRIDE: [usize; 3] = [1, 8, 32];
pub const ROWS: usize = 16;
pub const CELLS: usize = 128;

/// One value per cell of a block.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(32))]
pub struct Tile(pub [f32; CELLS]);

impl Tile {
    pub const ZERO: Self = Self([0.0; CELLS]);

    pub fn from_fn(mut value: impl FnMut([usize; 3]) -> f32) -> Self {
        Self(std::array::from_fn(|cell| value(position(cell))))
    }

    /// Row `y + 4 z`. The index wraps, which spares a bounds check.
    #[inline(always)]
    pub fn row<S: Simd>(&self, simd: S, row: usize) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0.as_chunks::<8>().0[row % ROWS])
    }

    #[inline(always)]
    pub fn set_row<S: Simd>(&mut self, row: usize, values: f32x8<S>) {
        values.store_array(&mut self.0.as_chunks_mut::<8>().0[row % ROWS]);
    }

    pub fn max(&self) -> f32 {
        let mut lanes = [f32::MIN; 8];
        for row in self.0.as_chunks::<8>().0 {
            lanes = std::array::from_fn(|x| if row[x] > lanes[x] { row[x] } else { lanes[x] });
        }
        lanes.into_iter().fold(f32::MIN, f32::max)
    }

    /// Sets each cell of one octant to `scale` times the sum of the eight cells of `fine` in it.
    #[inline(always)]
    pub fn gather(&mut self, octant: [usize; 3], fine: &Self, scale: f32) {
        let rows = fine.0.as_chunks::<8>().0;
        for (y, z) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            let first = 2 * y + 8 * z;
            let sums: [f32; 8] = std::array::from_fn(|x| {
                (rows[first][x] + rows[first + 1][x]) + (rows[first + 4][x] + rows[first + 5][x])
            });
            let start = coarse_cell(octant, [0, 2 * y, 2 * z]);
            for (x, value) in self.0[start..start + 4].iter_mut().enumerate() {
                *value = scale * (sums[2 * x] + sums[2 * x + 1]);
            }
        }
    }
}

impl Index<usize> for Tile {
    type Output = f32;

    #[inline(always)]
    fn index(&self, cell: usize) -> &f32 {
        &self.0[cell % CELLS]
    }
}

impl IndexMut<usize> for Tile {
    #[inline(always)]
    fn index_mut(&mut self, cell: usize) -> &mut f32 {
        &mut self.0[cell % CELLS]
    }
}

/// Where a cell lies in its block.
#[inline(always)]
pub fn position(cell: usize) -> [usize; 3] {
    [cell % 8, cell / 8 % 4, cell / 32]
}

/// The cell of the parent block that holds the cell at `position` in the child at `octant`.
#[inline(always)]
pub fn coarse_cell(octant: [usize; 3], position: [usize; 3]) -> usize {
    (0..3).map(|axis| (octant[axis] * SIZE[axis] + position[axis]) / 2 * STRIDE[axis]).sum()
}

/// A side of a cell or a block: `-x, +x, -y, +y, -z, +z` are 0 to 5.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face(pub usize);

impl Face {
    pub const ALL: [Self; 6] = [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5)];
    pub const BELOW: Self = Self(4);

    #[inline(always)]
    pub fn axis(self) -> usize {
        self.0 / 2
    }

    #[inline(always)]
    pub fn is_high(self) -> bool {
        self.0 % 2 == 1
    }

    #[inline(always)]
    pub fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The block or cell beyond this face of the one at `index`.
    pub fn beyond(self, mut index: [i32; 3]) -> [i32; 3] {
        index[self.axis()] += if self.is_high() { 1 } else { -1 };
        index
    }

    /// The cell of the next block that touches `cell`, which lies on this face of its own.
    #[inline(always)]
    pub fn facing(self, cell: usize) -> usize {
        cell ^ ((SIZE[self.axis()] - 1) * STRIDE[self.axis()])
    }

    /// The cells on this face of a block, in the squares of four that make one coarser cell's face.
    #[inline(always)]
    pub fn squares(self) -> impl Iterator<Item = [usize; 4]> {
        let axis = self.axis();
        let [across, up] = [[1, 2], [0, 2], [0, 1]][axis];
        let layer = usize::from(self.is_high()) * (SIZE[axis] - 1) * STRIDE[axis];
        let (a, b) = (STRIDE[across], STRIDE[up]);
        (0..SIZE[across]).map(move |square| {
            let first = layer + square / 2 * 2 * a + square % 2 * 2 * b;
            [first, first + a, first + b, first + a + b]
        })
    }
}

/// A tile with the six that it touches.
#[derive(Clone, Copy)]
pub struct Stencil<'a> {
    pub centre: &'a Tile,
    pub around: [&'a Tile; 6],
}

impl<'a> Stencil<'a> {
    /// From a field's tiles, and the slots of a block and of its neighbours.
    #[inline(always)]
    pub fn new(field: &'a [Tile], slot: usize, neighbours: &[u32; 6]) -> Self {
        let [a, b, c, d, e, f] = *neighbours;
        let tile = |slot: u32| &field[slot as usize];
        Self { centre: &field[slot], around: [tile(a), tile(b), tile(c), tile(d), tile(e), tile(f)] }
    }

    /// The values beyond the low and the high face, along `axis`, of each cell of a row.
    #[inline(always)]
    pub fn beyond<S: Simd>(&self, simd: S, axis: usize, row: usize) -> [f32x8<S>; 2] {
        let [low, high] = [self.around[2 * axis], self.around[2 * axis + 1]];
        match axis {
            0 => {
                let here = self.centre.row(simd, row);
                [low.row(simd, row).slide::<7>(here), here.slide::<1>(high.row(simd, row))]
            }
            1 => [
                if row.is_multiple_of(4) { low.row(simd, row + 3) } else { self.centre.row(simd, row - 1) },
                if row % 4 == 3 { high.row(simd, row - 3) } else { self.centre.row(simd, row + 1) },
            ],
            _ => [
                (if row < 4 { low } else { self.centre }).row(simd, row + 12),
                (if row >= 12 { high } else { self.centre }).row(simd, row + 4),
            ],
        }
    }

    /// What flows into each cell of a row through its low and its high face along `axis`.
    #[inline(always)]
    pub fn inflows<S: Simd>(&self, simd: S, conductance: &[Tile; 6], axis: usize, row: usize) -> [f32x8<S>; 2] {
        let here = self.centre.row(simd, row);
        let [low, high] = self.beyond(simd, axis, row);
        [conductance[2 * axis].row(simd, row) * (low - here), conductance[2 * axis + 1].row(simd, row) * (high - here)]
    }

    /// What flows into each cell of a row through all its faces.
    #[inline(always)]
    pub fn inflow<S: Simd>(&self, simd: S, conductance: &[Tile; 6], row: usize) -> f32x8<S> {
        let here = self.centre.row(simd, row);
        let [mut from_low, mut from_high] = self.inflows(simd, conductance, 0, row);
        for axis in 1..3 {
            let [low, high] = self.beyond(simd, axis, row);
            from_low = conductance[2 * axis].row(simd, row).mul_add(low - here, from_low);
            from_high = conductance[2 * axis + 1].row(simd, row).mul_add(high - here, from_high);
        }
        from_low + from_high
    }
}
