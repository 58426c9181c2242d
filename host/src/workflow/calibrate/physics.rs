//! Least squares for the absorptivity and the beam's size.
//!
//! The analytic model is fitted, with each row offset by how far the solver differed from it at the
//! last fit. Once the fit stops moving, its residuals are the solver's own.

use rayon::prelude::*;

use super::measured::Section;
use super::plate::{Physics, Plate, sizes};
use crate::Result;
use crate::progress::Progress;

/// The bounds of the absorptivity and of the beam's scale.
pub const BOUNDS: [[f64; 2]; 2] = [[0.01, 1.0], [0.25, 4.0]];
const MOST_ROUNDS: usize = 6;
const ANCHORS_PER_OCTAVE: f64 = 16.0;

/// A cross-section, and the solver's sizes for it less the analytic model's at the `anchor`, m.
#[derive(Clone, Copy, Debug)]
pub struct Anchored {
    pub section: Section,
    pub anchor: Physics,
    pub offsets: [f64; 2],
}

impl Anchored {
    /// What the solver would give, m.
    pub fn predict(&self, plate: &Plate, physics: Physics) -> Result<[f64; 2]> {
        let low = plate.low(physics, self.section.condition, 1.0)?;
        Ok([0, 1].map(|size| (low[size] + self.offsets[size]).max(0.0)))
    }
}

/// Fits the solver to `sections`, and anchors each of them near the result.
pub fn fit_solver(
    plate: &Plate,
    sections: &[Section],
    fit_beam: bool,
    progress: &dyn Progress,
) -> Result<(Physics, Vec<Anchored>)> {
    // From above, where every row melts and so has a slope to follow.
    let mut physics = Physics { absorptivity: 1.0, beam_scale: 1.0 };
    let mut rows: Vec<_> =
        sections.iter().map(|&section| Anchored { section, anchor: physics, offsets: [0.0; 2] }).collect();
    physics = fit(plate, &rows, physics, fit_beam)?;
    for _ in 0..MOST_ROUNDS {
        let anchor =
            Physics { absorptivity: on_ladder(physics.absorptivity, ANCHORS_PER_OCTAVE, f64::round), ..physics };
        progress.begin("simulating the measured tracks", rows.len() as u64);
        rows.par_iter_mut().with_max_len(1).try_for_each(|row| -> Result<()> {
            let high = sizes(&plate.solved(anchor, row.section.condition)?);
            let low = plate.low(anchor, row.section.condition, 1.0)?;
            (row.anchor, row.offsets) = (anchor, [high[0] - low[0], high[1] - low[1]]);
            progress.advance(1);
            Ok(())
        })?;
        physics = fit(plate, &rows, physics, fit_beam)?;
        let moved = [physics.absorptivity / anchor.absorptivity, physics.beam_scale / anchor.beam_scale];
        if moved[0].log2().abs() < 0.6 / ANCHORS_PER_OCTAVE && moved[1].ln().abs() < 5e-3 {
            break;
        }
    }
    Ok((physics, rows))
}

/// `value` rounded to a power of `2^(1 / rungs)`. Simulating only at such values lets a calibration
/// with a few more rows reuse the runs of the last.
pub fn on_ladder(value: f64, rungs: f64, round: fn(f64) -> f64) -> f64 {
    (round(rungs * value.log2()) / rungs).exp2()
}

/// Minimises the squared relative errors from `start`, by damped Gauss-Newton steps in the logarithms.
pub fn fit(plate: &Plate, rows: &[Anchored], start: Physics, fit_beam: bool) -> Result<Physics> {
    const NUDGE: f64 = 1e-3;
    let typical = [0, 1].map(|size| {
        let measured: Vec<f64> =
            rows.iter().map(|row| row.section.sizes[size]).filter(|value| !value.is_nan()).collect();
        measured.iter().sum::<f64>() / measured.len() as f64
    });
    let residuals = |physics: Physics| -> Result<Vec<f64>> {
        let errors = |row: &Anchored| {
            let (predicted, measured) = (row.predict(plate, physics)?, row.section.sizes);
            // The error of a size near 0 is no longer in proportion to it.
            Ok([0, 1].map(|size| (predicted[size] - measured[size]) / measured[size].max(0.3 * typical[size])))
        };
        let errors: Vec<[f64; 2]> = rows.par_iter().map(errors).collect::<Result<_>>()?;
        Ok(errors.into_flattened().into_iter().map(|error| if error.is_finite() { error } else { 0.0 }).collect())
    };
    let moved = |physics: Physics, [first, second]: [f64; 2]| Physics {
        absorptivity: physics.absorptivity * first.exp(),
        beam_scale: physics.beam_scale * second.exp(),
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();

    let (mut physics, mut errors, mut reach) = (start, residuals(start)?, 0.4_f64);
    for _ in 0..60 {
        let slope = |step: [f64; 2]| -> Result<Vec<f64>> {
            Ok(residuals(moved(physics, step))?
                .iter()
                .zip(&errors)
                .map(|(after, before)| (after - before) / NUDGE)
                .collect())
        };
        let first = slope([NUDGE, 0.0])?;
        let second = if fit_beam { slope([0.0, NUDGE])? } else { vec![0.0; errors.len()] };
        let (a, b, c) = (dot(&first, &first) + 1e-9, dot(&first, &second), dot(&second, &second) + 1e-9);
        let (u, v) = (dot(&first, &errors), dot(&second, &errors));
        let step = [b * v - c * u, b * u - a * v].map(|value| value / (a * c - b * b));
        let length = step[0].hypot(step[1]);
        if length.min(reach) < 1e-5 {
            break;
        }
        let next = moved(physics, step.map(|value| value * (reach / length).min(1.0)));
        let next = Physics {
            absorptivity: next.absorptivity.clamp(BOUNDS[0][0], BOUNDS[0][1]),
            beam_scale: next.beam_scale.clamp(BOUNDS[1][0], BOUNDS[1][1]),
        };
        let next_errors = residuals(next)?;
        if dot(&next_errors, &next_errors) < dot(&errors, &errors) {
            (physics, errors) = (next, next_errors);
        } else {
            reach = length.min(reach) / 4.0;
        }
    }
    Ok(physics)
}
