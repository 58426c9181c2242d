//! The hyperparameters that a fit varies, with their bounds and priors.
//!
//! Inputs run from 0 to 1 and outputs have unit variance, so one set of priors serves every problem.

use super::dataset::{Dataset, Noise};
use super::fit::Method;
use super::kernel::{Layer, RIPPLE};
use super::observations::Observations;

/// The least noise variance that a search reaches. It is far below what any jitter can see.
const QUIET: f64 = 1e-12;

/// A hyperparameter of a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Rho,
    Variance,
    Slope,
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
            Self::Slope => &mut layer.slope_variance,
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

    /// The same parameter of a layer that stands alone.
    pub fn alone(self) -> Self {
        Self { level: 0, ..self }
    }

    /// About how far the prior lets it move.
    pub fn width(&self) -> f64 {
        match self.prior {
            Prior::Normal { sd: width, .. } | Prior::Heavy { scale: width, .. } => width,
            Prior::Flat | Prior::Slope(_) => 0.25 * (self.bounds[1] - self.bounds[0]),
        }
    }

    /// The prior's cost at `x`, and its derivative.
    pub fn cost(&self, x: f64) -> (f64, f64) {
        self.prior.cost(x)
    }
}

/// The layer above `below` at its first start, and the parameters that vary it.
///
/// An upper layer is expected to be smaller than the lowest, and to vary where and how the one below it does.
pub fn of_level(dataset: &Dataset, seen: &Observations, below: &[Layer], method: Method) -> (Layer, Vec<Parameter>) {
    let (level, inputs, regularised) = (below.len(), dataset.inputs.len(), method == Method::Regularised);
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
    let around = |centre: f64, reach: f64| [centre - reach, centre + reach];
    let logarithm = |sd: f64| (sd * sd).clamp(QUIET, 1e6).ln();
    let noise = dataset.levels[level].noise;
    let remainder =
        if let Noise::Remainder(share) = noise { Some(logarithm(share * seen.relative_size(level))) } else { None };
    let scale = seen.instants.iter().map(|instant| instant.scales[level]).fold(0.0, f64::max);
    let floor = match noise {
        Noise::AtLeast(sd) if scale > 0.0 => logarithm(sd / scale),
        _ => remainder.unwrap_or(QUIET.ln()),
    };
    if noise != Noise::None {
        let ceiling = if noise == Noise::Ripple { RIPPLE.ln() } else { floor.max(0.0) + 2.0 };
        // Noise must earn its place: a few exact rows can always be taken for noisy ones.
        let prior = if remainder.is_some() { Prior::Flat } else { Prior::Slope(0.15) };
        vary(Slot::Noise, [floor, ceiling], around(floor.max(f64::min(ceiling - 3.0, -8.0)), 3.0), prior);
    }
    if level > 0 && remainder.is_none() {
        vary(Slot::Rho, [-30.0, 30.0], [0.0, 2.0], Prior::Heavy { centre: 1.0, scale: 1.0 });
    }

    let mut normal =
        |slot, bounds, reach, (centre, sd)| vary(slot, bounds, around(centre, reach), Prior::Normal { centre, sd });
    match remainder {
        Some(least) => normal(Slot::Variance, [least, 15.0], 1.0, (least, 1.0)),
        None => normal(Slot::Variance, [-25.0, 12.0], 2.0, (if level == 0 { 0.5 } else { -1.5 }, 3.0)),
    }
    let shaped = regularised && remainder.is_none();
    // Points lie further apart among more inputs.
    let diagonal = 0.5 * (active.len().max(1) as f64).ln();
    for &input in &active {
        let (length, warp) = match below.last().filter(|below| regularised && below.lengths[input].is_finite()) {
            Some(below) => ((0.4 * diagonal + 0.6 * below.lengths[input].ln(), 0.7), (below.warps[input], 1.2)),
            None if level == 0 => ((diagonal - 1.0, 1.5), (0.0, 0.55)),
            None => ((diagonal, 1.5), (0.0, 0.55)),
        };
        normal(Slot::Length(input), [-6.0, 9.0], 1.5, length);
        if shaped {
            normal(Slot::Warp(input), [-7.0, 7.0], 0.0, warp);
        }
    }
    if shaped {
        normal(Slot::Roughness, [-14.0, 0.0], 0.0, if level == 0 { (-1.5, 3.0) } else { (-1.0, 2.0) });
        if level > 0 {
            normal(Slot::Slope, [-25.0, 6.0], 3.0, (0.0, 4.0));
        }
    }

    let mut layer = Layer {
        rho: 1.0,
        variance: 1.0,
        offset_variance: if shaped { 4.0 } else { 0.0 },
        slope_variance: 0.0,
        roughness: 1.0,
        lengths: vec![f64::INFINITY; inputs],
        warps: below.last().map_or(vec![0.0; inputs], |below| below.warps.clone()),
        noise: 0.0,
        // Rounding moves a variance by about 1e-14 of the prior, so the least one must be far above that.
        jitter: 1e-11,
    };
    for parameter in &parameters {
        parameter.alone().set(std::slice::from_mut(&mut layer), 0.5 * (parameter.starts[0] + parameter.starts[1]));
    }
    (layer, parameters)
}
