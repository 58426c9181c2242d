//! `meltmap suggest`.

use std::path::PathBuf;

use crate::Result;
use crate::formats::model;
use crate::progress::Progress;
use crate::workflow::tables::{self, Wish};

/// Suggest the next runs or experiments, for a target or for a better map
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  meltmap suggest model.bin --count 4 --cost 1,50\n  \
    meltmap suggest model.bin --target depth_mm=1 --limit width_mm=:3 --fix speed_mm_s=1")]
pub struct Arguments {
    /// A model from `train`, `run` or `calibrate`
    model: PathBuf,
    /// The value that an output should have. Without it, the runs are for a better map
    #[arg(long, value_name = "Y=VALUE", value_parser = value)]
    target: Option<(String, f64)>,
    /// How near the target is near enough, in its unit [default: 1% of it]
    #[arg(long, requires = "target")]
    tolerance: Option<f64>,
    /// The outputs whose map should improve [default: all]
    #[arg(long, value_name = "Y,Z", value_delimiter = ',', conflicts_with = "target")]
    outputs: Vec<String>,
    /// Keep an input or an output in a range. Either end may be left out. Repeat it for each
    #[arg(long, value_name = "NAME=LOW:HIGH", value_parser = range)]
    limit: Vec<(String, [f64; 2])>,
    /// Hold an input at one value. Repeat it for each. A job's time_s is at its last value otherwise
    #[arg(long, value_name = "NAME=VALUE", value_parser = value)]
    fix: Vec<(String, f64)>,
    /// The cost of a run at each level, lowest first, or inf for one that cannot be run [default: 1,10,100...]
    #[arg(long, value_name = "C,C", value_delimiter = ',')]
    cost: Vec<f64>,
    /// How many runs to make together
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: usize,
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn value(text: &str) -> std::result::Result<(String, f64), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(name, value)| Some((name.trim().into(), number(value)?)));
    parsed.ok_or("write a name and a number, such as depth_mm=1.2")
}

fn range(text: &str) -> std::result::Result<(String, [f64; 2]), &'static str> {
    let end = |text: &str, open| if text.trim().is_empty() { Some(open) } else { number(text) };
    let parsed = text.rsplit_once('=').and_then(|(name, ends)| {
        let (low, high) = ends.split_once(':')?;
        Some((name.trim().into(), [end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?]))
    });
    parsed
        .filter(|(_, [low, high])| low < high)
        .ok_or("write a name and a rising range, such as width_mm=2:3 or width_mm=:3")
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        let Self { target, tolerance, outputs, cost: costs, count, .. } = self;
        let limits = self.fix.into_iter().map(|(name, value)| (name, [value; 2])).chain(self.limit).collect();
        let wish = Wish { target, tolerance, outputs, limits, costs, count };
        tables::suggest(&model::read(&self.model)?, &wish, &mut std::io::stdout(), progress)
    }
}
