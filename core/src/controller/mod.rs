//! The control step: where the machine is and how fast it moves in, laser power out.
//!
//! This is feedforward process control. It is no safety interlock.

mod limiter;
mod player;
mod signals;

use player::Player;
pub use signals::{Input, Output, Settings, Status};

use crate::image::Image;

/// Where a layer begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Start {
    /// The place in time, µs.
    pub time_us: u64,
    /// The number of its first track.
    pub track: u32,
}

/// Plays one image. The default has none, and commands zero.
#[derive(Clone, Debug, Default)]
pub struct Controller<'a>(Option<Player<'a>>);

impl<'a> Controller<'a> {
    /// `None` if the settings are not finite, or leave no power within the image's limits.
    pub fn new(image: &Image<'a>, settings: Settings) -> Option<Self> {
        Player::new(image, settings).map(|player| Self(Some(player)))
    }

    /// The command for a reading. `clock_us` is a clock that never stops or wraps, with any origin.
    pub fn step(&mut self, clock_us: u64, input: &Input) -> Output {
        self.0.as_mut().map_or(Output::off(Status::BadImage), |player| player.step(clock_us, input))
    }

    /// Forgets what has been played, and says where a layer begins. If there is no such layer, nothing changes.
    pub fn restart(&mut self, layer: u32) -> Option<Start> {
        self.0.as_mut()?.restart(layer)
    }
}
