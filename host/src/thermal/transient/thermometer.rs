//! The temperature at any point, from the finest cells that are solved there.

use super::grid;
use super::sampler::Sampler;
use super::solver::Solver;

/// Cells in each fit.
const ORDER: usize = 4;

/// Reads the field as it stands.
pub struct Thermometer<'a> {
    solver: &'a Solver,
    /// By level.
    samplers: Vec<Option<Sampler<'a>>>,
}

impl<'a> Thermometer<'a> {
    pub fn new(solver: &'a Solver) -> Self {
        Self { solver, samplers: solver.levels.iter().map(|_| None).collect() }
    }

    /// The temperature, K, and how long ago it held, s, since coarse levels lag. A point on a surface
    /// counts as inside, and one where there is no material gives nothing.
    pub fn read(&mut self, point: [f64; 3]) -> Option<[f64; 2]> {
        let Solver { solid, levels, law, .. } = self.solver;
        let grid = &solid.grid;
        let nudge = 1e-3 * grid.heights[0];
        let nudged = |corner: usize| [0, 1, 2].map(|i| point[i] + if corner >> i & 1 == 0 { -nudge } else { nudge });
        let [x, y, z] = (0..8).map(nudged).find(|&inside| solid.fill(grid.locate(0, inside)) > 0.0)?;
        let solved = |&level: &usize| levels[level].slots.contains_key(&grid::split(grid.locate(level, [x, y, z])).0);
        let level = (0..levels.len()).find(solved)?;
        let sampler = self.samplers[level].get_or_insert_with(|| Sampler::new(self.solver, level, ORDER));
        // The fit reaches two cells up, as far as there is material.
        let cell = grid.cell_at(level, 2, z);
        let top = grid.edge(level, 2, cell + 3);
        let mut column = sampler.column([x, y, top], top - grid.edge(level, 2, cell + 1))?;
        let depth = column.top - point[2];
        Some([law.temperature_at(sampler.value(&mut column, depth)[0]), levels[level].lag])
    }
}

impl Solver {
    /// The temperature of the hottest cell, K.
    pub fn hottest(&self) -> f64 {
        let tiles = self.levels.iter().flat_map(|level| &level.potential[..level.blocks.len()]);
        self.law.temperature_at(tiles.map(|tile| tile.max()).fold(f32::MIN, f32::max).into())
    }
}
