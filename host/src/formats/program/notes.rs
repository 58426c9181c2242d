//! What reading a program shows besides its moves.

use std::path::Path;

use crate::Error;

/// What reading a program shows besides its moves.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Notes {
    /// Each kind of warning, with its first line and how many lines it fits.
    warnings: Vec<(String, usize, usize)>,
    /// The commands of the profile's `ignore` that the program has.
    pub passed_over: Vec<String>,
    /// Whether any line starts with `/`.
    pub block_delete: bool,
    /// The least and the greatest radius of an `.lsr`, m, each with its line.
    pub radii: Option<[(f64, usize); 2]>,
    /// The sum of the travel of every axis but X, Y and Z, mm or degrees.
    pub other_travel: f64,
}

impl Notes {
    pub fn warn(&mut self, line: usize, warning: &str) {
        match self.warnings.iter_mut().find(|(text, ..)| text == warning) {
            Some((.., count)) => *count += 1,
            None => self.warnings.push((warning.into(), line, 1)),
        }
    }

    pub fn pass_over(&mut self, command: &str) {
        let command = command.trim_end_matches(['*', ' ']);
        if !self.passed_over.iter().any(|seen| seen == command) {
            self.passed_over.push(command.into());
        }
    }

    pub fn radius(&mut self, radius: f64, line: usize) {
        let [least, greatest] = self.radii.get_or_insert([(radius, line); 2]);
        if radius < least.0 {
            *least = (radius, line);
        } else if radius > greatest.0 {
            *greatest = (radius, line);
        }
    }

    /// Each as `file:line: warning`.
    pub fn warnings(&self, path: &Path) -> Vec<String> {
        let shown = |(text, line, count): &(String, usize, usize)| {
            let times = if *count > 1 { format!(" ({count} times in all)") } else { String::new() };
            Error::input(format!("{text}{times}")).at_line(*line).in_file(path).to_string()
        };
        self.warnings.iter().map(shown).collect()
    }
}
