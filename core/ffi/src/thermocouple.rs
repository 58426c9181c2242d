//! The temperature network.

use meltmap_core::network::{Network, Query};

use crate::{Opening, Thermocouple};

/// Checks a temperature network's image and sets `thermocouple` to use it.
///
/// # Safety
/// The `length` bytes at `image` must stay unchanged for as long as `thermocouple` is used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn meltmap_open_thermocouple(
    thermocouple: Option<&mut Thermocouple>,
    image: *const u8,
    length: usize,
) -> Opening {
    let Some(contents) = thermocouple.map(Thermocouple::contents) else { return Opening::NullPointer };
    contents.clear();
    if image.is_null() {
        return Opening::NullPointer;
    }
    // SAFETY: the caller vouches for the bytes.
    let network = Network::open(unsafe { core::slice::from_raw_parts(image, length) });
    network.map(|network| contents.set(network)).map_or_else(Opening::from, |()| Opening::Ready)
}

/// The temperature in K, at an input energy over the nominal one, `x` and `z` in m, and a time in s.
///
/// False if an input is outside its trained range, or there is no material there yet.
#[unsafe(no_mangle)]
pub extern "C" fn meltmap_temperature(
    thermocouple: Option<&mut Thermocouple>,
    energy: f32,
    x: f32,
    z: f32,
    time: f32,
    kelvin: Option<&mut f32>,
) -> bool {
    let network = thermocouple.and_then(|thermocouple| thermocouple.contents().get());
    let found = network.and_then(|network| network.temperature(&Query { energy, place: [x, z], time }).ok());
    found.zip(kelvin).map(|(found, kelvin)| *kelvin = found).is_some()
}
