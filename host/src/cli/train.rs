//! `meltmap train`.

use std::path::PathBuf;

use crate::formats::job::Job;
use crate::formats::{files, model};
use crate::process::goal::Fit;
use crate::progress::Progress;
use crate::surrogate::{Domain, Method, Noise, Options};
use crate::workflow::tables::{self, Training};
use crate::workflow::{part, track};
use crate::{Error, Result};

/// Train a model on a job's simulations, or on your own tables
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  meltmap train job.toml --out model.bin\n  \
    meltmap train --level cheap.csv --level measured.csv --inputs power_w,speed_mm_s --outputs depth_mm --out model.bin")]
pub struct Arguments {
    /// A job, whose simulations are the rows
    #[arg(required_unless_present = "level", conflicts_with = "Tables")]
    job: Option<PathBuf>,
    /// Where to write the model
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Fit by plain maximum likelihood, as the paper does. Its intervals are too narrow with few rows
    #[arg(long)]
    maximum_likelihood: bool,
    #[command(flatten, next_help_heading = "From tables")]
    tables: Tables,
}

#[derive(clap::Args)]
struct Tables {
    /// A table of one fidelity. Repeat it for each, lowest first
    #[arg(long, value_name = "CSV", requires_all = ["inputs", "outputs"])]
    level: Vec<PathBuf>,
    /// The input columns. Lower levels may lack some
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    inputs: Vec<String>,
    /// The output columns. Their cells may be blank
    #[arg(long, value_name = "Y,Z", value_delimiter = ',')]
    outputs: Vec<String>,
    /// For each level: auto (learn it, the default), 0 (none), or its least standard deviation
    #[arg(long, value_name = "SD,SD", value_delimiter = ',', value_parser = noise)]
    noise: Vec<Noise>,
    /// Outputs that are never negative, where 0 means beyond an edge [default: those named like depth or width]
    #[arg(long, value_name = "Y,Z", value_delimiter = ',')]
    sizes: Vec<String>,
    /// Outputs that may be negative, though named like sizes
    #[arg(long, value_name = "Y,Z", value_delimiter = ',')]
    signed: Vec<String>,
    /// Positive outputs whose errors and noise are proportional, so that their logarithm is fitted
    #[arg(long, value_name = "Y,Z", value_delimiter = ',')]
    logarithmic: Vec<String>,
    /// Seeds the starts of the fit [default: 0]
    #[arg(long)]
    seed: Option<u64>,
}

fn noise(text: &str) -> std::result::Result<Noise, &'static str> {
    match text.parse() {
        _ if text == "auto" => Ok(Noise::Unknown),
        Ok(0.0) => Ok(Noise::None),
        Ok(sd @ 0.0..f64::MAX) => Ok(Noise::AtLeast(sd)),
        _ => Err("it must be auto, 0 or a positive standard deviation"),
    }
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        if self.job.iter().chain(&self.tables.level).any(|input| files::same_file(input, &self.out)) {
            return Err(Error::input("--out would overwrite this input").in_file(&self.out));
        }
        let method = if self.maximum_likelihood { Method::MaximumLikelihood } else { Method::Regularised };
        let model = match &self.job {
            Some(job) => {
                let mut job = Job::read(job)?;
                if self.maximum_likelihood {
                    job.design.fit = Fit::MaximumLikelihood;
                }
                let train = if job.is_part() { part::train } else { track::train };
                train(&job, &self.out, progress)?
            }
            None => tables::train(&self.tables.training(method), progress)?,
        };
        model::write(&self.out, &model)?;
        super::print(model.describe().to_string())
    }
}

impl Tables {
    fn training(self, method: Method) -> Training {
        let trimmed = |names: Vec<String>| names.into_iter().map(|name| name.trim().to_owned());
        let given = [(self.logarithmic, Domain::Ratio), (self.sizes, Domain::Size), (self.signed, Domain::Real)];
        Training {
            levels: self.level,
            inputs: trimmed(self.inputs).collect(),
            outputs: trimmed(self.outputs).collect(),
            noise: self.noise,
            domains: given.into_iter().flat_map(|(names, kind)| trimmed(names).map(move |name| (name, kind))).collect(),
            options: Options { method, seed: self.seed.unwrap_or_default() },
        }
    }
}
