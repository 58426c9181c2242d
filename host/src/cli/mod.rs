//! The command line: arguments and printing only.

mod calibrate;
mod export;
mod field;
mod init;
mod inspect;
mod plan;
mod predict;
mod replay;
mod run;
mod simulate;
mod suggest;
mod terminal;
mod train;

use std::io::{ErrorKind, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::progress::Progress;
use crate::{Error, Result};

/// Plans the laser power that holds the melt depth in directed energy deposition.
#[derive(Parser)]
#[command(
    name = "meltmap",
    version,
    after_help = "Example:\n  meltmap init track > job.toml\n  meltmap run job.toml --out out"
)]
struct Cli {
    /// Threads to use (default: one per core). Results do not depend on it
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Arguments),
    Run(run::Arguments),
    Simulate(simulate::Arguments),
    Train(train::Arguments),
    Predict(predict::Arguments),
    Plan(plan::Arguments),
    Export(export::Arguments),
    Inspect(inspect::Arguments),
    Replay(replay::Arguments),
    Calibrate(calibrate::Arguments),
    Suggest(suggest::Arguments),
    Field(field::Arguments),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  meltmap completions bash > meltmap.bash")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command named by the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let terminal = terminal::Terminal::default();
    let outcome = start_threads(cli.threads).and_then(|()| execute(cli.command, &terminal));
    drop(terminal);
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading, `head` for instance, has all that they wanted.
        Err(Error::Write { source, .. }) if source.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            terminal::say(&format!("error: {error}"));
            ExitCode::from(error.exit_status())
        }
    }
}

fn start_threads(count: Option<NonZeroUsize>) -> Result<()> {
    const MOST_THREADS: usize = 1024;
    let Some(count) = count else { return Ok(()) };
    if count.get() > MOST_THREADS {
        return Err(Error::input(format!("--threads is {count}, but the limit is {MOST_THREADS}")));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count.get());
    pool.use_current_thread().build_global().map_err(|error| Error::Failed(error.to_string()))
}

fn execute(command: Command, progress: &dyn Progress) -> Result<()> {
    match command {
        Command::Init(arguments) => arguments.execute(progress),
        Command::Run(arguments) => arguments.execute(progress),
        Command::Simulate(arguments) => arguments.execute(progress),
        Command::Train(arguments) => arguments.execute(progress),
        Command::Predict(arguments) => arguments.execute(progress),
        Command::Plan(arguments) => arguments.execute(progress),
        Command::Export(arguments) => arguments.execute(progress),
        Command::Inspect(arguments) => arguments.execute(progress),
        Command::Replay(arguments) => arguments.execute(progress),
        Command::Calibrate(arguments) => arguments.execute(progress),
        Command::Suggest(arguments) => arguments.execute(progress),
        Command::Field(arguments) => arguments.execute(progress),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "meltmap", &mut script);
            print(script)
        }
    }
}

/// Writes to standard output. Unlike `print!`, it does not panic on a closed pipe or a full disk.
fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(bytes.as_ref())
        .and_then(|()| out.flush())
        .map_err(|source| Error::Write { file: "standard output".into(), source })
}
