//! Cross-validation of a calibration.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::levels::Simulations;
use super::measured::SIZES;
use super::physics::{self, Anchored};
use super::plate::{Physics, Plate};
use crate::Result;
use crate::progress::{Progress, Silent};
use crate::surrogate::Options;

const FOLDS: usize = 5;

/// How well one size is predicted in rows that the fit did not see.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HeldOutError {
    /// Its column's name.
    pub size: &'static str,
    /// How many rows have it above 0.
    pub rows: usize,
    /// The mean absolute error of the solver alone, as a percentage of the measurement.
    pub solver_error_percent: f64,
    /// The same for the model.
    pub model_error_percent: f64,
    /// The share of the rows within the model's 95% interval for a new measurement.
    pub coverage_percent: f64,
}

/// Refits the absorptivity and the model without each fifth of the rows in turn.
pub fn cross_validate(
    plate: &Plate,
    simulations: &Simulations,
    physics: Physics,
    rows: &[Anchored],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Vec<HeldOutError>> {
    let mut rows = rows.to_vec();
    rows.shuffle(&mut ChaCha8Rng::seed_from_u64(options.seed));
    let folds = FOLDS.min(rows.len());
    // For each size: the count, the two errors and the rows covered.
    let mut sums = vec![[0.0; 4]; simulations.sizes.len()];
    progress.begin("cross-validating", folds as u64);
    for fold in 0..folds {
        let seen: Vec<_> = (0..rows.len()).filter(|index| index % folds != fold).map(|index| rows[index]).collect();
        let physics = physics::fit(plate, &seen, physics, false)?;
        let model = simulations.fit(plate, physics, &seen, options, &Silent)?;
        for row in rows.iter().skip(fold).step_by(folds) {
            let (solved, point) = (row.predict(plate, physics)?, simulations.point(row.section.condition));
            for (output, &size) in
                simulations.sizes.iter().enumerate().filter(|(_, size)| row.section.sizes[**size] > 0.0)
            {
                let (measured, predicted) = (row.section.sizes[size] * 1e3, model.predict_noisy(output, &point)[0]);
                let errors = [solved[size] * 1e3, predicted.mean].map(|value| (value / measured - 1.0).abs());
                let terms = [1.0, errors[0], errors[1], (predicted.low..=predicted.high).contains(&measured).into()];
                sums[output].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
        }
        progress.advance(1);
    }
    let summarise = |(&size, [count, solver, model, covered]): (&usize, [f64; 4])| HeldOutError {
        size: SIZES[size],
        rows: count as usize,
        solver_error_percent: 100.0 * solver / count,
        model_error_percent: 100.0 * model / count,
        coverage_percent: 100.0 * covered / count,
    };
    Ok(simulations.sizes.iter().zip(sums).map(summarise).collect())
}
