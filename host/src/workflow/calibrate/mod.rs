//! Fitting a job's physics to measured cross-sections.

mod origin;

pub use origin::{Origin, with_beam};
