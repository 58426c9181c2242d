//! What the beam works on, and how it loses heat.

/// The solid that is there before the beam comes on. Its top face is `z = 0`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A box. A track runs along `+x` on the middle of its top face.
    Block {
        /// The corner of least `x` and `y`, m.
        origin: [f64; 2],
        /// m.
        size: [f64; 3],
    },
    /// The first layer's beads extruded downwards: a blade under repair.
    Outline {
        /// m.
        depth: f64,
        /// Whether what closed tracks of the first layer enclose is solid too.
        filled: bool,
    },
}

impl Shape {
    /// From the top face to the bottom one, m.
    pub fn depth(&self) -> f64 {
        match *self {
            Self::Block { size, .. } => size[2],
            Self::Outline { depth, .. } => depth,
        }
    }
}

/// What happens at the bottom face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottom {
    /// It is held at the initial temperature.
    Fixed,
    /// It loses heat like the other faces.
    Free,
}

/// What the beam works on, and how it loses heat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Substrate {
    /// Its form.
    pub shape: Shape,
    /// K, at the start. Added material is born at it too.
    pub temperature: f64,
    /// K, of the gas and the surroundings. Below `temperature` for a preheated part.
    pub ambient: f64,
    /// The bottom face.
    pub bottom: Bottom,
    /// W/(m² K), on every free surface.
    pub convection: f64,
    /// W/(m² K), added under the nozzle while the beam is on.
    pub forced_convection: f64,
    /// m. The forced convection falls with distance `r` from the beam as `exp(-r² / radius²)`.
    pub forced_convection_radius: f64,
    /// Of every free surface, in [0, 1].
    pub emissivity: f64,
}
