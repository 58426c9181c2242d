//! `MODEL.json`: how a network does on runs that it was not trained on.

use serde::Serialize;

use super::decimal;
use crate::field::{Comparison, Errors, Training};

const VERSION: u32 = 1;

/// The scores at one energy. A figure is `null` where there is nothing to measure it on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scores {
    /// The run's input energy over the nominal one.
    pub energy_scale: f64,
    /// Over every deposited point at every instant.
    pub r2_temperature: Option<f64>,
    /// Of the pool's area over time, or for a stored history of its count of molten points.
    pub r2_pool_area: Option<f64>,
    /// Of that count.
    pub r2_molten_points: Option<f64>,
    /// Over every deposited point at every instant.
    pub overall: Temperatures,
    /// Where the run is at or above 80% of the liquidus.
    pub hot: Temperatures,
    /// At random places, mostly near the beam, that lie between the run's points.
    pub between_points: Temperatures,
    /// At the run's point nearest to each probe.
    pub probes: Vec<Probe>,
}

/// The errors of a set of temperatures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Temperatures {
    /// How many.
    pub samples: u64,
    /// The coefficient of determination.
    pub r2: Option<f64>,
    /// The root mean square.
    pub rmse_k: Option<f64>,
    /// The largest of either sign.
    pub max_error_k: Option<f64>,
}

/// The errors of one point's history.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Probe {
    /// The probe's.
    pub name: String,
    /// The point's.
    pub x_mm: f64,
    /// The point's.
    pub z_mm: f64,
    /// Over its history.
    #[serde(flatten)]
    pub errors: Temperatures,
}

/// The whole file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// Of the format.
    pub version: u32,
    /// At the job's check energy.
    #[serde(flatten)]
    pub check: Scores,
    /// The energies that were trained on.
    pub trained_energy_scales: Vec<f64>,
    /// Those from which batches were drawn.
    pub training_samples: usize,
    /// Those kept for validation.
    pub validation_samples: usize,
    /// How many were run.
    pub epochs: usize,
    /// The one whose weights were kept.
    pub best_epoch: usize,
    /// Each epoch's mean squared error, in training and then in validation.
    pub losses_k2: Vec<[f64; 2]>,
    /// At further energies.
    pub sweep: Vec<Scores>,
}

impl From<Errors> for Temperatures {
    fn from(errors: Errors) -> Self {
        let max_error_k = (errors.count > 0).then_some(errors.worst);
        Self { samples: errors.count, r2: errors.r2(), rmse_k: errors.rms(), max_error_k }
    }
}

impl Scores {
    /// Of a comparison whose probes have these names.
    pub fn new(comparison: &Comparison, names: &[&str]) -> Self {
        let r2_molten_points = Errors::of(&comparison.molten_points).r2();
        let probes = names.iter().zip(&comparison.probes).map(|(name, (place, rows))| {
            let [x_mm, z_mm] = place.map(|length| crate::formats::job::millimetres(length.into()));
            Probe { name: name.to_string(), x_mm, z_mm, errors: Errors::of(rows).into() }
        });
        Self {
            energy_scale: decimal(comparison.energy, 1.0),
            r2_temperature: comparison.overall.r2(),
            r2_pool_area: if comparison.pool_area.is_empty() {
                r2_molten_points
            } else {
                Errors::of(&comparison.pool_area).r2()
            },
            r2_molten_points,
            overall: comparison.overall.into(),
            hot: comparison.hot.into(),
            between_points: comparison.scattered.into(),
            probes: probes.collect(),
        }
    }
}

impl Summary {
    /// Of a training on these energies, with these counts of training and validation samples.
    pub fn new(check: Scores, sweep: Vec<Scores>, training: &Training, energies: &[f32], counts: [usize; 2]) -> Self {
        Self {
            version: VERSION,
            check,
            trained_energy_scales: energies.iter().map(|&energy| decimal(energy, 1.0)).collect(),
            training_samples: counts[0],
            validation_samples: counts[1],
            epochs: training.losses.len(),
            best_epoch: training.best_epoch(),
            losses_k2: training.losses.iter().map(|losses| [losses.training, losses.validation]).collect(),
            sweep,
        }
    }

    /// The file's contents.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every score can be written") + "\n"
    }
}
