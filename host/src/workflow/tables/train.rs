//! From tables to a model.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::formats::table::{self, Column, Table, names};
use crate::progress::Progress;
use crate::surrogate::{Dataset, Domain, Input, Level, MOST_ROWS, Model, Noise, Options, Output, Row};
use crate::{Error, Result};

/// What to learn, and from where.
#[derive(Clone, Debug, Default)]
pub struct Training {
    /// A table for each level, lowest fidelity first.
    pub levels: Vec<PathBuf>,
    /// The input columns. The top level has them all.
    pub inputs: Vec<String>,
    /// The output columns, whose cells may be blank.
    pub outputs: Vec<String>,
    /// The noise of each level. With none given, each is learnt.
    pub noise: Vec<Noise>,
    /// Outputs whose domain is given. Any other is a size if it is named like one and never negative.
    pub domains: Vec<(String, Domain)>,
    /// How to fit.
    pub options: Options,
}

/// Fits a model to tables, and warns of what would make it mislead.
pub fn train(training: &Training, progress: &dyn Progress) -> Result<Model> {
    training.check()?;
    let top = training.levels.len() - 1;
    let read = |(level, path): (usize, &PathBuf)| training.read(path, level == top);
    let tables: Vec<_> = training.levels.iter().enumerate().map(read).collect::<Result<_>>()?;
    let outputs = (0..training.outputs.len()).map(|output| training.output(output, &tables)).collect::<Result<_>>()?;
    let level = |level| training.level(level, &tables, progress);
    let dataset = Dataset {
        inputs: training.inputs.iter().map(Input::new).collect(),
        series: None,
        outputs,
        levels: (0..=top).map(level).collect::<Result<_>>()?,
    };
    let model = Model::fit(dataset, &training.options, progress)?;
    for warning in model.warnings() {
        progress.note(&format!("warning: {warning}"));
    }
    Ok(model)
}

impl Training {
    fn check(&self) -> Result<()> {
        let names: Vec<_> = self.inputs.iter().chain(&self.outputs).collect();
        let repeated =
            |index: &usize| names[..*index].iter().any(|other| names::matches(other, names[*index]).is_some());
        let stray = self.domains.iter().find(|(name, _)| !self.outputs.contains(name));
        let (levels, noises) = (self.levels.len(), self.noise.len());
        Err(Error::input(if levels == 0 || names.iter().any(|name| name.trim().is_empty()) {
            "a model needs a table, and a name for each input and output".into()
        } else if let Some(index) = (0..names.len()).find(repeated) {
            format!("{} is named twice among the inputs and outputs", names::quoted(names[index]))
        } else if let Some((name, _)) = stray {
            format!("{} is not one of the outputs", names::quoted(name))
        } else if noises != 0 && noises != levels {
            format!("give one noise for each of the {levels} levels, not {noises}")
        } else {
            return Ok(());
        }))
    }

    fn read(&self, path: &Path, is_top: bool) -> Result<Table> {
        let inputs =
            self.inputs.iter().map(|name| if is_top { Column::required(name) } else { Column::optional(name) });
        let outputs = self.outputs.iter().map(|name| Column::required(name).with_blanks());
        table::read(path, &inputs.chain(outputs).collect::<Vec<_>>(), MOST_ROWS)
    }

    fn output(&self, index: usize, tables: &[Table]) -> Result<Output> {
        let (name, column) = (&self.outputs[index], self.inputs.len() + index);
        let is_size = |word: &str| ["depth", "width", "length", "height", "area", "volume", "radius"].contains(&word);
        let never_negative = !tables.iter().flat_map(|table| &table.rows).any(|row| row[column] < 0.0);
        let domain = match self.domains.iter().find(|(given, _)| given == name) {
            Some((_, domain)) => *domain,
            None if never_negative && names::plain(name).split('_').any(is_size) => Domain::Size,
            None => Domain::Real,
        };
        for table in tables {
            check_column(table, column, name, domain)?;
        }
        match &tables[tables.len() - 1] {
            top if top.rows.iter().all(|row| row[column].is_nan()) => {
                Err(Error::input(format!("column {} is blank in every row", names::quoted(name))).in_file(&top.path))
            }
            _ => Ok(Output::new(name, domain)),
        }
    }

    fn level(&self, level: usize, tables: &[Table], progress: &dyn Progress) -> Result<Level> {
        let (table, inputs) = (&tables[level], self.inputs.len());
        if !table.present[..inputs].contains(&true) {
            return Err(Error::input("it has none of the input columns").in_file(&table.path));
        }
        for (input, name) in self.inputs.iter().enumerate() {
            check_column(table, input, name, Domain::Real)?;
            if !table.present[input] {
                let lack = format!("there is no column {name}");
                if tables[..level].iter().any(|lower| lower.present[input]) {
                    return Err(Error::input(format!("{lack}, though a lower level has it")).in_file(&table.path));
                }
                progress
                    .note(&format!("warning: {}: {lack}, so only higher levels tell its effect", table.path.display()));
            }
        }
        let noise = self.noise.get(level).copied().unwrap_or(Noise::Unknown);
        if noise == Noise::None {
            self.refuse_disagreement(table)?;
        }
        let row = |values: &Vec<f64>| Row { inputs: values[..inputs].to_vec(), outputs: values[inputs..].to_vec() };
        let name = table.path.file_name().unwrap_or_default().to_string_lossy();
        Ok(Level::new(name, noise, table.rows.iter().map(row).collect()))
    }

    /// A level without noise has one value at a point.
    fn refuse_disagreement(&self, table: &Table) -> Result<()> {
        let mut firsts = HashMap::new();
        for (row, values) in table.rows.iter().enumerate() {
            let (inputs, outputs) = values.split_at(self.inputs.len());
            let point: Vec<_> = inputs.iter().map(|value| (value + 0.0).to_bits()).collect();
            for (name, value) in self.outputs.iter().zip(outputs).filter(|(_, value)| !value.is_nan()) {
                let (line, first) = *firsts.entry((point.clone(), name)).or_insert((table.lines[row], value));
                if first != value {
                    let clash = format!("column {}: {value}, but line {line} has {first}", names::quoted(name));
                    return Err(table.error(row, format!("{clash} at the same inputs, and the noise was given as 0")));
                }
            }
        }
        Ok(())
    }
}

fn check_column(table: &Table, column: usize, name: &str, domain: Domain) -> Result<()> {
    match table.rows.iter().enumerate().find_map(|(row, values)| Some((row, domain.refusal(values[column])?))) {
        Some((row, cause)) => Err(table.error(row, format!("column {} {cause}", names::quoted(name)))),
        None => Ok(()),
    }
}
