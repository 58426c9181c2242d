//! Melt-pool maps and laser power schedules on a microcontroller: no `std`, no allocator, no panics.
#![no_std]
#![forbid(unsafe_code)]

#[cfg(test)]
extern crate std;

pub mod controller;
pub mod envelope;
pub mod image;
pub mod network;
pub mod posterior;
pub mod schedule;
pub mod table;

/// `value` held between `low` and `high`, with NaN taken as `low`. Unlike `f32::clamp`, it cannot panic.
#[inline(always)]
fn bound(value: f32, low: f32, high: f32) -> f32 {
    match value {
        value if value > high => high,
        value if value >= low => value,
        _ => low,
    }
}
