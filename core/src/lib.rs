//! Melt-pool maps and laser power schedules on a microcontroller: no `std`, no allocator, no panics.
//!
//! Open the image that `meltmap run` wrote, then take a step in each control period:
//!
//! ```
//! use meltmap_core::controller::{Controller, Input, Settings, Status};
//! use meltmap_core::image::Image;
//! use meltmap_core::schedule::Place;
//!
//! # let flash = include_bytes!("example.bin");
//! let image = Image::open(flash)?;
//! let mut controller = Controller::new(&image, Settings::with_ceiling(2000.0)).unwrap_or_default();
//!
//! // The machine is 5 mm along its first track, at 10 mm/s.
//! let (clock_us, place) = (500_000, Place::Position { track: 1, distance_um: 5000 });
//! let input = Input { sampled_us: clock_us, place, speed: Some(0.01), gate: true, hold: false, trim: 0.0 };
//! let output = controller.step(clock_us, &input);
//! assert_eq!((output.status, output.power), (Status::Playing, 400.0));
//! # Ok::<(), meltmap_core::image::Error>(())
//! ```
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
