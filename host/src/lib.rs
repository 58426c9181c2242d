//! Process planning for laser directed energy deposition.
//!
//! Data flows one way: a job goes through [`thermal`] simulation to a [`surrogate`] of the melt
//! pool, then to a [`plan`] that holds its depth, and out as a machine program or an image for
//! `meltmap-core`. [`workflow`] is the front door. Every quantity is in SI units.
//!
//! The melt pool of the example job at 800 W and 1 mm/s, after 10 s:
//!
//! ```
//! use meltmap::formats::job::Job;
//! use meltmap::process::Schedule;
//! use meltmap::thermal::analytic::Analytic;
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/jobs/track.toml");
//! let job = Job::read(path.as_ref())?;
//! let schedule = Schedule::constant(800.0, 1e-3, 10.0)?;
//! let pool = Analytic::half_space(&job.setup).pool(&schedule, 10.0)?;
//! assert!((0.5e-3..2e-3).contains(&pool.depth));
//! # Ok::<(), meltmap::Error>(())
//! ```
//!
//! The whole of `meltmap run` for that job:
//!
//! ```no_run
//! use meltmap::{formats::job::Job, progress::Silent, workflow};
//!
//! let job = Job::read("job.toml".as_ref())?;
//! workflow::track::run(&job, None, "out".as_ref(), &Silent)?;
//! # Ok::<(), meltmap::Error>(())
//! ```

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
