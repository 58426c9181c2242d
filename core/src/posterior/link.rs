//! How an output follows from the Gaussian process that models it.

use serde::{Deserialize, Serialize};

/// The function from a process's value `f` to the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// `f`.
    Identity,
    /// `max(f, 0)`: a size that grows in proportion from the edge where it begins, like a depth.
    Ramp,
    /// `√max(f, 0)`: a size that leaps from that edge, like a width.
    Root,
    /// `exp f`: a quantity whose errors are proportional.
    Exponential,
}

impl Link {
    /// The output where the process is `latent`.
    pub fn output(self, latent: f64) -> f64 {
        match self {
            Self::Identity => latent,
            Self::Ramp | Self::Root if latent <= 0.0 => 0.0,
            Self::Ramp => latent,
            Self::Root => libm::sqrt(latent),
            Self::Exponential => libm::exp(latent),
        }
    }

    /// The process's value where the output is `output`.
    pub fn latent(self, output: f64) -> f64 {
        match self {
            Self::Identity | Self::Ramp => output,
            Self::Root => output * output,
            Self::Exponential => libm::log(output),
        }
    }

    /// The output's standard deviation. Through a curved link it is half the central 68% interval.
    pub fn sd(self, latent_mean: f64, latent_sd: f64) -> f64 {
        match self {
            Self::Identity | Self::Ramp => latent_sd,
            _ => 0.5 * (self.output(latent_mean + latent_sd) - self.output(latent_mean - latent_sd)),
        }
    }
}
