//! Melt-pool maps and laser power schedules on a microcontroller: no `std`, no allocator, no panics.
#![no_std]
#![forbid(unsafe_code)]

#[cfg(test)]
extern crate std;

pub mod network;
pub mod posterior;
