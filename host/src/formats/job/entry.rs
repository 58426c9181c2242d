//! One key's value, checked and converted to SI.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::document::{Document, Node, Section, Value};
use crate::formats::table::names::{self, Conversion, quoted};
use crate::formats::table::round_to_digits;
use crate::{Error, Result};

/// No quantity of a job comes near this or its inverse, and arithmetic on it stays finite.
const HUGE: f64 = 1e9;

/// One key's value. Numbers come out in SI, by the unit at the end of the key's name.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(super) document: &'a Document,
    /// As it was asked for.
    pub(super) key: &'a str,
    pub(super) written: &'a str,
    pub(super) node: &'a Node,
    /// From the written unit to the one asked for.
    pub(super) unit: Conversion,
}

impl<'a> Entry<'a> {
    /// From 1.
    pub fn line(&self) -> usize {
        self.node.line
    }

    /// Bad input here. The key's name is put before `predicate`.
    pub fn error(&self, predicate: impl AsRef<str>) -> Error {
        let cause = format!("{} {}", self.written.escape_debug(), predicate.as_ref());
        Error::input(cause).at_line(self.line()).in_file(self.document.path())
    }

    fn expected(&self, kind: &str) -> Error {
        let found = match &self.node.value {
            Value::Integer(whole) => whole.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Text(text, _) => format!("the text {}", quoted(text)),
            Value::Flag(flag) => flag.to_string(),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Table(_) => "a table".into(),
            Value::Date => "a date".into(),
        };
        self.error(format!("must be {kind}, not {found}"))
    }

    /// In the unit asked for.
    fn finite(&self) -> Result<f64> {
        let written = match self.node.value {
            Value::Integer(whole) => whole as f64,
            Value::Float(number) if number.is_finite() => number,
            _ => return Err(self.expected("a finite number")),
        };
        // Rounding gives 25 °C the very bits of 298.15 K.
        Ok(if self.unit == Conversion::NONE { written } else { round_to_digits(self.unit.apply(written), 13) })
    }

    /// A number in `range`, which is in the unit of the key that was asked for.
    pub fn within(&self, range: RangeInclusive<f64>) -> Result<f64> {
        let value = self.finite()?;
        if !range.contains(&value) {
            let unit = if self.unit == Conversion::NONE { String::new() } else { format!(" as {}", self.key) };
            let [least, most] =
                [range.start(), range.end()].map(|end| format!("{end:?}").trim_end_matches(".0").to_owned());
            return Err(self.expected(&format!("from {least} to {most}{unit}")));
        }
        Ok(Conversion::to_si(self.key).apply(value))
    }

    /// A number of either sign.
    pub fn number(&self) -> Result<f64> {
        self.within(-HUGE..=HUGE)
    }

    /// A number above 0.
    pub fn positive(&self) -> Result<f64> {
        if self.finite()? <= 0.0 { Err(self.expected("above 0")) } else { self.within(1.0 / HUGE..=HUGE) }
    }

    /// 0, or a number above it.
    pub fn not_negative(&self) -> Result<f64> {
        match self.finite()? {
            0.0 => Ok(0.0),
            ..0.0 => Err(self.expected("0 or more")),
            _ => self.positive(),
        }
    }

    /// A whole number in `range`.
    pub fn whole(&self, range: RangeInclusive<u64>) -> Result<u64> {
        let whole = match self.node.value {
            Value::Integer(whole) => u64::try_from(whole).ok(),
            Value::Float(number) if number.fract() == 0.0 && (0.0..1e15).contains(&number) => Some(number as u64),
            _ => None,
        };
        let refusal = || self.expected(&format!("a whole number from {} to {}", range.start(), range.end()));
        whole.filter(|whole| range.contains(whole)).ok_or_else(refusal)
    }

    /// `true` or `false`.
    pub fn flag(&self) -> Result<bool> {
        if let Value::Flag(flag) = self.node.value { Ok(flag) } else { Err(self.expected("true or false")) }
    }

    /// Text in quotes.
    pub fn text(&self) -> Result<&'a str> {
        self.text_and_line().map(|(text, _)| text)
    }

    /// Text in quotes, and the line of its first character.
    pub fn text_and_line(&self) -> Result<(&'a str, usize)> {
        if let Value::Text(text, line) = &self.node.value {
            Ok((text, *line))
        } else {
            Err(self.expected("text in quotes"))
        }
    }

    /// A path, relative to the file that holds it.
    pub fn path(&self) -> Result<PathBuf> {
        Ok(self.document.path().parent().unwrap_or("".as_ref()).join(self.text()?))
    }

    /// What the text stands for among `choices`.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let written = self.text().map(names::plain).unwrap_or_default();
        choices.iter().find(|(name, _)| names::plain(name) == written).map(|choice| choice.1).ok_or_else(|| {
            self.expected(&choices.iter().map(|(name, _)| format!("\"{name}\"")).collect::<Vec<_>>().join(" or "))
        })
    }

    /// Whether it is a list.
    pub fn is_list(&self) -> bool {
        matches!(self.node.value, Value::List(_))
    }

    /// Each item of a list, as `read` understands it.
    pub fn list<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let Value::List(items) = &self.node.value else { return Err(self.expected("a list in [brackets]")) };
        items.iter().map(|node| read(&Self { node, ..*self })).collect()
    }

    /// A list of exactly `N` items.
    pub fn array<T, const N: usize>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<[T; N]> {
        let items = if self.is_list() { self.list(read)? } else { Vec::new() };
        items.try_into().map_err(|_| self.expected(&format!("a list of {N} numbers")))
    }

    /// `[least, most]`. The two may be equal.
    pub fn range(&self, read: impl Fn(&Self) -> Result<f64>) -> Result<[f64; 2]> {
        let [least, most] = self.array(read)?;
        if least > most { Err(self.error("is reversed: write the range as [least, most]")) } else { Ok([least, most]) }
    }

    /// The same value, taken to be in the unit of `key` whatever its own key says.
    #[must_use]
    pub fn in_unit_of(&self, key: &'a str) -> Self {
        Self { key, unit: Conversion::NONE, ..*self }
    }

    /// A table. Call [`Section::only`] to refuse unknown keys.
    pub fn table(&self) -> Result<Section<'a>> {
        let Value::Table(entries) = &self.node.value else { return Err(self.expected("a table")) };
        Ok(Section { document: self.document, name: self.key, line: Some(self.line()), entries })
    }
}
