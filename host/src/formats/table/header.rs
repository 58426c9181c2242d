//! Finding a table's header, its delimiter and the columns that were asked for.

use std::io::Read;

use csv::ByteRecord;

use super::names::{self, Conversion, quoted};
use crate::{Error, Result};

/// How far down the header may be.
const MOST_TITLE_LINES: usize = 200;

/// A column to read.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    pub(super) name: &'a str,
    pub(super) required: bool,
    pub(super) blanks: bool,
}

impl<'a> Column<'a> {
    /// It must be there, with a number in every row.
    pub const fn required(name: &'a str) -> Self {
        Self { name, required: true, blanks: false }
    }

    /// It may be absent, and then reads as NaN.
    pub const fn optional(name: &'a str) -> Self {
        Self { name, required: false, blanks: false }
    }

    /// Its cells may be blank, and then read as NaN.
    #[must_use]
    pub const fn with_blanks(self) -> Self {
        Self { blanks: true, ..self }
    }
}

/// The row that names the columns.
pub struct Header {
    /// Lines above it.
    pub lines_above: usize,
    /// Bytes above it.
    pub start: usize,
    pub delimiter: u8,
    /// Each column's name, with its unit.
    pub cells: Vec<String>,
    /// The row of names as it is written, and the row of units under it or an empty one.
    pub rows: [Vec<String>; 2],
}

pub fn records<R: Read>(source: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(source)
}

pub fn text(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).trim().to_owned()
}

fn cells(line: &[u8], delimiter: u8) -> Option<Vec<String>> {
    let mut record = ByteRecord::new();
    records(line, delimiter).read_byte_record(&mut record).ok()?.then(|| record.iter().map(text).collect())
}

/// The names with their units, if the row `below` them is one of units and contradicts none.
fn with_units(names: &[String], below: &[String]) -> Option<Vec<String>> {
    let is_number =
        |cell: &String| cell.trim_start_matches(['-', '+', '.']).starts_with(|first: char| first.is_ascii_digit());
    if below.iter().any(is_number) || !below.iter().any(|cell| names::is_unit(cell)) {
        return None;
    }
    let units = below.iter().map(String::as_str).chain(std::iter::repeat(""));
    names.iter().zip(units).map(|(name, unit)| names::with_unit(name, unit)).collect()
}

impl Header {
    /// The first line of `opening` that names the most of `columns`.
    pub fn find(opening: &[u8], columns: &[Column]) -> Result<Self> {
        let mut best: Option<((usize, usize), Self)> = None;
        let mut start = 0;
        for (lines_above, line) in opening.split_inclusive(|&byte| byte == b'\n').take(MOST_TITLE_LINES).enumerate() {
            // The first delimiter is what a table of one column gets, so that it may have decimal commas.
            for delimiter in [b'\t', b',', b';', b'|'].into_iter().filter(|mark| *mark == b'\t' || line.contains(mark))
            {
                let Some(names) = cells(line, delimiter) else { continue };
                let below = opening[start + line.len()..].split(|&byte| byte == b'\n').next().unwrap_or_default();
                let units = cells(below, delimiter).unwrap_or_default();
                let (cells, units) =
                    with_units(&names, &units).map_or((names.clone(), Vec::new()), |cells| (cells, units));
                let named = |column: &&Column| cells.iter().any(|cell| names::matches(cell, column.name).is_some());
                let words = cells.iter().filter(|cell| cell.starts_with(char::is_alphabetic)).count();
                let score = (columns.iter().filter(named).count(), words);
                if best.as_ref().is_none_or(|(most, header)| {
                    score.0 > most.0 || (score > *most && (score.0 == 0 || header.lines_above == lines_above))
                }) {
                    best = Some((score, Self { lines_above, start, delimiter, cells, rows: [names, units] }));
                }
            }
            // A line of numbers is data: a header below it would leave it out.
            let numbers = line.iter().any(u8::is_ascii_digit)
                && line.iter().all(|byte| b"0123456789.,;|+-eE\t \n".contains(byte));
            if best.as_ref().is_some_and(|(score, _)| score.0 == columns.len() || (numbers && score.0 > 0)) {
                break;
            }
            start += line.len();
        }
        best.map(|(_, header)| header).ok_or_else(|| Error::input("the table is empty"))
    }

    /// Where `column` is, and how to convert its values.
    pub fn locate(&self, column: &Column) -> Result<Option<(usize, Conversion)>> {
        let name = column.name;
        let cells = self.cells.iter().enumerate();
        let mut found: Vec<_> = cells.filter_map(|(at, cell)| Some((at, names::matches(cell, name)?))).collect();
        if found.iter().any(|&(at, _)| self.cells[at] == name) {
            found.retain(|&(at, _)| self.cells[at] == name);
        }
        let refuse = |cause: String| Err(Error::input(cause).at_line(self.lines_above + 1));
        match found[..] {
            [only] => Ok(Some(only)),
            [(first, _), (second, _), ..] => {
                let [first, second] = [first, second].map(|at| format!("{} ({})", at + 1, quoted(&self.cells[at])));
                refuse(format!("columns {first} and {second} both give {name}; keep one"))
            }
            [] => match self.cells.iter().find(|cell| names::lacks_unit(cell, name)) {
                Some(cell) => refuse(format!("column {} has no unit that is known; name it {name}", quoted(cell))),
                None if column.required => refuse(format!("there is no column {name}{}", self.hint(name))),
                None => Ok(None),
            },
        }
    }

    fn hint(&self, name: &str) -> String {
        if let Some(near) = names::nearest(name, self.cells.iter().map(String::as_str)) {
            return format!("; the nearest is {}", quoted(near));
        }
        let shown: Vec<String> = self.cells.iter().take(12).map(|cell| quoted(cell)).collect();
        format!(" in a header split by commas, semicolons or tabs; this line has {}", shown.join(", "))
    }
}
