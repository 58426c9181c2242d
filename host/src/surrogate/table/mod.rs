//! Compiles a posterior over three inputs into core's real-time table.
//!
//! Each axis gains cells until a spline along it alone fits a dense grid of exact values. The whole
//! table is then evaluated by core, on that grid and the points between, and refined while it misses.

mod grid;
mod samples;

use meltmap_core::table::{Axis, Bounds, Spline, Table};

use grid::Grid;
use samples::{Moment, Samples};

/// The mean is within this of the exact one, m.
pub const TOLERANCE: f64 = 1e-6;
/// The standard deviation is between the exact one and this times it plus [`TOLERANCE`].
const SD_FACTOR: f64 = 1.5;
/// A stated bound is this times the worst error on the grids, to cover what lies between their points.
const MARGIN: f64 = 1.2;
/// Refinement stops at this many coefficients in a spline, which is about 200 kB.
const MOST_COEFFICIENTS: usize = 100_000;
const MOST_CELLS: u8 = 160;
const SAMPLES_PER_CELL: usize = 3;
const FEWEST_SAMPLES: [usize; 3] = [49, 49, 25];

/// The mean and standard deviation, m, at each point. Neighbours mostly differ in the last input alone.
pub type Exact<'a> = dyn Fn(&[[f64; 3]]) -> Vec<[f64; 2]> + 'a;

/// A table that owns its coefficients.
#[derive(Clone, Debug)]
pub struct Compiled {
    axes: [Axis; 3],
    mean: Fitted,
    variance: Fitted,
    bounds: Bounds,
}

impl Compiled {
    /// Refines until both bounds are within [`TOLERANCE`] or the table is too large. Its bounds hold either way.
    pub fn new(ranges: [[f64; 2]; 3], exact: &Exact<'_>) -> Self {
        let axes = bent_axes(ranges.map(|range| range.map(|end| end as f32)), exact);
        let mut refiner = Refiner::new(axes, exact);
        // The share of the allowed error that each axis may use. Their worst errors seldom coincide.
        let mut shares = [0.6, 0.8];
        loop {
            let open = [Moment::Mean, Moment::Variance].map(|moment| refiner.refine(moment, shares[moment as usize]));
            let compiled = refiner.compile();
            let misses = [compiled.bounds.mean, compiled.bounds.sd].map(|bound| f64::from(bound) > TOLERANCE);
            if !(0..2).any(|moment| misses[moment] && open[moment] && shares[moment] > 0.05) {
                return compiled;
            }
            shares = [0, 1].map(|moment| shares[moment] * if misses[moment] { 0.65 } else { 1.0 });
        }
    }

    /// As core reads it.
    pub fn table(&self) -> Table<'_> {
        Table { axes: self.axes, mean: self.mean.spline(), variance: self.variance.spline(), bounds: self.bounds }
    }

    /// Whether both bounds are within [`TOLERANCE`].
    pub fn is_accurate(&self) -> bool {
        f64::from(self.bounds.mean.max(self.bounds.sd)) <= TOLERANCE
    }
}

/// For each input, the bend at which a few cells best follow both moments.
fn bent_axes(ranges: [[f32; 2]; 3], exact: &Exact<'_>) -> [Axis; 3] {
    let pilot = Samples::new(ranges.map(|range| samples::inputs(&samples::axis(range, 0.7), 25, false)), exact);
    let aims = [Moment::Mean, Moment::Variance].map(|moment| (moment, pilot.aim(moment)));
    [0, 1, 2].map(|index| {
        let candidates = [0.0, 0.3, 0.7, 1.3, 2.0, 3.0].map(|bend| {
            let axis = samples::axis(ranges[index], bend);
            // The error falls as the cube of the cell size, so this is proportional to the cells needed.
            let cells = aims.iter().map(|(moment, aim)| pilot.strain(*moment, aim, index, &axis, 6).cbrt());
            (cells.sum::<f64>(), axis)
        });
        candidates.into_iter().fold(candidates[0], |best, next| if next.0 < best.0 { next } else { best }).1
    })
}

struct Refiner<'a> {
    axes: [Axis; 3],
    exact: &'a Exact<'a>,
    /// For each moment.
    cells: [[u8; 3]; 2],
    counts: [usize; 3],
    samples: Samples,
}

impl<'a> Refiner<'a> {
    fn new(axes: [Axis; 3], exact: &'a Exact<'a>) -> Self {
        let samples = sample(&axes, FEWEST_SAMPLES, false, exact);
        Self { axes, exact, cells: [[1; 3]; 2], counts: FEWEST_SAMPLES, samples }
    }

    /// Adds cells to the worst axis until each is within its share. False if the size limit stopped it.
    fn refine(&mut self, moment: Moment, share: f64) -> bool {
        let mut cells = self.cells[moment as usize];
        let mut aim = self.samples.aim(moment);
        let mut strains = [None; 3];
        loop {
            let strain = |index: usize| self.samples.strain(moment, &aim, index, &self.axes[index], cells[index]);
            let known = [0, 1, 2].map(|index| *strains[index].get_or_insert_with(|| strain(index)));
            let worst = (1..3).fold(0, |worst, index| if known[index] > known[worst] { index } else { worst });
            if known[worst] <= share {
                return true;
            }
            let growth = (known[worst] / share).powf(0.25).clamp(1.1, 1.5);
            cells[worst] = (f64::from(cells[worst]) * growth).ceil() as u8;
            if cells[worst] > MOST_CELLS || coefficient_count(cells) > MOST_COEFFICIENTS {
                return false;
            }
            (self.cells[moment as usize], strains[worst]) = (cells, None);
            let needed = SAMPLES_PER_CELL * usize::from(cells[worst]) + 1;
            if needed > self.counts[worst] {
                self.counts[worst] = needed + needed / 3;
                self.samples = sample(&self.axes, self.counts, false, self.exact);
                aim = self.samples.aim(moment);
            }
        }
    }

    /// Fits both splines, lifts the variance clear of the exact one, and measures the bounds with core.
    fn compile(&self) -> Compiled {
        let bounds = Bounds::default();
        let mut compiled =
            Compiled { axes: self.axes, mean: self.fit(Moment::Mean), variance: self.fit(Moment::Variance), bounds };
        let between = sample(&self.axes, self.counts, true, self.exact);
        let worst = |table: Table<'_>, error: fn([f64; 2], [f64; 2]) -> f64| {
            let errors = [&self.samples, &between].into_iter().flat_map(|grid| grid.points().zip(&grid.moments));
            errors.fold(0.0, |worst: f64, (point, &[mean, sd])| {
                let estimate = table.estimate(point);
                worst.max(error([estimate.mean, estimate.sd].map(f64::from), [mean.max(0.0), sd]))
            })
        };
        let floor =
            |[_, sd]: [f64; 2], [_, exact]: [f64; 2]| 1.08 * exact * exact + (0.2 * TOLERANCE).powi(2) - sd * sd;
        // Where the spline dips below 0, core reads 0 and hides the rest of the shortfall, so this may repeat.
        while let shortfall @ 1e-16.. = worst(compiled.table(), floor) {
            compiled.variance.offset += (1.02 * shortfall) as f32;
        }
        let mean = MARGIN * worst(compiled.table(), |[mean, _], [exact, _]| (mean - exact).abs());
        let sd = MARGIN * worst(compiled.table(), |[_, sd], [_, exact]| sd - (SD_FACTOR - 0.03) * exact);
        compiled.bounds = Bounds { mean: mean as f32, sd: sd as f32, ..bounds };
        compiled
    }

    fn fit(&self, moment: Moment) -> Fitted {
        let cells = self.cells[moment as usize];
        let bases =
            (0..3).filter_map(|index| Some((index, self.samples.basis(index, &self.axes[index], cells[index])?)));
        Fitted::new(cells, &bases.fold(self.samples.aim(moment), |grid, (index, basis)| grid.fitted(index, &basis)))
    }
}

fn sample(axes: &[Axis; 3], counts: [usize; 3], staggered: bool, exact: &Exact<'_>) -> Samples {
    Samples::new([0, 1, 2].map(|index| samples::inputs(&axes[index], counts[index], staggered)), exact)
}

fn coefficient_count(cells: [u8; 3]) -> usize {
    cells.iter().map(|&cells| usize::from(cells) + 2).product()
}

/// A spline that owns its coefficients.
#[derive(Clone, Debug)]
struct Fitted {
    cells: [u8; 3],
    offset: f32,
    scale: f32,
    coefficients: Vec<u8>,
}

impl Fitted {
    /// Rounds to 16 bits. Along a fixed input the grid has one value, which is repeated.
    fn new(cells: [u8; 3], grid: &Grid) -> Self {
        let [low, high] = grid.values.iter().fold([f64::MAX, f64::MIN], |[low, high], &x| [low.min(x), high.max(x)]);
        let (offset, scale) = (low.midpoint(high) as f32, ((high - low) / 65534.0) as f32);
        let [_, rows, columns] = cells.map(|cells| usize::from(cells) + 2);
        let code = |index: usize| {
            let place = [index / columns / rows, index / columns % rows, index % columns];
            let [x, y, z] = [0, 1, 2].map(|axis| place[axis].min(grid.shape[axis] - 1));
            let value = grid.values[(x * grid.shape[1] + y) * grid.shape[2] + z];
            (((value - f64::from(offset)) / f64::from(scale)).round() as i16).to_le_bytes()
        };
        Self {
            cells,
            offset,
            scale: scale / 65536.0,
            coefficients: (0..coefficient_count(cells)).flat_map(code).collect(),
        }
    }

    fn spline(&self) -> Spline<'_> {
        Spline { cells: self.cells, offset: self.offset, scale: self.scale, coefficients: &self.coefficients }
    }
}

#[cfg(test)]
mod tests;
