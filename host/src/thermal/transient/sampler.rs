//! The potential at any point, rebuilt from the cells' averages.

use std::sync::LazyLock;

use super::grid::{self, Grid, Key};
use super::polynomial::{MOST_CELLS, Polynomial};
use super::solver::Solver;
use super::tile::Tile;
use super::transfer;

/// By half the number of cells less one: each cell's weight as a function of the place, in cells
/// from the middle edge.
static WEIGHTS: LazyLock<[Vec<Polynomial>; MOST_CELLS / 2]> = LazyLock::new(|| {
    [2, 4, 6].map(|count| {
        let edges: Vec<f64> = (0..=count).map(|edge| f64::from(edge - count / 2)).collect();
        let unit = |cell: i32| (0..count).map(|other| f64::from(other == cell)).collect::<Vec<_>>();
        (0..count).map(|cell| Polynomial::new(&edges, &unit(cell), None)).collect()
    })
});

/// Reads one level. Where that is not solved, the next one stands in.
pub struct Sampler<'a> {
    solver: &'a Solver,
    level: usize,
    /// Cells in each fit: 2, 4 or 6.
    order: usize,
    /// The blocks read so far, with NaN where there is no material.
    tiles: Vec<(Key, Tile)>,
    latest: usize,
}

/// The material under one point of a surface.
pub struct Column {
    /// The first cell of the fit along `x` and `y`, and each cell's weight.
    first: [i32; 2],
    weights: [[f64; MOST_CELLS]; 2],
    centre: [i32; 2],
    /// The surface's height, m.
    pub top: f64,
    /// The highest cell that is mostly under the surface.
    top_cell: i32,
    /// The flux into the surface, W/m², where it is known.
    pub flux: Option<f64>,
    /// Each cell's average along the column, from the top down, as far as they have been read.
    layers: Vec<Option<f64>>,
}

impl<'a> Sampler<'a> {
    pub fn new(solver: &'a Solver, level: usize, order: usize) -> Self {
        Self { solver, level, order, tiles: Vec::with_capacity(16), latest: 0 }
    }

    pub fn grid(&self) -> &'a Grid {
        &self.solver.solid.grid
    }

    pub fn liquidus(&self) -> f64 {
        self.solver.law.liquidus
    }

    /// The column under `point`, or under the first material within `drop` metres below it.
    pub fn column(&mut self, point: [f64; 3], drop: f64) -> Option<Column> {
        let (grid, level) = (self.grid(), self.level);
        let (mut first, mut centre, mut weights) = ([0; 2], [0; 2], [[0.0; MOST_CELLS]; 2]);
        for axis in 0..2 {
            let place = (point[axis] - grid.origin[axis]) / grid.width(level, axis, 0);
            centre[axis] = place.floor() as i32;
            first[axis] = place.round() as i32 - self.order as i32 / 2;
            for (weight, basis) in weights[axis].iter_mut().zip(&WEIGHTS[self.order / 2 - 1]) {
                *weight = basis.value(place - place.round());
            }
        }
        let half = grid.width(level, 2, grid.cell_at(level, 2, point[2] - 1e-9)) / 2.0;
        let [highest, lowest] = [0.0, drop].map(|down| grid.cell_at(level, 2, point[2] - down - half));
        let top_cell = (lowest..=highest).rev().find(|&z| !self.cell([centre[0], centre[1], z]).is_nan())?;
        let top = if top_cell == highest { point[2] } else { grid.edge(level, 2, top_cell + 1) };
        Some(Column { first, weights, centre, top, top_cell, flux: None, layers: Vec::with_capacity(16) })
    }

    /// The potential `depth` metres under a column's surface, and its rise per metre of depth.
    pub fn value(&mut self, column: &mut Column, depth: f64) -> [f64; 2] {
        let (grid, z) = (self.grid(), column.top - depth);
        let cell = grid.cell_at(self.level, 2, z);
        let upper_half = z - grid.edge(self.level, 2, cell) > grid.width(self.level, 2, cell) / 2.0;
        let edge = (column.top_cell + 1 - cell - i32::from(upper_half)).max(0);
        let (fit, origin, unit) = self.fit(column, edge as usize);
        let place = (depth - origin) / unit;
        [fit.value(place), fit.slope(place) / unit]
    }

    /// How deep the melt goes that begins within `skin` metres of a column's surface, m, and whether
    /// it goes right through the material.
    pub fn melt_depth(&mut self, column: &mut Column, skin: f64) -> (f64, bool) {
        let liquidus = self.liquidus();
        let mut solid = 0;
        while self.depth_of(column, solid + 1) < skin && self.layer(column, solid).is_some_and(|value| value < liquidus)
        {
            solid += 1;
        }
        if self.layer(column, solid).is_none_or(|value| value < liquidus) {
            solid = 0;
        }
        while self.layer(column, solid).is_some_and(|value| value >= liquidus) {
            solid += 1;
        }
        let (fit, origin, unit) = self.fit(column, solid);
        let excess = |depth: f64| fit.value((depth - origin) / unit) - liquidus;
        let through = self.layer(column, solid).is_none();
        let [shallow, middle, deep] = [solid.saturating_sub(1), solid, solid + usize::from(!through)]
            .map(|edge| if edge == 0 { 0.0 } else { self.depth_of(column, edge) });
        match [excess(shallow), excess(middle), excess(deep)] {
            [_, _, (0.0..)] => (deep, through),
            [_, above @ (0.0..), below] => (crossing(excess, [middle, above], [deep, below]), false),
            [above @ (0.0..), below, _] => (crossing(excess, [shallow, above], [middle, below]), false),
            _ => (shallow, false),
        }
    }

    /// The fit around the `edge`th line from a column's top, with the depth of its origin and its unit.
    fn fit(&mut self, column: &mut Column, edge: usize) -> (Polynomial, f64, f64) {
        let mut end = edge.saturating_sub(self.order / 2) + self.order;
        self.layer(column, end - 1);
        end = column.layers.iter().take(end).flatten().count();
        let start = end.saturating_sub(self.order);
        let origin = self.depth_of(column, edge);
        let unit = self.grid().width(self.level, 2, column.top_cell);
        let edges: [f64; MOST_CELLS + 1] = std::array::from_fn(|i| (self.depth_of(column, start + i) - origin) / unit);
        let averages: [f64; MOST_CELLS] =
            std::array::from_fn(|i| column.layers.get(start + i).copied().flatten().unwrap_or(0.0));
        let slope = column.flux.filter(|_| edge < self.order / 2 && start == 0).map(|flux| -flux * unit);
        (Polynomial::new(&edges[..=end - start], &averages[..end - start], slope), origin, unit)
    }

    fn depth_of(&self, column: &Column, edge: usize) -> f64 {
        column.top - self.grid().edge(self.level, 2, column.top_cell + 1 - edge as i32)
    }

    /// The average along a column's `index`th cell from the top, unless the material has ended.
    fn layer(&mut self, column: &mut Column, index: usize) -> Option<f64> {
        while column.layers.len() <= index && column.layers.last() != Some(&None) {
            let z = column.top_cell - column.layers.len() as i32;
            let centre = self.cell([column.centre[0], column.centre[1], z]);
            let mut sum = 0.0;
            for (y, across) in (column.first[1]..).zip(&column.weights[1][..self.order]) {
                let y = self.reflect(1, y, z);
                for (x, along) in (column.first[0]..).zip(&column.weights[0][..self.order]) {
                    let value = self.cell([self.reflect(0, x, z), y, z]);
                    sum += across * along * f64::from(if value.is_nan() { centre } else { value });
                }
            }
            column.layers.push((!centre.is_nan()).then_some(sum));
        }
        column.layers.get(index).copied().flatten()
    }

    /// The slab's sides are mirrors: little or no heat crosses them.
    #[inline]
    fn reflect(&self, axis: usize, index: i32, z: i32) -> i32 {
        let solid = &self.solver.solid;
        let Some(slab) = solid.slab().filter(|_| z < 0 || !solid.exposed[2 * axis + 1]) else { return index };
        let last = slab.high[axis] >> self.level;
        (if index < 0 { -1 - index } else { index.min(2 * last + 1 - index) }).clamp(0, last)
    }

    #[inline]
    fn cell(&mut self, cell: Key) -> f32 {
        let (key, place) = grid::split(cell);
        if self.tiles.get(self.latest).is_none_or(|tile| tile.0 != key) {
            self.latest = self.tiles.iter().rposition(|tile| tile.0 == key).unwrap_or_else(|| {
                self.tiles.push((key, self.read(key)));
                self.tiles.len() - 1
            });
        }
        self.tiles[self.latest].1[place]
    }

    fn read(&self, key: Key) -> Tile {
        let masked = |potential: &Tile, amount: &Tile| {
            Tile(std::array::from_fn(|cell| if amount[cell] > 0.0 { potential[cell] } else { f32::NAN }))
        };
        let level = &self.solver.levels[self.level];
        if let Some(&slot) = level.slots.get(&key) {
            return masked(&level.potential[slot], &level.blocks[slot].shape.volume);
        }
        let coarser = self.solver.levels.get(self.level + 1);
        match coarser.and_then(|coarser| Some((coarser, *coarser.slots.get(&grid::parent(key))?))) {
            Some((coarser, slot)) => masked(
                &transfer::finer_potential(coarser, slot, key),
                &self.solver.solid.contents(self.level, key).fill,
            ),
            None => masked(&Tile::ZERO, &Tile::ZERO),
        }
    }
}

/// Where `function` crosses 0 between two `[argument, value]` points on either side (Illinois method).
pub fn crossing(mut function: impl FnMut(f64) -> f64, mut kept: [f64; 2], mut newest: [f64; 2]) -> f64 {
    let tolerance = 1e-4 * (newest[0] - kept[0]).abs();
    for _ in 0..30 {
        let next = newest[0] - newest[1] * (newest[0] - kept[0]) / (newest[1] - kept[1]);
        if (next - newest[0]).abs() <= tolerance {
            return next;
        }
        let value = function(next);
        kept = if (value >= 0.0) == (newest[1] >= 0.0) { [kept[0], kept[1] / 2.0] } else { newest };
        newest = [next, value];
    }
    newest[0]
}
