//! The user's table of cross-sections.

use std::path::Path;

use crate::formats::table::{self, Column};
use crate::process::Beam;
use crate::{Error, Result};

/// The names of the two sizes that a cross-section shows.
pub const SIZES: [&str; 2] = ["depth_mm", "width_mm"];
/// Each row costs a few high-fidelity runs.
const MOST_ROWS: usize = 2000;

/// How a track was made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Condition {
    /// W.
    pub power: f64,
    /// m/s.
    pub speed: f64,
    /// The beam's stated second-moment radius, m.
    pub sigma: f64,
}

/// One cross-section.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Section {
    /// In its file.
    pub line: usize,
    pub condition: Condition,
    /// Depth and width, m. NaN was not measured.
    pub sizes: [f64; 2],
}

impl Section {
    /// Conduction from the surface cannot melt deeper than half of the width.
    pub fn is_keyhole(&self) -> bool {
        self.sizes[0] > self.sizes[1] / 2.0
    }
}

/// Reads every row. Without a column of beam sizes, all were made with `beam`.
pub fn read(path: &Path, beam: &Beam) -> Result<Vec<Section>> {
    let names = ["power_w", "speed_mm_s", "d4sigma_mm", SIZES[0], SIZES[1]];
    let size = |index: usize| Column::optional(names[index]).with_blanks();
    let columns =
        [Column::required(names[0]), Column::required(names[1]), Column::optional(names[2]), size(3), size(4)];
    let table = table::read(path, &columns, MOST_ROWS)?;
    if !table.present[3] && !table.present[4] {
        return Err(Error::input("it needs a column depth_mm or width_mm, or both").in_file(path));
    }
    let section = |(index, row): (usize, &Vec<f64>)| {
        for (column, (&value, most)) in row.iter().zip([1e6, 1e5, 1e3, 1e3, 1e3]).enumerate() {
            // A size of 0 is a track that did not melt.
            let least = if column < 3 { 1e-3 } else { 0.0 };
            if value < least || value > most {
                return Err(
                    table.error(index, format!("{} is {value}, but it must be from {least} to {most}", names[column]))
                );
            }
        }
        if row[3].is_nan() && row[4].is_nan() {
            return Err(table.error(index, "the row has neither a depth nor a width"));
        }
        let sigma = if table.present[2] { row[2] / 4e3 } else { beam.sigma() };
        let condition = Condition { power: row[0], speed: row[1] / 1e3, sigma };
        Ok(Section { line: table.lines[index], condition, sizes: [row[3] / 1e3, row[4] / 1e3] })
    };
    table.rows.iter().enumerate().map(section).collect()
}
