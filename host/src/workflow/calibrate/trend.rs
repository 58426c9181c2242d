//! The smooth part of the ratio between measured and simulated sizes.
//!
//! Conduction misses most at the ends of a measured range: towards keyholes, and towards the edge of
//! melting. So the ratio's logarithm is a parabola in the logarithm of each input. Its coefficients are
//! shrunk to 0 by a normal prior, and averaged over that prior's width and the unknown scatter.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use serde::{Deserialize, Serialize};

use crate::report::plot::span;

/// The prior's standard deviations of the constant, of a slope and of a curvature.
const PRIOR: [f64; 3] = [0.03, 0.03, 0.15];
/// Factors on all three, each with its prior weight.
const WIDTHS: [(f64, f64); 3] = [(1.0, 0.9), (3.0, 0.08), (9.0, 0.02)];
/// The scatters of a measurement that are tried, as shares of it.
const SCATTERS: [f64; 8] = [0.005, 0.01, 0.02, 0.035, 0.06, 0.1, 0.16, 0.25];
/// A measured range narrower than this either way, in the logarithm, shows only part of the parabola.
const LEAST_REACH: f64 = 0.5;
/// The parabola levels off at this many times the measured range.
const LEVELLING: f64 = 1.5;

/// One measured size and the solver's for it.
pub struct Comparison {
    /// The map's inputs.
    pub point: Vec<f64>,
    /// Both are above 0.
    pub measured: f64,
    pub simulated: f64,
}

/// Measured over simulated size, as a function of the map's inputs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    /// For each input, the middle of its measured logarithms and their reach from there.
    axes: Vec<[f64; 2]>,
    /// Of the constant, then of each input's slope and curvature.
    coefficients: Vec<f64>,
    /// The standard deviation of the ratio's logarithm among the rows.
    pub doubt: f64,
}

impl Trend {
    /// The posterior mean. Without rows the ratio is 1.
    pub fn fit(rows: &[Comparison]) -> Self {
        let Some(first) = rows.first() else { return Self::default() };
        let axis = |input: usize| {
            let [low, high] = span(rows.iter().map(|row| row.point[input].ln()));
            [(low + high) / 2.0, ((high - low) / 2.0).max(LEAST_REACH)]
        };
        let mut trend = Self { axes: (0..first.point.len()).map(axis).collect(), ..Self::default() };
        let terms: Vec<_> = rows.iter().map(|row| trend.terms(&row.point)).collect();
        let (count, unknowns) = (rows.len() as f64, terms[0].len());
        // About their means, the other terms leave the overall ratio to the constant.
        let mean = |term: usize| if term == 0 { 0.0 } else { terms.iter().map(|row| row[term]).sum::<f64>() / count };
        let means: Vec<f64> = (0..unknowns).map(mean).collect();
        let prior = |term: usize| if term == 0 { PRIOR[0] } else { [PRIOR[2], PRIOR[1]][term % 2] };
        // The error of a size near 0 is no longer in proportion to it.
        let small = 0.3 * rows.iter().map(|row| row.measured).sum::<f64>() / count;
        let weight = |row: usize| (rows[row].measured.min(rows[row].simulated) / small).min(1.0);
        let design = Mat::from_fn(rows.len(), unknowns, |row, term| {
            weight(row) * prior(term) * (terms[row][term] - means[term])
        });
        let values =
            Mat::from_fn(rows.len(), 1, |row, _| weight(row) * (rows[row].measured / rows[row].simulated).ln());
        let regression =
            Regression { gram: design.transpose() * &design, moments: design.transpose() * &values, values };
        let fits: Vec<_> =
            WIDTHS.iter().flat_map(|&width| SCATTERS.map(|scatter| regression.ridge(width, scatter))).collect();
        let [_, best] = span(fits.iter().map(|fit| fit.log_evidence));
        let total =
            |of: &dyn Fn(&Ridge) -> f64| fits.iter().map(|fit| (fit.log_evidence - best).exp() * of(fit)).sum::<f64>();
        let averaged = |of: &dyn Fn(&Ridge) -> f64| total(of) / total(&|_| 1.0);
        trend.coefficients = (0..unknowns).map(|term| prior(term) * averaged(&|fit| fit.solution[(term, 0)])).collect();
        trend.coefficients[0] -= trend.coefficients.iter().zip(&means).map(|(own, mean)| own * mean).sum::<f64>();
        trend.doubt = averaged(&|fit| fit.variance).sqrt();
        // The model's description shows them.
        let values = trend.axes.iter_mut().flatten().chain(&mut trend.coefficients).chain([&mut trend.doubt]);
        values.for_each(|value| *value = (*value * 1e4).round() / 1e4);
        trend
    }

    /// The ratio at a point.
    pub fn at(&self, point: &[f64]) -> f64 {
        self.terms(point).iter().zip(&self.coefficients).map(|(term, own)| term * own).sum::<f64>().exp()
    }

    fn terms(&self, point: &[f64]) -> Vec<f64> {
        let place = |(value, [middle, reach]): (&f64, &[f64; 2])| {
            let share = (value.ln() - middle) / reach;
            share / (1.0 + (share / LEVELLING).powi(4)).powf(0.25)
        };
        [1.0].into_iter().chain(point.iter().zip(&self.axes).map(place).flat_map(|x| [x, x * x])).collect()
    }
}

/// Least squares whose coefficients each have a prior of unit variance.
struct Regression {
    values: Mat<f64>,
    /// `XᵀX`.
    gram: Mat<f64>,
    /// `Xᵀy`.
    moments: Mat<f64>,
}

/// The posterior at one width of the prior and one scatter.
struct Ridge {
    log_evidence: f64,
    solution: Mat<f64>,
    /// Of the fitted values, on average over the rows.
    variance: f64,
}

impl Regression {
    fn ridge(&self, (width, chance): (f64, f64), scatter: f64) -> Ridge {
        let (count, unknowns, penalty) = (self.values.nrows() as f64, self.gram.nrows(), (scatter / width).powi(2));
        let precision = &self.gram + Mat::<f64>::identity(unknowns, unknowns) * penalty;
        let factor = precision.llt(Side::Lower).expect("the penalty makes it positive");
        let solution = factor.solve(&self.moments);
        let misfit = self.values.squared_norm_l2() - (self.moments.transpose() * &solution)[(0, 0)];
        let volume: f64 = (0..unknowns).map(|term| (factor.L()[(term, term)] / penalty.sqrt()).ln()).sum();
        // The absorptivity has taken one degree of freedom already.
        let freedom = 1.0 + factor.solve(&self.gram).diagonal().column_vector().sum();
        let log_evidence = chance.ln() - misfit / (2.0 * scatter * scatter) - volume - count * scatter.ln();
        Ridge { log_evidence, solution, variance: scatter * scatter * freedom / count }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trend(ratio: impl Fn(usize, f64) -> f64) -> Trend {
        let row = |index: usize| {
            let power = 400.0 + 50.0 * index as f64;
            Comparison { point: vec![power, 1.0], measured: ratio(index, power), simulated: 1.0 }
        };
        Trend::fit(&(0..12).map(row).collect::<Vec<_>>())
    }

    #[test]
    fn a_smooth_ratio_is_followed_and_levels_off_beyond_the_rows() {
        let ratio = |power: f64| 1.3 * (power / 600.0).powf(0.2);
        let fitted = trend(|_, power| ratio(power));
        for power in [420.0, 600.0, 930.0] {
            assert!((fitted.at(&[power, 1.0]) / ratio(power) - 1.0).abs() < 0.005, "{fitted:?}");
        }
        assert!(fitted.at(&[1e9, 1e3]) < 1.7);
    }

    #[test]
    fn scatter_is_not_taken_for_a_trend() {
        let fitted = trend(|index, _| [0.9, 1.1, 1.1, 0.9][index % 4]);
        assert!([400.0, 650.0, 950.0].iter().all(|&power| (fitted.at(&[power, 1.0]) - 1.0).abs() < 0.02), "{fitted:?}");
        // Twelve rows that scatter by 10% fix their mean to 2.9%, and the rest of the trend less well.
        assert!((0.029..0.06).contains(&fitted.doubt) && trend(|_, _| 1.0).doubt < 0.005, "{fitted:?}");
    }
}
