//! A verified plan in the form that a machine takes.

use std::path::Path;

use super::folder::{self, IMAGE, REPORT, SUMMARY, VECTORS};
use crate::formats::files;
use crate::formats::image::{self, text};
use crate::formats::summary::Record;
use crate::progress::Progress;
use crate::{Error, Result};

/// How an image is spelt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// Its own bytes.
    Binary,
    /// Intel HEX.
    IntelHex {
        /// The address of its first byte.
        base: u32,
    },
    /// A C array.
    C,
    /// A Rust static.
    Rust,
}

/// How much of an image is exported. The default is all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fitting {
    /// Leaves out the exact posterior, which the controller does not read.
    pub real_time: bool,
    /// The most bytes. The exact posterior is left out if that is what it takes.
    pub flash_budget: Option<usize>,
}

/// Writes the controller image of the plan in `plan` to `out`.
pub fn image(plan: &Path, spelling: Spelling, fitting: Fitting, out: &Path, progress: &dyn Progress) -> Result<()> {
    let whole = folder::verified_file(plan, IMAGE)?;
    let bytes = fit(whole, fitting, progress).map_err(|error| error.in_file(plan.join(IMAGE)))?;
    let contents = match spelling {
        Spelling::Binary => bytes,
        Spelling::IntelHex { base } => text::intel_hex(&bytes, base)?.into(),
        Spelling::C => text::c_array(&bytes)?.into(),
        Spelling::Rust => text::rust_static(&bytes)?.into(),
    };
    write(plan, out, &contents)
}

/// Writes the plan in `plan` to `out` as Netfabb laser vectors.
pub fn vectors(plan: &Path, out: &Path) -> Result<()> {
    write(plan, out, &folder::verified_file(plan, VECTORS)?)
}

fn fit(whole: Vec<u8>, fitting: Fitting, progress: &dyn Progress) -> Result<Vec<u8>> {
    let description = image::describe(&whole)?;
    let budget = fitting.flash_budget.unwrap_or(usize::MAX);
    if description.real_time_bytes > budget {
        let [schedule, table] = [1, 2].map(|index| description.sections[index].bytes);
        return Err(Error::Unreachable(format!(
            "the flash budget is {budget} bytes, but the least image takes {}: \
             {schedule} for the schedule and {table} for the real-time table",
            description.real_time_bytes
        )));
    }
    if fitting.real_time {
        return image::real_time(&whole);
    }
    if whole.len() > budget {
        let bytes = whole.len();
        progress.note(&format!("note: the exact posterior is left out, as the image would take {bytes} bytes with it"));
        return image::real_time(&whole);
    }
    Ok(whole)
}

fn write(plan: &Path, out: &Path, contents: &[u8]) -> Result<()> {
    let record = Record::read(&plan.join(SUMMARY))?;
    if folder::digest_of(out).is_some_and(|digest| record.inputs.contains(&digest)) {
        return Err(
            Error::input("the export would overwrite this input of the plan; choose another --out").in_file(out)
        );
    }
    let listed = record.files.into_keys();
    if listed.chain([SUMMARY, REPORT].map(String::from)).any(|name| files::same_file(&plan.join(name), out)) {
        return Err(Error::input("the export would overwrite this file of the plan; choose another --out").in_file(out));
    }
    files::write(out, contents)
}
