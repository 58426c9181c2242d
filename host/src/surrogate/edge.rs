//! The edge where a size falls to 0.
//!
//! A process that had to pass through the zeros would need a kink there, and would ring on both
//! sides of it. So the process goes on below 0, and a row of size 0 only bounds it from above.

use super::kernel::Layer;
use super::normal;
use super::observations::{Belief, Observations};
use crate::Result;

/// The rows' values at an instant, with each bound replaced by the value expected beneath it.
///
/// The bound that the other rows make least likely goes first, and each value that is filled in
/// informs the rest, so that together they are a surface which the process could have drawn.
pub fn fill(seen: &Observations, instant: usize, layers: &[Layer]) -> Result<Vec<f64>> {
    let snapshot = &seen.instants[instant];
    let mut values = snapshot.values.clone();
    let rows: Vec<_> = (0..values.len()).filter(|&row| snapshot.bounded[row]).collect();
    if rows.is_empty() {
        return Ok(values);
    }
    let sites = seen.sites.select(&rows);
    let Belief { mut mean, mut covariance } = seen.sample(instant).belief(layers, &sites)?;
    sites.levels.iter().enumerate().for_each(|(site, &level)| covariance[(site, site)] += layers[level].noise);
    let mut open: Vec<_> = (0..rows.len()).collect();
    loop {
        let sd = |site: usize| covariance[(site, site)].max(f64::MIN_POSITIVE).sqrt();
        let room = |site: usize| (snapshot.values[rows[site]] - mean[site]) / sd(site);
        let Some(next) = (0..open.len()).min_by(|&a, &b| room(open[a]).total_cmp(&room(open[b]))) else {
            return Ok(values);
        };
        let site = open.swap_remove(next);
        let (sd, z) = (sd(site), normal::mean_below(room(site)));
        values[rows[site]] = mean[site] + sd * z;
        let pull: Vec<_> = covariance.col_as_slice(site).iter().map(|entry| entry / sd).collect();
        for &other in &open {
            mean[other] += pull[other] * z;
            covariance
                .col_as_slice_mut(other)
                .iter_mut()
                .zip(&pull)
                .for_each(|(entry, own)| *entry -= own * pull[other]);
        }
    }
}
