//! Writing a table as CSV.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Result;
use crate::formats::files;

/// Significant digits, unless a table is exact.
const DIGITS: i32 = 10;
/// Bytes gathered before each write.
const BLOCK: usize = 1 << 16;

/// Streams rows of numbers under one header. NaN is a blank cell.
///
/// Nothing is written before 64 kB have gathered or [`Writer::finish`] is called, so an early
/// error leaves no header without rows.
pub struct Writer<W: Write> {
    out: W,
    path: PathBuf,
    pending: Vec<u8>,
    exact: bool,
}

impl Writer<io::Stdout> {
    /// A table on standard output.
    pub fn stdout(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::new(io::stdout(), Path::new("standard output"), names)
    }
}

impl<W: Write> Writer<W> {
    /// A table in `out`, such as a [`files::Draft`] or a `Vec<u8>`. Errors name `path`.
    pub fn new(out: W, path: &Path, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut header = csv::Writer::from_writer(Vec::new());
        let names = names.into_iter().map(|name| {
            // A spreadsheet would run it as a formula.
            let guard = if name.as_ref().trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
            format!("{guard}{}", name.as_ref())
        });
        header.write_record(names).expect("memory takes every write");
        Self { out, path: path.into(), pending: header.into_inner().expect("memory takes every write"), exact: false }
    }

    /// Writes numbers so that they read back to the same bits, instead of to 10 digits.
    #[must_use]
    pub fn exact(self) -> Self {
        Self { exact: true, ..self }
    }

    /// Adds a row.
    pub fn row(&mut self, values: &[f64]) -> Result<()> {
        let mut digits = ryu::Buffer::new();
        for (index, &value) in values.iter().enumerate() {
            if index > 0 {
                self.pending.push(b',');
            }
            if !self.exact && (1e-4..1e9).contains(&value.abs()) {
                push_rounded(value, &mut self.pending);
            } else if !value.is_nan() {
                // Adding 0 turns -0 into 0.
                let text = digits.format(if self.exact { value } else { round_to_digits(value, DIGITS) } + 0.0);
                self.pending.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
            }
        }
        self.pending.push(b'\n');
        if self.pending.len() >= BLOCK { self.flush() } else { Ok(()) }
    }

    /// Writes what is left, and gives back the output.
    pub fn finish(mut self) -> Result<W> {
        self.flush().map(|()| self.out)
    }

    fn flush(&mut self) -> Result<()> {
        let written = self.out.write_all(&self.pending).and_then(|()| self.out.flush());
        self.pending.clear();
        written.map_err(|source| files::unwritable(&self.path, source))
    }
}

const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

/// The decimal places that give `value` so many significant digits, or one more.
fn decimals(value: f64, digits: i32) -> i32 {
    // 1233 / 4096 is log10(2).
    let binary_exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
    digits - 1 - ((binary_exponent * 1233) >> 12)
}

/// The nearest number that prints in `digits` significant digits, or at most one more.
pub fn round_to_digits(value: f64, digits: i32) -> f64 {
    match usize::try_from(decimals(value, digits)).ok().and_then(|decimals| POWERS_OF_TEN.get(decimals)) {
        Some(scale) => (value * scale).round() / scale,
        None => value,
    }
}

/// Prints a number of size 10⁻⁴ to 10⁹, rounded to [`DIGITS`]. Its digits are those of one integer,
/// which is several times quicker than a search for the shortest.
fn push_rounded(value: f64, out: &mut Vec<u8>) {
    let places = decimals(value, DIGITS) as usize;
    let scaled = (value.abs() * POWERS_OF_TEN[places] + 0.5) as i64 as u64;
    let halves = [scaled / 100_000_000, scaled % 100_000_000].map(eight_digits);
    let digits = u128::from(halves[0]) | u128::from(halves[1]) << 64;
    let (point, zeros) = (16 - places, [digits.trailing_zeros(), digits.leading_zeros()].map(|bits| bits as usize / 8));
    let text = (digits | u128::from_le_bytes([b'0'; 16])).to_le_bytes();
    if value < 0.0 {
        out.push(b'-');
    }
    out.extend_from_slice(&text[zeros[0].min(point - 1)..point]);
    if zeros[1] < places {
        out.push(b'.');
        out.extend_from_slice(&text[point..16 - zeros[1]]);
    }
}

/// The digits of a number below 10⁸, one in each byte, the first in the lowest. Each step halves
/// every group at once: 10486 / 2²⁰ divides by 100, and 103 / 2¹⁰ by 10.
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - 10 * tens) << 8
}
