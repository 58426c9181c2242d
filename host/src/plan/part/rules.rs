//! The limits on a window's powers: the range, the grid, the slew rate and the boost in settle zones.

use std::ops::Range;

use super::blocks::Block;
use super::problem::Problem;
use super::zones::beside;

/// The boost is planned this much under its limit, for the rounding of the program.
const BOOST_MARGIN: f64 = 0.99;

/// What binds the powers of some blocks.
pub struct Rules {
    /// W.
    range: [f64; 2],
    step: f64,
    max_boost: f64,
    /// For each block, the most that it may differ from the one before, W.
    reaches: Vec<f64>,
    /// The power of the block before the first, W.
    before: f64,
    /// For each block in a settle zone, the settled blocks beside it.
    references: Vec<Vec<usize>>,
    /// The blocks that are wholly settled.
    settled: Vec<usize>,
}

impl Rules {
    /// For `window` of the `blocks`, after the final `powers` of those before it.
    pub fn new(problem: &Problem, blocks: &[Block], window: Range<usize>, powers: &[f64]) -> Self {
        let own = &blocks[window.clone()];
        let reach = |index: usize| {
            let last =
                index.checked_sub(1).map(|last| &blocks[last]).filter(|last| last.tracks[1] == blocks[index].tracks[0]);
            let held = |block: &Block| 0.99 * (block.times[1] - block.times[0]);
            let watts = last.zip(problem.limits.slew).map(|(last, slew)| slew * held(last).min(held(&blocks[index])));
            watts.map_or(f64::INFINITY, |watts| (watts / problem.step).floor() * problem.step)
        };
        let holder = |site: usize| {
            let distance = problem.part.sites[site].distance;
            Some(own.partition_point(|block| block.span[1] <= distance))
                .filter(|&at| own.get(at).is_some_and(|block| block.span[0] <= distance))
        };
        let references = |(index, block): (usize, &Block)| {
            let unsettled = block.sites.clone().filter(|&site| own.len() > 1 && !problem.settled[site]);
            let sites = unsettled.flat_map(|site| beside(problem.part, &problem.settled, site));
            sites.filter_map(holder).filter(|&other| other != index).collect()
        };
        Self {
            range: problem.power,
            step: problem.step,
            max_boost: problem.target.max_boost,
            reaches: window.clone().map(reach).collect(),
            before: window.start.checked_sub(1).map_or(0.0, |last| powers[last]),
            references: own.iter().enumerate().map(references).collect(),
            settled: (0..own.len())
                .filter(|&index| own[index].sites.clone().all(|site| problem.settled[site]))
                .collect(),
        }
    }

    /// The median of the settled powers, which no boost is measured from above.
    pub fn usual(&self, powers: &[f64]) -> f64 {
        let mut settled: Vec<f64> = self.settled.iter().map(|&index| powers[index]).collect();
        settled.sort_by(f64::total_cmp);
        settled.get(settled.len() / 2).copied().unwrap_or(f64::INFINITY)
    }

    /// The least and the most that one block may have, if the others stay as they are.
    pub fn bounds(&self, powers: &[f64], index: usize, usual: f64) -> [f64; 2] {
        let before = (index.checked_sub(1).map_or(self.before, |last| powers[last]), self.reaches[index]);
        let after = powers.get(index + 1).map(|&next| (next, self.reaches[index + 1]));
        let bounds = [self.range[0], self.ceiling(powers, index, usual)];
        let narrow =
            |[low, high]: [f64; 2], (power, reach): (f64, f64)| [low.max(power - reach), high.min(power + reach)];
        [before].into_iter().chain(after).fold(bounds, narrow)
    }

    /// Puts powers on the grid and within every limit. Where two limits meet, power is lowered.
    pub fn enforce(&self, powers: &mut [f64]) {
        let on_grid = |power: f64| (power / self.step).round() * self.step;
        powers.iter_mut().for_each(|power| *power = on_grid(power.clamp(self.range[0], self.range[1])));
        let mut lowered = true;
        while std::mem::take(&mut lowered) {
            let usual = self.usual(powers);
            for index in (0..powers.len()).chain((0..powers.len()).rev()) {
                let most = (self.bounds(powers, index, usual)[1] / self.step + 1e-6).floor() * self.step;
                if powers[index] > most + self.step / 2.0 {
                    (powers[index], lowered) = (most, true);
                }
            }
        }
        // What has been planned before the window cannot be lowered to meet it.
        let mut last = self.before;
        for (power, reach) in powers.iter_mut().zip(&self.reaches) {
            *power = on_grid(power.max(last - reach));
            last = *power;
        }
    }

    fn ceiling(&self, powers: &[f64], index: usize, usual: f64) -> f64 {
        let beside = self.references[index].iter().map(|&other| powers[other]).reduce(f64::min);
        let boost = (BOOST_MARGIN * self.max_boost).max(1.0);
        beside.map_or(self.range[1], |beside| (boost * beside.min(usual)).min(self.range[1]))
    }
}
