//! Tables of numbers: the one reader and the one writer.
//!
//! Values are in the unit that the asked-for name carries: ask for `speed_mm_s`, and a column
//! `Speed (mm/min)` is found and converted.

mod cell;
mod header;
mod lines;
pub mod names;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

pub use header::Column;
pub use reader::{Reader, Table, read};
pub use writer::{Writer, round_to_digits};
