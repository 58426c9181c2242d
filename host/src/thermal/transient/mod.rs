//! The high fidelity: nonlinear transient conduction in three dimensions, with added material.
//!
//! One finite-volume solver serves a track, a part and a 2-D section. `docs/solver.md` has the method.

mod bead;
mod build;
mod conduction;
mod enthalpy;
mod extents;
mod grid;
mod level;
mod losses;
mod outline;
mod part;
mod polynomial;
mod refinement;
mod route;
mod run;
mod sampler;
mod section;
mod shape;
mod sizing;
mod skyline;
mod snapshot;
mod solid;
mod solver;
mod source;
mod stages;
mod support;
mod thermometer;
mod tile;
mod track;
mod transfer;
mod watch;

pub use build::Build;
pub use part::{Options, Part, Site};
pub use route::Route;
pub use run::BIRTH_LEAD;
pub use section::{Section, follow_section};
pub use snapshot::Cell;
pub use solver::{Effort, EnergyBalance};
pub use track::simulate_track;
pub use watch::{Front, Reading};
