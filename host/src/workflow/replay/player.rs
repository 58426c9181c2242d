//! A simulated machine and laser around the real controller.

use std::collections::VecDeque;

use meltmap_core::controller::{Controller, Input, Output, Settings};
use meltmap_core::schedule::Place;

use super::playback::{Motion, Playback};
use super::ramps;
use crate::formats::image;
use crate::formats::image::course::{Leg, millionths, mix};
use crate::process::{Knot, Move, Schedule, Toolpath};
use crate::{Error, Result};

/// Commands are joined into ramps to within this share of the most power.
const RAMP_TOLERANCE: f64 = 5e-5;
/// About a minute of work, or eleven days at 1 kHz.
const MOST_STEPS: f64 = 1e9;

/// For how long the controller raised each flag with the beam on, s.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
pub struct Flags {
    /// The part had cooled.
    pub cooled: f64,
    /// An input was outside the trained range.
    pub outside_range: f64,
    /// A limit bound.
    pub limited: f64,
}

type Step<'a> = Box<dyn FnMut(u64, &Input) -> Output + 'a>;

/// Plays one job once.
pub struct Player<'a> {
    step: Step<'a>,
    playback: &'a Playback,
    latency: f64,
    most_power: f64,
}

impl<'a> Player<'a> {
    /// With `meltmap-core` on an image.
    pub fn new(bytes: &'a [u8], playback: &'a Playback) -> Result<Self> {
        let image = image::open(bytes)?;
        let mut settings = Settings::with_ceiling(image.limits.most_power);
        settings.stale_us = settings.stale_us.max(millionths(2.0 * playback.period.unwrap_or(0.0)) as u32);
        let mut controller =
            Controller::new(&image, settings).ok_or_else(|| Error::input("the image's limits allow no power"))?;
        Ok(Self {
            step: Box::new(move |clock_us, input| controller.step(clock_us, input)),
            playback,
            latency: playback.latency.unwrap_or(f64::from(image.limits.latency_us) / 1e6),
            most_power: image.limits.most_power.into(),
        })
    }

    /// With another controller in core's place, such as firmware on a serial line.
    #[must_use]
    pub fn through(self, step: impl FnMut(u64, &Input) -> Output + 'a) -> Self {
        Self { step: Box::new(step), ..self }
    }

    /// What the laser emits while the machine moves as `schedule` says. The controller gets the plan's time.
    pub fn track(self, schedule: &Schedule) -> Result<(Schedule, Flags)> {
        let (legs, flags) = self.play(&Leg::of_schedule(schedule), false)?;
        let (mut knots, mut time) = (Vec::new(), 0.0);
        for leg in legs {
            for (end, time) in [time, time + leg.duration].into_iter().enumerate() {
                knots.push(Knot { time, power: leg.power[end], speed: leg.speed[end] });
            }
            time += leg.duration;
        }
        // Summing durations must not leave it a rounding error shorter than the track.
        if let Some(last) = knots.last_mut().filter(|last| (last.time / schedule.duration() - 1.0).abs() < 1e-9) {
            last.time = last.time.max(schedule.duration());
        }
        knots.dedup();
        Ok((Schedule::new(knots)?, flags))
    }

    /// What the laser emits while the machine moves and gates it as `toolpath` says. The controller gets positions.
    pub fn part(self, toolpath: &Toolpath) -> Result<(Toolpath, Flags)> {
        let (legs, flags) = self.play(&Leg::of_toolpath(toolpath, &[]), true)?;
        let moves = legs.iter().map(|leg| {
            let (index, [start, end]) = leg.origin;
            Move { duration: leg.duration, power: leg.power, ..toolpath.moves[index].piece(start, end) }
        });
        Ok((Toolpath { moves: moves.collect() }, flags))
    }

    fn play(mut self, legs: &[Leg], by_position: bool) -> Result<(Vec<Leg>, Flags)> {
        let motions = self.playback.motions(legs)?;
        let period = self.playback.period(&motions);
        let steps = motions.iter().map(|motion| motion.leg.duration).sum::<f64>() / period;
        if steps > MOST_STEPS {
            return Err(Error::input(format!("playing this takes {steps:.0} steps, but the limit is {MOST_STEPS}")));
        }
        let mut machine = Machine { by_position, by_clock: self.playback.by_clock, ..Machine::default() };
        let mut laser = Laser { latency: self.latency, commands: VecDeque::new(), power: 0.0 };
        let (mut played, mut flags, mut powers) = (Vec::new(), Flags::default(), Vec::new());
        for motion in &motions {
            let leg = &motion.leg;
            // Whole ticks fill each leg, so that the gate's edges fall on ticks.
            let ticks = (leg.duration / period - 1e-6).ceil().max(1.0);
            let tick = leg.duration / ticks;
            machine.begin(leg);
            powers.clear();
            for index in 0..ticks as usize {
                let time = machine.time + index as f64 * tick;
                let output = (self.step)(millionths(time), &machine.reading(motion, index as f64 / ticks, time));
                let emitted = laser.emit(time, output.power.into(), time + tick / 2.0);
                // The machine's gate and hold cut the beam at once.
                powers.push(if leg.gate && !motion.held { emitted } else { 0.0 });
                let spent = |flag: bool| if flag && output.power > 0.0 { tick } else { 0.0 };
                flags.cooled += spent(output.cooled);
                flags.outside_range += spent(output.outside_range);
                flags.limited += spent(output.limited);
            }
            for ramp in ramps::join(&powers, RAMP_TOLERANCE * self.most_power) {
                let piece = leg.piece(ramp.ticks.start as f64 / ticks, ramp.ticks.end as f64 / ticks);
                played.push(Leg { power: ramp.power, ..piece });
            }
            machine.finish(motion);
        }
        Ok((played, flags))
    }
}

/// What the machine's own control knows at the start of a leg.
#[derive(Default)]
struct Machine {
    by_position: bool,
    by_clock: bool,
    time: f64,
    planned_time: f64,
    gate: bool,
    track: u32,
    distance: f64,
}

impl Machine {
    fn begin(&mut self, leg: &Leg) {
        if leg.gate && !self.gate {
            (self.track, self.distance) = (self.track + 1, 0.0);
        }
        self.gate = leg.gate;
    }

    fn reading(&self, Motion { leg, planned_duration, held }: &Motion, share: f64, time: f64) -> Input {
        let place = if self.by_clock {
            Place::Time(millionths(time))
        } else if self.by_position {
            let distance_um = millionths(self.distance + leg.travel(share)).try_into().unwrap_or(u32::MAX);
            Place::Position { track: self.track, distance_um }
        } else {
            Place::Time(millionths(self.planned_time + share * planned_duration))
        };
        let speed = (!self.by_clock).then(|| mix(leg.speed, share) as f32);
        Input { sampled_us: millionths(time), place, speed, gate: leg.gate, hold: *held, trim: 0.0 }
    }

    fn finish(&mut self, motion: &Motion) {
        self.time += motion.leg.duration;
        self.planned_time += motion.planned_duration;
        self.distance += motion.leg.length;
    }
}

/// A pure delay.
struct Laser {
    latency: f64,
    /// When each waiting command takes effect, and its power.
    commands: VecDeque<(f64, f64)>,
    power: f64,
}

impl Laser {
    /// Takes a command at `time`, and gives the power at `until`.
    fn emit(&mut self, time: f64, command: f64, until: f64) -> f64 {
        self.commands.push_back((time + self.latency, command));
        while let Some((_, power)) = self.commands.pop_front_if(|(due, _)| *due <= until) {
            self.power = power;
        }
        self.power
    }
}
