//! From a window's simulated errors to its next powers.
//!
//! A site feels a weighted mean of the powers around it. The forward map says by what ratio that mean
//! must change, and bounded least squares finds the powers that come nearest at every site at once.

use std::ops::Range;

use super::blocks::Block;
use super::problem::Problem;
use super::rules::Rules;
use super::score::size;
use crate::thermal::transient::Reading;

/// What a site in a settle zone counts for.
const UNSETTLED_WEIGHT: f64 = 0.02;
/// The cost of a difference between neighbouring powers. Without it they would ring.
const SMOOTHING: f64 = 0.002;
/// The cost of a change, which keeps what the sites cannot see as it is.
const DAMPING: f64 = 0.005;
/// The most by which one correction may scale the power that a site feels.
const LARGEST_RATIO: f64 = 2.0;
const SWEEPS: usize = 200;

/// Which blocks each of some sites feels.
pub struct Influence {
    sites: Range<usize>,
    /// For each block, its sites from the first above, and its share in each. A site's shares sum to 1.
    columns: Vec<Vec<(usize, f64)>>,
    /// For each site, the share and the power of what came before the window, multiplied.
    fixed: Vec<f64>,
}

impl Influence {
    /// For `window` of the `blocks`, after the final `powers` of those before it.
    pub fn new(problem: &Problem, blocks: &[Block], window: Range<usize>, sites: Range<usize>, powers: &[f64]) -> Self {
        let mut columns = vec![Vec::new(); window.len()];
        let mut fixed = Vec::with_capacity(sites.len());
        let [behind, ahead] = problem.kernel.reach();
        for (row, site) in problem.part.sites[sites.clone()].iter().enumerate() {
            let place = site.distance - site.speed * problem.limits.latency;
            let first = blocks[..window.end]
                .partition_point(|block| block.tracks[1] < site.track || block.span[1] < place - ahead);
            let near =
                (first..window.end).take_while(|&index| index == first || blocks[index].span[0] <= place + behind);
            // The floor lets a dwell, which has no length, be felt.
            let share = |index: usize| (index, problem.kernel.share(place, blocks[index].span).max(1e-9));
            let shares: Vec<_> = near.map(share).collect();
            let total: f64 = shares.iter().map(|share| share.1).sum();
            fixed.push(0.0);
            for (index, share) in shares {
                match index.checked_sub(window.start) {
                    Some(own) => columns[own].push((row, share / total)),
                    None => fixed[row] += share / total * powers[index],
                }
            }
        }
        Self { sites, columns, fixed }
    }

    /// The powers to try after `powers` gave `readings`, which are of the whole part.
    pub fn correct(&self, problem: &Problem, rules: &Rules, powers: &[f64], readings: &[Reading]) -> Vec<f64> {
        let mut felt = self.fixed.clone();
        for (column, power) in self.columns.iter().zip(powers) {
            column.iter().for_each(|&(row, share)| felt[row] += share * power);
        }
        let wishes: Vec<Wish> = self
            .sites
            .clone()
            .zip(&felt)
            .map(|(site, &felt)| Wish::new(problem, site, &readings[site], felt))
            .collect();
        let mut next = powers.to_vec();
        for _ in 0..SWEEPS {
            let (usual, mut largest_change) = (rules.usual(&next), 0.0);
            for (index, column) in self.columns.iter().enumerate() {
                let scale = powers[index].powi(-2);
                let (mut slope, mut curvature) = (DAMPING * scale * (next[index] - powers[index]), DAMPING * scale);
                for other in [index.wrapping_sub(1), index + 1].into_iter().filter(|&other| other < next.len()) {
                    let weight = SMOOTHING / (powers[index] * powers[other]);
                    (slope, curvature) = (slope + weight * (next[index] - next[other]), curvature + weight);
                }
                for &(row, share) in column {
                    let [pull, stiffness] = wishes[row].pull(felt[row]);
                    (slope, curvature) = (slope + share * pull, curvature + share * share * stiffness);
                }
                let [least, most] = rules.bounds(&next, index, usual);
                let change = (next[index] - slope / curvature).min(most).max(least) - next[index];
                next[index] += change;
                column.iter().for_each(|&(row, share)| felt[row] += share * change);
                largest_change = f64::max(largest_change, change.abs() / powers[index]);
            }
            if largest_change < 1e-4 {
                break;
            }
        }
        rules.enforce(&mut next);
        next
    }
}

/// The power that a site wants to feel, and the least with which its bead would bond, W.
struct Wish {
    wanted: f64,
    weight: f64,
    bonding: f64,
}

impl Wish {
    fn new(problem: &Problem, site: usize, reading: &Reading, felt: f64) -> Self {
        let bonding = (problem.bonding_depth() / reading.fusion_depth.max(1e-12)).powf(0.7).min(LARGEST_RATIO);
        let weight = if problem.settled[site] { 1.0 } else { UNSETTLED_WEIGHT };
        Self { wanted: felt * ratio(problem, site, reading), weight, bonding: felt * bonding }
    }

    /// The first and second derivative of its cost, halved.
    fn pull(&self, felt: f64) -> [f64; 2] {
        let stiffness = self.weight / (self.wanted * self.wanted);
        let short = if felt < self.bonding { 2.0 / (self.bonding * self.bonding) } else { 0.0 };
        [stiffness * (felt - self.wanted) + short * (felt - self.bonding), stiffness + short]
    }
}

/// By how much the forward map would scale the power at a site, to bring it to the target.
pub fn ratio(problem: &Problem, site: usize, reading: &Reading) -> f64 {
    let power = |size: f64| problem.response.power(size, problem.part.sites[site].speed, reading.ahead);
    (power(problem.target.size) / power(size(reading, problem.target.measure)))
        .clamp(1.0 / LARGEST_RATIO, LARGEST_RATIO)
}
