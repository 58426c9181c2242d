//! `summary.json`: the verdict on a plan, and the digests of the files that it is about.

use std::collections::BTreeMap;
use std::path::Path;

use crc::{CRC_64_XZ, Crc, Table};
use serde::{Deserialize, Serialize};

use super::files::{self, MEGABYTE};
use crate::{Error, Result};

const VERSION: u32 = 1;

/// The verdict on a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Where the target is missed and which limit binds. It is absent if the target is met.
    pub shortfall: Option<String>,
    /// The high-fidelity simulations that the plan rests on, whether run now or found in the cache.
    pub high_fidelity_runs: usize,
    /// From replaying the exported plan in the high-fidelity solver.
    pub verified: Verified,
    /// An object with whatever else this kind of job reports. Its keys go at the top level.
    #[serde(flatten)]
    pub details: serde_json::Value,
}

/// The simulated error of a plan, where its tolerance applies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verified {
    /// The root mean square.
    pub rms_error_mm: f64,
    /// The largest of either sign.
    pub max_error_mm: f64,
    /// The largest that the job allows.
    pub tolerance_mm: f64,
}

/// The file's contents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format_version: u32,
    /// Whether the plan may go to a machine.
    pub target_met: bool,
    /// The [`digest`] of each of the plan's files, by name.
    pub files: BTreeMap<String, String>,
    /// The same for each file that it was made from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// The verdict.
    #[serde(flatten)]
    pub summary: Summary,
}

impl Record {
    /// The record of a plan made of `files`, each a name and its contents.
    pub fn new<'a>(summary: Summary, files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Self {
        let files = files.into_iter().map(|(name, bytes)| (name.to_owned(), digest(bytes))).collect();
        Self { format_version: VERSION, target_met: summary.shortfall.is_none(), files, inputs: Vec::new(), summary }
    }

    /// As indented JSON.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let text = serde_json::to_string_pretty(self).map_err(|error| Error::Failed(error.to_string()))?;
        Ok((text + "\n").into_bytes())
    }

    /// Reads a `summary.json`.
    pub fn read(path: &Path) -> Result<Self> {
        let record: Self = serde_json::from_slice(&files::read(path, 100 * MEGABYTE)?).map_err(|error| {
            Error::input(format!("it is not a plan's summary: {error}")).at_line(error.line()).in_file(path)
        })?;
        if record.format_version != VERSION {
            let cause = format!("its format is version {}, but this program reads {VERSION}", record.format_version);
            return Err(Error::input(cause).in_file(path));
        }
        Ok(record)
    }
}

/// The CRC-64/XZ of `bytes` in 16 hexadecimal digits. It shows accidents and edits, not forgery.
pub fn digest(bytes: &[u8]) -> String {
    static CRC: Crc<u64, Table<16>> = Crc::<u64, Table<16>>::new(&CRC_64_XZ);
    format!("{:016x}", CRC.checksum(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_written_and_read_as_stored() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data/track/summary-1.json");
        let verified = Verified { rms_error_mm: 0.001, max_error_mm: 0.002, tolerance_mm: 0.01 };
        let details = serde_json::json!({ "kind": "track" });
        let summary = Summary { shortfall: None, high_fidelity_runs: 44, verified, details };
        let record = Record::new(summary, [("schedule.csv", b"123456789".as_slice())]);
        assert_eq!(record.encode().unwrap(), std::fs::read(&path).unwrap());
        assert_eq!(Record::read(&path).unwrap(), record);
    }
}
