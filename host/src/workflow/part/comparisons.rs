//! Further simulations to set beside a plan's: the original program, coarser plans, other absorptivities.

use rayon::prelude::*;

use super::planning::Planned;
use super::simulation::{Simulation, as_played};
use crate::Result;
use crate::formats::job::Job;
use crate::plan::part::{needs, settled};
use crate::process::goal::Resolution;
use crate::process::{PowerStep, Toolpath};
use crate::progress::{Progress, Silent};
use crate::thermal::transient::Site;

/// One simulation that is not the plan's own.
pub struct Comparison {
    /// For `summary.json`.
    pub key: &'static str,
    /// For the report.
    pub name: &'static str,
    pub simulation: Simulation,
}

/// The original program comes first.
pub fn compare(job: &Job, original: &Toolpath, planned: &Planned, progress: &dyn Progress) -> Result<Vec<Comparison>> {
    let (target, part) = (job.part_target()?, &planned.simulation.part);
    let played = Toolpath { moves: part.route.moves().to_vec() };
    let mut cases = vec![
        ("original", "The original program", as_played(original, &job.limits), 1.0),
        ("absorptivity_10_percent_higher", "The plan, with absorptivity 10% higher", played.clone(), 1.1),
        ("absorptivity_10_percent_lower", "The plan, with absorptivity 10% lower", played.clone(), 0.9),
    ];
    let counted = settled(part, target.settle);
    let averaged = |group: fn(&Site) -> usize| {
        let (mut steps, mut first) = (Vec::new(), 0);
        for sites in part.sites.chunk_by(|a, b| group(a) == group(b)) {
            let weights = counted[first..first + sites.len()].iter().map(|&settled| if settled { 1.0 } else { 1e-9 });
            let power = weights.clone().zip(sites).map(|(weight, site)| weight * site.power).sum::<f64>()
                / weights.sum::<f64>();
            let moves = part.route.track(sites[0].track);
            let index = moves.clone().find(|&index| played.moves[index].layer == sites[0].layer).unwrap_or(moves.start);
            steps.push(PowerStep { index, fraction: 0.0, power });
            first += sites.len();
        }
        played.with_powers(&steps)
    };
    let (by_layer, by_track) = (averaged(|site| site.layer as usize), averaged(|site| site.track));
    if job.resolution == Resolution::Segment && by_track != by_layer {
        cases.push(("power_per_track", "The plan's mean power for each track", by_track, 1.0));
    }
    if job.resolution != Resolution::Layer {
        cases.push(("power_per_layer", "The plan's mean power for each layer", by_layer, 1.0));
    }

    progress.begin("comparing", cases.len() as u64);
    let simulate = |(key, name, toolpath, factor): (_, _, Toolpath, f64)| {
        let mut setup = job.setup.clone();
        setup.beam.absorptivity *= factor;
        let simulation = Simulation::new(&setup, &toolpath, part.bead, needs(&target), &Silent)?;
        progress.advance(1);
        Ok(Comparison { key, name, simulation })
    };
    cases.into_par_iter().with_max_len(1).map(simulate).collect::<Vec<_>>().into_iter().collect()
}
