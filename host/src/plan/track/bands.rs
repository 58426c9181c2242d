//! Least squares in which each row is content anywhere within a band:
//! minimise `Σ weight · distance(row · x, [low, high])²`.
//!
//! A band of no width is ordinary least squares, and a heavy one is a constraint. The sum is convex
//! and piecewise quadratic, so Newton's method with a line search ends in a few steps.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

/// One term of the sum.
pub struct Band {
    /// The row's entries that are not zero, as index and coefficient.
    pub row: Vec<(usize, f64)>,
    pub range: [f64; 2],
    pub weight: f64,
}

impl Band {
    pub fn value(&self, x: &[f64]) -> f64 {
        self.row.iter().map(|&(index, coefficient)| coefficient * x[index]).sum()
    }

    /// How far `value` lies above the band, or below it if negative.
    pub fn excess(&self, value: f64) -> f64 {
        value - value.max(self.range[0]).min(self.range[1])
    }
}

/// The minimiser, from `x = 0`. Each unknown needs a band of no width, so that there is only one.
pub fn solve(bands: &[Band], unknowns: usize) -> Vec<f64> {
    let mut x = vec![0.0; unknowns];
    for _ in 0..200 {
        let values: Vec<f64> = bands.iter().map(|band| band.value(&x)).collect();
        let (mut curvature, mut downhill) = (Mat::<f64>::zeros(unknowns, unknowns), Mat::<f64>::zeros(unknowns, 1));
        for (band, &value) in bands.iter().zip(&values) {
            if band.range[0] < value && value < band.range[1] {
                continue;
            }
            for &(i, a) in &band.row {
                downhill[(i, 0)] -= band.weight * a * band.excess(value);
                let column = curvature.col_as_slice_mut(i);
                band.row.iter().for_each(|&(j, b)| column[j] += band.weight * a * b);
            }
        }
        let Ok(factor) = curvature.llt(Side::Lower) else { break };
        let step = factor.solve(&downhill);
        let step = step.col_as_slice(0);

        // Along the step, the sum's slope only rises: find where it crosses zero.
        let rates: Vec<f64> = bands.iter().map(|band| band.value(step)).collect();
        let slope = |length: f64| -> f64 {
            let terms = bands.iter().zip(&values).zip(&rates);
            terms.map(|((band, value), rate)| band.weight * rate * band.excess(value + length * rate)).sum()
        };
        let length = super::picks::bisect([0.0, 1.0], |length| slope(length) < 0.0);
        x.iter_mut().zip(step).for_each(|(x, step)| *x += length * step);
        if step.iter().all(|step| step.abs() < 1e-7) {
            break;
        }
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projects_a_point_onto_a_half_plane_and_ignores_a_slack_band() {
        let band = |row: &[(usize, f64)], range, weight| Band { row: row.to_vec(), range, weight };
        let bands = [
            band(&[(0, 1.0)], [3.0; 2], 1.0),
            band(&[(1, 1.0)], [1.0; 2], 1.0),
            band(&[(0, 1.0), (1, 1.0)], [f64::NEG_INFINITY, 2.0], 1e9),
            band(&[(0, 1.0)], [1.0, 5.0], 1e9),
        ];
        let x = solve(&bands, 2);
        assert!((x[0] - 2.0).abs() < 1e-6 && x[1].abs() < 1e-6, "{x:?}");
    }
}
