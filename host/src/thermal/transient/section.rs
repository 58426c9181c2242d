//! A build as a 2-D section in `x` and `z`: the same solver, one cell thick.

use super::grid;
use super::route::Route;
use super::sizing::{Demand, Domain, Fineness};
use super::solver::Solver;
use super::tile::{CELLS, position};
use crate::Result;
use crate::process::{Bead, Bottom, Setup, Toolpath};

const FINENESS: Fineness = Fineness { across: 2.4, down: 2.4, skin: 2.0, travel: 0.3, margin: 3.0, tolerance: 0.005 };

/// Simulates a section of a block, and calls `visit` with the index of each of the rising `times` and the field then.
///
/// The section is as thick as the block is along `y`, and takes all the beam's power. Its front and back
/// lose no heat. The toolpath runs along the middle of that thickness, and the bead is as wide.
pub fn follow_section(
    setup: &Setup,
    toolpath: &Toolpath,
    bead: Bead,
    times: &[f64],
    refine: f64,
    mut visit: impl FnMut(usize, &Section),
) -> Result<()> {
    let route = Route::new(toolpath);
    // Just inside the one cell, so that it claims none beside it.
    let bead = Some(Bead { width: 0.999 * bead.width, ..bead });
    // Cells that never change size leave no seams in the field for a network to learn.
    let mut run =
        Demand { refine, uniform: true, ..Demand::new(setup, &route, bead, Domain::Section, FINENESS) }.start()?;
    let mut columns = Vec::new();
    for (index, &time) in times.iter().enumerate() {
        while run.time() < time.min(route.duration()) {
            run.step(time.min(route.duration()), &[])?;
        }
        gather(&run.solver, &mut columns);
        visit(
            index,
            &Section { solver: &run.solver, columns: &columns, held: setup.substrate.bottom == Bottom::Fixed },
        );
    }
    Ok(())
}

/// Copies the potentials of each column of cells, from the bottom face to the top of its material.
fn gather(solver: &Solver, columns: &mut Vec<Vec<f32>>) {
    columns.iter_mut().for_each(Vec::clear);
    let level = &solver.levels[0];
    for (block, potential) in level.blocks.iter().zip(&level.potential) {
        for cell in (0..CELLS).filter(|&cell| block.shape.volume[cell] > 0.0) {
            let [x, _, z] = grid::join(block.key, position(cell));
            let (Ok(x), Ok(row)) = (usize::try_from(x), usize::try_from(z + solver.solid.grid.substrate_cells)) else {
                continue;
            };
            columns.resize_with(columns.len().max(x + 1), Vec::new);
            let column = &mut columns[x];
            column.resize(column.len().max(row + 1), f32::NAN);
            column[row] = potential[cell];
        }
    }
}

/// A section's field at one instant. It is linear between the cells' centres, which makes it cheap
/// enough to read at millions of points.
pub struct Section<'a> {
    solver: &'a Solver,
    columns: &'a [Vec<f32>],
    /// Whether the bottom face is held at the initial temperature.
    held: bool,
}

impl Section<'_> {
    /// K, at a place in the material or within half a cell of it.
    pub fn temperature(&self, [x, z]: [f64; 2]) -> Option<f64> {
        let grid = &self.solver.solid.grid;
        let centre = |cell: i32| grid.edge(0, 2, cell) + grid.width(0, 2, cell) / 2.0;
        let cell = grid.cell_at(0, 2, z);
        let below = cell - i32::from(z < centre(cell));
        let up = (z - centre(below)) / (centre(below + 1) - centre(below));
        let place = (x - grid.origin[0]) / grid.spacing[0] - 0.5;
        let [left, right] =
            [0, 1].map(|step| self.potential(place.floor() as i32 + step, below + grid.substrate_cells, up));
        let potential = match (left, right) {
            (Some(left), Some(right)) => left + (right - left) * (place - place.floor()),
            _ => left.or(right)?,
        };
        Some(self.solver.law.temperature_at(potential))
    }

    /// A share `up` of the way from the centre of a column's `row` to that of the next.
    fn potential(&self, column: i32, row: i32, up: f64) -> Option<f64> {
        let column = self.columns.get(usize::try_from(column).ok()?)?;
        let at = |row: i32| column.get(usize::try_from(row).ok()?).map(|&u| f64::from(u)).filter(|u| !u.is_nan());
        let (lower, upper) = match (at(row), at(row + 1)) {
            (Some(lower), Some(upper)) => (lower, upper),
            (None, Some(upper)) => (if self.held && row < 0 { -upper } else { upper }, upper),
            // Under the beam the field rises steeply to the surface. Losses alone leave it nearly level.
            (Some(top), None) => (top, top + (top - at(row - 1).unwrap_or(top)).max(0.0)),
            (None, None) => return None,
        };
        Some(lower + (upper - lower) * up)
    }
}
