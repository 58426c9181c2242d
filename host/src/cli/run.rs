//! `meltmap run`.

use std::path::PathBuf;

use crate::Result;
use crate::progress::Progress;

/// The main job: simulate, train, plan, verify, export and report
#[derive(clap::Args)]
#[command(after_help = "Example:\n  meltmap init track > job.toml\n  meltmap run job.toml --out out")]
pub struct Arguments {
    /// A [track] or a [toolpath] job
    job: PathBuf,
    /// The folder for model.bin, schedule.csv, controller.bin, summary.json and report.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        super::plan::plan(&self.job, None, &self.out, progress)
    }
}
