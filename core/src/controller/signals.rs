//! What goes into and comes out of the controller.

use serde::{Deserialize, Serialize};

use crate::schedule::{Outside, Place};

/// The firmware's own rules. No image can change them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Settings {
    /// The most power ever commanded, W.
    pub ceiling: f32,
    /// The most that a feedback loop may add or take away, W.
    pub most_trim: f32,
    /// An input older than this turns the beam off, µs.
    pub stale_us: u32,
    /// An unplanned standstill longer than this turns the beam off, µs.
    pub stall_us: u32,
    /// Losing more than this against the plan with the beam off flags the part as cooled, µs.
    pub cooling_us: u32,
}

impl Settings {
    /// No trim; stale and stalled after 10 ms, cooled after 0.5 s.
    pub const fn with_ceiling(ceiling: f32) -> Self {
        Self { ceiling, most_trim: 0.0, stale_us: 10_000, stall_us: 10_000, cooling_us: 500_000 }
    }
}

/// One reading of the machine.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// When it was taken, µs on the clock that is given to `step`.
    pub sampled_us: u64,
    /// How far the job has got.
    pub place: Place,
    /// The speed along the path, m/s. With a place in time it may be `None`, for "as planned".
    pub speed: Option<f32>,
    /// Whether the machine allows the beam on.
    pub gate: bool,
    /// Whether the machine is in a feed hold.
    pub hold: bool,
    /// What a feedback loop adds, W. It is 0 without one.
    pub trim: f32,
}

/// Why the power is what it is. It is 0 in all but the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum Status {
    /// Following the schedule along a track.
    Playing,
    /// Following the schedule by time through a planned stop.
    Dwelling,
    /// The machine's beam gate is low.
    GateLow,
    /// The machine is in a feed hold, or stands still where it should move.
    Held,
    /// The place is on no track.
    BetweenTracks,
    /// The place is after the last track.
    Finished,
    /// The reading is too old or from the future, or the clock ran backwards.
    StaleInput,
    /// The speed or trim is not finite, the speed is negative, or a position came without a speed.
    BadInput,
    /// There is no usable image.
    BadImage,
}

impl From<Outside> for Status {
    fn from(outside: Outside) -> Self {
        match outside {
            Outside::BetweenTracks => Self::BetweenTracks,
            Outside::Finished => Self::Finished,
        }
    }
}

/// One command.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub struct Output {
    /// W.
    pub power: f32,
    /// Why.
    pub status: Status,
    /// The part is colder than planned, after a pause or a start part-way. It stays set to the end of the layer.
    pub cooled: bool,
    /// The power, speed or state is outside the map's trained range, or there is no map and the speed is 2% off.
    pub outside_range: bool,
    /// A limit on trim, power or slew changed the command.
    pub limited: bool,
}

impl Output {
    /// Zero power.
    pub const fn off(status: Status) -> Self {
        Self { power: 0.0, status, cooled: false, outside_range: false, limited: false }
    }
}
