//! What is being built and how: plain types in SI units, with no input or output.
//!
//! `z` points up and the substrate's top face is `z = 0`.

pub mod alloys;
mod beam;
pub mod goal;
mod material;
mod pool;
mod property;
mod schedule;
mod substrate;
mod toolpath;

pub use beam::{Beam, Profile};
pub use material::{Columnar, ConstantProperties, LatentHeat, Material};
pub use pool::Pool;
pub use property::Property;
pub use schedule::{Knot, Schedule, Track};
pub use substrate::{Bottom, Shape, Substrate};
pub use toolpath::{Bead, Move, PowerStep, Toolpath};

/// Everything that a simulation needs besides the beam's path.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    /// The alloy of the substrate and of anything added to it.
    pub material: Material,
    /// The heat source.
    pub beam: Beam,
    /// What the beam works on, and how it loses heat.
    pub substrate: Substrate,
}
