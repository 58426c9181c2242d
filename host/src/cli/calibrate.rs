//! `meltmap calibrate`.

use std::path::PathBuf;

use crate::formats::job::Job;
use crate::progress::Progress;
use crate::workflow::calibrate::{Settings, calibrate};
use crate::{Error, Result};

/// Fit the absorptivity to measured cross-sections, and train a map with them as its top level
#[derive(clap::Args)]
#[command(after_help = "Example:\n  meltmap calibrate job.toml --measured sections.csv --out calibrated.bin\n  \
                        meltmap plan job.toml --model calibrated.bin --out out")]
pub struct Arguments {
    /// The job, for its material, beam and substrate
    job: PathBuf,
    /// Single tracks on a bare plate: power_w, speed_mm_s, depth_mm and/or width_mm, and optionally d4sigma_mm
    #[arg(long, value_name = "CSV")]
    measured: PathBuf,
    /// The model to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Fit a factor on the beam's size too
    #[arg(long)]
    fit_beam: bool,
    /// Learn from rows deeper than half of their width, which are otherwise left out
    #[arg(long)]
    keep_keyholes: bool,
    /// Skip the 5-fold cross-validation
    #[arg(long)]
    no_validation: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        let settings = Settings {
            fit_beam: self.fit_beam,
            keep_keyholes: self.keep_keyholes,
            skip_validation: self.no_validation,
        };
        let calibration = calibrate(&Job::read(&self.job)?, &self.measured, &self.out, settings, progress)?;
        if !self.json {
            return super::print(calibration.to_string());
        }
        super::print(
            serde_json::to_string_pretty(&calibration).map_err(|error| Error::Failed(error.to_string()))? + "\n",
        )
    }
}
