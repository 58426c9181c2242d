//! A track's schedule or a part's toolpath in the one form that images are written from and played over.

use crate::process::{Schedule, Toolpath};

/// A stretch of a job in which power, speed and state are linear in time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leg {
    /// The index of the toolpath's move, and the shares of it at which this leg starts and ends.
    pub origin: (usize, [f64; 2]),
    /// s.
    pub duration: f64,
    /// m.
    pub length: f64,
    /// W at the start and end.
    pub power: [f64; 2],
    /// m/s at the start and end.
    pub speed: [f64; 2],
    /// The forward map's third input at the start and end.
    pub state: [f64; 2],
    /// The share of the map's speed correction that applies, from 0 to 1.
    pub correction: f64,
    /// Whether the machine allows the beam on.
    pub gate: bool,
    /// From 1.
    pub layer: u32,
}

/// The value a `share` of the way between two.
pub fn mix([start, end]: [f64; 2], share: f64) -> f64 {
    if share == 1.0 { end } else { start + share * (end - start) }
}

impl Leg {
    /// One track, whose state is its time.
    pub fn of_schedule(schedule: &Schedule) -> Vec<Self> {
        let spans = schedule.knots().array_windows().filter(|[from, to]| to.time > from.time);
        spans
            .map(|[from, to]| Self {
                origin: (0, [0.0, 1.0]),
                duration: to.time - from.time,
                length: (to.time - from.time) * (from.speed + to.speed) / 2.0,
                power: [from.power, to.power],
                speed: [from.speed, to.speed],
                state: [from.time, to.time],
                correction: 1.0,
                gate: true,
                layer: 1,
            })
            .collect()
    }

    /// A leg for each move, with its state in `states`, or 0 past their end.
    pub fn of_toolpath(toolpath: &Toolpath, states: &[f64]) -> Vec<Self> {
        let legs = toolpath.moves.iter().enumerate().map(|(index, step)| Self {
            origin: (index, [0.0, 1.0]),
            duration: step.duration,
            length: step.length,
            power: step.power,
            speed: [if step.duration > 0.0 { step.length / step.duration } else { 0.0 }; 2],
            state: [states.get(index).copied().unwrap_or(0.0); 2],
            correction: 1.0,
            gate: step.beam_on(),
            layer: step.layer,
        });
        legs.collect()
    }

    /// The length travelled in the first `share` of the duration, m.
    pub fn travel(&self, share: f64) -> f64 {
        let mean_speed = mix(self.speed, 0.5);
        let pace = if mean_speed > 0.0 { mix(self.speed, share / 2.0) / mean_speed } else { 1.0 };
        self.length * share * pace
    }

    /// The share of the duration in which a length is travelled: the inverse of [`Leg::travel`].
    pub fn share_at(&self, length: f64) -> f64 {
        let [start, end] = self.speed;
        let part = length / self.length;
        let speed_there = mix([start * start, end * end], part).sqrt();
        if start + speed_there > 0.0 { (part * (start + end) / (start + speed_there)).min(1.0) } else { part }
    }

    /// The part between two shares of the duration.
    pub fn piece(&self, start: f64, end: f64) -> Self {
        let cut = |ends| [mix(ends, start), mix(ends, end)];
        Self {
            origin: (self.origin.0, cut(self.origin.1)),
            duration: self.duration * (end - start),
            length: self.travel(end) - self.travel(start),
            power: cut(self.power),
            speed: cut(self.speed),
            state: cut(self.state),
            ..*self
        }
    }
}

/// The nearest whole number of millionths: seconds to µs, or metres to µm.
pub fn millionths(value: f64) -> u64 {
    (value * 1e6).round() as u64
}
