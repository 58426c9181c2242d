//! How much of the map's speed correction a part needs under a lasting feed override.
//!
//! The map gives one pass on a base of the planned temperature. A lasting override changes that temperature too,
//! mostly against the change of speed, and the map's coupon is not the part. So the whole correction overshoots.

use super::{Playback, play_part};
use crate::Result;
use crate::formats::image::Recipe;
use crate::formats::job::Job;
use crate::plan::part::{needs, size};
use crate::process::Toolpath;
use crate::process::goal::Limits;
use crate::progress::{Progress, Silent};
use crate::thermal::transient::Site;
use crate::workflow::part::Simulation;

/// The override that is simulated. A faster one costs less than a slower one, and says the same.
const FEED: f64 = 1.2;
/// A move's share is fitted to the sites on it and this near it, m.
const REACH: f64 = 0.5e-3;

/// For each move, the share of the correction that keeps the `planned` sizes, from 0 to 1.
///
/// The part is simulated twice under an override, with none of the correction and with all of it.
pub fn correction_shares(
    recipe: &Recipe<'_>,
    (toolpath, states): (&Toolpath, &[f64]),
    planned: &Simulation,
    job: &Job,
    progress: &dyn Progress,
) -> Result<Vec<f64>> {
    let (target, bead) = (job.part_target()?, job.toolpath()?.bead);
    let recipe = Recipe { limits: Limits { latency: 0.0, ..recipe.limits }, ..recipe.clone() };
    progress.begin("simulating a feed override", 2);
    let sizes = |share: f64| -> Result<Vec<f64>> {
        let image = recipe.part_with_shares(toolpath, states, &vec![share; toolpath.moves.len()])?;
        let emitted = play_part(&image, toolpath, &Playback { feed: FEED, ..Playback::default() })?;
        let Simulation { part, readings, .. } = Simulation::new(&job.setup, &emitted, bead, needs(&target), &Silent)?;
        progress.advance(1);
        let nearest = |own: &Site| {
            let key = |site: &Site| (site.track, site.distance);
            part.sites.partition_point(|site| key(site) < (own.track, own.distance - 1e-5)).min(readings.len() - 1)
        };
        Ok(planned.part.sites.iter().map(|site| size(&readings[nearest(site)], target.measure)).collect())
    };
    let (none, all) = rayon::join(|| sizes(0.0), || sizes(1.0));
    let (none, all, sites) = (none?, all?, &planned.part.sites);

    let (mut shares, mut distance) = (vec![1.0; toolpath.moves.len()], 0.0);
    for (track, moves) in toolpath.tracks().into_iter().enumerate() {
        for index in moves {
            let length = toolpath.moves[index].length;
            let [first, end] = [distance - REACH, distance + length + REACH]
                .map(|edge| sites.partition_point(|site| (site.track, site.distance) < (track, edge)));
            // Least squares, with the size taken as linear in the share.
            let [needed, given] = (first..end).fold([0.0; 2], |[needed, given], site| {
                let (lack, effect) =
                    (size(&planned.readings[site], target.measure) - none[site], all[site] - none[site]);
                [needed + lack * effect, given + effect * effect]
            });
            shares[index] = if given > 0.0 { (needed / given).clamp(0.0, 1.0) } else { 1.0 };
            distance += length;
        }
    }
    Ok(shares)
}
