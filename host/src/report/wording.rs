//! Numbers and the names of columns, as people read them.

/// To `digits` significant digits, with no zeros at the end of its decimals.
pub fn figure(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    (rounded + 0.0).to_string()
}

/// A length in metres, as millimetres with their unit.
pub fn length(metres: f64) -> String {
    format!("{} mm", figure(metres * 1e3, 4))
}

/// An error in metres, as millimetres with their unit. Digits far below a micrometre mean nothing.
pub fn error(metres: f64) -> String {
    let digits = 1 + usize::from(metres >= 1e-7) + usize::from(metres >= 1e-5);
    format!("{} mm", figure(metres * 1e3, digits))
}

/// In kelvin, then in degrees Celsius.
pub fn temperature(kelvin: f64) -> String {
    format!("{}\u{a0}K ({:.0}\u{a0}°C)", figure(kelvin, 5), kelvin - 273.15)
}

/// What a column's name says: `speed_mm_s` is speed in mm/s.
pub struct Quantity {
    /// In lower case, with spaces.
    pub name: String,
    /// It may be empty.
    pub unit: &'static str,
}

impl Quantity {
    pub fn of(column: &str) -> Self {
        const UNITS: [(&str, &str); 6] =
            [("_mm_s", "mm/s"), ("_mm", "mm"), ("_w", "W"), ("_s", "s"), ("_k", "K"), ("_c", "°C")];
        let known = UNITS.into_iter().find_map(|(suffix, unit)| Some((column.strip_suffix(suffix)?, unit)));
        let (stem, unit) = known.unwrap_or((column, ""));
        Self { name: stem.replace('_', " "), unit }
    }

    /// With a capital.
    pub fn title(&self) -> String {
        let mut letters = self.name.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }

    /// For an axis: `Speed (mm/s)`.
    pub fn label(&self) -> String {
        self.with_unit(&self.title())
    }

    /// `words`, then the unit in brackets.
    pub fn with_unit(&self, words: &str) -> String {
        if self.unit.is_empty() { words.into() } else { format!("{words} ({})", self.unit) }
    }

    /// A value with the unit.
    pub fn amount(&self, value: f64) -> String {
        format!("{} {}", figure(value, 3), self.unit).trim_end().into()
    }
}
