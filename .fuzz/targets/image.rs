//! An image with a valid CRC and any contents, then any readings: no panic, and no power outside the limits.
#![no_main]

use meltmap_core::controller::{Controller, Input, Settings, Status};
use meltmap_core::envelope::HEADER_BYTES;
use meltmap_core::image::{FORMAT, Image};
use meltmap_core::posterior::Posterior;
use meltmap_core::schedule::Place;

const CEILING: f32 = 900.0;

// An image file is a seed as it is. The bytes after its body become readings.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let rest = bytes.get(HEADER_BYTES..).unwrap_or_default();
    let Ok((image, readings)) = postcard::take_from_bytes::<Image>(rest) else { return };
    let sealed: Vec<u8> = FORMAT.seal(&rest[..rest.len() - readings.len()]).collect();
    if Image::open(&sealed).is_ok() {
        meltmap::formats::image::describe(&sealed).unwrap().to_string();
    }
    // Core must hold even for an image that failed those checks.
    let settings = Settings { most_trim: 50.0, ..Settings::with_ceiling(CEILING) };
    let mut controller = Controller::new(&image, settings).unwrap_or_default();
    let mut clock_us = 0;
    for &[flags, track, low, middle, high, speed, trim, elapsed] in readings.as_chunks().0 {
        clock_us += 50 * u64::from(elapsed);
        let far = u32::from_le_bytes([low, middle, high, 0]);
        let place = match flags % 2 {
            0 => Place::Position { track: track.into(), distance_um: far },
            _ => Place::Time(u64::from(far) << (track % 41)),
        };
        let (speed, trim) = (f32::from_bits(u32::from(speed) << 23), f32::from_bits(u32::from(trim) << 24 | 1 << 23));
        let (gate, hold) = (flags & 2 == 0, flags & 4 != 0);
        let input = Input { sampled_us: clock_us, place, speed: (flags & 8 == 0).then_some(speed), gate, hold, trim };
        let output = controller.step(clock_us, &input);
        if output.power != 0.0 {
            assert!(gate && !hold && matches!(output.status, Status::Playing | Status::Dwelling));
            assert!((image.limits.least_power..=image.limits.most_power.min(CEILING)).contains(&output.power));
        }
        if flags & 16 != 0 {
            controller.restart(track.into());
            image.table.map(|table| table.estimate([far as f32, speed, trim]));
            let point = [far.into(), speed.into(), trim.into()];
            Posterior::open(image.posterior).map(|posterior| posterior.estimate(&point, &mut [0; 256]));
        }
    }
});
