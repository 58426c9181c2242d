//! Machine programs: G-code, Netfabb `.lsr` and scan paths, read as toolpaths and written back
//! with planned powers.

mod cuts;
mod dynamics;
mod gcode;
pub mod lsr;
mod machine;
mod notes;
mod path;
mod proof;
mod row;
mod scan;
mod summary;
mod text;

use std::path::{Path, PathBuf};

pub use cuts::{Changes, PowerGrid};
pub use machine::{Machine, PRESETS};
use notes::Notes;
pub use summary::Summary;

use super::files::{self, MEGABYTE};
use super::job::{Job, Source, millimetres};
use crate::process::{Move, Toolpath};
use crate::{Error, Result};

/// The limit on a program's size, in bytes.
pub const LARGEST: u64 = 256 * MEGABYTE;
const MOST_MOVES: usize = 4_000_000;

/// How to understand a program.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// What it is written for.
    pub machine: Machine,
    /// W for each unit of its power word or multiplier.
    pub watts_per_unit: f64,
    /// m, added to a programmed Z to give the bead's top above the substrate's top face.
    pub z_offset: f64,
    /// The number of its first line: 1, unless it stands within a job.
    pub first_line: usize,
}

/// A program, with every byte of it, and the path that it gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// The file whose lines the moves name: the job, for a program that stands within it.
    pub path: PathBuf,
    /// The program itself.
    pub bytes: Vec<u8>,
    /// The moves, with the profile's rapid speed and acceleration.
    pub toolpath: Toolpath,
    /// What the user should be told, each with its file and line.
    pub warnings: Vec<String>,
    reading: Reading,
    /// The moves at programmed feed, if the machine's differ, and whether each one's power follows its speed.
    programmed: Option<(Vec<Move>, Vec<bool>)>,
    notes: Notes,
}

impl Program {
    /// Reads `bytes` as the contents of `path`.
    pub fn new(bytes: Vec<u8>, path: &Path, reading: Reading) -> Result<Self> {
        let bytes = without_utf16(bytes);
        let (mut moves, mut scaled) = (Vec::new(), Vec::new());
        let mut keep = |step, follows_speed| {
            moves.push(step);
            scaled.push(follows_speed);
        };
        let mut builder = path::PathBuilder::new(reading.watts_per_unit, reading.z_offset, MOST_MOVES, &mut keep);
        reading.machine.read(&bytes, reading.first_line, &mut builder).map_err(|error| error.in_file(path))?;
        let notes = builder.notes;

        let dynamics = reading.machine.dynamics();
        let mut programmed = None;
        if !dynamics.is_ideal() {
            let mut timed = Vec::new();
            dynamics.apply(&moves, &scaled, |step| timed.extend((timed.len() <= MOST_MOVES).then_some(step)));
            if timed.len() > MOST_MOVES {
                return Err(Error::input(format!("with acceleration it is beyond the limit of {MOST_MOVES} moves"))
                    .in_file(path));
            }
            programmed = Some((std::mem::replace(&mut moves, timed), scaled));
        }
        Ok(Self {
            path: path.into(),
            bytes,
            toolpath: Toolpath { moves },
            warnings: notes.warnings(path),
            reading,
            programmed,
            notes,
        })
    }

    /// The toolpath, move for move, if the program commanded `watts` throughout.
    pub fn at_power(&self, watts: f64) -> Toolpath {
        let even = |step: &Move| Move { power: if step.beam_on() { [watts; 2] } else { [0.0; 2] }, ..*step };
        let moves: Vec<Move> = self.programmed().iter().map(even).collect();
        let Some((_, scaled)) = &self.programmed else { return Toolpath { moves } };
        let mut timed = Vec::with_capacity(self.toolpath.moves.len());
        self.reading.machine.dynamics().apply(&moves, scaled, |step| timed.push(step));
        Toolpath { moves: timed }
    }

    /// The program with `changes`. It has been read back, and has this one's path, feeds, beam-on
    /// intervals and wire feed, but for the feeds and dwells that were asked for.
    pub fn rewrite(&self, changes: &Changes) -> Result<Self> {
        let cuts = cuts::Cuts::new(self, changes)?;
        let bytes = self
            .reading
            .machine
            .rewrite(&self.bytes, self.reading.first_line, &cuts)
            .map_err(|error| error.in_file(&self.path))?;
        let path = Path::new("planned").with_extension(self.extension());
        let written = Self::new(bytes, &path, Reading { first_line: 1, ..self.reading.clone() }).map_err(|error| {
            Error::Failed(format!("the planned program was not written, since it does not read back: {error}"))
        })?;
        proof::check(self, &written, &cuts)?;
        Ok(written)
    }

    /// What the planned program's name should end in, without the dot.
    pub fn extension(&self) -> &str {
        let own = self.path.extension().and_then(|extension| extension.to_str());
        own.filter(|own| self.reading.first_line == 1 && *own != "toml").unwrap_or(self.reading.machine.extension())
    }

    /// The controller settings that the planned program relies on, a sentence each.
    pub fn relies_on(&self) -> Vec<String> {
        let Reading { machine, watts_per_unit, .. } = &self.reading;
        let mut settings =
            vec![format!("One unit of the program's power is {watts_per_unit} W, and the laser is linear in it.")];
        if let Some(dialect) = machine.dialect() {
            settings.extend(dialect.relies_on.iter().cloned());
            settings.push("The feed and power overrides are at 100%.".into());
            if dialect.dynamics.acceleration.is_none() {
                settings.push("The axes reach the programmed feed at once: the profile sets no acceleration.".into());
            }
        }
        if self.notes.block_delete {
            settings.push("Block delete is off, so that lines which start with / are run.".into());
        }
        if !self.notes.passed_over.is_empty() {
            settings
                .push(format!("These neither switch the beam nor take time: {}.", self.notes.passed_over.join(", ")));
        }
        settings
    }

    fn programmed(&self) -> &[Move] {
        self.programmed.as_ref().map_or(&self.toolpath.moves, |(moves, _)| moves)
    }
}

impl Job {
    /// The `[toolpath]`'s program, or the one at `instead`.
    pub fn program(&self, instead: Option<&Path>) -> Result<Program> {
        let settings = self.toolpath()?;
        let job_path = self.document.path();
        let (bytes, path, first_line) = match (instead, &settings.source) {
            (Some(path), _) => (files::read(path, LARGEST)?, path, 1),
            (None, Source::File(path)) => {
                let bytes =
                    files::read(path, LARGEST).map_err(|error| self.error("toolpath", "file", error.to_string()))?;
                (bytes, path.as_path(), 1)
            }
            (None, Source::Inline { text, first_line }) => (text.clone().into_bytes(), job_path, *first_line),
        };
        let at_key = |key: &'static str| {
            move |error| match error {
                Error::Input { file: None, cause, .. } => self.error("toolpath", key, cause),
                other => other,
            }
        };
        let folder = job_path.parent().unwrap_or(Path::new(""));
        let named =
            settings.machine.as_ref().map(|name| Machine::find(name, folder)).transpose().map_err(at_key("machine"))?;
        let machine = Machine::for_file(named, path).ok_or_else(|| {
            let names = Machine::names().collect::<Vec<_>>().join(", ");
            self.error(
                "toolpath",
                "machine",
                format!("the key `machine` is missing in [toolpath]; give the path of a profile, or one of {names}"),
            )
        })?;
        let watts_per_unit = scale(&machine, settings.watts_per_unit).map_err(at_key("watts_per_unit"))?.ok_or_else(|| {
            let cause = format!("the key `watts_per_unit` is missing in [toolpath]: {} does not fix how many watts a unit of power is", machine.name);
            self.error("toolpath", "watts_per_unit", cause)
        })?;

        let mut program =
            Program::new(bytes, path, Reading { machine, watts_per_unit, z_offset: settings.z_offset, first_line })?;
        let expected = lsr::radius(&self.setup.beam);
        if let Some((radius, line)) =
            program.notes.radii.into_iter().flatten().find(|(radius, _)| (radius / expected - 1.0).abs() > 0.05)
        {
            let [radius, expected] = [radius, expected].map(millimetres);
            program.notes.warn(
                line,
                &format!(
                    "the radius is {radius} mm, but half the D4σ diameter of [beam] is {expected} mm; [beam] is used"
                ),
            );
            program.warnings = program.notes.warnings(path);
        }
        Ok(program)
    }
}

/// The watts per unit that the machine fixes or the user gives. If both do, they must agree.
fn scale(machine: &Machine, given: Option<f64>) -> Result<Option<f64>> {
    match (machine.watts_per_unit, given) {
        (Some(own), Some(given)) if own != given => Err(Error::input(format!(
            "the watts per unit are given as {given}, but {} fixes them at {own}",
            machine.name
        ))),
        (own, given) => Ok(own.or(given)),
    }
}

/// Controllers read bytes, so a program that an editor saved as UTF-16 becomes UTF-8.
fn without_utf16(bytes: Vec<u8>) -> Vec<u8> {
    match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => encoding.decode(&bytes).0.into_owned().into_bytes(),
        _ => bytes,
    }
}
