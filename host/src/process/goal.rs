//! What a plan aims for, and the limits it must keep.

/// The powers and speeds that a plan may use, each as `[least, most]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    /// W, with `least < most`.
    pub power: [f64; 2],
    /// m/s, above 0; the ends may be equal. A track always has it. A part has it only if the
    /// planner may change feeds.
    pub speed: Option<[f64; 2]>,
}

/// How a surrogate's hyperparameters are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fit {
    /// The fit with honest intervals.
    #[default]
    Default,
    /// Plain maximum likelihood.
    MaximumLikelihood,
}

/// The cheap level of a track's forward map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LowFidelity {
    /// An analytic model that knows the block's faces.
    #[default]
    Block,
    /// The plain Eagar-Tsai half-space.
    HalfSpace,
}

/// How many simulations to spend. What is absent is the workflow's to choose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Design {
    /// In the first design.
    pub low_fidelity_runs: Option<usize>,
    /// In the first design.
    pub high_fidelity_runs: Option<usize>,
    /// The budget of further high-fidelity runs for the search.
    pub optimisation_runs: Option<usize>,
    /// What the low-fidelity runs are.
    pub low_fidelity: LowFidelity,
    /// How to fit them.
    pub fit: Fit,
}

/// The depth that a track must hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrackTarget {
    /// m.
    pub depth: f64,
    /// m.
    pub tolerance: f64,
    /// s. The tolerance applies from here on.
    pub settle: f64,
    /// m/s. Without it the planner chooses speeds too.
    pub speed: Option<f64>,
}

/// What a part's target is a size of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The deepest point that a pass melts, down from the top of its bead.
    FusionDepth,
    /// The pool's extent across the direction of travel.
    PoolWidth,
}

/// The size that a part's passes must hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PartTarget {
    /// Which size.
    pub measure: Measure,
    /// m.
    pub size: f64,
    /// m.
    pub tolerance: f64,
    /// m. The tolerance is waived this near a beam-on, a beam-off or a reversal.
    pub settle: f64,
    /// In a settle zone, power is at most this times the settled power beside it.
    pub max_boost: f64,
    /// K. The hottest that the part may be when a layer starts.
    pub max_interlayer_temperature: Option<f64>,
    /// Whether growth must be columnar. If so, the material has its criterion.
    pub columnar: bool,
}

/// What the machine can do. The default is no limit, and no added dwell.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// W/s, the fastest that power may change while the beam is on.
    pub slew: Option<f64>,
    /// s, from a command to the light.
    pub latency: f64,
    /// W. Every power is a multiple of it.
    pub power_step: Option<f64>,
    /// m, the shortest move that splitting may leave.
    pub shortest_block: f64,
    /// s, the longest dwell that may be added between two layers.
    pub max_dwell: f64,
}

/// How often a part's power may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Resolution {
    /// Anywhere along a track.
    #[default]
    Segment,
    /// At each beam-on.
    Track,
    /// At each layer.
    Layer,
}

/// A place whose temperature is recorded, like a thermocouple's.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    /// The user's name for it.
    pub name: String,
    /// m.
    pub position: [f64; 3],
}
