//! What a program is written for: a preset, the user's profile, or a simulator's format.

use std::path::Path;

use super::cuts::Cuts;
use super::dynamics::Dynamics;
use super::gcode::{self, Dialect};
use super::path::PathBuilder;
use super::{lsr, scan};
use crate::formats::job::{Document, Entry};
use crate::formats::table::names::{self, quoted};
use crate::{Error, Result};

/// The G-code presets, each with its profile.
pub const PRESETS: [(&str, &str); 5] = [
    ("grbl", include_str!("../../../machines/grbl.toml")),
    ("linuxcnc", include_str!("../../../machines/linuxcnc.toml")),
    ("marlin", include_str!("../../../machines/marlin.toml")),
    ("optomec", include_str!("../../../machines/optomec.toml")),
    ("meltio", include_str!("../../../machines/meltio.toml")),
];

/// The simulators' formats, each with its watts per unit if it fixes them.
const SIMULATORS: [(&str, Format, Option<f64>); 6] = [
    ("lsr", Format::Lsr(None), Some(1.0)),
    ("lsr2", Format::Lsr(Some(lsr::Form::Ramps)), Some(1.0)),
    ("lsr3", Format::Lsr(Some(lsr::Form::Groups)), Some(1.0)),
    ("3dthesis", Format::Scan(scan::Form { per_metre: 1e3, counted: false }), None),
    ("additivefoam", Format::Scan(scan::Form { per_metre: 1.0, counted: false }), Some(1.0)),
    ("adamantine", Format::Scan(scan::Form { per_metre: 1.0, counted: true }), None),
];

#[derive(Clone, Debug, PartialEq)]
enum Format {
    Gcode(Box<Dialect>),
    Lsr(Option<lsr::Form>),
    Scan(scan::Form),
}

/// What a program is written for.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// As the user gave it.
    pub name: String,
    /// W for each unit of power in a program, if the format or the profile fixes it.
    pub watts_per_unit: Option<f64>,
    format: Format,
}

impl Machine {
    /// Every built-in name.
    pub fn names() -> impl Iterator<Item = &'static str> {
        PRESETS.into_iter().map(|(name, _)| name).chain(SIMULATORS.into_iter().map(|(name, ..)| name))
    }

    /// The built-in machine of this name, or the profile at this path from `folder`.
    pub fn find(name: &str, folder: &Path) -> Result<Self> {
        if let Some((name, format, watts_per_unit)) =
            SIMULATORS.into_iter().find(|(known, ..)| known.eq_ignore_ascii_case(name))
        {
            return Ok(Self { name: name.into(), watts_per_unit, format });
        }
        if let Some((name, profile)) = PRESETS.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            return Self::from_profile(profile, Path::new(name));
        }
        let path = folder.join(name);
        if path.is_file() || name.contains(['.', '/', '\\']) {
            return Self::from_document(&Document::read(&path)?, name);
        }
        let all = || format!("use the path of a profile, or one of {}", Self::names().collect::<Vec<_>>().join(", "));
        let hint = names::nearest(name, Self::names()).map_or_else(all, |near| format!("did you mean {near}?"));
        Err(Error::input(format!("there is no machine {}; {hint}", quoted(name))))
    }

    /// The machine that `text`, the contents of `path`, describes.
    pub fn from_profile(text: &str, path: &Path) -> Result<Self> {
        Self::from_document(&Document::parse(text.into(), path)?, &path.to_string_lossy())
    }

    fn from_document(document: &Document, name: &str) -> Result<Self> {
        let preset = |entry: &Entry| Document::parse(entry.choice(&PRESETS)?.into(), Path::new(entry.text()?));
        let dialect = Dialect::new(document, preset)?;
        Ok(Self { name: name.into(), watts_per_unit: dialect.watts_per_unit, format: Format::Gcode(Box::new(dialect)) })
    }

    /// The machine for the file at `path`: this one, unless the file is an `.lsr` and this reads none.
    pub(super) fn for_file(named: Option<Self>, path: &Path) -> Option<Self> {
        let is_lsr = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("lsr"));
        let named = named.filter(|machine| !is_lsr || matches!(machine.format, Format::Lsr(_)));
        named.or_else(|| Self::find("lsr", path).ok().filter(|_| is_lsr))
    }

    pub(super) fn dialect(&self) -> Option<&Dialect> {
        if let Format::Gcode(dialect) = &self.format { Some(dialect) } else { None }
    }

    pub(super) fn dynamics(&self) -> Dynamics {
        self.dialect().map(|dialect| dialect.dynamics).unwrap_or_default()
    }

    /// What its programs' names usually end in.
    pub(super) fn extension(&self) -> &str {
        match &self.format {
            Format::Gcode(dialect) => &dialect.extension,
            Format::Lsr(_) => "lsr",
            Format::Scan(_) => "txt",
        }
    }

    /// Gives `path` the moves of a program, in which the beam must come on.
    pub(super) fn read(&self, bytes: &[u8], first_line: usize, path: &mut PathBuilder) -> Result<()> {
        match &self.format {
            Format::Gcode(dialect) => gcode::read(bytes, first_line, dialect, path)?,
            Format::Lsr(form) => lsr::read(bytes, first_line, *form, path)?,
            Format::Scan(form) => scan::read(bytes, first_line, *form, path)?,
        }
        if path.has_deposited() {
            return Ok(());
        }
        let expected = self.dialect().map_or_else(
            || "a row with power above 0".into(),
            |dialect| {
                let switch = dialect.switches().next().filter(|_| !dialect.beam_on_is_optional);
                format!(
                    "{}a power ({}) before a feed move",
                    switch.map_or(String::new(), |(on, _)| format!("{} and ", on.text)),
                    dialect.power[0].text
                )
            },
        );
        Err(Error::input(format!(
            "no laser command was recognised, so the beam never comes on: {} needs {expected}",
            self.name
        )))
    }

    pub(super) fn rewrite(&self, bytes: &[u8], first_line: usize, cuts: &Cuts) -> Result<Vec<u8>> {
        match &self.format {
            Format::Gcode(dialect) => gcode::rewrite(bytes, first_line, dialect, cuts),
            Format::Lsr(form) => lsr::rewrite(bytes, first_line, *form, cuts),
            Format::Scan(form) => scan::rewrite(bytes, first_line, *form, cuts),
        }
    }
}
