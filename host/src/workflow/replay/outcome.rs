//! What a replay found.

use std::fmt;
use std::io::Write;
use std::path::Path;

use super::Flags;
use crate::Result;
use crate::formats::table::Writer;

/// The simulated size along a job, and its error wherever the job's tolerance applies.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Outcome {
    /// The root of the mean squared error.
    pub rms_error_mm: f64,
    /// The largest error of either sign.
    pub max_error_mm: f64,
    /// The job's.
    pub tolerance_mm: f64,
    /// What the controller flagged.
    pub flagged_s: Flags,
    /// The names of a row's values, with their units.
    #[serde(skip)]
    pub columns: Vec<&'static str>,
    /// In order of time.
    #[serde(skip)]
    pub rows: Vec<Vec<f64>>,
}

impl Outcome {
    /// Writes the rows as CSV.
    pub fn write_table(&self, out: &mut dyn Write) -> Result<()> {
        let mut table = Writer::new(out, Path::new("standard output"), &self.columns);
        self.rows.iter().try_for_each(|row| table.row(row))?;
        table.finish().map(drop)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rms_error_mm: rms, max_error_mm: max, tolerance_mm: tolerance, .. } = self;
        let verdict = if max <= tolerance { "within" } else { "beyond" };
        write!(out, "error {rms:.4} mm RMS and {max:.4} mm at most, {verdict} the tolerance of {tolerance} mm")?;
        let Flags { cooled, outside_range, limited } = self.flagged_s;
        let flags = [
            (cooled, "the part had cooled"),
            (outside_range, "an input was outside the map's trained range"),
            (limited, "a limit on power or slew changed the command"),
        ];
        let mut raised = flags.into_iter().filter(|(seconds, _)| *seconds > 0.0);
        raised.try_for_each(|(seconds, what)| write!(out, "\nfor {seconds:.3} s {what}"))
    }
}
