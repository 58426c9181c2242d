//! The real controller driving the simulator.

mod playback;
mod player;
mod ramps;

pub use playback::{Hold, Playback};
pub use player::{Flags, Player};

use crate::Result;
use crate::process::{Schedule, Toolpath};

/// What the laser emits when an image is played over the motion of `schedule`.
pub fn play_track(image: &[u8], schedule: &Schedule, playback: &Playback) -> Result<Schedule> {
    Ok(Player::new(image, playback)?.track(schedule)?.0)
}

/// What the laser emits when an image is played over the motion and beam gate of `toolpath`.
pub fn play_part(image: &[u8], toolpath: &Toolpath, playback: &Playback) -> Result<Toolpath> {
    Ok(Player::new(image, playback)?.part(toolpath)?.0)
}
