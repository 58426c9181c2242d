//! `meltmap field`.

use std::io::stdout;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::inspect::positive;
use crate::Result;
use crate::formats::job::Job;
use crate::formats::network::{self, Summary};
use crate::progress::Progress;
use crate::workflow::field::{self, Wish};

/// Learn the temperature history of a layered build with a neural network
#[derive(clap::Args)]
#[command(after_help = "Example:\n  meltmap init field > job.toml\n  meltmap field train job.toml --out field.bin")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Train a network and score it on energies that it has not seen. An interrupted run resumes by itself
    #[command(after_help = "Example:\n  meltmap field train job.toml --out field.bin")]
    Train {
        /// A job with a `[field]`
        job: PathBuf,
        /// The model. Its scores go to MODEL.json and its plots to MODEL.html
        #[arg(long, value_name = "MODEL")]
        out: PathBuf,
        /// Stop after this many more epochs, and leave only MODEL.checkpoint
        #[arg(long, value_name = "EPOCHS")]
        stop_after: Option<NonZeroUsize>,
    },
    /// Print the solver's temperatures at the job's points and instants
    #[command(after_help = "Example:\n  meltmap field simulate job.toml --energy-scale 1.05 > run.csv")]
    Simulate {
        /// A job with a `[field]`
        job: PathBuf,
        #[command(flatten)]
        energy: Energy,
        /// Print the melt pool's area instead
        #[arg(long)]
        pool: bool,
    },
    /// Print a network's melt-pool area over time
    #[command(after_help = "Example:\n  meltmap field pool field.bin --energy-scale 1.05 > pool.csv")]
    Pool {
        /// A model from `field train`
        model: PathBuf,
        #[command(flatten)]
        energy: Energy,
    },
    /// Write a network's whole fields for ParaView
    #[command(after_help = "Example:\n  meltmap field vtk field.bin --out fields --times-s 100,320.5")]
    Vtk {
        /// A model from `field train`
        model: PathBuf,
        #[command(flatten)]
        energy: Energy,
        /// The folder for field.pvd and its files
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// When (default: the middle of each pass)
        #[arg(long, value_name = "S,S", value_delimiter = ',')]
        times_s: Vec<f64>,
        /// The cells' size (default: half the beam's σ or the layer height, whichever is more)
        #[arg(long, value_name = "MM", value_parser = positive)]
        spacing_mm: Option<f64>,
    },
    /// Find the input energy for a mean pool area on a network, and confirm it in the solver
    #[command(
        alias = "optimize",
        after_help = "Example:\n  meltmap field optimise job.toml --model field.bin --pool-area-mm2 2"
    )]
    Optimise {
        /// The job that the network was trained on
        job: PathBuf,
        /// A model from `field train`
        #[arg(long)]
        model: PathBuf,
        /// The mean area wanted while the beam is on
        #[arg(long, value_name = "MM2", value_parser = positive)]
        pool_area_mm2: f64,
        /// How near the solver must come (default: 0.5% of the area)
        #[arg(long, value_name = "MM2", value_parser = positive)]
        tolerance_mm2: Option<f64>,
        /// The first layer of the mean (default: 1)
        #[arg(long, value_name = "N")]
        first_layer: Option<u16>,
        /// Its last layer (default: the build's)
        #[arg(long, value_name = "N")]
        last_layer: Option<u16>,
    },
}

#[derive(clap::Args)]
struct Energy {
    /// The input energy over the nominal one
    #[arg(long, value_name = "SCALE", default_value_t = 1.0, value_parser = scale)]
    energy_scale: f64,
}

fn scale(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.01..=100.0).contains(value)).ok_or("it must be a number from 0.01 to 100")
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        match self.command {
            Command::Train { job, out, stop_after } => {
                let summary = field::train(&Job::read(&job)?, &out, stop_after.map(NonZeroUsize::get), progress)?;
                summary.inspect(|summary| progress.note(&verdict(summary, &out.display().to_string())));
                Ok(())
            }
            Command::Simulate { job, energy, pool } => {
                let (study, energy) = (Job::read(&job)?.field()?.study, energy.energy_scale as f32);
                if pool {
                    field::simulate_pool(&study, energy, &mut stdout())
                } else {
                    field::simulate(&study, energy, &mut stdout(), progress)
                }
            }
            Command::Pool { model, energy } => field::pool(&network::read(&model)?, energy.energy_scale, &mut stdout()),
            Command::Vtk { model, energy, out, times_s, spacing_mm } => {
                let spacing = spacing_mm.map(|mm| mm / 1e3);
                field::paraview(&network::read(&model)?, energy.energy_scale, &times_s, spacing, &out, progress)
            }
            Command::Optimise { job, model, pool_area_mm2, tolerance_mm2, first_layer, last_layer } => {
                let tolerance = tolerance_mm2.map(|mm2| mm2 / 1e6);
                let wish = Wish { area: pool_area_mm2 / 1e6, tolerance, layers: [first_layer, last_layer] };
                field::optimise(&Job::read(&job)?, &model, wish, &mut stdout(), progress)
            }
        }
    }
}

fn verdict(Summary { check, .. }: &Summary, out: &str) -> String {
    let [temperature, pool] =
        [check.r2_temperature, check.r2_pool_area].map(|r2| r2.map_or("none".into(), |r2| format!("{r2:.5}")));
    let [rms, worst] = [check.overall.rmse_k, check.overall.max_error_k].map(|error| error.unwrap_or(f64::NAN));
    format!(
        "At energy_scale {}, never trained on: R² {temperature} for temperature (RMSE {rms:.1} K, worst {worst:.0} K) \
         and {pool} for pool area\nWrote {out}, {out}.json and {out}.html",
        check.energy_scale
    )
}
