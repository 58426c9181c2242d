//! `[toolpath]`: where the program is, and how to understand it.

use std::path::PathBuf;

use super::{Entry, Section};
use crate::Result;
use crate::process::Bead;

/// Where a program's text is.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// In a file of its own.
    File(PathBuf),
    /// In the job.
    Inline {
        /// The program.
        text: String,
        /// The line of the job on which it starts.
        first_line: usize,
    },
}

/// The `[toolpath]` table.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolpathSettings {
    /// The program.
    pub source: Source,
    /// A built-in machine, or the path of a profile.
    pub machine: Option<String>,
    /// W for each unit of the power word or multiplier.
    pub watts_per_unit: Option<f64>,
    /// What each pass adds, if it adds anything.
    pub bead: Option<Bead>,
    /// m, added to a programmed Z to give the bead's top above the substrate's top face.
    pub z_offset: f64,
}

pub(super) fn settings(root: &Section) -> Result<Option<ToolpathSettings>> {
    const KEYS: [&str; 8] =
        ["file", "program", "machine", "watts_per_unit", "bead_width_mm", "layer_height_mm", "z_is", "substrate_z_mm"];
    let section = root.table("toolpath", &KEYS)?;
    if !section.is_present() {
        return Ok(None);
    }
    let source = match section.one_of(&KEYS[..2])? {
        (0, entry) => Source::File(entry.path()?),
        (_, entry) => {
            entry.text_and_line().map(|(text, first_line)| Source::Inline { text: text.into(), first_line })?
        }
    };
    let bead = match section.need("bead_width_mm")?.within(0.0..=200.0)? {
        0.0 => section.optional("layer_height_mm", Entry::not_negative).map(|_| None)?,
        width => Some(Bead { width, height: section.need("layer_height_mm")?.within(0.001..=100.0)? }),
    };
    let below_top = section.optional("z_is", |entry| entry.choice(&[("bead-top", 0.0), ("bead-bottom", 1.0)]))?;
    let substrate_z = section.optional("substrate_z_mm", Entry::number)?.unwrap_or(0.0);
    Ok(Some(ToolpathSettings {
        source,
        machine: section.optional("machine", Entry::text)?.map(str::to_owned),
        watts_per_unit: section.optional("watts_per_unit", Entry::positive)?,
        bead,
        z_offset: below_top.unwrap_or(0.0) * bead.map_or(0.0, |bead| bead.height) - substrate_z,
    }))
}
