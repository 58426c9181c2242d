//! Receives an image file, byte for byte, into the spare slot. Half a second of silence ends it.

use heapless::Vec;

use crate::{Slot, WORD_BYTES, slots};

const SILENCE_US: u64 = 500_000;

/// One attempt, into a slot that was blank.
#[derive(Default)]
pub struct Upload {
    word: Vec<u8, WORD_BYTES>,
    /// Bytes that have arrived, whether or not they were kept.
    received: usize,
    /// The clock at the first tick after the latest byte.
    heard_us: Option<u64>,
    ended: bool,
}

impl Upload {
    pub fn receive(&mut self, byte: u8, slot: &mut impl Slot) {
        self.heard_us = None;
        if self.ended {
            return;
        }
        let fits = self.received < slots::room(slot).len();
        self.received = self.received.saturating_add(1);
        if fits && self.word.push(byte).is_ok() && self.word.is_full() {
            self.flush(slot);
        }
    }

    /// Whether something has arrived, and the line has been silent since.
    pub fn is_over(&mut self, clock_us: u64, slot: &mut impl Slot) -> bool {
        let silent = self.received > 0 && clock_us.abs_diff(*self.heard_us.get_or_insert(clock_us)) >= SILENCE_US;
        if silent && !self.word.is_empty() {
            self.flush(slot);
        }
        self.ended |= silent;
        silent
    }

    /// What arrived, as the flash now holds it.
    pub fn contents<'a>(&self, slot: &'a impl Slot) -> Result<&'a [u8], &'static str> {
        slots::room(slot).get(..self.received).ok_or("it is larger than the slot")
    }

    fn flush(&mut self, slot: &mut impl Slot) {
        let word = core::array::from_fn(|index| self.word.get(index).copied().unwrap_or(0xff));
        slot.program(self.received - self.word.len(), word);
        self.word.clear();
    }
}
