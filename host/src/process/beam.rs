//! The laser as a heat source.

/// How the beam's power is spread over its spot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Profile {
    /// Intensity `exp(-r² / 2σ²) / 2πσ²`.
    Gaussian {
        /// σ, m.
        sigma: f64,
    },
    /// Even intensity over a disc.
    TopHat {
        /// m.
        radius: f64,
    },
}

/// The laser as a heat source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beam {
    /// The spot.
    pub profile: Profile,
    /// The share of the power that becomes heat, in (0, 1].
    pub absorptivity: f64,
    /// m. At 0 the beam heats the surface; otherwise heating falls with depth `d` as
    /// `exp(-3 d² / penetration²)` (Goldak's convention).
    pub penetration: f64,
}

impl Beam {
    /// The second-moment radius σ along one axis, m: a quarter of the D4σ diameter.
    pub fn sigma(&self) -> f64 {
        match self.profile {
            Profile::Gaussian { sigma } => sigma,
            Profile::TopHat { radius } => radius / 2.0,
        }
    }
}
