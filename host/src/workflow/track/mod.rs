//! A `[track]` job: simulate it, learn its forward map, plan its power and verify the plan.

mod forward;
mod given;
mod plan;
mod search;
mod simulate;
mod solver;
mod verdict;

pub use forward::{Forward, design_runs, simulate_level, train};
pub use plan::run;
pub use simulate::{Fidelity, Runs, simulate};
pub use solver::{Solver, score};
