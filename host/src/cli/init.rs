//! `meltmap init`.

use crate::Result;
use crate::progress::Progress;

/// Print a commented example job, which runs as it is
#[derive(clap::Args)]
#[command(after_help = "Example:\n  meltmap init wall > job.toml")]
pub struct Arguments {
    /// Which one
    example: Example,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Example {
    /// One straight track on a block
    Track,
    /// A thin wall of 10 layers, from G-code
    Wall,
    /// The temperature network of a 36-layer build
    Field,
    /// The repair of a preheated blade tip, with arcs and a thin trailing edge
    Tip,
}

impl Arguments {
    pub fn execute(self, _progress: &dyn Progress) -> Result<()> {
        super::print(match self.example {
            Example::Track => include_str!("../../jobs/track.toml"),
            Example::Wall => include_str!("../../jobs/wall.toml"),
            Example::Field => include_str!("../../jobs/field.toml"),
            Example::Tip => include_str!("../../jobs/tip.toml"),
        })
    }
}
