//! The controller's input as a plain C structure.

use meltmap_core::controller::Input;
use meltmap_core::schedule::Place;

/// One reading of the machine. All zeros is a machine at rest with its gate low.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Reading {
    /// When it was taken, µs on the clock that is given to `meltmap_step`.
    pub sampled_us: u64,
    /// With `by_time`: µs from the start of the job at planned speed.
    pub time_us: u64,
    /// Without `by_time`: the count of beam-ons in the program, from 1.
    pub track: u32,
    /// Without `by_time`: µm along the path since that beam-on.
    pub distance_um: u32,
    /// The speed along the path, m/s.
    pub speed: f32,
    /// What a feedback loop adds, W. It is 0 without one.
    pub trim: f32,
    /// Whether the place is a time and not a position.
    pub by_time: bool,
    /// With `by_time`: whether to take the speed as planned, and ignore `speed`.
    pub speed_as_planned: bool,
    /// Whether the machine allows the beam on.
    pub gate: bool,
    /// Whether the machine is in a feed hold.
    pub hold: bool,
}

impl Reading {
    /// Stands in for a null pointer, so that the controller knows that the beam went off.
    pub(crate) const UNUSABLE: Self = Self {
        sampled_us: 0,
        time_us: 0,
        track: 0,
        distance_um: 0,
        speed: f32::NAN,
        trim: 0.0,
        by_time: false,
        speed_as_planned: false,
        gate: false,
        hold: false,
    };

    pub(crate) fn input(&self) -> Input {
        let Self { sampled_us, time_us, track, distance_um, speed, trim, by_time, speed_as_planned, gate, hold } =
            *self;
        let place = if by_time { Place::Time(time_us) } else { Place::Position { track, distance_um } };
        Input { sampled_us, place, speed: (!speed_as_planned).then_some(speed), gate, hold, trim }
    }
}
