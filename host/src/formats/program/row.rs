//! A line of numbers, as `.lsr` and scan-path files have them.

use std::ops::Range;

use super::text::{self, Line, quoted};
use crate::{Error, Result};

/// More than any format has.
const MOST_FIELDS: usize = 16;

/// A line's fields, which spaces, tabs, commas or semicolons separate. `#` starts a comment.
pub struct Row<'a> {
    pub line: Line<'a>,
    fields: Vec<Range<usize>>,
    count: usize,
}

impl<'a> Row<'a> {
    pub fn new(line: Line<'a>) -> Self {
        let code = line.content.split(|&byte| byte == b'#').next().unwrap_or_default();
        // Between semicolons a comma is a decimal mark, which is refused and not split at.
        let separators: &[u8] = if code.contains(&b';') { b" \t;\x1a" } else { b" \t,\x1a" };
        let (mut fields, mut count, mut start) = (Vec::with_capacity(MOST_FIELDS), 0, 0);
        for field in code.split(|byte| separators.contains(byte)) {
            count += usize::from(!field.is_empty());
            if !field.is_empty() && count <= MOST_FIELDS {
                fields.push(start..start + field.len());
            }
            start += field.len() + 1;
        }
        Self { line, fields, count }
    }

    /// How many fields it has.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn field(&self, index: usize) -> &'a [u8] {
        &self.line.content[self.fields[index].clone()]
    }

    /// Whether it is empty or starts with a word, as a heading does.
    pub fn is_heading(&self) -> bool {
        self.count == 0
            || (0..self.fields.len()).filter(|&index| text::number(self.field(index)).is_some()).count() * 2
                < self.count
    }

    /// Every field as a number.
    pub fn numbers(&self) -> Result<Vec<f64>> {
        let number = |index| {
            text::number(self.field(index)).ok_or_else(|| {
                self.error(format!("column {} is {}, not a number", index + 1, quoted(self.field(index))))
            })
        };
        (0..self.fields.len()).map(number).collect()
    }

    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::input(cause).at_line(self.line.number)
    }

    /// Adds the row to `out` with some fields changed, and with its comment if it is the `first` copy.
    pub fn copy(&self, changes: Vec<(usize, String)>, first: bool, out: &mut Vec<u8>) {
        let content = if first {
            self.line.content
        } else {
            &self.line.content[..self.fields.last().map_or(0, |field| field.end)]
        };
        text::apply(
            content,
            changes.into_iter().map(|(index, text)| (self.fields[index].clone(), text)).collect(),
            out,
        );
    }
}
