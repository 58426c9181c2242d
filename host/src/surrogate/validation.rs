//! Leave-one-out errors, and the widening of intervals that they call for.

use super::model::Prediction;

/// How well the top level's rows are predicted when each is left out in turn.
///
/// The hyperparameters are not refitted, so with a handful of rows this flatters the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Validation {
    /// Each row at each instant.
    pub rows: Vec<HeldOut>,
    /// The root mean square error. It is NaN without rows.
    pub rmse: f64,
    /// The share of rows inside their 95% interval.
    pub coverage: f64,
}

/// One value, predicted from the other rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOut {
    /// Its row among those of the top level.
    pub row: usize,
    /// Its instant, or 0 without a series.
    pub instant: usize,
    /// What the row says.
    pub observed: f64,
    /// What the others say, with the level's noise.
    pub prediction: Prediction,
}

impl Validation {
    pub(super) fn new(rows: Vec<HeldOut>) -> Self {
        let mean = |of: fn(&HeldOut) -> f64| rows.iter().map(of).sum::<f64>() / rows.len() as f64;
        let rmse = mean(|row| (row.prediction.mean - row.observed).powi(2)).sqrt();
        let coverage = mean(|row| (row.prediction.low..=row.prediction.high).contains(&row.observed).into());
        Self { rows, rmse, coverage }
    }
}

/// The factor on the standard deviation, from the top level's leave-one-out errors in their own
/// standard deviations.
pub(super) fn widening(scores: &[f64]) -> f64 {
    // Errors of one standard deviation are taken to have been seen this often before.
    const PRIOR_ROWS: f64 = 10.0;
    // The fit has seen the rows that are left out, and real errors have longer tails than normal ones.
    const MARGIN: f64 = 1.25;
    MARGIN * ((scores.iter().map(|z| z * z).sum::<f64>() + PRIOR_ROWS) / (scores.len() as f64 + PRIOR_ROWS)).sqrt()
}
