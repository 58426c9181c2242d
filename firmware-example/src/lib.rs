//! A laser power loop on `meltmap-core`, for any board that implements [`Board`] and [`Slot`].
//!
//! `docs/firmware.md` says how to port it. It is no safety interlock.
#![no_std]

mod board;
mod control;
mod slots;
mod upload;

pub use board::{Board, Event, Slot, WORD_BYTES};
pub use control::run;
