//! Rapids that take time, and axes that accelerate.

use super::path::distance;
use crate::process::Move;

/// Constant-speed pieces in each rise or fall of speed.
const RAMP_PIECES: usize = 4;

/// How a machine moves. With neither speed nor acceleration it keeps the programmed feed exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dynamics {
    /// m/s.
    pub rapid_speed: Option<f64>,
    /// m/s², along the path.
    pub acceleration: Option<f64>,
    /// m. A corner is taken at the speed of an arc that would miss it by this much.
    pub junction_deviation: f64,
}

impl Dynamics {
    pub fn is_ideal(&self) -> bool {
        self.rapid_speed.is_none() && self.acceleration.is_none()
    }

    /// Gives `sink` the moves as the machine makes them. It stops for a dwell, an instant rapid, and
    /// where the beam switches. Where `scaled` is set, power falls with speed.
    pub fn apply(&self, programmed: &[Move], scaled: &[bool], mut sink: impl FnMut(Move)) {
        let timed = |index: usize| match (programmed[index], self.rapid_speed) {
            (step @ Move { duration: 0.0, .. }, Some(speed)) => Move { duration: step.length / speed, ..step },
            (step, _) => step,
        };
        let count = programmed.len();
        let Some(acceleration) = self.acceleration else { return (0..count).map(timed).for_each(sink) };

        // The speed at the start of each move: what the corner allows, then what can be shed, then gained.
        let mut entry = vec![0.0; count + 1];
        let reach = |speed: f64, index: usize| (speed * speed + 2.0 * acceleration * programmed[index].length).sqrt();
        for index in (1..count).rev() {
            entry[index] =
                self.corner_speed(&timed(index - 1), &timed(index), acceleration).min(reach(entry[index + 1], index));
        }
        for index in 0..count {
            entry[index + 1] = entry[index + 1].min(reach(entry[index], index));
            let step = timed(index);
            match feed(&step) {
                0.0 => sink(step),
                feed => {
                    trapezoid(&step, [entry[index], feed, entry[index + 1]], acceleration, scaled[index], &mut sink)
                }
            }
        }
    }

    fn corner_speed(&self, before: &Move, after: &Move, acceleration: f64) -> f64 {
        let slower = feed(before).min(feed(after));
        let chords = distance(before.from, before.to) * distance(after.from, after.to);
        if slower == 0.0 || chords == 0.0 || before.beam_on() != after.beam_on() {
            return 0.0;
        }
        let cosine =
            (0..3).map(|axis| (before.to[axis] - before.from[axis]) * (after.to[axis] - after.from[axis])).sum::<f64>()
                / chords;
        let half_turn = ((1.0 + cosine) / 2.0).max(0.0).sqrt();
        // Rounded coordinates leave a straight line very slightly bent.
        if half_turn > 1.0 - 1e-6 {
            slower
        } else {
            slower.min((acceleration * self.junction_deviation * half_turn / (1.0 - half_turn)).sqrt())
        }
    }
}

/// m/s; 0 for a dwell or an instant rapid.
fn feed(step: &Move) -> f64 {
    if step.duration > 0.0 { step.length / step.duration } else { 0.0 }
}

/// Speeds up from `entry`, holds `feed` if there is room, and slows to `exit`.
fn trapezoid(step: &Move, [entry, feed, exit]: [f64; 3], acceleration: f64, scaled: bool, sink: &mut impl FnMut(Move)) {
    let peak = (acceleration * step.length + (entry * entry + exit * exit) / 2.0).sqrt().min(feed);
    let mut phases = Vec::with_capacity(2 * RAMP_PIECES + 1);
    let ramp = |from: f64, to: f64| {
        let speed = move |piece: usize| from + (to - from) * piece as f64 / RAMP_PIECES as f64;
        (0..RAMP_PIECES).map(move |piece| {
            (
                [speed(piece), speed(piece + 1)],
                (speed(piece + 1).powi(2) - speed(piece).powi(2)).abs() / (2.0 * acceleration),
            )
        })
    };
    phases.extend(ramp(entry, peak));
    phases.push(([peak; 2], step.length - (2.0 * peak * peak - entry * entry - exit * exit) / (2.0 * acceleration)));
    phases.extend(ramp(peak, exit));
    phases.retain(|(_, length)| *length > 1e-9 * step.length);
    let mut start = 0.0;
    for (index, &(speeds, length)) in phases.iter().enumerate() {
        let end = if index + 1 == phases.len() { 1.0 } else { start + length / step.length };
        let mut piece = step.piece(start, end);
        piece.duration = 2.0 * piece.length / (speeds[0] + speeds[1]);
        if scaled {
            piece.power = [0, 1].map(|end| piece.power[end] * speeds[end] / feed);
        }
        sink(piece);
        start = end;
    }
}
