//! The hyperparameters that a fit varies, with their bounds and priors.
//!
//! Inputs run from 0 to 1 and outputs have unit variance, so one set of priors serves every problem.

use super::dataset::{Dataset, Noise};
use super::fit::Method;
use super::kernel::Layer;
use super::observations::Observations;

/// The least noise variance that a search reaches. It is far below what any jitter can see.
const QUIET: f64 = 1e-12;

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// A hyperparameter of a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Rho,
    Variance,
    Roughness,
    Length(usize),
    Warp(usize),
    Noise,
}

impl Slot {
    pub fn of(self, layer: &mut Layer) -> &mut f64 {
        match self {
            Self::Rho => &mut layer.rho,
            Self::Variance => &mut layer.variance,
            Self::Roughness => &mut layer.roughness,
            Self::Length(input) => &mut layer.lengths[input],
            Self::Warp(input) => &mut layer.warps[input],
            Self::Noise => &mut layer.noise,
        }
    }

    /// Whether the search moves in its logarithm.
    fn is_logarithmic(self) -> bool {
        !matches!(self, Self::Rho | Self::Warp(_))
    }
}

/// A prior on a coordinate of the search.
#[derive(Clone, Copy)]
enum Prior {
    Flat,
    Normal {
        centre: f64,
        sd: f64,
    },
    /// Student's t with 3 degrees of freedom, which yields to rows that disagree with it.
    Heavy {
        centre: f64,
        scale: f64,
    },
    /// A cost in proportion to the coordinate.
    Slope(f64),
}

impl Prior {
    /// The negative log density, less a constant, and its derivative.
    fn cost(self, x: f64) -> (f64, f64) {
        match self {
            Self::Flat => (0.0, 0.0),
            Self::Normal { centre, sd } => (0.5 * ((x - centre) / sd).powi(2), (x - centre) / (sd * sd)),
            Self::Heavy { centre, scale } => {
                let (step, width) = (x - centre, 3.0 * scale * scale);
                (2.0 * (step * step / width).ln_1p(), 4.0 * step / (width + step * step))
            }
            Self::Slope(slope) => (slope * x, slope),
        }
    }
}

/// One coordinate of the search.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub level: usize,
    pub slot: Slot,
    pub bounds: [f64; 2],
    /// Starts are drawn from this range, and the first is at its middle.
    pub starts: [f64; 2],
    prior: Prior,
}

impl Parameter {
    pub fn get(&self, layers: &mut [Layer]) -> f64 {
        let value = *self.slot.of(&mut layers[self.level]);
        if self.slot.is_logarithmic() { value.ln() } else { value }
    }

    pub fn set(&self, layers: &mut [Layer], x: f64) {
        *self.slot.of(&mut layers[self.level]) = if self.slot.is_logarithmic() { x.exp() } else { x };
    }

    /// The derivative by the coordinate `x`, from those by the raw hyperparameters.
    pub fn slope(&self, gradient: &mut [Layer], x: f64) -> f64 {
        *self.slot.of(&mut gradient[self.level]) * if self.slot.is_logarithmic() { x.exp() } else { 1.0 }
    }

    /// The prior's cost at `x`, and its derivative.
    pub fn cost(&self, x: f64) -> (f64, f64) {
        self.prior.cost(x)
    }
}

/// A level's layer at its first start, and the parameters that vary it.
pub fn of_level(dataset: &Dataset, seen: &Observations, level: usize, method: Method) -> (Layer, Vec<Parameter>) {
    let regularised = method == Method::Regularised;
    let inputs = dataset.inputs.len();
    let varies = |&input: &usize| {
        let rows = (0..seen.sites.len()).filter(|&row| dataset.levels[seen.sites.levels[row]].has_input(input));
        let mut values = rows.filter(|&row| seen.sites.levels[row] <= level).map(|row| seen.sites.point(row)[input]);
        values.next().is_some_and(|first| values.any(|value| value != first))
    };
    let active: Vec<_> = (0..inputs).filter(varies).collect();
    let mut parameters = Vec::new();
    let mut vary = |slot, bounds, starts, prior| {
        let prior = if regularised { prior } else { Prior::Flat };
        parameters.push(Parameter { level, slot, bounds, starts, prior });
    };

    // Points lie further apart among more inputs.
    let diagonal = 0.5 * (active.len().max(1) as f64).ln();
    let (variance, variance_sd, length, length_sd, warp_sd) = match level {
        0 => (knob("V0", 0.5), knob("V0S", 3.0), diagonal + knob("L0", -1.0), knob("L0S", 1.5), knob("W0S", 1.0)),
        _ => (knob("V1", -2.0), knob("V1S", 3.0), diagonal + knob("L1", 0.0), knob("L1S", 1.2), knob("W1S", 0.7)),
    };
    if level > 0 {
        vary(Slot::Rho, [-30.0, 30.0], [0.0, 2.0], Prior::Heavy { centre: 1.0, scale: knob("RS", 0.5) });
    }
    let around = |centre: f64, reach: f64| [centre - reach, centre + reach];
    vary(Slot::Variance, [-25.0, 12.0], around(variance, 2.0), Prior::Normal { centre: variance, sd: variance_sd });
    for &input in &active {
        vary(Slot::Length(input), [-6.0, 9.0], around(length, 1.5), Prior::Normal { centre: length, sd: length_sd });
    }
    if regularised {
        let centre = knob("G", -1.5);
        vary(Slot::Roughness, [-14.0, 0.0], around(centre, 0.0), Prior::Normal { centre, sd: knob("GS", 3.0) });
        for &input in &active {
            vary(Slot::Warp(input), [-7.0, 7.0], [0.0; 2], Prior::Normal { centre: 0.0, sd: warp_sd });
        }
    }
    let scale = seen.instants.iter().map(|instant| instant.scales[level]).fold(0.0, f64::max);
    let floor = match dataset.levels[level].noise {
        Noise::None => None,
        Noise::AtLeast(sd) if scale > 0.0 => Some((sd / scale).powi(2).clamp(QUIET, 1e6).ln()),
        _ => Some(QUIET.ln()),
    };
    if let Some(floor) = floor {
        // Noise must earn its place: a few exact rows can always be taken for noisy ones.
        let start = around(floor.max(knob("N0", -8.0)), 3.0);
        vary(Slot::Noise, [floor, floor.max(0.0) + 2.0], start, Prior::Slope(knob("NS", 0.1)));
    }

    let mut layer = Layer {
        rho: 1.0,
        variance: 1.0,
        offset_variance: if regularised { knob("OV", 4.0) } else { 0.0 },
        roughness: 1.0,
        lengths: vec![f64::INFINITY; inputs],
        warps: vec![0.0; inputs],
        noise: 0.0,
        jitter: knob("J", 1e-12),
    };
    for parameter in &parameters {
        let middle = 0.5 * (parameter.starts[0] + parameter.starts[1]);
        Parameter { level: 0, ..*parameter }.set(std::slice::from_mut(&mut layer), middle);
    }
    (layer, parameters)
}

impl Parameter {
    /// The same parameter of a layer that stands alone.
    pub fn alone(self) -> Self {
        Self { level: 0, ..self }
    }
}
