//! The temperature of a layered build at any place, time and input energy, from a feed-forward network.
//!
//! A [`Study`] simulates the build as a 2-D section. [`Samples`] of its histories feed [`Training`], which
//! gives a [`Model`]. The features and the network itself are defined in `meltmap_core::network`.

mod adam;
mod aligned;
pub mod layout;
mod model;
mod optimise;
mod pass;
mod pool;
mod product;
mod samples;
mod scores;
mod study;
mod training;

pub use model::{Model, Thermometer};
pub use optimise::{Optimum, PoolTarget};
pub use pass::BLOCK;
pub use samples::{Block, History, Sample, Samples, Sampling};
pub use scores::{Comparison, Errors};
pub use study::Study;
pub use training::{Losses, Regimen, Training};
