//! Process planning for laser directed energy deposition.
//!
//! Data flows one way: a job goes through [`thermal`] simulation to a [`surrogate`] of the melt
//! pool, then to a [`plan`] that holds its depth, and out as a machine program or an image for
//! `meltmap-core`. [`workflow`] is the front door. Every quantity is in SI units.

pub mod cli;
mod error;
pub mod field;
pub mod formats;
pub mod plan;
pub mod process;
pub mod progress;
pub mod report;
pub mod surrogate;
pub mod thermal;
pub mod workflow;

pub use error::{Error, Result};
