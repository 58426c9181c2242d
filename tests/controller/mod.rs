//! The controller on images that the host wrote, and `export` and `replay`.

mod budgets;
mod cross;
mod fixtures;
mod hostile;
mod image;
mod play;
mod step;
mod upload;
