//! A material property as a function of temperature.

use crate::{Error, Result};

/// A positive property, linear between tabulated temperatures and constant beyond them.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    rows: Vec<[f64; 2]>,
}

impl Property {
    /// The same value at every temperature.
    pub fn constant(value: f64) -> Result<Self> {
        Self::table(vec![[1.0, value]])
    }

    /// From `[kelvin, value]` rows in rising order of temperature.
    pub fn table(rows: Vec<[f64; 2]>) -> Result<Self> {
        if rows.is_empty() {
            return Err(Error::input("the table has no rows"));
        }
        if let Some(bad) = rows.iter().flatten().find(|number| !(number.is_finite() && **number > 0.0)) {
            return Err(Error::input(format!("{bad} is not a positive number")));
        }
        if let Some(pair) = rows.windows(2).find(|pair| pair[1][0] <= pair[0][0]) {
            let (first, second) = (pair[0][0], pair[1][0]);
            return Err(Error::input(format!("temperatures must rise, but {second} K follows {first} K")));
        }
        Ok(Self { rows })
    }

    /// The `[kelvin, value]` rows.
    pub fn rows(&self) -> &[[f64; 2]] {
        &self.rows
    }

    /// The value at `kelvin`.
    pub fn at(&self, kelvin: f64) -> f64 {
        let above = self.rows.partition_point(|row| row[0] < kelvin);
        let [t0, v0] = self.rows[above.saturating_sub(1)];
        let [t1, v1] = self.rows[above.min(self.rows.len() - 1)];
        if t1 > t0 { v0 + (v1 - v0) * (kelvin - t0) / (t1 - t0) } else { v0 }
    }

    /// The mean from `low` to `high` kelvin, with `low < high`.
    pub fn mean(&self, low: f64, high: f64) -> f64 {
        let inner = self.rows.iter().map(|row| row[0]).filter(|&t| low < t && t < high);
        let (mut area, mut from) = (0.0, low);
        for to in inner.chain([high]) {
            area += (to - from) * self.at((from + to) / 2.0);
            from = to;
        }
        area / (high - low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_linear_inside_and_constant_outside() {
        let property = Property::table(vec![[300.0, 10.0], [500.0, 30.0]]).unwrap();
        assert_eq!([100.0, 300.0, 350.0, 900.0].map(|t| property.at(t)), [10.0, 10.0, 15.0, 30.0]);
        assert_eq!(property.mean(200.0, 600.0), (100.0 * 10.0 + 200.0 * 20.0 + 100.0 * 30.0) / 400.0);
    }

    #[test]
    fn refuses_unordered_and_non_positive_rows() {
        assert!(Property::table(vec![[500.0, 1.0], [300.0, 2.0]]).is_err());
        assert!(Property::constant(0.0).is_err());
        assert!(Property::constant(f64::NAN).is_err());
    }
}
