//! An alloy's thermal properties.

use super::Property;

/// An alloy's thermal properties.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// What reports call it.
    pub name: String,
    /// K. The melt pool is everything at or above it.
    pub liquidus: f64,
    /// W/(m K).
    pub conductivity: Property,
    /// kg/m³.
    pub density: Property,
    /// J/(kg K), without latent heat.
    pub specific_heat: Property,
    /// The heat of melting, if it is modelled.
    pub latent_heat: Option<LatentHeat>,
    /// Multiplies the conductivity above the liquidus, standing in for Marangoni flow.
    pub liquid_conductivity_factor: f64,
    /// Published constants for the low fidelity: conductivity, density, specific heat. Each that
    /// is absent is the mean of its table.
    pub published_constants: [Option<f64>; 3],
    /// When growth is columnar, if that is known.
    pub columnar: Option<Columnar>,
}

/// Heat taken up evenly from the solidus to the liquidus.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LatentHeat {
    /// K, below the liquidus.
    pub solidus: f64,
    /// J/kg.
    pub per_mass: f64,
}

/// Growth is columnar while `G^exponent / V` exceeds `limit`, in SI units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Columnar {
    /// n.
    pub exponent: f64,
    /// (K/m)ⁿ s/m.
    pub limit: f64,
}

/// The properties of a linear model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConstantProperties {
    /// W/(m K).
    pub conductivity: f64,
    /// Density times specific heat, J/(m³ K).
    pub heat_capacity: f64,
}

impl ConstantProperties {
    /// m²/s.
    pub fn diffusivity(&self) -> f64 {
        self.conductivity / self.heat_capacity
    }
}

impl Material {
    /// The constants that the low fidelity uses for a part that starts at `initial` kelvin.
    pub fn constant_properties(&self, initial: f64) -> ConstantProperties {
        let tables = [&self.conductivity, &self.density, &self.specific_heat];
        let [conductivity, density, specific_heat] =
            [0, 1, 2].map(|i| self.published_constants[i].unwrap_or_else(|| tables[i].mean(initial, self.liquidus)));
        ConstantProperties { conductivity, heat_capacity: density * specific_heat }
    }
}
