//! `report.html`: one offline page with the verdict on a plan, and its plots.

mod assumptions;
mod contents;
pub mod field;
mod held_out;
mod maps;
mod page;
mod part;
pub mod plot;
mod track;
mod wording;

pub use contents::{Baseline, Comparison, Plan, Report, Sample};
pub use page::render;
