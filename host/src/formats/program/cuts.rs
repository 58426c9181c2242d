//! From a plan to what each line must become, in powers that the machine can be given.

use super::Program;
use super::text::fixed;
use crate::process::goal::Limits;
use crate::process::{Move, PowerStep};
use crate::{Error, Result};

/// m. Coordinates are rounded to a hundredth of this, so a shorter piece would lose its direction.
const SHORTEST_PIECE: f64 = 1e-5;
/// m. Rounding its ends may shorten a piece by this much.
const ROUNDING: f64 = 2e-7;
/// s. Dwells are written in whole milliseconds.
const SHORTEST_DWELL: f64 = 2e-3;

/// What a plan changes in a program.
#[derive(Clone, Copy, Debug)]
pub struct Changes<'a> {
    /// The powers, in path order, by the moves of the program's toolpath.
    pub steps: &'a [PowerStep],
    /// What multiplies the feeds of each of the toolpath's tracks. Tracks past its end keep theirs.
    pub feed_factors: &'a [f64],
    /// Layers to wait before, each with the seconds to add. The beam must be off before such a layer.
    pub dwells: &'a [(u32, f64)],
    /// The least and the most power that may be written, W.
    pub power: [f64; 2],
    /// The slew rate, power step and shortest block, which the written program keeps. A change of
    /// power is at most the slew rate times the time for which the power before it was held.
    pub limits: Limits,
}

/// The powers that a program can be given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PowerGrid {
    /// W. Every power is a multiple of it.
    pub step: f64,
    /// The least and the most, W; both are on the grid and above 0.
    pub range: [f64; 2],
    places: usize,
    watts_per_unit: f64,
}

impl Program {
    /// The powers within `range` that the power word can hold and `limits` allow. A plan that keeps
    /// to them is written as it is.
    pub fn power_grid(&self, [least, most]: [f64; 2], limits: &Limits) -> Result<PowerGrid> {
        let (dialect, watts_per_unit) = (self.reading.machine.dialect(), self.reading.watts_per_unit);
        let fixed_places = dialect.and_then(|dialect| dialect.power_decimals);
        // Where the machine sets no rule, a watt is fine enough for all but the smallest lasers.
        let fine = (watts_per_unit / (most / 500.0).min(1.0)).log10() - 1e-9;
        let places = fixed_places.unwrap_or(fine.ceil().clamp(0.0, 9.0) as usize);
        let resolution = watts_per_unit / 10_f64.powi(places as i32);
        let refuse = |cause: String| Err(Error::input(cause).in_file(&self.path));
        let (step, places) = match (limits.power_step, fixed_places) {
            (None, _) => (resolution, places),
            (Some(step), None) => (step, places + 6),
            (Some(step), Some(_)) => {
                let is_whole = |count: f64| count >= 0.5 && (count - count.round()).abs() < 1e-6;
                match (1..=1000).map(|count| f64::from(count) * step).find(|both| is_whole(both / resolution)) {
                    Some(both) => (both, places),
                    None => {
                        return refuse(format!(
                            "the power word moves in steps of {resolution} W, which power_step_w = {step} does not fit"
                        ));
                    }
                }
            }
        };
        let most = most.min(
            dialect.and_then(|dialect| dialect.greatest_power).map_or(f64::INFINITY, |units| units * watts_per_unit),
        );
        let counts = [(least / step - 1e-9).ceil().max(1.0), (most / step + 1e-9).floor()];
        if counts[0] > counts[1] {
            return refuse(format!("the power word, in steps of {step} W, can hold no power from {least} to {most} W"));
        }
        Ok(PowerGrid { step, range: counts.map(|count| count * step), places, watts_per_unit })
    }
}

/// A part of a stroke at one power.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// Fractions of the stroke.
    pub start: f64,
    pub end: f64,
    /// W.
    pub power: f64,
}

/// What one line does with the beam on.
#[derive(Clone, Debug)]
pub struct Stroke {
    pub line: usize,
    pub pieces: Vec<Piece>,
    pub feed_factor: f64,
    /// s, with the beam off.
    pub dwell_before: f64,
}

/// Every stroke of a program, as it is to be written.
pub struct Cuts {
    pub strokes: Vec<Stroke>,
    grid: PowerGrid,
}

impl Cuts {
    pub fn new(program: &Program, changes: &Changes) -> Result<Self> {
        let sound = |value: &f64| value.is_finite() && *value > 0.0;
        if !changes.steps.iter().map(|step| &step.power).chain(changes.feed_factors).all(sound) {
            return Err(Error::Failed("the plan has a power or a feed that is not a positive number".into()));
        }
        let grid = program.power_grid(changes.power, &changes.limits)?;
        let dwells_keep_power =
            program.reading.machine.dialect().is_some_and(|dialect| dialect.waits(&dialect.power[0]));
        let moves = &program.toolpath.moves;
        let mut steps = changes.steps.iter().peekable();
        let (mut strokes, mut planned, mut layer) = (Vec::new(), None, 0);
        for (number, track) in program.toolpath.tracks().into_iter().enumerate() {
            let mut rounder = Rounder { grid, slew: changes.limits.slew, last: None };
            let mut first = track.start;
            for line in moves[track.clone()].chunk_by(|a, b| a.line == b.line) {
                let is_dwell = line[0].length == 0.0;
                let size = |step: &Move| if is_dwell { step.duration } else { step.length };
                let whole: f64 = line.iter().map(size).sum();
                let feed_factor = changes.feed_factors.get(number).copied().filter(|_| !is_dwell).unwrap_or(1.0);
                let shortest = if is_dwell {
                    SHORTEST_DWELL
                } else {
                    (changes.limits.shortest_block + ROUNDING).max(SHORTEST_PIECE)
                };

                let mut pieces = vec![Piece { start: 0.0, end: 1.0, power: planned.unwrap_or(line[0].power_at(0.5)) }];
                let mut done = 0.0;
                for (index, step) in (first..).zip(line) {
                    while let Some(change) = steps.next_if(|change| change.index <= index) {
                        let at = done + if change.index == index { change.fraction * size(step) } else { 0.0 };
                        cut(&mut pieces, at / whole, shortest / whole, change.power);
                        planned = Some(change.power);
                    }
                    done += size(step);
                }
                if is_dwell && dwells_keep_power {
                    pieces = vec![Piece {
                        start: 0.0,
                        end: 1.0,
                        power: rounder.last.map_or(pieces[0].power, |(power, _)| power),
                    }];
                }
                // No piece takes less time than it would at the line's highest speed.
                let pace =
                    line.iter().map(|step| step.duration / size(step)).fold(f64::INFINITY, f64::min) / feed_factor;
                let slack = if pieces.len() == 1 {
                    0.0
                } else if is_dwell {
                    SHORTEST_DWELL / 2.0
                } else {
                    ROUNDING
                };
                for piece in &mut pieces {
                    piece.power = rounder.round(piece.power, ((piece.end - piece.start) * whole - slack) * pace);
                }
                pieces.dedup_by(|later, earlier| {
                    (later.power == earlier.power).then(|| earlier.end = later.end).is_some()
                });

                let begins_layer = std::mem::replace(&mut layer, line[0].layer) != line[0].layer;
                let waits = changes.dwells.iter().filter(|(before, _)| begins_layer && *before == layer);
                let dwell_before = (waits.map(|(_, seconds)| seconds).sum::<f64>() * 1e3).round().max(0.0) / 1e3;
                if dwell_before > 0.0 && first > track.start {
                    let cause = format!("the beam stays on into layer {layer}, so no dwell can be added before it");
                    return Err(Error::input(cause).at_line(line[0].line as usize).in_file(&program.path));
                }
                strokes.push(Stroke { line: line[0].line as usize, pieces, feed_factor, dwell_before });
                first += line.len();
            }
        }
        Ok(Self { strokes, grid })
    }

    /// The number that the power word needs for `power` watts.
    pub fn word(&self, power: f64) -> String {
        fixed(power / self.grid.watts_per_unit, self.grid.places)
    }
}

/// Starts a piece at the fraction `at`. A cut that would leave less than `shortest` on either side
/// moves to the nearest place that does not.
fn cut(pieces: &mut Vec<Piece>, at: f64, shortest: f64, power: f64) {
    let last = pieces.last_mut().expect("a stroke starts with one piece");
    let [earliest, latest] = [last.start + shortest, 1.0 - shortest];
    let (before, after) = (at - last.start, 1.0 - at);
    if before.min(after) >= shortest / 2.0 && earliest <= latest {
        last.end = at.clamp(earliest, latest);
        let start = last.end;
        pieces.push(Piece { start, end: 1.0, power });
    } else if before <= after {
        last.power = power;
    }
}

/// Puts one track's powers on the grid, in order.
struct Rounder {
    grid: PowerGrid,
    slew: Option<f64>,
    /// The last power, and for how long it has been held.
    last: Option<(f64, f64)>,
}

impl Rounder {
    fn round(&mut self, wanted: f64, duration: f64) -> f64 {
        let PowerGrid { step, range: [least, most], .. } = self.grid;
        let mut count = (wanted.clamp(least, most) / step).round();
        if let (Some(slew), Some((last, held))) = (self.slew, self.last) {
            let (last, reach) = ((last / step).round(), (slew * held / step + 1e-9).floor().max(0.0));
            count = count.clamp(last - reach, last + reach);
        }
        let power = count * step;
        let held = self.last.filter(|(last, _)| *last == power).map_or(0.0, |(_, held)| held);
        self.last = Some((power, held + duration));
        power
    }
}
