//! A `[toolpath]` job: simulate the user's program, plan its powers and verify the plan.

mod probes;
mod simulate;
mod simulation;

pub use simulate::{Request, simulate};
pub use simulation::{Simulation, as_played};
