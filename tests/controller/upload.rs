//! The example firmware's loop on a scripted board.

use std::collections::VecDeque;

use meltmap::formats::image::Recipe;
use meltmap::process::goal::Limits;
use meltmap_core::controller::{Input, Output, Settings};
use meltmap_firmware_example::{Board, Event, Slot, WORD_BYTES, run};

use super::fixtures::{self, moving, toolpath};

const SLOT_BYTES: usize = 256;

/// Flash that takes each word once, and whose supply fails after so many more bytes.
#[derive(Clone)]
struct Flash {
    bytes: Vec<u8>,
    supply: usize,
}

impl Slot for Flash {
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn erase(&mut self) {
        self.bytes.fill(0xff);
    }

    fn program(&mut self, offset: usize, word: [u8; WORD_BYTES]) {
        assert!(offset.is_multiple_of(WORD_BYTES) && self.bytes[offset..][..WORD_BYTES] == [0xff; WORD_BYTES]);
        let count = WORD_BYTES.min(self.supply);
        self.bytes[offset..][..count].copy_from_slice(&word[..count]);
        self.supply -= count;
    }
}

#[derive(Default)]
struct Script {
    events: VecDeque<Event>,
    clock_us: u64,
    powers: Vec<f32>,
    said: String,
}

impl Board for Script {
    fn wait(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    fn command(&mut self, output: Output) {
        self.powers.extend(Some(output.power).filter(|&power| power > 0.0));
    }

    fn say(&mut self, text: &str) {
        self.said += text;
    }
}

impl Script {
    fn send(mut self, bytes: &[u8]) -> Self {
        self.events.extend(bytes.iter().copied().map(Event::Byte));
        self
    }

    /// Two ticks, over half a second apart.
    fn at(mut self, track: u32, distance_mm: f64, gate: bool) -> Self {
        for _ in 0..2 {
            self.clock_us += 600_000;
            let input = Input { gate, ..moving(self.clock_us, track, distance_mm, 10.0) };
            self.events.push_back(Event::Tick(self.clock_us, input));
        }
        self
    }

    fn idle(self) -> Self {
        self.at(0, 0.0, false)
    }

    fn play(self) -> Self {
        self.at(1, 5.0, true)
    }

    /// From a reset: each new power that was commanded, and what was said.
    fn run(mut self, slots: &mut [Flash; 2]) -> (Vec<f32>, String) {
        run(&mut self, slots, Settings::with_ceiling(800.0));
        self.powers.dedup();
        (self.powers, self.said)
    }
}

fn script() -> Script {
    Script::default()
}

fn image(power: f64) -> Vec<u8> {
    fixtures::image(Limits::default(), &toolpath(&[(1, 10.0, 1.0, power)]))
}

/// As a programmer leaves them, with 400 W in the first.
fn slots() -> [Flash; 2] {
    [image(400.0), Vec::new()].map(|mut bytes| {
        bytes.resize(SLOT_BYTES, 0xff);
        Flash { bytes, supply: usize::MAX }
    })
}

#[test]
fn uploads_take_turns_in_the_slots_and_survive_a_reset() {
    let (mut slots, mut before) = (slots(), 400.0);
    for power in [500.0, 600.0, 700.0] {
        let outcome = script().play().send(&image(power.into())).idle().play().run(&mut slots);
        assert_eq!(outcome, (vec![before, power], "ready\naccepted\nready\n".into()));
        before = power;
    }
}

#[test]
fn an_upload_cut_at_any_byte_leaves_the_old_image_running() {
    let new = image(500.0);
    for cut in 1..new.len() {
        let mut slots = slots();
        let (powers, said) = script().send(&new[..cut]).play().idle().play().run(&mut slots);
        assert_eq!((powers, &said[..]), (vec![400.0], "ready\nrefused: it is shorter than its header says\nready\n"));
        assert_eq!(script().play().send(&new).idle().play().run(&mut slots).0, [400.0, 500.0]);
    }
}

#[test]
fn a_power_cut_at_any_byte_of_the_flash_leaves_the_old_image_running() {
    let new = image(500.0);
    let needed = new.len().next_multiple_of(WORD_BYTES) + WORD_BYTES;
    // The mark's last three bytes are 0xff, as they were when erased.
    for (supply, power) in (0..needed - 3).map(|supply| (supply, 400.0)).chain([(needed, 500.0)]) {
        let mut slots = slots();
        slots[1].supply = supply;
        let said = script().send(&new).idle().run(&mut slots).1;
        assert_eq!((script().play().run(&mut slots).0, said.contains("accepted")), (vec![power], power == 500.0));
    }
}

#[test]
fn a_new_image_waits_for_the_end_of_the_job() {
    let during = || script().play().send(&image(500.0)).play().at(1, 5.0, false).send(b"late").play();
    assert_eq!(during().run(&mut slots()).0, [400.0]);
    assert_eq!(during().at(1, 10.0, false).play().run(&mut slots()).0, [400.0, 500.0]);
}

#[test]
fn an_unusable_image_is_refused_with_the_reason() {
    let mut damaged = image(500.0);
    damaged[40] ^= 1;
    let strong = Recipe { power: [900.0, 1000.0], ..fixtures::recipe(Limits::default()) };
    let strong = strong.part(&toolpath(&[(1, 10.0, 1.0, 950.0)]), &[]).unwrap();
    let long = fixtures::image(Limits::default(), &fixtures::two_layers());
    for (bytes, reason) in [(damaged, "CRC"), (strong, "ceiling"), (long, "larger than the slot")] {
        let (powers, said) = script().send(&bytes).idle().play().run(&mut slots());
        assert!(powers == [400.0] && said.contains(reason), "{said}");
    }
}

#[test]
fn a_damaged_image_commands_zero_and_never_falls_back_to_another_job() {
    let mut slots = slots();
    script().send(&image(500.0)).idle().run(&mut slots);
    slots[0] = self::slots()[0].clone();
    slots[1].bytes[40] ^= 1;
    let (powers, said) = script().play().send(&image(600.0)).idle().play().run(&mut slots);
    assert!(powers == [600.0] && said.starts_with("no image: its CRC"), "{said}");
}
