//! Chooses a spline's cells, fits it, and measures its error with core.

use meltmap_core::table::{Axis, Bounds, Estimate, Table};

use super::fitted::{Fitted, coefficient_count};
use super::samples::{Moment, Samples};
use super::{Exact, SD_FACTOR, TOLERANCE};

/// A stated bound is this times the worst error on the grids, to cover what lies between their points.
const MARGIN: f64 = 1.25;
/// Refinement stops at this many coefficients in a spline, which is 80 kB.
const MOST_COEFFICIENTS: usize = 40_000;
const MOST_CELLS: u8 = 160;
/// The lines along one axis are this many to a side.
const LINES: usize = 19;
/// A grid has about this many points, and from 2 to 8 along each cell.
const GRID_POINTS: f64 = 1e5;

pub struct Refiner<'a> {
    axes: [Axis; 3],
    exact: &'a Exact<'a>,
    /// For each axis, lines that are dense along it.
    lines: [Samples; 3],
    /// The training points, each with its moments.
    trained: Vec<([f32; 3], [f64; 2])>,
}

impl<'a> Refiner<'a> {
    pub fn new(axes: [Axis; 3], exact: &'a Exact<'a>, trained: &[[f64; 3]]) -> Self {
        let held = |point: &[f64; 3]| [0, 1, 2].map(|i| (point[i] as f32).clamp(axes[i].low, axes[i].high));
        let points: Vec<_> = trained.iter().map(held).collect();
        let moments = exact(&points.iter().map(|point| point.map(f64::from)).collect::<Vec<_>>());
        let lines = [0, 1, 2].map(|index| lines(&axes, index, 49, exact));
        Self { axes, exact, lines, trained: points.into_iter().zip(moments).collect() }
    }

    /// The spline of one moment, and the bound that it keeps, m.
    pub fn spline(&mut self, moment: Moment) -> (Fitted, f64) {
        // The share of the allowed error that each axis may use. Their worst errors seldom coincide.
        let (mut cells, mut share) = ([1; 3], 0.5);
        loop {
            let has_room = self.add_cells(moment, &mut cells, share);
            let (fitted, bound) = self.fit(moment, cells);
            if bound <= TOLERANCE || !has_room || share < 0.005 {
                return (fitted, bound);
            }
            let excess = if moment == Moment::Mean { bound / TOLERANCE } else { (bound / TOLERANCE).powi(2) };
            share *= (0.9 / excess).clamp(0.25, 0.8);
        }
    }

    /// Adds cells to the worst axis until each is within its share. False if the size limit stopped it.
    fn add_cells(&mut self, moment: Moment, cells: &mut [u8; 3], share: f64) -> bool {
        let mut strains = [0, 1, 2].map(|index| self.strain(moment, index, cells[index]));
        loop {
            let worst = (1..3).fold(0, |worst, index| if strains[index] > strains[worst] { index } else { worst });
            if strains[worst] <= share {
                return true;
            }
            let growth = (strains[worst] / share).powf(0.2).clamp(1.05, 1.3);
            let mut more = *cells;
            more[worst] = (f64::from(cells[worst]) * growth).ceil() as u8;
            if more[worst] > MOST_CELLS || coefficient_count(more) > MOST_COEFFICIENTS {
                return false;
            }
            (*cells, strains[worst]) = (more, self.strain(moment, worst, more[worst]));
        }
    }

    fn strain(&mut self, moment: Moment, index: usize, cells: u8) -> f64 {
        let count = self.lines[index].inputs[index].len();
        if (2..=3 * usize::from(cells)).contains(&count) {
            self.lines[index] = lines(&self.axes, index, 2 * count, self.exact);
        }
        self.lines[index].strain(moment, index, &self.axes[index], cells)
    }

    /// The least-squares spline, lifted clear of the exact one if it is the variance's, and its bound.
    fn fit(&self, moment: Moment, cells: [u8; 3]) -> (Fitted, f64) {
        let density = (GRID_POINTS / coefficient_count(cells) as f64).cbrt().clamp(2.0, 8.0);
        // Counts that are no multiple of the cells put the points at every share of a cell.
        let counts = cells.map(|cells| (density * f64::from(cells + 2)) as usize);
        let grids = [false, true].map(|staggered| Samples::on(&self.axes, counts, staggered, self.exact));
        let bases = (0..3).filter_map(|index| Some((index, grids[0].basis(index, &self.axes[index], cells[index])?)));
        let mut fitted =
            Fitted::new(cells, &bases.fold(grids[0].aim(moment), |grid, (i, basis)| grid.fitted(i, &basis)));

        let worst = |fitted: &Fitted, error: fn([f64; 2], [f64; 2]) -> f64| {
            let table =
                Table { axes: self.axes, mean: fitted.spline(), variance: fitted.spline(), bounds: Bounds::default() };
            let points = grids.iter().flat_map(|grid| grid.points().zip(grid.moments.iter().copied()));
            points.chain(self.trained.iter().copied()).fold(0.0, |worst: f64, (point, exact)| {
                let Estimate { mean, sd } = table.estimate(point);
                worst.max(error([mean, sd].map(f64::from), exact))
            })
        };
        if moment == Moment::Mean {
            let error = worst(&fitted, |[mean, _], [exact, _]| (mean - exact.max(0.0)).abs());
            return (fitted, MARGIN * error);
        }
        // Read as a mean, the spline gives the variance, or 0 where it is negative. So this may take several rounds.
        let lack = |[variance, _]: [f64; 2], [_, sd]: [f64; 2]| 1.1 * sd * sd + (0.2 * TOLERANCE).powi(2) - variance;
        while let shortfall @ 1e-16.. = worst(&fitted, lack) {
            fitted.offset = (fitted.offset + (1.02 * shortfall) as f32).next_up();
        }
        let excess = worst(&fitted, |[_, sd], [_, exact]| sd - (SD_FACTOR - 0.03) * exact);
        (fitted, MARGIN * excess)
    }
}

fn lines(axes: &[Axis; 3], along: usize, count: usize, exact: &Exact<'_>) -> Samples {
    Samples::on(axes, [0, 1, 2].map(|index| if index == along { count } else { LINES }), false, exact)
}
