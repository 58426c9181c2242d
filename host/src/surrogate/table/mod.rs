//! Compiles a posterior over three inputs into core's real-time table.
//!
//! Each axis gains cells until a spline along it alone fits dense lines of exact values. The whole spline
//! is then fitted to a grid, evaluated by core there and between its points, and refined while it misses.

mod fitted;
mod grid;
mod refine;
mod samples;

use meltmap_core::table::{Axis, Bounds, Table};

use fitted::Fitted;
use refine::Refiner;
use samples::{Moment, Samples};

/// The mean is within this of the exact one, m.
pub const TOLERANCE: f64 = 1e-6;
/// The standard deviation is between the exact one and this times it plus [`TOLERANCE`].
const SD_FACTOR: f64 = 1.5;

/// The mean and standard deviation, m, at each point. Neighbours mostly differ in the last input alone.
pub type Exact<'a> = dyn Fn(&[[f64; 3]]) -> Vec<[f64; 2]> + Sync + 'a;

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
    ///
    /// They are measured at the `trained` points too, where the standard deviation has dips that a grid would miss.
    pub fn new(ranges: [[f64; 2]; 3], exact: &Exact<'_>, trained: &[[f64; 3]]) -> Self {
        let axes = bent_axes(ranges.map(|range| range.map(|end| end as f32)), exact);
        let mut refiner = Refiner::new(axes, exact, trained);
        let [(mean, mean_bound), (variance, sd_bound)] =
            [Moment::Mean, Moment::Variance].map(|moment| refiner.spline(moment));
        Self { axes, mean, variance, bounds: Bounds { mean: mean_bound as f32, sd: sd_bound as f32, least_size: 0.0 } }
    }

    /// As core reads it.
    pub fn table(&self) -> Table<'_> {
        Table { axes: self.axes, mean: self.mean.spline(), variance: self.variance.spline(), bounds: self.bounds }
    }

    /// Whether both bounds are within [`TOLERANCE`].
    pub fn is_accurate(&self) -> bool {
        self.bounds.mean.max(self.bounds.sd) <= TOLERANCE as f32
    }
}

/// For each input, the bend at which a few cells best follow both moments.
fn bent_axes(ranges: [[f32; 2]; 3], exact: &Exact<'_>) -> [Axis; 3] {
    [0, 1, 2].map(|index| {
        let candidates = [0.0, 0.3, 0.7, 1.3, 2.0, 3.0, 5.0, 8.0, 13.0, 20.0].map(|bend| {
            let axes = [0, 1, 2].map(|other| samples::axis(ranges[other], if other == index { bend } else { 0.7 }));
            let lines = Samples::on(&axes, [0, 1, 2].map(|other| if other == index { 37 } else { 9 }), false, exact);
            // The error falls as the cube of the cell size, so this is proportional to the cells needed.
            let cells = |moment| lines.strain(moment, index, &axes[index], 8).cbrt();
            (cells(Moment::Mean) + cells(Moment::Variance), axes[index])
        });
        candidates.into_iter().fold(candidates[0], |best, next| if next.0 < best.0 { next } else { best }).1
    })
}

#[cfg(test)]
mod tests;
