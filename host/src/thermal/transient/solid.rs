//! Where there is material, on every level: the substrate, and the beads added so far.

use std::borrow::Cow;
use std::sync::Arc;

use fearless_simd::{dispatch, f32x8, prelude::*};
use rustc_hash::FxHashMap;

use super::bead::Piece;
use super::grid::{self, Grid, Key, Span};
use super::skyline::{Column, Skyline};
use super::tile::{CELLS, Face, ROWS, SIZE, Stencil, Tile, position};

/// The material in one block.
#[derive(Clone)]
pub struct Contents {
    /// The solid share of each cell.
    pub fill: Tile,
    /// The free surface in each cell, m².
    pub area: Tile,
}

/// A box of substrate, from `z = 0` down to the grid's bottom.
#[derive(Clone, Copy, Debug)]
pub struct Slab {
    /// The finest cells along `x` and `y`, from index 0.
    pub cells: [i32; 2],
}

/// Where there is material. Blocks of untouched slab take no memory, and a copy shares the rest.
#[derive(Clone)]
pub struct Solid {
    pub grid: Grid,
    slab: Option<Slab>,
    /// Which faces of the substrate lose heat to the gas. The others are planes of symmetry, or the
    /// bottom held at its temperature.
    pub exposed: [bool; 6],
    /// By level, the blocks that differ from the bare slab.
    changed: Vec<FxHashMap<Key, Arc<Contents>>>,
    masks: FxHashMap<Key, Arc<[u64; CELLS]>>,
    skyline: Skyline,
}

impl Solid {
    pub fn new(grid: Grid, slab: Option<Slab>, exposed: [bool; 6]) -> Self {
        let changed = vec![FxHashMap::default(); grid.root + 1];
        Self { grid, slab, exposed, changed, masks: FxHashMap::default(), skyline: Skyline::default() }
    }

    /// The finest cells of the slab.
    pub fn slab(&self) -> Option<Span> {
        self.slab.map(|Slab { cells }| Span {
            low: [0, 0, -self.grid.substrate_cells],
            high: [cells[0] - 1, cells[1] - 1, -1],
        })
    }

    /// Whether it is a section: one cell thick along `y`, between two planes of symmetry.
    pub fn is_section(&self) -> bool {
        !self.exposed[2] && !self.exposed[3]
    }

    pub fn is_changed(&self, level: usize, block: Key) -> bool {
        self.changed[level].contains_key(&block)
    }

    pub fn holds(&self, level: usize, block: Key) -> bool {
        self.slab().is_some_and(|slab| slab.coarsened(level).blocks().contains(block)) || self.is_changed(level, block)
    }

    /// Every block of a level that holds material. Some come twice.
    pub fn blocks(&self, level: usize) -> impl Iterator<Item = Key> {
        let slab = self.slab().into_iter().flat_map(move |slab| slab.coarsened(level).blocks().keys());
        slab.chain(self.changed[level].keys().copied())
    }

    pub fn contents(&self, level: usize, block: Key) -> Cow<'_, Contents> {
        const EMPTY: Contents = Contents { fill: Tile::ZERO, area: Tile::ZERO };
        match (self.changed[level].get(&block), self.slab()) {
            (Some(contents), _) => Cow::Borrowed(contents),
            (None, Some(slab)) if self.holds(level, block) => Cow::Owned(self.bare_slab(slab, level, block)),
            _ => Cow::Borrowed(&EMPTY),
        }
    }

    /// The solid share of one finest cell.
    pub fn fill(&self, cell: Key) -> f32 {
        let (block, place) = grid::split(cell);
        self.changed[0].get(&block).map_or_else(|| self.slab_fill(cell), |contents| contents.fill[place])
    }

    /// What shows from above in a column of finest cells.
    #[inline]
    pub fn column(&self, [x, y]: [i32; 2]) -> Column {
        self.skyline.column([x, y]).unwrap_or_else(|| Column::substrate(self.slab_fill([x, y, -1])))
    }

    /// Adds beads, and returns the finest cells around the change.
    pub fn add_pieces(&mut self, pieces: &[Piece]) -> Option<Span> {
        let mut cells = Vec::new();
        dispatch!(fearless_simd::Level::new(), simd => cover(simd, &self.grid, pieces, &mut cells));
        self.add(cells)
    }

    /// Makes the masked samples of finest cells solid, and returns the cells around the change.
    pub fn add(&mut self, cells: impl IntoIterator<Item = (Key, u64)>) -> Option<Span> {
        let mut span: Option<Span> = None;
        let mut touched = Vec::new();
        for (cell, samples) in cells {
            if self.slab_fill(cell) > 0.0 || cell[2] < -self.grid.substrate_cells {
                continue;
            }
            let (block, place) = grid::split(cell);
            let mask = &mut Arc::make_mut(self.masks.entry(block).or_insert_with(|| Arc::new([0; CELLS])))[place];
            if samples & !*mask == 0 {
                continue;
            }
            *mask |= samples;
            let fill = mask.count_ones() as f32 / 64.0;
            self.contents_mut(0, block).fill[place] = fill;
            self.skyline.raise(cell, fill, self.slab_fill([cell[0], cell[1], -1]));
            span = Some(span.map_or(Span::of(cell), |span| span.including(cell)));
            for near in Face::ALL.map(|face| grid::split(face.beyond(cell)).0) {
                if !touched[touched.len().saturating_sub(8)..].contains(&near) {
                    touched.push(near);
                }
            }
        }
        touched.retain(|&block| self.holds(0, block));
        self.pass_up(touched);
        span
    }

    /// Measures the free surface of finest blocks, and sums it and their fill into each coarser level.
    fn pass_up(&mut self, mut blocks: Vec<Key>) {
        for level in 0..=self.grid.root {
            blocks.sort_unstable();
            blocks.dedup();
            for block in &mut blocks {
                if level == 0 {
                    self.contents_mut(0, *block).area =
                        dispatch!(fearless_simd::Level::new(), simd => self.surface(simd, *block));
                }
                if level < self.grid.root {
                    let fine = Arc::clone(&self.changed[level][block]);
                    let coarse = self.contents_mut(level + 1, grid::parent(*block));
                    coarse.fill.gather(grid::octant(*block), &fine.fill, 0.125);
                    coarse.area.gather(grid::octant(*block), &fine.area, 1.0);
                }
                *block = grid::parent(*block);
            }
        }
    }

    /// A cell shows each face by as much as it is fuller than its neighbour. The two upright
    /// directions add as vectors, so that a wall at an angle is not counted as a staircase.
    #[inline(always)]
    fn surface<S: Simd>(&self, simd: S, block: Key) -> Tile {
        let (own, near) = (self.contents(0, block), Face::ALL.map(|face| self.contents(0, face.beyond(block))));
        let stencil = Stencil { centre: &own.fill, around: [0, 1, 2, 3, 4, 5].map(|face| &near[face].fill) };
        let [dx, dy] = self.grid.spacing.map(|spacing| spacing as f32);
        let mut area = Tile::ZERO;
        for row in 0..ROWS {
            let z = grid::join(block, position(8 * row))[2];
            let dz = self.grid.width(0, 2, z) as f32;
            let mut shown = [f32x8::splat(simd, 0.0); 3];
            for face in Face::ALL {
                if self.exposed[face.0] || (face == Face::BELOW && z != -self.grid.substrate_cells) {
                    let beyond = stencil.beyond(simd, face.axis(), row)[face.0 % 2];
                    shown[face.axis()] += (own.fill.row(simd, row) - beyond).max(0.0);
                }
            }
            let [x, y] = [shown[0] * dy, shown[1] * dx];
            area.set_row(row, (x * x + y * y).sqrt() * dz + shown[2] * (dx * dy));
        }
        area
    }

    fn contents_mut(&mut self, level: usize, block: Key) -> &mut Contents {
        let bare = (!self.is_changed(level, block)).then(|| Arc::new(self.contents(level, block).into_owned()));
        Arc::make_mut(self.changed[level].entry(block).or_insert_with(|| bare.expect("it was not there")))
    }

    #[inline]
    fn slab_fill(&self, cell: Key) -> f32 {
        f32::from(self.slab().is_some_and(|slab| slab.contains(cell)))
    }

    fn bare_slab(&self, slab: Span, level: usize, block: Key) -> Contents {
        // Along each axis: the solid share of each cell, that as a length, and the exposed faces in it.
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let along: [[f32; 3]; 8] = std::array::from_fn(|place| {
                let index = block[axis] * SIZE[axis] as i32 + place as i32;
                let inside = ((index + 1) << level).min(slab.high[axis] + 1) - (index << level).max(slab.low[axis]);
                let share = inside.max(0) as f32 / (1 << level) as f32;
                let ends = [slab.low[axis], slab.high[axis]];
                let faces = (0..2).filter(|&end| ends[end] >> level == index && self.exposed[2 * axis + end]).count();
                [share, share * self.grid.width(level, axis, index) as f32, faces as f32]
            });
            along
        });
        Contents {
            fill: Tile::from_fn(|[i, j, k]| x[i][0] * y[j][0] * z[k][0]),
            area: Tile::from_fn(|[i, j, k]| {
                x[i][2] * y[j][1] * z[k][1] + x[i][1] * (y[j][2] * z[k][1] + y[j][1] * z[k][2])
            }),
        }
    }
}

/// Lists the finest cells that `pieces` reach into, with their masks.
#[inline(always)]
pub fn cover<S: Simd>(simd: S, grid: &Grid, pieces: &[Piece], cells: &mut Vec<(Key, u64)>) {
    for piece in pieces {
        for cell in piece.cells(grid).keys() {
            let mask = piece.mask(simd, grid, cell);
            if mask != 0 {
                cells.push((cell, mask));
            }
        }
    }
}
