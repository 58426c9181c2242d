//! The studies of "Multi-Fidelity Surrogate-Based Process Mapping with Uncertainty Quantification in
//! Laser Directed Energy Deposition", on this project's solvers. Each writes a table and its plots.

mod adding;
mod bench;
mod convergence;
mod optimiser;
mod output;
mod solvers;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use meltmap::Result;

use bench::Bench;
use output::Output;

/// Repeats the paper's studies
#[derive(Parser)]
struct Arguments {
    /// The studies to run [default: all]
    #[arg(value_enum)]
    studies: Vec<Study>,
    /// The folder for the tables and plots
    #[arg(long)]
    out: PathBuf,
    /// How many designs each figure is taken over
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
    designs: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Study {
    /// Adding low-fidelity runs to 5, 10 and 20 of high fidelity
    AddingLow,
    /// Adding high-fidelity runs to 80 of low fidelity
    AddingHigh,
    /// The descent of the negative log marginal likelihood
    Convergence,
    /// The cost of a run at each fidelity
    Cost,
    /// The steady pool against speed
    Steady,
    /// Multi-fidelity against single-fidelity optimisation
    Optimiser,
}

fn main() -> Result<()> {
    let Arguments { studies, out, designs } = Arguments::parse();
    let (bench, out) = (Bench::new(designs)?, Output::new(out)?);
    for study in if studies.is_empty() { Study::value_variants() } else { &studies } {
        match study {
            Study::AddingLow => adding::low(&bench, &out)?,
            Study::AddingHigh => adding::high(&bench, &out)?,
            Study::Convergence => convergence::study(&bench, &out)?,
            Study::Cost => solvers::cost(&bench, &out)?,
            Study::Steady => solvers::steady(&bench, &out)?,
            Study::Optimiser => optimiser::study(&bench, &out)?,
        }
    }
    Ok(())
}
