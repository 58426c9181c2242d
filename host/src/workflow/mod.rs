//! Whole jobs, from files in to files out: the library's front door.

pub mod calibrate;
pub mod export;
pub mod field;
pub mod folder;
pub mod part;
pub mod replay;
pub mod tables;
pub mod track;
