//! The high fidelity: nonlinear transient conduction in three dimensions, with added material.
//!
//! One finite-volume solver serves a track, a part and a 2-D section. `docs/solver.md` has the method.

mod bead;
mod conduction;
mod enthalpy;
mod extents;
mod grid;
mod level;
mod losses;
mod outline;
mod polynomial;
mod refinement;
mod route;
mod run;
mod sampler;
mod shape;
mod sizing;
mod skyline;
mod solid;
mod solver;
mod source;
mod stages;
mod tile;
mod track;
mod transfer;

pub use route::Route;
pub use solver::{Effort, EnergyBalance};
pub use track::simulate_track;
