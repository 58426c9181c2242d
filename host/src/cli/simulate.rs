//! `meltmap simulate`.

use std::path::PathBuf;

use clap::ArgGroup;

use crate::formats::job::Job;
use crate::progress::Progress;
use crate::workflow::part::{self, Request};
use crate::workflow::track::{self, Runs};
use crate::{Error, Result};

/// Simulate the melt pool of a track, or the fusion depth along a machine program
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  meltmap simulate track.toml --fidelity high --power 1000 --speed 1\n  \
                  meltmap simulate wall.toml --fidelity high --details --fields fields",
    group = ArgGroup::new("track").args(["power", "points", "schedule"]),
    group = ArgGroup::new("part").args(["path", "details", "probes", "fields", "uniform"]).multiple(true),
    allow_negative_numbers = true
)]
pub struct Arguments {
    /// The job, with a track or a toolpath
    job: PathBuf,
    /// The model to run
    #[arg(long, value_enum, ignore_case = true)]
    fidelity: Fidelity,
    /// Make the cells and steps near the beam N times smaller
    #[arg(long, value_name = "N", default_value_t = 1.0)]
    refine: f64,

    /// One steady power
    #[arg(long, value_name = "W", requires = "speed", help_heading = "For a track")]
    power: Option<f64>,
    /// One steady speed
    #[arg(long, value_name = "MM_S", requires = "power", help_heading = "For a track")]
    speed: Option<f64>,
    /// A steady run for each row of a table with power_w and speed_mm_s
    #[arg(long, value_name = "CSV", help_heading = "For a track")]
    points: Option<PathBuf>,
    /// Take only share I of N of those rows, counting from 0, as one task of a job array
    #[arg(long, value_name = "I/N", requires = "points", value_parser = share, help_heading = "For a track")]
    share: Option<[usize; 2]>,
    /// Follow a table with time_s, power_w and speed_mm_s
    #[arg(long, value_name = "CSV", help_heading = "For a track")]
    schedule: Option<PathBuf>,

    /// A program to take the place of the job's
    #[arg(long, value_name = "FILE", help_heading = "For a toolpath")]
    path: Option<PathBuf>,
    /// Add the pool's size, and G, V and the cooling rate at the solidifying edge
    #[arg(long, help_heading = "For a toolpath")]
    details: bool,
    /// Write the temperatures at the job's probes to this table
    #[arg(long, value_name = "CSV", help_heading = "For a toolpath")]
    probes: Option<PathBuf>,
    /// The time between its rows
    #[arg(long, value_name = "S", default_value_t = 0.01, requires = "probes", help_heading = "For a toolpath")]
    probe_interval: f64,
    /// Write temperature fields for ParaView to this folder, one at the end of each layer
    #[arg(long, value_name = "DIR", help_heading = "For a toolpath")]
    fields: Option<PathBuf>,
    /// Write them at this interval instead
    #[arg(long, value_name = "S", requires = "fields", help_heading = "For a toolpath")]
    field_interval: Option<f64>,
    /// Solve the finest cells everywhere, as a check on the graded grid
    #[arg(long, help_heading = "For a toolpath")]
    uniform: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Fidelity {
    /// The Eagar-Tsai half-space
    Low,
    /// An analytic model of the job's own block
    Block,
    /// The nonlinear transient solver
    High,
}

fn share(text: &str) -> std::result::Result<[usize; 2], String> {
    let numbers = text.split_once('/').and_then(|(index, count)| Some([index.parse().ok()?, count.parse().ok()?]));
    numbers.ok_or_else(|| "write it as two whole numbers, such as 0/8".into())
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        let job = Job::read(&self.job)?;
        let refuse = |cause: &str| Err(Error::input(cause).in_file(&self.job));
        let out = &mut std::io::stdout();
        let runs = match (self.power.zip(self.speed), self.points, self.schedule) {
            (Some((power, speed)), ..) => Some(Runs::Steady { power, speed: speed / 1e3 }),
            (_, Some(file), _) => Some(Runs::Points { file, share: self.share }),
            (.., file) => file.map(Runs::Schedule),
        };
        let request = Request {
            path: self.path,
            refine: self.refine,
            uniform: self.uniform,
            details: self.details,
            probes: self.probes.map(|table| (table, self.probe_interval)),
            fields: self.fields.map(|folder| (folder, self.field_interval)),
        };
        if job.is_part() {
            return match (self.fidelity, runs) {
                (Fidelity::High, None) => part::simulate(&job, &request, out, progress),
                (_, None) => refuse("a [toolpath] needs --fidelity high, as the analytic models add no material"),
                (_, Some(_)) => {
                    refuse("--power, --points and --schedule are for a [track], but this job has a [toolpath]")
                }
            };
        }
        job.track()?;
        let Request { path: None, uniform: false, details: false, probes: None, fields: None, .. } = request else {
            return refuse(
                "--path, --details, --probes, --fields and --uniform are for a [toolpath], but this job has a [track]",
            );
        };
        let Some(runs) = runs else {
            return refuse("a [track] needs --power with --speed, or --points, or --schedule");
        };
        let fidelity = match self.fidelity {
            Fidelity::Low => track::Fidelity::Low,
            Fidelity::Block => track::Fidelity::Block,
            Fidelity::High => track::Fidelity::High,
        };
        track::simulate(&job, fidelity, runs, self.refine, out, progress)
    }
}
