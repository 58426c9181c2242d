//! `meltmap-core` as a C static library. `meltmap.h` is generated from this crate.
//!
//! A null pointer is answered with zero power or `false`. Any other pointer must be valid for its type.
#![cfg_attr(target_os = "none", no_std)]
#![allow(unsafe_code)]

mod handle;
mod reading;
mod thermocouple;

use meltmap_core::controller::{Controller, Output, Settings, Start, Status};
use meltmap_core::image::{Error, Image};
use meltmap_core::posterior::Posterior;

use handle::Opened;
pub use handle::{Handle, Thermocouple};
pub use reading::Reading;
pub use thermocouple::{meltmap_open_thermocouple, meltmap_temperature};

/// What came of opening an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Opening {
    /// It is ready for use.
    Ready,
    /// A pointer is null.
    NullPointer,
    /// The bytes are no image.
    Magic,
    /// The image is of another version.
    Version,
    /// The image is shorter than it says.
    Truncated,
    /// The image is damaged.
    Checksum,
    /// The image breaks the format's rules.
    Malformed,
    /// The settings are not finite, or leave no power within the image's limits.
    Settings,
}

impl From<Error> for Opening {
    fn from(error: Error) -> Self {
        match error {
            Error::Magic => Self::Magic,
            Error::Version(_) => Self::Version,
            Error::Truncated => Self::Truncated,
            Error::Checksum => Self::Checksum,
            Error::Malformed => Self::Malformed,
        }
    }
}

/// A predicted size of the melt pool.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Size {
    /// m.
    pub mean: f32,
    /// The standard deviation, m.
    pub sd: f32,
}

/// The usual settings for a laser that is never to be asked for more than `ceiling` watts.
#[unsafe(no_mangle)]
pub extern "C" fn meltmap_settings(ceiling: f32) -> Settings {
    Settings::with_ceiling(ceiling)
}

/// Checks an image and sets `controller` to play it. After a failure, `controller` commands zero.
///
/// # Safety
/// The `length` bytes at `image` must stay unchanged for as long as `controller` is used. They may run past the image.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meltmap_open(
    controller: Option<&mut Handle>,
    image: *const u8,
    length: usize,
    settings: Option<&Settings>,
) -> Opening {
    let Some(handle) = controller else { return Opening::NullPointer };
    handle.contents().clear();
    let Some(settings) = settings.filter(|_| !image.is_null()) else { return Opening::NullPointer };
    // SAFETY: the caller vouches for the bytes.
    let image = match Image::open(unsafe { core::slice::from_raw_parts(image, length) }) {
        Ok(image) => image,
        Err(error) => return error.into(),
    };
    let Some(controller) = Controller::new(&image, *settings) else { return Opening::Settings };
    handle.contents().set(Opened { image, controller });
    Opening::Ready
}

/// The command for a reading. `clock_us` never stops or wraps, and has any origin.
#[unsafe(no_mangle)]
pub extern "C" fn meltmap_step(controller: Option<&mut Handle>, clock_us: u64, input: Option<&Reading>) -> Output {
    let Some(opened) = controller.and_then(Handle::opened) else { return Output::off(Status::BadImage) };
    opened.controller.step(clock_us, &input.unwrap_or(&Reading::UNUSABLE).input())
}

/// Forgets what has been played, and says where a layer begins. False if there is no such layer.
#[unsafe(no_mangle)]
pub extern "C" fn meltmap_restart(controller: Option<&mut Handle>, layer: u32, start: Option<&mut Start>) -> bool {
    start.and_then(|start| controller?.opened()?.controller.restart(layer).map(|found| *start = found)).is_some()
}

/// The real-time table's size at a power in W, a speed in m/s and a state.
///
/// False if the image has no table or an input is outside its trained range.
#[unsafe(no_mangle)]
pub extern "C" fn meltmap_estimate(
    controller: Option<&mut Handle>,
    power: f32,
    speed: f32,
    state: f32,
    size: Option<&mut Size>,
) -> bool {
    let point = [power, speed, state];
    let table = controller.and_then(Handle::opened).and_then(|opened| opened.image.table.as_ref());
    let (Some(table), Some(size)) = (table.filter(|table| table.contains(point)), size) else { return false };
    let estimate = table.estimate(point);
    *size = Size { mean: estimate.mean, sd: estimate.sd };
    true
}

fn posterior(controller: Option<&mut Handle>) -> Option<Posterior<'static>> {
    Posterior::open(controller?.opened()?.image.posterior)
}

/// How many words of scratch memory `meltmap_posterior` needs, or 0 if the image has no exact posterior.
#[unsafe(no_mangle)]
pub extern "C" fn meltmap_posterior_scratch(controller: Option<&mut Handle>) -> usize {
    posterior(controller).map_or(0, |posterior| posterior.scratch_length())
}

/// Like `meltmap_estimate`, from the exact posterior. It is too slow for a control step. False if `scratch` is short.
///
/// # Safety
/// `scratch` must have room for `words` values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meltmap_posterior(
    controller: Option<&mut Handle>,
    power: f32,
    speed: f32,
    state: f32,
    scratch: *mut i64,
    words: usize,
    size: Option<&mut Size>,
) -> bool {
    let (Some(posterior), Some(size), false) = (posterior(controller), size, scratch.is_null()) else { return false };
    // SAFETY: the caller vouches for the room, and it is cleared before it is read.
    let scratch = unsafe {
        scratch.write_bytes(0, words);
        core::slice::from_raw_parts_mut(scratch, words)
    };
    // The posterior's speeds and sizes are in millimetres.
    let point = [power.into(), f64::from(speed) * 1e3, state.into()];
    let estimate = point.get(..posterior.inputs()).and_then(|point| posterior.estimate(point, scratch));
    let Some(estimate) = estimate.filter(|estimate| !estimate.outside) else { return false };
    *size = Size { mean: (estimate.mean / 1e3) as f32, sd: (estimate.sd / 1e3) as f32 };
    true
}

/// The language requires one. A test shows that a linked program does not contain it.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
