//! What the loop needs from the hardware.

use meltmap_core::controller::{Input, Output};

/// Flash is programmed in aligned words of this many bytes.
pub const WORD_BYTES: usize = 8;

/// Something that the loop has to act on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// A control period has passed. It has the board's clock in µs, and the machine's latest reading.
    Tick(u64, Input),
    /// A byte arrived on the upload line.
    Byte(u8),
}

/// The machine, the laser and the upload line.
pub trait Board {
    /// Waits for the next event, ticks first. `None` ends the loop, which a real board never does.
    fn wait(&mut self) -> Option<Event>;
    /// Sets the laser's power. It is called once for each tick.
    fn command(&mut self, output: Output);
    /// Answers on the upload line. It may block, as it is called only between jobs.
    fn say(&mut self, text: &str);
}

/// Flash that holds one image. Its length is a multiple of [`WORD_BYTES`].
pub trait Slot {
    /// All of it.
    fn bytes(&self) -> &[u8];
    /// Sets every byte to `0xff`. It may block, as it is called only between jobs.
    fn erase(&mut self);
    /// Writes an erased word. It is called during jobs too, so it must take well under a control period.
    fn program(&mut self, offset: usize, word: [u8; WORD_BYTES]);
}
