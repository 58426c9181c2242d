//! What a program holds, gathered without keeping its moves.

use std::fmt;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use super::Machine;
use super::path::PathBuilder;
use super::text::fixed;
use crate::formats::table::round_to_digits;
use crate::process::Move;
use crate::{Error, Result};

/// Unless the machine takes time over rapids or accelerates, no move is kept, so this only bounds the time.
const MOST_MOVES: usize = 40_000_000;

/// What a program holds. Times are at programmed feed, with rapids taking none.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// The machine, or each built-in one that reads the program to these figures.
    pub machine: String,
    /// The length travelled with the beam on.
    pub beam_on_mm: f64,
    /// The time with the beam on.
    pub beam_on_s: f64,
    /// The whole program's time.
    pub total_s: f64,
    /// The same with the profile's rapid speed and acceleration, if it sets either.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine_s: Option<f64>,
    /// How many layers.
    pub layers: u32,
    /// How many times the beam comes on.
    pub tracks: usize,
    /// With the beam on.
    pub min_power_w: f64,
    /// With the beam on.
    pub max_power_w: f64,
    /// The scale of those two. If nothing gives it, they are the power word's own numbers.
    pub watts_per_unit: Option<f64>,
    /// The least and greatest speed with the beam on and moving.
    pub speed_mm_s: Option<[f64; 2]>,
    /// The least and greatest x, y and z with the beam on.
    pub extent_mm: [[f64; 2]; 3],
    /// Commands that the profile says to ignore.
    pub passed_over: Vec<String>,
    /// Each with its file and line.
    pub warnings: Vec<String>,
}

impl Summary {
    /// Reads `bytes`, the contents of `path`. With no machine named, every built-in one that can read
    /// them must agree.
    pub fn new(bytes: Vec<u8>, path: &Path, machine: Option<Machine>, watts_per_unit: Option<f64>) -> Result<Self> {
        let bytes = super::without_utf16(bytes);
        if let Some(machine) = Machine::for_file(machine, path) {
            return Self::for_machine(&bytes, path, machine, watts_per_unit);
        }
        let (mut readings, mut furthest): (Vec<Self>, Option<(usize, &str, Error)>) = (Vec::new(), None);
        let read = |name| {
            (
                name,
                Machine::find(name, path).and_then(|machine| Self::for_machine(&bytes, path, machine, watts_per_unit)),
            )
        };
        for (name, outcome) in Machine::names().collect::<Vec<_>>().into_par_iter().map(read).collect::<Vec<_>>() {
            match outcome {
                Ok(summary) => readings.push(summary),
                Err(error @ Error::Input { line, .. })
                    if furthest.as_ref().is_none_or(|best| line.unwrap_or(0) > best.0) =>
                {
                    furthest = Some((line.unwrap_or(0), name, error));
                }
                Err(_) => {}
            }
        }
        let names = readings.iter().map(|summary| summary.machine.as_str()).collect::<Vec<_>>().join(", ");
        let figures = |of: &Self| (of.beam_on_mm, of.beam_on_s, of.total_s, of.layers, of.min_power_w, of.max_power_w);
        match (readings.first(), furthest) {
            (Some(first), _) if readings.iter().all(|other| figures(other) == figures(first)) => {
                Ok(Self { machine: names, ..first.clone() })
            }
            (None, Some((_, name, Error::Input { file, line, cause }))) => Err(Error::Input {
                file,
                line,
                cause: format!("{cause} (no built-in machine reads it, and {name} got furthest; give --machine)"),
            }),
            _ => Err(Error::input(format!("{names} read it differently; say which with --machine")).in_file(path)),
        }
    }

    fn for_machine(bytes: &[u8], path: &Path, machine: Machine, given: Option<f64>) -> Result<Self> {
        let watts_per_unit = super::scale(&machine, given).map_err(|error| error.in_file(path))?;
        let empty = [f64::INFINITY, f64::NEG_INFINITY];
        let widen = |range: &mut [f64; 2], value: f64| *range = [range[0].min(value), range[1].max(value)];
        let mut summary =
            Self { machine: machine.name.clone(), watts_per_unit, extent_mm: [empty; 3], ..Self::default() };
        let (mut power, mut speed, mut was_on) = (empty, empty, false);
        let (dynamics, mut kept) = (machine.dynamics(), Vec::new());
        let mut add = |step: Move, _| {
            kept.extend((!dynamics.is_ideal()).then_some(step));
            summary.total_s += step.duration;
            summary.layers = step.layer;
            summary.tracks += usize::from(!std::mem::replace(&mut was_on, step.beam_on()) && step.beam_on());
            if step.beam_on() {
                summary.beam_on_mm += step.length * 1e3;
                summary.beam_on_s += step.duration;
                for (end, point) in [step.from, step.to].into_iter().enumerate() {
                    widen(&mut power, step.power[end]);
                    (0..3).for_each(|axis| widen(&mut summary.extent_mm[axis], point[axis] * 1e3));
                }
                if step.length > 0.0 {
                    widen(&mut speed, step.length / step.duration * 1e3);
                }
            }
        };
        let most_moves = if dynamics.is_ideal() { MOST_MOVES } else { super::MOST_MOVES };
        let mut builder = PathBuilder::new(watts_per_unit.unwrap_or(1.0), 0.0, most_moves, &mut add);
        machine.read(bytes, 1, &mut builder).map_err(|error| error.in_file(path))?;
        let notes = builder.notes;

        let tidy = |value: f64| round_to_digits(value, 10) + 0.0;
        let mut machine_s = 0.0;
        dynamics.apply(&kept, &vec![false; kept.len()], |step| machine_s += step.duration);
        Ok(Self {
            beam_on_mm: tidy(summary.beam_on_mm),
            beam_on_s: tidy(summary.beam_on_s),
            total_s: tidy(summary.total_s),
            machine_s: (!dynamics.is_ideal()).then(|| tidy(machine_s)),
            min_power_w: tidy(power[0]),
            max_power_w: tidy(power[1]),
            speed_mm_s: speed[0].is_finite().then(|| speed.map(tidy)),
            extent_mm: summary.extent_mm.map(|range| range.map(tidy)),
            warnings: notes.warnings(path),
            passed_over: notes.passed_over,
            ..summary
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = |[least, most]: [f64; 2]| {
            let [least, most] = [least, most].map(|end| fixed(end, 3));
            if least == most { least } else { format!("{least} to {most}") }
        };
        writeln!(out, "Toolpath for {}", self.machine)?;
        writeln!(out, "  beam on   {} mm, {} s", fixed(self.beam_on_mm, 3), fixed(self.beam_on_s, 4))?;
        writeln!(out, "  in all    {} s at programmed feed", fixed(self.total_s, 4))?;
        if let Some(seconds) = self.machine_s {
            writeln!(out, "            {} s with the profile's rapids and acceleration", fixed(seconds, 4))?;
        }
        writeln!(out, "  layers    {}", self.layers)?;
        writeln!(out, "  tracks    {}", self.tracks)?;
        let unit = if self.watts_per_unit.is_some() { "W" } else { "in the program's own unit" };
        writeln!(out, "  power     {} {unit}", range([self.min_power_w, self.max_power_w]))?;
        if let Some(speed) = self.speed_mm_s {
            writeln!(out, "  speed     {} mm/s", range(speed))?;
        }
        let [x, y, z] = self.extent_mm.map(range);
        writeln!(out, "  extent    x {x}, y {y}, z {z} mm")?;
        if !self.passed_over.is_empty() {
            writeln!(out, "  ignored   {}", self.passed_over.join(", "))?;
        }
        Ok(())
    }
}
