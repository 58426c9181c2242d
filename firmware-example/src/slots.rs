//! Which of two slots is in use, in a way that survives a power cut.
//!
//! A slot's last word is its mark: a generation and its complement, written once the image has checked out.
//! The higher generation is in use. Without marks that is the first slot, which a programmer can fill.

use crate::{Slot, WORD_BYTES};

/// The part of a slot that an image may fill.
pub fn room(slot: &impl Slot) -> &[u8] {
    slot.bytes().split_last_chunk::<WORD_BYTES>().map_or(&[], |(room, _)| room)
}

/// 0 if the mark is absent or half written.
fn generation(slot: &impl Slot) -> u32 {
    let mark = slot.bytes().last_chunk().map_or(0, |word| u64::from_le_bytes(*word));
    if (mark >> 32) as u32 == !(mark as u32) { mark as u32 } else { 0 }
}

/// The slot in use and the spare. A damaged image stays in use, since an older one is another job.
pub fn choose<S: Slot>([first, second]: &mut [S; 2]) -> (&S, &mut S) {
    if generation(second) > generation(first) { (second, first) } else { (first, second) }
}

/// Puts `spare` in use.
pub fn promote<S: Slot>(spare: &mut S, in_use: &S) {
    let next = generation(in_use).saturating_add(1);
    spare.program(room(spare).len(), (u64::from(!next) << 32 | u64::from(next)).to_le_bytes());
}
