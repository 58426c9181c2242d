//! What a model learns from.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The most rows of a dataset, over all its levels. Memory grows as their square, time as their cube.
pub const MOST_ROWS: usize = 8000;
/// The most of rows² × outputs, which is the count of numbers that a model holds in memory.
const MOST_CELLS: usize = 150_000_000;
const MOST_INPUTS: usize = 64;
const MOST_OUTPUTS: usize = 256;
const MOST_LEVELS: usize = 16;
const MOST_INSTANTS: usize = 1024;
/// Squares of squares of values must stay finite.
const LARGEST_VALUE: f64 = 1e60;

/// Runs or measurements at one or more levels of fidelity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dataset {
    /// What was varied from row to row.
    pub inputs: Vec<Input>,
    /// One more input, such as time, along which every row gives its outputs at the same instants.
    pub series: Option<Series>,
    /// What was observed.
    pub outputs: Vec<Output>,
    /// Lowest fidelity first. The model predicts the last.
    pub levels: Vec<Level>,
}

/// A quantity that was varied.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Its column's name.
    pub name: String,
    /// The range that the rows were drawn from, if known. The trained range is at least this.
    pub range: Option<[f64; 2]>,
}

/// An input along which each row is a series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    /// Its column's name.
    pub name: String,
    /// Its values, ascending.
    pub instants: Vec<f64>,
}

/// A quantity that was observed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Its column's name.
    pub name: String,
    /// The values that it can take.
    pub domain: Domain,
}

/// The values that an output can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Domain {
    /// Any.
    Real,
    /// Zero or more. A zero says only that the row is at or beyond the edge where the size begins.
    Size,
    /// More than zero, with errors in proportion. Its logarithm is fitted.
    Ratio,
}

/// The rows of one fidelity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// What messages call it.
    pub name: String,
    /// How its rows scatter.
    pub noise: Noise,
    /// Any level but the lowest may have none, and then repeats the level below with more doubt.
    pub rows: Vec<Row>,
}

/// How a level's rows scatter about the truth.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Noise {
    /// Not at all: the model passes through every row.
    None,
    /// Only by the small ripple that a solver's grid leaves, which is learnt and counts as part of the true value.
    Ripple,
    /// By an amount to be learnt, which may be none.
    Unknown,
    /// By at least this standard deviation: in the output's unit, or relative for a [`Domain::Ratio`].
    AtLeast(f64),
    /// The level below is already matched to these rows, so it is neither scaled nor shifted. What is left is a local
    /// remainder and noise, each of at least this share of the rows' mean.
    Remainder(f64),
}

/// One run or measurement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// A value for each input. An input that a level lacks is NaN in all of its rows.
    pub inputs: Vec<f64>,
    /// The value of each output at each instant, at `output * instants + instant`. NaN leaves it out.
    pub outputs: Vec<f64>,
}

impl Input {
    /// An input whose trained range is that of the rows.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), range: None }
    }

    /// An input whose rows were drawn from `range`.
    pub fn within(name: impl Into<String>, range: [f64; 2]) -> Self {
        Self { name: name.into(), range: Some(range) }
    }
}

impl Output {
    /// An output.
    pub fn new(name: impl Into<String>, domain: Domain) -> Self {
        Self { name: name.into(), domain }
    }
}

impl Domain {
    /// Why `value` is not of this domain, if it is not.
    pub fn refusal(self, value: f64) -> Option<String> {
        match self {
            _ if value.abs() > LARGEST_VALUE => Some(format!("is {value:e}, beyond the limit of {LARGEST_VALUE:e}")),
            Self::Size if value < 0.0 => Some(format!("is {value}, but a size cannot be negative")),
            Self::Ratio if value <= 0.0 => Some(format!("is {value}, but its logarithm needs it above 0")),
            _ => None,
        }
    }
}

impl Level {
    /// A level.
    pub fn new(name: impl Into<String>, noise: Noise, rows: Vec<Row>) -> Self {
        Self { name: name.into(), noise, rows }
    }

    /// Whether its rows have a value for an input.
    pub fn has_input(&self, input: usize) -> bool {
        self.rows.first().is_none_or(|row| !row.inputs[input].is_nan())
    }
}

impl Dataset {
    /// How many values a row has of each output: 1 without a series.
    pub fn instants(&self) -> usize {
        self.series.as_ref().map_or(1, |series| series.instants.len())
    }

    /// Every row with its level, lowest first.
    pub fn rows(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.levels.iter().enumerate().flat_map(|(index, level)| level.rows.iter().map(move |row| (index, row)))
    }

    /// The trained range of each input but the series.
    pub(super) fn ranges(&self) -> Vec<[f64; 2]> {
        let range = |(index, input): (usize, &Input)| {
            let values = self.rows().map(|(_, row)| row.inputs[index]).chain(input.range.into_iter().flatten());
            values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], value| [low.min(value), high.max(value)])
        };
        self.inputs.iter().enumerate().map(range).collect()
    }

    /// Refuses what no model can be made from.
    pub(super) fn check(&self) -> Result<()> {
        self.check_sizes()?;
        let inputs = self.inputs.iter().map(|input| &input.name).chain(self.series.iter().map(|series| &series.name));
        let names: Vec<_> = inputs.chain(self.outputs.iter().map(|output| &output.name)).collect();
        if let Some(index) = (1..names.len()).find(|&index| names[..index].contains(&names[index])) {
            return Err(Error::input(format!("{} is named twice among the inputs and outputs", names[index])));
        }
        let ascending = |values: &[f64]| values.iter().all(|value| value.abs() <= LARGEST_VALUE) && values.is_sorted();
        if let Some(input) = self.inputs.iter().find(|input| input.range.is_some_and(|range| !ascending(&range))) {
            return Err(Error::input(format!("the range of {} is reversed or not finite", input.name)));
        }
        if let Some(Series { name, instants }) = &self.series
            && !(ascending(instants) && instants.is_sorted_by(|a, b| a < b))
        {
            return Err(Error::input(format!("the instants of {name} must ascend")));
        }
        (0..self.levels.len()).try_for_each(|level| self.check_level(level))?;
        match self.ranges().iter().position(|[low, high]| low > high) {
            Some(input) => Err(Error::input(format!("no row has a value of {}", self.inputs[input].name))),
            None => Ok(()),
        }
    }

    fn check_sizes(&self) -> Result<()> {
        let rows = self.rows().count();
        let counts = [
            ("inputs", self.inputs.len(), MOST_INPUTS),
            ("outputs", self.outputs.len(), MOST_OUTPUTS),
            ("levels", self.levels.len(), MOST_LEVELS),
            ("instants", self.instants(), MOST_INSTANTS),
            ("rows", rows, MOST_ROWS),
        ];
        if let Some((what, count, most)) = counts.iter().find(|(_, count, most)| !(1..=*most).contains(count)) {
            return Err(Error::input(format!("there are {count} {what}, but a model takes from 1 to {most}")));
        }
        match MOST_CELLS / (rows * rows) {
            most if self.outputs.len() > most => {
                Err(Error::input(format!("with {rows} rows the limit is {most} outputs a model; train them apart")))
            }
            _ => Ok(()),
        }
    }

    fn check_level(&self, index: usize) -> Result<()> {
        let level = &self.levels[index];
        if matches!(level.noise, Noise::AtLeast(sd) | Noise::Remainder(sd) if !(0.0..LARGEST_VALUE).contains(&sd)) {
            return Err(Error::input(format!("the noise of {} must be a number from 0 up", level.name)));
        }
        if index == 0 && matches!(level.noise, Noise::Remainder(_)) {
            return Err(Error::input(format!("{} is a remainder, but has no level below it", level.name)));
        }
        for (number, row) in level.rows.iter().enumerate() {
            let refuse = |cause: String| Err(Error::input(format!("{}, row {}: {cause}", level.name, number + 1)));
            if row.inputs.len() != self.inputs.len() || row.outputs.len() != self.outputs.len() * self.instants() {
                return refuse("it has the wrong number of values".into());
            }
            for (input, (value, Input { name, .. })) in row.inputs.iter().zip(&self.inputs).enumerate() {
                let lower = self.levels[..index].iter().any(|level| !level.rows.is_empty() && level.has_input(input));
                if value.is_nan() == level.has_input(input) || value.is_nan() && lower {
                    return refuse(format!("{name} must be in every row from the first level that has it upwards"));
                }
                if let Some(cause) = Domain::Real.refusal(*value) {
                    return refuse(format!("{name} {cause}"));
                }
            }
            for (values, Output { name, domain }) in row.outputs.chunks(self.instants()).zip(&self.outputs) {
                if let Some(cause) = values.iter().find_map(|value| domain.refusal(*value)) {
                    return refuse(format!("{name} {cause}"));
                }
            }
        }
        Ok(())
    }
}
