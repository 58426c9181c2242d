//! `meltmap run`.

use crate::progress::Progress;
use crate::{Error, Result};

/// Not built yet
#[derive(clap::Args)]
pub struct Arguments {}

impl Arguments {
    pub fn execute(self, _progress: &dyn Progress) -> Result<()> {
        Err(Error::Failed("`run` is not built yet".into()))
    }
}
