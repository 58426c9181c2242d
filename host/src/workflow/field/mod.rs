//! The temperature network: training it, asking it, and choosing an input energy with it.

mod optimise;
mod paraview;
mod predict;
mod simulate;
mod train;

pub use optimise::{Wish, optimise};
pub use paraview::paraview;
pub use predict::{pool, predict};
pub use simulate::{simulate, simulate_pool};
pub use train::{Data, train};
