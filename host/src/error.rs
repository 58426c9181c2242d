//! The one error type, sorted by what the user can do about it.

use std::fmt;
use std::path::{Path, PathBuf};

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is wrong. Shown as `file:line: cause`.
    #[error("{}{cause}", Place(file.as_deref(), *line))]
    Input {
        /// The file at fault, once a caller that knows it has said so.
        file: Option<PathBuf>,
        /// The line at fault, from 1.
        line: Option<usize>,
        /// What is wrong, and how to mend it.
        cause: String,
    },
    /// The target cannot be met: where, and which limit binds.
    #[error("the target cannot be met: {0}")]
    Unreachable(String),
    /// Output could not be written.
    #[error("cannot write {}: {source}", file.display())]
    Write {
        /// The file, or the name of the stream.
        file: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
    /// Anything else, such as a computation that did not converge.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// Bad input. Callers that know more add [`Error::at_line`] and [`Error::in_file`].
    pub fn input(cause: impl Into<String>) -> Self {
        Self::Input { file: None, line: None, cause: cause.into() }
    }

    /// Names the line of bad input, unless it or its file is named already.
    #[must_use]
    pub fn at_line(mut self, number: usize) -> Self {
        if let Self::Input { file: None, line, .. } = &mut self {
            line.get_or_insert(number);
        }
        self
    }

    /// Names the file of bad input, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        if let Self::Input { file, .. } = &mut self {
            file.get_or_insert_with(|| path.as_ref().to_owned());
        }
        self
    }

    /// The process's exit status: 2 for bad input, 3 for a target out of reach, otherwise 1.
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Input { .. } => 2,
            Self::Unreachable(_) => 3,
            Self::Write { .. } | Self::Failed(_) => 1,
        }
    }
}

struct Place<'a>(Option<&'a Path>, Option<usize>);

impl fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Place(Some(file), Some(line)) => write!(out, "{}:{line}: ", file.display()),
            Place(Some(file), None) => write!(out, "{}: ", file.display()),
            Place(None, Some(line)) => write!(out, "line {line}: "),
            Place(None, None) => Ok(()),
        }
    }
}
