//! The whole field at one time, as the boxes that the solver works on.

use super::grid;
use super::solver::Solver;
use super::tile::{CELLS, position};

/// One cell that holds material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    /// Its lowest and highest corner, m.
    pub corners: [[f64; 3]; 2],
    /// K.
    pub temperature: f32,
    /// The share of it that is material.
    pub fill: f32,
}

impl Solver {
    /// Every cell that no finer one covers. Coarse levels are first brought up to date, in a copy.
    pub fn snapshot(&self) -> Vec<Cell> {
        let mut solver = self.clone();
        solver.catch_up(usize::MAX);
        let (grid, mut cells) = (&solver.solid.grid, Vec::new());
        for (index, level) in solver.levels.iter().enumerate() {
            for (block, potential) in level.blocks.iter().zip(&level.potential) {
                let fill = solver.solid.contents(index, block.key).fill;
                for cell in (0..CELLS).filter(|&cell| fill[cell] * block.uncovered(cell / 8)[cell % 8] > 0.0) {
                    let key = grid::join(block.key, position(cell));
                    cells.push(Cell {
                        corners: [0, 1].map(|far| [0, 1, 2].map(|axis| grid.edge(index, axis, key[axis] + far))),
                        temperature: solver.law.temperature_at(potential[cell].into()) as f32,
                        fill: fill[cell],
                    });
                }
            }
        }
        cells
    }
}
