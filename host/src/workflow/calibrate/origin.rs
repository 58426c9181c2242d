//! Where a model's rows came from, which decides how a plan may use it.

use serde::{Deserialize, Serialize};

use super::plate::Physics;
use super::trend::Trend;
use crate::formats::summary::digest;
use crate::process::{Beam, Profile, Setup};
use crate::surrogate::Model;
use crate::{Error, Result};

/// The key of the model's note.
const NOTE: &str = "origin";

/// Where a model's rows came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The user's own tables.
    Tables,
    /// A job's simulations.
    Simulated {
        /// The digest of its material, beam and substrate.
        setup: String,
    },
    /// Measured cross-sections over a job's simulations.
    Calibrated {
        /// The digest of the job's material.
        material: String,
        /// As fitted.
        absorptivity: f64,
        /// The fitted size of the beam over the stated one.
        beam_scale: f64,
        /// For each output, what the simulations were multiplied by.
        trends: Vec<Trend>,
    },
}

impl Origin {
    /// Of a model that is trained on simulations of `setup`.
    pub fn simulated(setup: &Setup) -> Self {
        Self::Simulated { setup: digest(format!("{setup:?}").as_bytes()) }
    }

    /// Of a model whose simulations are of the material of `setup`, with these fitted values.
    pub(super) fn calibrated(setup: &Setup, Physics { absorptivity, beam_scale }: Physics, trends: Vec<Trend>) -> Self {
        Self::Calibrated { material: material_digest(setup), absorptivity, beam_scale, trends }
    }

    /// What a model says of itself.
    pub fn of(model: &Model) -> Self {
        model.notes.get(NOTE).and_then(|note| serde_json::from_str(note).ok()).unwrap_or(Self::Tables)
    }

    /// Writes this into a model's notes.
    pub fn record(&self, model: &mut Model) {
        model.notes.insert(NOTE.into(), serde_json::to_string(self).expect("it has only text and numbers"));
    }

    /// What to simulate when planning a job of `setup` with this model: the job's own, with any
    /// fitted values in place. A model of something else is refused.
    pub fn setup(&self, setup: &Setup) -> Result<Setup> {
        match *self {
            Self::Simulated { .. } if *self != Self::simulated(setup) => Err(Error::input(
                "the model was trained on another [material], [beam] or [substrate] than the job's; train it again",
            )),
            Self::Calibrated { ref material, absorptivity, beam_scale, .. } => {
                if *material != material_digest(setup) {
                    return Err(Error::input("the model was calibrated for another [material] than the job's"));
                }
                Ok(with_beam(setup, absorptivity, beam_scale * setup.beam.sigma()))
            }
            _ => Ok(setup.clone()),
        }
    }
}

fn material_digest(setup: &Setup) -> String {
    digest(format!("{:?}", setup.material).as_bytes())
}

/// `setup` with another absorptivity, and its beam scaled to a second-moment radius of `sigma` metres.
pub fn with_beam(setup: &Setup, absorptivity: f64, sigma: f64) -> Setup {
    let profile = match setup.beam.profile {
        Profile::Gaussian { .. } => Profile::Gaussian { sigma },
        Profile::TopHat { .. } => Profile::TopHat { radius: 2.0 * sigma },
    };
    Setup { beam: Beam { profile, absorptivity, ..setup.beam }, ..setup.clone() }
}
