//! The controller on images that the host wrote, and `export` and `replay`.

mod budgets;
mod cross;
#[cfg(unix)]
mod emulated;
mod export;
mod fixtures;
mod hostile;
mod image;
mod linking;
mod plans;
mod play;
#[cfg(unix)]
mod reference;
mod replay;
mod step;
mod upload;
