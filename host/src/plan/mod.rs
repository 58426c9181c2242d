//! The inverse map: the power and speed that hold a target.

pub mod part;
pub mod track;
