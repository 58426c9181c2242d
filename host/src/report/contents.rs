//! What a workflow tells the report. Every quantity is in SI units.

use crate::formats::job::Job;
use crate::formats::summary::Summary;
use crate::process::Schedule;
use crate::process::goal::{PartTarget, TrackTarget};
use crate::surrogate::Model;

/// Everything on the page.
pub struct Report<'a> {
    /// What was assumed is read from it.
    pub job: &'a Job,
    /// The verdict.
    pub summary: &'a Summary,
    /// The forward map. It is drawn over its first two inputs, with a slider for a third.
    pub model: Option<&'a Model>,
    /// The controller image, if one was written.
    pub image: Option<&'a [u8]>,
    /// The plan and its verification.
    pub plan: Plan<'a>,
    /// Other simulations to set beside the plan's: the original program, another absorptivity.
    pub comparisons: Vec<Comparison>,
    /// Further rows for the table of figures, each a label and a value with its unit.
    pub facts: Vec<(String, String)>,
    /// The controller settings that a planned program relies on.
    pub relies_on: Vec<String>,
    /// What the user should know besides.
    pub warnings: Vec<String>,
}

/// A plan and its verification.
pub enum Plan<'a> {
    /// For one straight track.
    Track {
        /// What it aims for.
        target: TrackTarget,
        /// As exported.
        schedule: &'a Schedule,
        /// Time and depth, from replaying it.
        replayed: Vec<[f64; 2]>,
        /// What it improves on.
        before: Option<Baseline<'a>>,
    },
    /// For a part.
    Part {
        /// What it aims for.
        target: PartTarget,
        /// From simulating the planned program, in path order.
        planned: Vec<Sample>,
        /// The same for the original program. It may be empty.
        original: Vec<Sample>,
    },
}

/// A simpler schedule for a track, and what it gives.
pub struct Baseline<'a> {
    /// For the legend, such as "Each instant's own pick".
    pub name: String,
    /// Its power and speed.
    pub schedule: &'a Schedule,
    /// Time and depth.
    pub replayed: Vec<[f64; 2]>,
}

/// One place along a part's beam-on path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// From 1.
    pub layer: u32,
    /// Which beam-on it belongs to. Only samples of one track are joined by a line.
    pub track: usize,
    /// The beam-on path length up to here.
    pub distance: f64,
    /// The top of the bead.
    pub position: [f64; 3],
    /// The laser's.
    pub power: f64,
    /// The fusion depth or pool width, whichever the target is.
    pub size: f64,
    /// Whether the tolerance applies here, outside every settle zone.
    pub settled: bool,
}

/// The error of another simulation, where the tolerance applies.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// What was simulated, such as "Absorptivity 10% higher".
    pub name: String,
    /// The root mean square.
    pub rms_error: f64,
    /// The largest of either sign.
    pub max_error: f64,
}
