//! Numbers as spreadsheets write them, with either decimal mark.

use super::names::quoted;

/// Which marks a table is known to put before decimals.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    point: bool,
    comma: bool,
}

impl Marks {
    /// Learns from the cells that can be read only one way, or failing that from the delimiter.
    pub fn learn(cells: impl Iterator<Item = String>, delimiter: u8) -> Self {
        let mut marks = Self::default();
        for cell in cells.filter(|cell| !could_be_thousands(cell) && tidy(cell).parse::<f64>().is_ok()) {
            match decimal_mark(&cell) {
                Some('.') => marks.point = true,
                Some(_) => marks.comma = true,
                None => {}
            }
        }
        if !marks.point && !marks.comma {
            marks = Self { point: delimiter != b';', comma: delimiter == b';' };
        }
        marks
    }

    /// The number in a trimmed cell, nothing for a blank, or why it is neither.
    pub fn parse(self, cell: &str) -> Result<Option<f64>, String> {
        if could_be_thousands(cell) {
            let comma = cell.contains(',');
            if (self.comma, self.point) != (comma, !comma) {
                let (whole, decimal) = (cell.replace([',', '.'], ""), cell.replace(',', "."));
                return Err(format!("{} could mean {whole} or {decimal}; write {whole} or {cell}0", quoted(cell)));
            }
        }
        match cell.parse::<f64>().or_else(|_| tidy(cell).parse()) {
            Ok(value) if value.is_finite() => Ok(Some(value)),
            Ok(_) => Err(format!("{} is not a finite number", quoted(cell))),
            Err(_) if ["", "NA", "N/A", "#N/A"].iter().any(|blank| cell.eq_ignore_ascii_case(blank)) => Ok(None),
            Err(_) => Err(format!("{} is not a number", quoted(cell))),
        }
    }
}

/// Whether it is like `1,300` or `12.500`.
fn could_be_thousands(cell: &str) -> bool {
    let digits = cell.strip_prefix(['-', '+', '−']).unwrap_or(cell).as_bytes();
    (5..=7).contains(&digits.len()) && digits[0] != b'0' && {
        let (before, after) = digits.split_at(digits.len() - 4);
        matches!(after[0], b'.' | b',') && before.iter().chain(&after[1..]).all(u8::is_ascii_digit)
    }
}

/// The last point or comma, unless it is repeated and so groups thousands.
fn decimal_mark(cell: &str) -> Option<char> {
    cell.chars().rfind(|letter| matches!(letter, '.' | ',')).filter(|&mark| cell.matches(mark).count() == 1)
}

/// With a decimal point, and without the separators of well-formed thousands.
fn tidy(cell: &str) -> String {
    let cell = cell.replace('−', "-");
    let (whole, decimals) = decimal_mark(&cell).and_then(|mark| cell.split_once(mark)).unwrap_or((&cell, ""));
    let groups: Vec<&str> = whole.split(['.', ',', ' ', '\'', '’', '\u{a0}', '\u{202f}']).collect();
    let leads = (1..=3).contains(&groups[0].trim_start_matches(['-', '+']).len());
    let grouped = groups.len() == 1 || (leads && groups[1..].iter().all(|group| group.len() == 3));
    if grouped { format!("{}.{decimals}", groups.concat()) } else { cell }
}
