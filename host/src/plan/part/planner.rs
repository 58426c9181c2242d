//! Planning as the simulation advances.
//!
//! A window of path is simulated from a checkpoint, corrected, and simulated again until it holds.
//! Everything before it is final, so its heat is right and is never computed twice.

use std::ops::Range;

use super::blocks::{self, Block, Window};
use super::correction::Influence;
use super::delay;
use super::problem::Problem;
use super::rules::Rules;
use super::score::{needs, size};
use crate::Result;
use crate::process::PowerStep;
use crate::process::goal::Resolution;
use crate::thermal::transient::{Build, Reading};

/// The times that the whole path may be simulated, and the share of them kept for what is still to come.
const PASSES: [f64; 2] = [4.0, 3.0];
/// The most tries of a window within the budget, and while it misses the tolerance but gains.
const MOST_TRIES: [usize; 2] = [8, 14];
/// An RMS error of this share of the target is below the solver's own.
const GOOD_ENOUGH: f64 = 0.003;
/// The first dwell to try, s.
const SHORTEST_DWELL: f64 = 0.5;

/// Powers for a part.
#[derive(Clone, Debug)]
pub struct Plan {
    /// In path order.
    pub steps: Vec<PowerStep>,
    /// Layers to wait before, each with its seconds.
    pub dwells: Vec<(u32, f64)>,
    /// The power at each site, W.
    pub powers: Vec<f64>,
    /// What the planner saw at each site.
    pub readings: Vec<Reading>,
    /// The length simulated, over that of the path.
    pub passes: f64,
}

/// Plans a part. `reached` hears of each site up to which the plan is final.
pub fn plan(problem: &Problem, mut reached: impl FnMut(usize)) -> Result<Plan> {
    let part = problem.part;
    let blocks = blocks::divide(part, problem.resolution, problem.limits.shortest_block);
    let mut planner = Planner {
        problem,
        powers: vec![0.0; blocks.len()],
        scales: vec![1.0; blocks.len()],
        light: Vec::new(),
        readings: vec![Reading::default(); part.sites.len()],
        simulated: 0,
        blocks,
    };
    let mut build = part.start(needs(&problem.target))?;
    let (mut first, mut dwells) = (0, Vec::new());
    while first < planner.blocks.len() {
        let end = (first + 1..planner.blocks.len())
            .find(|&block| planner.may_wait_before(block))
            .unwrap_or(planner.blocks.len());
        let last_dwell = dwells.last().map_or(0.0, |&(_, seconds)| seconds);
        let dwell = planner.plan_layer(&mut build, first..end, last_dwell, &mut reached)?;
        dwells.extend((dwell > 0.0).then(|| (part.route.moves()[planner.blocks[first].start.0].layer, dwell)));
        first = end;
    }
    let Planner { blocks, powers, readings, simulated, .. } = planner;
    let step = |(block, &power): (&Block, &f64)| PowerStep { index: block.start.0, fraction: block.start.1, power };
    let holder = |site: usize| blocks.partition_point(|block| block.sites.end <= site).min(blocks.len() - 1);
    Ok(Plan {
        steps: blocks.iter().zip(&powers).map(step).collect(),
        dwells,
        powers: (0..readings.len()).map(|site| powers[holder(site)]).collect(),
        passes: simulated as f64 / readings.len() as f64,
        readings,
    })
}

struct Planner<'a> {
    problem: &'a Problem<'a>,
    blocks: Vec<Block>,
    /// For each block, W.
    powers: Vec<f64>,
    /// For each block, its power over the forward map's. It stands for what the coupon lacks.
    scales: Vec<f64>,
    /// For each block so far, when its power arrives, and that power over the part's own.
    light: Vec<[f64; 2]>,
    readings: Vec<Reading>,
    /// Sites simulated so far, with repeats.
    simulated: usize,
}

/// One simulation of a window.
struct Try<'a> {
    /// At the end of the blocks that are kept.
    build: Build<'a>,
    powers: Vec<f64>,
    readings: Vec<Reading>,
    /// The RMS and the largest of the errors and the shortfalls in bonding, m.
    error: [f64; 2],
}

impl<'a> Planner<'a> {
    /// Whether a block starts a layer, with the beam off before it.
    fn may_wait_before(&self, block: usize) -> bool {
        let layer = |block: usize| self.problem.part.route.moves()[self.blocks[block].start.0].layer;
        block > 0
            && self.blocks[block].tracks[0] != self.blocks[block - 1].tracks[1]
            && layer(block) != layer(block - 1)
    }

    /// Plans the blocks up to the next place to wait, after the shortest dwell that does. Returns that dwell.
    fn plan_layer(
        &mut self,
        build: &mut Build<'a>,
        layer: Range<usize>,
        last_dwell: f64,
        reached: &mut impl FnMut(usize),
    ) -> Result<f64> {
        self.advance(build, self.blocks[layer.start].times[0])?;
        let longest = if layer.start > 0 { (self.problem.limits.max_dwell * 1e3).floor() / 1e3 } else { 0.0 };
        let mut dwell = 0.0;
        // The margin covers the difference between the steps of this simulation and of the verification.
        let limit = self.problem.target.max_interlayer_temperature.unwrap_or(f64::INFINITY);
        let limit = limit.min(limit - 0.02 * (limit - self.problem.part.setup.substrate.temperature));
        while dwell < longest && build.hottest() > limit {
            let until = (((1.05 * dwell + 0.01) * 1e3).ceil() / 1e3).min(longest);
            self.wait(build, until - std::mem::replace(&mut dwell, until));
        }
        loop {
            let checkpoint = (dwell < longest).then(|| build.clone());
            let mut first = layer.start;
            while first < layer.end {
                first = self.plan_window(build, first)?;
                reached(self.blocks[first - 1].sites.end);
            }
            let Some(checkpoint) = checkpoint.filter(|_| self.is_too_hot(layer.clone())) else { return Ok(dwell) };
            *build = checkpoint;
            let until = (2.0 * dwell).max(SHORTEST_DWELL).max(last_dwell).min(longest);
            self.wait(build, until - std::mem::replace(&mut dwell, until));
        }
    }

    /// Whether a cooler part would mend these blocks.
    fn is_too_hot(&self, mut blocks: Range<usize>) -> bool {
        let Problem { target, settled, power, .. } = self.problem;
        blocks.any(|block| {
            self.blocks[block].sites.clone().filter(|&site| settled[site]).any(|site| {
                let reading = &self.readings[site];
                let too_large = size(reading, target.measure) > target.size + 0.9 * target.tolerance;
                (too_large && (self.powers[block] < 1.2 * power[0] || self.problem.resolution != Resolution::Segment))
                    || self.problem.columnar_margin(reading).is_some_and(|margin| margin < 1.1)
            })
        })
    }

    /// Plans the window that starts at block `first`, and returns the first block that is not yet final.
    fn plan_window(&mut self, build: &mut Build<'a>, first: usize) -> Result<usize> {
        let problem = self.problem;
        let trail = problem.kernel.reach()[0] + problem.part.spacing();
        let is_calm =
            |block: usize| self.blocks[block - 4..block + 4].iter().all(|near| problem.settled[near.sites.start]);
        let window = blocks::window(&self.blocks, first, 3.0 * trail, is_calm);
        let (own, last) = (window.blocks.clone(), &self.blocks[window.blocks.end - 1]);
        let mut sites = self.blocks[first].sites.start..last.sites.end;
        if window.keep < own.end {
            sites.end = sites.start
                + problem.part.sites[sites.clone()].partition_point(|site| site.distance < last.span[1] - trail);
        }
        let rules = Rules::new(problem, &self.blocks, own.clone(), &self.powers);
        let influence = Influence::new(problem, &self.blocks, own.clone(), sites.clone(), &self.powers);
        self.advance(build, self.blocks[first].times[0])?;
        let touched = build.open_sites().start..sites.end;

        let mut best: Option<Try> = None;
        for tries in 1.. {
            let end = self.simulate(build.clone(), &window, tries == 1)?;
            self.simulated += sites.len();
            let (powers, error) = (self.powers[own.clone()].to_vec(), self.error(sites.clone()));
            let next = influence.correct(problem, &rules, &powers, &self.readings);
            let moved = next.iter().zip(&powers).any(|(next, power)| (next / power - 1.0).abs() > 0.002);
            self.powers[own.clone()].copy_from_slice(&next);
            let mut allowed = powers.clone();
            rules.enforce(&mut allowed);
            if allowed.iter().zip(&powers).any(|(a, b)| (a - b).abs() > problem.step / 2.0) && tries == 1 {
                continue;
            }
            let gain = best.as_ref().map_or(1.0, |best| 1.0 - error[0] / best.error[0].max(f64::MIN_POSITIVE));
            if gain >= 0.0 {
                best = Some(Try { build: end, powers, readings: self.readings[touched.clone()].to_vec(), error });
            }
            let to_come = (self.readings.len() - sites.end) as f64;
            let affordable =
                (self.simulated + sites.len()) as f64 + PASSES[1] * to_come <= PASSES[0] * self.readings.len() as f64;
            let misses = error[1] > 0.8 * problem.target.tolerance;
            let good = error[0] < (GOOD_ENOUGH * problem.target.size).min(problem.target.tolerance / 10.0) && !misses;
            let worthwhile = if misses { gain > 0.02 || tries < 4 } else { affordable && gain > 0.1 };
            if good || !moved || !worthwhile || tries >= MOST_TRIES[usize::from(misses)] {
                break;
            }
        }
        let best = best.expect("every try but the first keeps the rules");
        self.powers[own.clone()].copy_from_slice(&best.powers);
        self.readings[touched].copy_from_slice(&best.readings);
        self.light.truncate(first);
        (first..window.keep).for_each(|block| self.switch_on(block));
        own.for_each(|block| self.scales[block] = self.powers[block] / self.feedforward(block));
        *build = best.build;
        Ok(window.keep)
    }

    /// Simulates a window. If `guessing`, each power is chosen as the temperature ahead of it is read.
    fn simulate(&mut self, mut build: Build<'a>, window: &Window, guessing: bool) -> Result<Build<'a>> {
        let own = window.blocks.clone();
        self.light.truncate(own.start);
        let (kept, end) = (self.blocks[window.keep - 1].times[1], self.blocks[own.end - 1].times[1]);
        let mut checkpoint = None;
        while build.time() < end {
            let seen = build.look_ahead(&mut self.readings).end;
            while let block = self.light.len()
                && block < own.end
                && (!guessing || block == own.start || self.blocks[block].sites.start < seen)
            {
                if guessing {
                    self.guess(block);
                }
                self.switch_on(block);
            }
            build.step(if build.time() < kept { kept } else { end }, &self.light, &mut self.readings)?;
            if window.keep < own.end && checkpoint.is_none() && build.time() >= kept {
                checkpoint = Some(build.clone());
            }
        }
        // The melt goes on deepening for a moment after the beam is off.
        let next = self.blocks.get(own.end).map_or(f64::INFINITY, |next| next.times[0]);
        while checkpoint.is_none() && build.time() < next && !build.open_sites().is_empty() {
            build.step(next, &self.light, &mut self.readings)?;
        }
        Ok(checkpoint.unwrap_or(build))
    }

    /// The forward map's power for a block, from the temperature ahead of it.
    fn feedforward(&self, block: usize) -> f64 {
        let Problem { part, response, target, resolution, .. } = self.problem;
        let site = self.blocks[block].sites.start;
        // One reading says little of a whole track or layer.
        let ahead = if *resolution == Resolution::Segment {
            self.readings[site].ahead
        } else {
            part.setup.substrate.temperature
        };
        response.power(target.size, part.sites[site].speed, ahead)
    }

    fn guess(&mut self, block: usize) {
        let Problem { power: [least, most], step, .. } = *self.problem;
        self.scales[block] = self.blocks[block].twin.map_or(1.0, |twin| self.scales[twin]);
        self.powers[block] = ((self.scales[block] * self.feedforward(block)).clamp(least, most) / step).round() * step;
    }

    /// Adds a block's power to the light, as late as the laser gives it.
    fn switch_on(&mut self, block: usize) {
        let (Block { tracks, times, .. }, power) = (&self.blocks[block], self.powers[block]);
        let mut time = times[0];
        if block > 0 && self.blocks[block - 1].tracks[1] == tracks[0] {
            time += delay(&self.problem.limits, (power - self.powers[block - 1]).abs());
            time = time.min(self.problem.part.route.track_times(tracks[0])[1]).max(self.light[block - 1][0]);
        }
        self.light.push([time, power / self.problem.commanded]);
    }

    fn error(&self, sites: Range<usize>) -> [f64; 2] {
        let Problem { target, settled, part, .. } = self.problem;
        let (mut squares, mut largest) = (0.0, 0.0);
        for (reading, &settled) in self.readings[sites.clone()].iter().zip(&settled[sites.clone()]) {
            let miss = if settled { (size(reading, target.measure) - target.size).abs() } else { 0.0 };
            let safe = (part.layer_height() + self.problem.bonding_depth()) / 2.0;
            let short = (safe - reading.fusion_depth).max(0.0);
            squares += miss * miss + short * short;
            largest = f64::max(largest, if short > 0.0 { f64::INFINITY } else { miss });
        }
        [(squares / sites.len().max(1) as f64).sqrt(), largest]
    }

    fn advance(&mut self, build: &mut Build, until: f64) -> Result<()> {
        while build.time() < until {
            build.step(until, &self.light, &mut self.readings)?;
        }
        Ok(())
    }

    fn wait(&mut self, build: &mut Build, mut seconds: f64) {
        while seconds > 1e-9 {
            seconds -= build.rest(seconds, &mut self.readings);
        }
    }
}
