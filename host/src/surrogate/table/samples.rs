//! The exact posterior on a dense grid, and what each spline has to follow.

use meltmap_core::table::{Axis, COORDINATE_BITS};
use rayon::prelude::*;

use super::grid::{Basis, Grid};
use super::{Exact, SD_FACTOR, TOLERANCE};

/// Which spline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Mean,
    Variance,
}

/// An axis whose cells are `(1 + bend)²` times as long at `high` as at `low`.
pub fn axis([low, high]: [f32; 2], bend: f64) -> Axis {
    let whole = (1.0 + bend) * f64::from(1 << COORDINATE_BITS);
    let span = if high > low { f64::from(high - low) } else { 1.0 };
    Axis { low, high, warp: [(span / whole) as f32, (bend / whole) as f32] }
}

/// `count` inputs evenly spaced in an axis's coordinate, with both ends. If `staggered`, the ones between those.
fn inputs(axis: &Axis, count: usize, staggered: bool) -> Vec<f32> {
    if axis.high <= axis.low {
        return vec![axis.low];
    }
    let (shift, steps) = if staggered { (0.5, count - 1) } else { (0.0, count) };
    let input = |index: usize| {
        let coordinate = (index as f64 + shift) / (count - 1) as f64 * f64::from(1 << COORDINATE_BITS);
        axis.input(coordinate.round() as u32).min(axis.high)
    };
    (0..steps).map(input).collect()
}

/// The mean and standard deviation at every combination of inputs.
pub struct Samples {
    pub inputs: [Vec<f32>; 3],
    /// The last axis varies fastest.
    pub moments: Vec<[f64; 2]>,
}

impl Samples {
    /// With `counts` inputs along the axes, or with those between them if `staggered`.
    pub fn on(axes: &[Axis; 3], counts: [usize; 3], staggered: bool, exact: &Exact<'_>) -> Self {
        let inputs = [0, 1, 2].map(|index| inputs(&axes[index], counts[index], staggered));
        let mut samples = Self { inputs, moments: Vec::new() };
        // A plane at a time keeps the points' memory small.
        let plane = |index| exact(&samples.plane(index).map(|point| point.map(f64::from)).collect::<Vec<_>>());
        samples.moments = (0..samples.inputs[0].len()).into_par_iter().flat_map_iter(plane).collect();
        samples
    }

    /// In the order of `moments`.
    pub fn points(&self) -> impl Iterator<Item = [f32; 3]> {
        (0..self.inputs[0].len()).flat_map(|plane| self.plane(plane))
    }

    fn plane(&self, index: usize) -> impl Iterator<Item = [f32; 3]> + use<'_> {
        let [x, ys, zs] = &self.inputs;
        ys.iter().flat_map(move |&y| zs.iter().map(move |&z| [x[index], y, z]))
    }

    /// What a spline is fitted to. For the variance that is the middle of its allowed band, but smooth.
    pub fn aim(&self, moment: Moment) -> Grid {
        let values = self.moments.iter().map(|&[mean, sd]| match moment {
            Moment::Mean => mean,
            Moment::Variance => 1.6 * sd * sd + 0.4 * TOLERANCE * TOLERANCE,
        });
        Grid { shape: self.inputs.each_ref().map(Vec::len), values: values.collect() }
    }

    /// The splines of one axis, or `None` if its input is fixed.
    pub fn basis(&self, index: usize, axis: &Axis, cells: u8) -> Option<Basis> {
        let coordinates: Vec<_> = self.inputs[index].iter().map(|&input| axis.coordinate(input)).collect();
        (coordinates.len() > 1).then(|| Basis::new(&coordinates, cells))
    }

    /// The worst error of so many cells along one axis alone, as a share of what is allowed.
    pub fn strain(&self, moment: Moment, index: usize, axis: &Axis, cells: u8) -> f64 {
        let Some(basis) = self.basis(index, axis, cells) else { return 0.0 };
        let aim = self.aim(moment);
        let smoothed = aim.smoothed(index, &basis);
        let shares = smoothed.values.iter().zip(&aim.values).zip(&self.moments).map(|((fit, aim), [_, sd])| {
            let allowed = match moment {
                Moment::Mean => TOLERANCE,
                Moment::Variance if fit < aim => aim - sd * sd,
                Moment::Variance => (SD_FACTOR * sd + TOLERANCE).powi(2) - aim,
            };
            (fit - aim).abs() / allowed
        });
        shares.fold(0.0, f64::max)
    }
}
