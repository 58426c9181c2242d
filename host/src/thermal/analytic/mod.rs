//! The low fidelity: heat conduction at constant properties, as an integral over the beam's past.
//!
//! Heat laid down `τ` seconds ago has spread into a Gaussian, so the temperature rise is
//!
//! `θ(x, y, z) = ∫ A P(t - τ) / ρc · X(x - x_beam(t - τ)) Y(y) Z(z) dτ`,
//!
//! where `X` and `Y` have the variance `2aτ + σ²` and `Z` has `2aτ + penetration² / 6`. In a
//! half-space under a surface beam this is the equation of Eagar and Tsai. In a block, each factor
//! gains its mirror images.

mod extent;
mod history;
mod mirror;
mod plane;
mod response;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;

use history::{History, Puff};
use mirror::Axis;
use plane::Plane;
pub use response::DepthResponse;

use crate::Result;
use crate::process::{Bottom, Pool, Property, Schedule, Setup, Shape};

/// How much of the latent heat counts towards the block's mean diffusivity.
const LATENT_SHARE: f64 = 0.5;

/// A linear model of one straight track. A top-hat beam becomes the Gaussian of equal D4σ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Analytic {
    /// m²/s.
    diffusivity: f64,
    /// The volume that a joule from the laser would bring to the liquidus, m³/J.
    melt_volume: f64,
    /// `2σ²`, m².
    beam_spread: f64,
    /// `penetration² / 3`, m².
    depth_spread: f64,
    /// Along the track from its start, across it from the centre line, and down from the top.
    axes: [Axis; 3],
}

impl Analytic {
    /// Eagar-Tsai: a half-space with the material's constant properties.
    pub fn half_space(setup: &Setup) -> Self {
        let initial = setup.substrate.temperature;
        let constants = setup.material.constant_properties(initial);
        let melting_heat = constants.heat_capacity * (setup.material.liquidus - initial);
        Self::unbounded(setup, constants.diffusivity(), melting_heat)
    }

    /// The substrate's own block, with a track that starts `start` metres from its end. Mirror
    /// sources stand for its faces, which lose no heat unless the bottom is fixed.
    ///
    /// The model is linear in Kirchhoff's potential `∫ k dT`, which is exact for a steady field
    /// whatever `k(T)`. Only the diffusivity is an average.
    pub fn block(setup: &Setup, start: f64) -> Self {
        let Setup { material, substrate, .. } = setup;
        let (initial, liquidus) = (substrate.temperature, material.liquidus);
        let mean = |property: &Property| property.mean(initial, liquidus);
        // Melting takes latent heat at the pool's front and freezing gives it back at the rear.
        let latent = material.latent_heat.map_or(0.0, |latent| LATENT_SHARE * latent.per_mass);
        let melting_heat = mean(&material.density) * (mean(&material.specific_heat) * (liquidus - initial) + latent);
        let potential = mean(&material.conductivity) * (liquidus - initial);
        let mut model = Self::unbounded(setup, potential / melting_heat, melting_heat);
        if let Shape::Block { size: [length, width, _], .. } = substrate.shape {
            model.axes[0] = Axis::Ends { first: -start, last: length - start };
            model.axes[1] = Axis::Slab { reach: width / 2.0, fixed: false };
        }
        model.axes[2] = Axis::Slab { reach: substrate.shape.depth(), fixed: substrate.bottom == Bottom::Fixed };
        model
    }

    fn unbounded(setup: &Setup, diffusivity: f64, melting_heat: f64) -> Self {
        Self {
            diffusivity,
            melt_volume: setup.beam.absorptivity / melting_heat,
            beam_spread: 2.0 * setup.beam.sigma().powi(2),
            depth_spread: setup.beam.penetration.powi(2) / 3.0,
            axes: [Axis::Open; 3],
        }
    }

    /// The pool at each of `times`.
    pub fn pools(&self, schedule: &Schedule, times: &[f64]) -> Result<Vec<Pool>> {
        times.iter().map(|&time| self.pool(schedule, time)).collect()
    }

    /// The extents of everything molten at `time`.
    pub fn pool(&self, schedule: &Schedule, time: f64) -> Result<Pool> {
        let history = History::new(self, schedule, time, self.oldest_age(schedule, time));
        let surface = Plane::new(self, &history, f64::INFINITY, 1)?;
        let Some(trace) = extent::trace(&surface) else { return Ok(Pool::default()) };
        let half_width = extent::reach(&surface, &trace, trace.half_width_guess());

        // The temperature falls no faster than the beam's strongest flux drives it.
        let steepest = history.most_power() * self.melt_volume / (self.diffusivity * self.beam_spread * PI);
        let least_depth = (trace.peak - 1.0) / steepest;
        let section = Plane::new(self, &history, least_depth, 2)?;
        let depth = extent::reach(&section, &trace, (3.0 * least_depth).min(0.8 * half_width.size));
        Ok(Pool {
            depth: depth.size,
            width: 2.0 * half_width.size,
            length: trace.front - trace.rear,
            limited: [depth.limited, half_width.limited, trace.limited],
        })
    }

    /// The temperature rise at `time` as a share of the rise to the liquidus. `point` is in
    /// metres: along the track from its start, across from the centre line, and down from the top.
    ///
    /// For [`Analytic::block`] it is the share of Kirchhoff's potential, which is the same thing
    /// at constant conductivity.
    pub fn rise(&self, schedule: &Schedule, time: f64, point: [f64; 3]) -> Result<f64> {
        let puffs = History::new(self, schedule, time, time).puffs(point[2])?;
        Ok(puffs.iter().map(|puff| puff.power * self.rise_per_watt(puff, point)[0]).sum())
    }

    /// What one puff adds at `point` for each watt, and how that changes as the puff moves ahead and
    /// as the point moves down.
    fn rise_per_watt(&self, puff: &Puff, point: [f64; 3]) -> [f64; 3] {
        // Source and point may swap places, which makes the slope along `x` the puff's own.
        let (centres, places) = ([point[0], 0.0, 0.0], [puff.position, point[1], point[2]]);
        let spreads = self.spreads(puff.age);
        let [x, y, z] = [0, 1, 2].map(|i| self.axes[i].density(centres[i], spreads[i], places[i]));
        [x[0] * z[0], x[1] * z[0], x[0] * z[1]].map(|product| product * y[0] * self.strength(puff))
    }

    /// The volume that a puff would melt for each watt, doubled as the top face reflects it, m³/W.
    fn strength(&self, puff: &Puff) -> f64 {
        2.0 * self.melt_volume * puff.duration
    }

    /// Twice the variance along each axis of heat that is `age` seconds old, m².
    fn spreads(&self, age: f64) -> [f64; 3] {
        let diffused = 4.0 * self.diffusivity * age;
        [diffused + self.beam_spread, diffused + self.beam_spread, diffused + self.depth_spread]
    }

    /// The age past which heat no longer reaches the pool, s.
    fn oldest_age(&self, schedule: &Schedule, time: f64) -> f64 {
        let knots = schedule.knots().iter();
        let (power, speed) = knots.fold((0.0, f64::INFINITY), |(p, v), knot| (knot.power.max(p), knot.speed.min(v)));
        if self.axes != [Axis::Open; 3] || speed == 0.0 {
            return time;
        }
        // Rosenthal's point source has the longest tail. Heat four spreads behind it adds e⁻¹⁶ of
        // its peak: solve `speed age = tail + 4 √(4 a age)`, with the beam's size in the tail.
        let tail = power * self.melt_volume / (2.0 * PI * self.diffusivity) + 7.0 * self.beam_spread.sqrt();
        let half = 4.0 * self.diffusivity.sqrt();
        time.min(((half + (half * half + speed * tail).sqrt()) / speed).powi(2))
    }
}
