//! Damaged images, and hostile ones with a valid CRC.

use meltmap::process::goal::Limits;
use meltmap_core::controller::{Controller, Input, Settings, Status};
use meltmap_core::image::{FORMAT, Image};
use meltmap_core::schedule::Place;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::fixtures::mapped_image;

const LIMITS: Limits =
    Limits { slew: Some(5000.0), latency: 0.01, power_step: Some(2.0), shortest_block: 0.0, max_dwell: 0.0 };

#[test]
fn every_bit_flip_and_every_truncation_is_refused() {
    let mut bytes = meltmap::formats::image::real_time(&mapped_image(LIMITS)).unwrap();
    assert!(Image::open(&bytes).is_ok());
    for index in 0..bytes.len() {
        assert!(Image::open(&bytes[..index]).is_err(), "cut at {index}");
        for bit in 0..8 {
            bytes[index] ^= 1 << bit;
            assert!(Image::open(&bytes).is_err(), "bit {bit} of byte {index}");
            bytes[index] ^= 1 << bit;
        }
    }
}

/// Words that mean trouble as floats or as counts.
fn words() -> impl Strategy<Value = [u8; 4]> {
    let floats = [f32::NAN, f32::INFINITY, f32::MAX, f32::MIN, -1.0, 0.0, 1e-42, 1e-3, 1.0, 5e3];
    prop_oneof![prop::sample::select(floats.to_vec()).prop_map(f32::to_le_bytes), Just([0xff; 4]), any::<[u8; 4]>()]
}

/// The time since the last step, and a reading that is mostly plausible.
fn readings() -> impl Strategy<Value = (u64, Input)> {
    let position = |(track, distance_um)| Place::Position { track, distance_um };
    let place = prop_oneof![
        4 => (0..4_u32, 0..21_000_u32).prop_map(position),
        2 => (0..8_000_000_u64).prop_map(Place::Time),
        1 => Just(position((2, 10_000))),
        1 => any::<(u32, u32)>().prop_map(position),
        1 => any::<u64>().prop_map(Place::Time),
    ];
    let float = |usual| prop_oneof![6 => usual, 1 => Just(0.0), 1 => words().prop_map(f32::from_le_bytes)];
    let signals = (prop::option::weighted(0.9, float(0.0..0.02_f32)), float(-80.0..80.0), prop::bool::weighted(0.95));
    (0..3000_u64, place, signals).prop_map(|(elapsed_us, place, (speed, trim, gate))| {
        (elapsed_us, Input { sampled_us: 0, place, speed, gate, hold: false, trim })
    })
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn hostile_contents_never_command_power_outside_their_limits(
        changes in prop::collection::vec((prop_oneof![0..450_usize, 0..4000_usize], words()), 0..4),
        ceiling in 50.0..1500.0_f32,
        readings in prop::collection::vec(readings(), 40),
    ) {
        let mut body = FORMAT.open(&meltmap::formats::image::real_time(&mapped_image(LIMITS)).unwrap()).unwrap().to_vec();
        for (place, word) in changes {
            let start = place % (body.len() - 3);
            body[start..start + 4].copy_from_slice(&word);
        }
        let bytes: Vec<u8> = FORMAT.seal(&body).collect();
        // Core must hold even for an image that skipped the checks of `Image::open`.
        let Ok(image) = postcard::from_bytes::<Image>(&body) else {
            prop_assert!(Image::open(&bytes).is_err());
            return Ok(());
        };
        if Image::open(&bytes).is_ok() {
            meltmap::formats::image::describe(&bytes).unwrap().to_string();
        }
        let settings = Settings { most_trim: 50.0, ..Settings::with_ceiling(ceiling) };
        let mut controller = Controller::new(&image, settings).unwrap_or_default();
        let limits = image.limits;
        let (mut clock_us, mut before) = (0, 0.0_f32);
        for (elapsed_us, input) in readings {
            clock_us += elapsed_us;
            let output = controller.step(clock_us, &Input { sampled_us: clock_us, ..input });
            if output.power != 0.0 {
                prop_assert!(input.gate && matches!(output.status, Status::Playing | Status::Dwelling));
                prop_assert!(limits.least_power <= output.power && output.power <= limits.most_power.min(ceiling));
                let reach = limits.slew * elapsed_us.max(1) as f32 * 1e-6 + 2.0 * limits.step + 1e-3;
                prop_assert!(before == 0.0 || (output.power - before).abs() <= reach);
            }
            before = output.power;
            image.table.map(|table| table.estimate([input.trim, input.speed.unwrap_or(0.0), ceiling]));
        }
    }
}
