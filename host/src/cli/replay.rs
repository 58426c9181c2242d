//! `meltmap replay`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::formats::job::Job;
use crate::progress::Progress;
use crate::workflow::replay::{Hold, Playback, replay};
use crate::{Error, Result};

/// Play a controller image through the real controller, and simulate the melt that it makes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  meltmap replay out/controller.bin --job job.toml --feed-percent 80 --hold 5:2")]
pub struct Arguments {
    /// The image
    image: PathBuf,
    /// The job, for its material, substrate, path and target
    #[arg(long)]
    job: PathBuf,
    /// The feed override, from 10 to 1000
    #[arg(long, value_name = "PERCENT", default_value = "100", value_parser = percent)]
    feed_percent: f64,
    /// A feed hold at this beam-on distance in mm, for so many seconds; it may be repeated
    #[arg(long, value_name = "MM:S", value_parser = hold)]
    hold: Vec<Hold>,
    /// The laser's true delay from command to light (default: the job's)
    #[arg(long, value_name = "S", value_parser = |text: &str| number(text, 0.0..=10.0))]
    latency_s: Option<f64>,
    /// The time between control steps (default: 0.001, or less for a fast or short job)
    #[arg(long, value_name = "S", value_parser = |text: &str| number(text, 2e-6..=1.0))]
    period_s: Option<f64>,
    /// Give the controller only a clock, with no position or speed, for comparison
    #[arg(long)]
    by_clock: bool,
    /// Print the errors and flags as JSON, in place of the table
    #[arg(long)]
    json: bool,
}

fn number(text: &str, range: RangeInclusive<f64>) -> std::result::Result<f64, String> {
    let value = text.trim().parse().ok().filter(|value| range.contains(value));
    value.ok_or_else(|| format!("{text:?} must be a number from {} to {}", range.start(), range.end()))
}

fn percent(text: &str) -> std::result::Result<f64, String> {
    number(text.trim_end_matches('%'), 10.0..=1000.0)
}

fn hold(text: &str) -> std::result::Result<Hold, String> {
    let (distance, duration) = text.split_once(':').ok_or("write the distance in mm, a colon, and the seconds")?;
    Ok(Hold { distance: number(distance, 0.0..=1e9)? / 1e3, duration: number(duration, 0.001..=3600.0)? })
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        let Self { hold: holds, latency_s: latency, period_s: period, by_clock, .. } = self;
        let playback = Playback { feed: self.feed_percent / 100.0, holds, latency, period, by_clock };
        let outcome = replay(&self.image, &Job::read(&self.job)?, &playback, progress)?;
        if self.json {
            let json = serde_json::to_string_pretty(&outcome).map_err(|error| Error::Failed(error.to_string()))?;
            return super::print(json + "\n");
        }
        outcome.write_table(&mut std::io::stdout())?;
        progress.note(&outcome.to_string());
        Ok(())
    }
}
