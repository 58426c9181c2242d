//! Models of the user's own tables: training, prediction and the next runs to make.

mod predict;
mod train;

pub use predict::{predict, stream};
pub use train::{Training, train};
