//! Models of the user's own tables: training, prediction and the next runs to make.

mod predict;
mod suggest;
mod train;

pub use predict::{predict, stream};
pub use suggest::{Wish, suggest};
pub use train::{Training, train};
