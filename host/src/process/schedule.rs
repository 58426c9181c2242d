//! A straight track, and the power and speed along it.

use crate::{Error, Result};

/// One straight pass along `+x` on the centre line of a block's top face, with no added material.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// Where the beam starts, from the block's end, m.
    pub start: f64,
    /// The reporting instants in rising order, s. The last is the track's duration.
    pub times: Vec<f64>,
}

impl Track {
    /// s.
    pub fn duration(&self) -> f64 {
        self.times.last().copied().unwrap_or(0.0)
    }
}

/// Power and speed at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Knot {
    /// s.
    pub time: f64,
    /// W.
    pub power: f64,
    /// m/s.
    pub speed: f64,
}

/// Power and speed over time, linear between knots. Two knots with one time make a step.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    knots: Vec<Knot>,
    /// Travel and emitted energy up to each knot.
    integrals: Vec<[f64; 2]>,
}

impl Schedule {
    /// Checks the knots. An error's line is the number of the knot at fault, from 1.
    pub fn new(knots: Vec<Knot>) -> Result<Self> {
        let mut integrals = vec![[0.0; 2]];
        for (index, knot) in knots.iter().enumerate() {
            let refuse = |cause: &str| Err(Error::input(cause).at_line(index + 1));
            if ![knot.time, knot.power, knot.speed].iter().all(|value| value.is_finite() && *value >= 0.0) {
                return refuse("time, power and speed must be finite and not negative");
            }
            match index.checked_sub(1).map(|before| &knots[before]) {
                None if knot.time != 0.0 => return refuse("a schedule starts at time 0"),
                None => {}
                Some(before) if knot.time < before.time => return refuse("time goes backwards"),
                Some(before) => integrals.push(extend(integrals[index - 1], before, knot)),
            }
        }
        if knots.last().is_none_or(|last| last.time == 0.0) {
            return Err(Error::input("a schedule needs a row after time 0"));
        }
        Ok(Self { knots, integrals })
    }

    /// One power and one speed for `duration` seconds.
    pub fn constant(power: f64, speed: f64, duration: f64) -> Result<Self> {
        Self::new([0.0, duration].map(|time| Knot { time, power, speed }).to_vec())
            .map_err(|_| Error::input("power and speed must be finite and not negative, and the duration positive"))
    }

    /// In order of time.
    pub fn knots(&self) -> &[Knot] {
        &self.knots
    }

    /// The last knot's time, s.
    pub fn duration(&self) -> f64 {
        self.knots[self.knots.len() - 1].time
    }

    /// Power and speed at `time`; at a step, the values after it. Past the end, the last values.
    pub fn at(&self, time: f64) -> Knot {
        let index = self.knot_before(time);
        let before = self.knots[index];
        let Some(after) = self.knots.get(index + 1) else { return Knot { time, ..before } };
        let share = (time - before.time) / (after.time - before.time);
        Knot {
            time,
            power: before.power + share * (after.power - before.power),
            speed: before.speed + share * (after.speed - before.speed),
        }
    }

    /// How far the beam has travelled by `time`, m.
    pub fn distance(&self, time: f64) -> f64 {
        self.integrals_at(time)[0]
    }

    /// What the laser has emitted by `time`, J.
    pub fn energy(&self, time: f64) -> f64 {
        self.integrals_at(time)[1]
    }

    fn knot_before(&self, time: f64) -> usize {
        self.knots.partition_point(|knot| knot.time <= time).saturating_sub(1)
    }

    fn integrals_at(&self, time: f64) -> [f64; 2] {
        let index = self.knot_before(time);
        extend(self.integrals[index], &self.knots[index], &self.at(time))
    }
}

/// Adds the travel and energy between two knots.
fn extend([distance, energy]: [f64; 2], from: &Knot, to: &Knot) -> [f64; 2] {
    let half = (to.time - from.time) / 2.0;
    [distance + half * (from.speed + to.speed), energy + half * (from.power + to.power)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(rows: &[[f64; 3]]) -> Result<Schedule> {
        Schedule::new(rows.iter().map(|&[time, power, speed]| Knot { time, power, speed }).collect())
    }

    #[test]
    fn ramps_and_steps_integrate_exactly() {
        let ramp = schedule(&[[0.0, 0.0, 1.0], [2.0, 100.0, 3.0], [2.0, 50.0, 1.0], [4.0, 50.0, 1.0]]).unwrap();
        assert_eq!([1.0, 2.0, 3.0].map(|time| ramp.at(time).power), [50.0; 3]);
        assert_eq!([1.0, 2.0, 4.0].map(|time| ramp.distance(time)), [1.5, 4.0, 6.0]);
        assert_eq!([1.0, 4.0].map(|time| ramp.energy(time)), [25.0, 200.0]);
    }

    #[test]
    fn names_the_knot_at_fault() {
        let error = schedule(&[[0.0, 1.0, 1.0], [2.0, 1.0, 1.0], [1.0, 1.0, 1.0]]).unwrap_err();
        assert_eq!(error.to_string(), "line 3: time goes backwards");
    }
}
