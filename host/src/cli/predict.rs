//! `meltmap predict`.

use std::path::PathBuf;

use crate::Result;
use crate::progress::Progress;
use crate::workflow::tables;

/// Predict a model's outputs at points, each with its standard deviation and 95% interval
#[derive(clap::Args)]
#[command(after_help = "Example:\n  meltmap predict out/model.bin --points points.csv > predictions.csv")]
pub struct Arguments {
    /// A model from `train`, `run`, `calibrate` or `field train`
    model: PathBuf,
    /// A table with a column for each of the model's inputs, or - for standard input
    #[arg(long, value_name = "CSV")]
    points: PathBuf,
    /// Include the top level's noise, for the interval of a new measurement
    #[arg(long)]
    with_noise: bool,
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        tables::predict(&self.model, &self.points, self.with_noise, &mut std::io::stdout(), progress)
    }
}
