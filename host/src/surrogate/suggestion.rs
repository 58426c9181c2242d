//! The next runs worth making, at whichever level teaches most for its cost.

use meltmap_core::posterior::Link;

use super::acquisition::maximise;
use super::covariance::Sites;
use super::design::sobol;
use super::lookahead::{Doubt, Lookahead};
use super::model::Model;
use super::window::Window;
use crate::{Error, Result};

/// The most runs of one batch.
const MOST_SUGGESTIONS: usize = 100;
/// The most of outputs × levels that one batch for a map weighs, which bounds its memory.
const MOST_MAPS: usize = 64;
/// However cheap it is, a lower level's run must teach this share of what a top-level run would.
const LEAST_SHARE: f64 = 0.05;
/// Below this logarithm of a chance, 1e-9, the model rules a point out.
const HOPELESS: f64 = -20.7;
/// The points among which runs for a map are chosen, and those over which its variance is averaged.
const CANDIDATES: usize = 512;
const PLACES: usize = 384;

/// What the next runs are for.
#[derive(Clone, Debug, PartialEq)]
pub enum Aim {
    /// A top-level run in this finite window.
    Target(Window),
    /// Less variance in these outputs, over all the points that meet the constraints.
    Map(Vec<usize>),
}

/// Which runs are wanted.
#[derive(Clone, Debug)]
pub struct Request {
    /// What they are for.
    pub aim: Aim,
    /// What other outputs must do.
    pub constraints: Vec<Window>,
    /// The range of each of a point's values. Equal ends fix one.
    pub bounds: Vec<[f64; 2]>,
    /// The cost of a run at each level, above 0. A level of infinite cost is never run.
    pub costs: Vec<f64>,
    /// How many to make together.
    pub count: usize,
}

/// A run to make.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    /// Its level, from 0.
    pub level: usize,
    /// Where.
    pub point: Vec<f64>,
    /// The chance that the top level meets the target and the constraints there.
    pub chance: f64,
}

impl Model {
    /// The runs that `request` asks for, best first.
    pub fn suggest(&self, request: &Request) -> Result<Vec<Suggestion>> {
        let Request { aim, bounds, costs, count, .. } = request;
        let levels = self.dataset().levels.len();
        if costs.len() != levels || !costs.iter().all(|cost| *cost > 0.0) || costs.iter().all(|cost| cost.is_infinite())
        {
            return Err(Error::input(format!("give a cost above 0 for each of the {levels} levels, not all infinite")));
        }
        if !(1..=MOST_SUGGESTIONS).contains(count) {
            return Err(Error::input(format!("a batch has from 1 to {MOST_SUGGESTIONS} runs, not {count}")));
        }
        self.check_bounds(bounds)?;
        match aim {
            Aim::Target(target) => self.suggest_for_target(request, target),
            Aim::Map(outputs) if outputs.len() * levels > MOST_MAPS => {
                Err(Error::input(format!("name at most {} outputs whose map should improve", MOST_MAPS / levels)))
            }
            Aim::Map(outputs) => self.suggest_for_map(request, outputs),
        }
    }

    pub(super) fn check_bounds(&self, bounds: &[[f64; 2]]) -> Result<()> {
        let finite = bounds.iter().all(|[low, high]| (0.0..f64::INFINITY).contains(&(high - low)));
        if bounds.len() != self.ranges().len() || !finite {
            return Err(Error::input("each of the model's inputs needs a finite range, from low to high"));
        }
        match (&self.dataset().series, bounds[bounds.len() - 1]) {
            (Some(series), [low, high]) if low != high => {
                Err(Error::input(format!("one run covers every {}, so it must be fixed", series.name)))
            }
            _ => Ok(()),
        }
    }

    /// Each run is the likeliest hit that the ones before it would not already settle.
    fn suggest_for_target(&self, request: &Request, target: &Window) -> Result<Vec<Suggestion>> {
        let (surface, width) = (&self.surfaces[target.output], self.ranges().len());
        let doubt = |points: &[f64], level| Doubt::new(surface, self.sites(points.chunks(width), level));
        let windows = [&request.constraints[..], &[*target]].concat();
        let (mut picks, mut taken) = (Vec::new(), Vec::new());
        while picks.len() < request.count {
            let earlier = doubt(&taken, surface.top());
            let point = maximise(&request.bounds, self.options().seed, |points| {
                let (own, allowed) = (doubt(points, surface.top()), self.log_chances(&request.constraints, points));
                let covariance = own.covariance(&earlier);
                let novelty = |site: usize| {
                    let variance = own.variance(site);
                    let square = |pick| covariance[(site, pick)].powi(2) / (variance * earlier.variance(pick));
                    (0..picks.len()).map(|pick| (1.0 - square(pick)).max(1e-12).ln()).sum::<f64>()
                };
                let scores = self.target_scores(target, points).into_iter().enumerate();
                scores.map(|(site, score)| score + allowed[site] + novelty(site)).collect()
            });
            let log_chance = self.log_chances(&windows, &point)[0];
            if log_chance < HOPELESS && picks.is_empty() {
                let (middle, reach) = (0.5 * (target.range[0] + target.range[1]), target.range[1] - target.range[0]);
                let nearest = maximise(&request.bounds, 0, |points| {
                    let means = self.predict_mean(target.output, points).into_iter();
                    let allowed = self.log_chances(&request.constraints, points);
                    means.zip(allowed).map(|(mean, allowed)| allowed - (mean - middle).abs() / reach).collect()
                });
                return Err(self.out_of_reach(&windows, &nearest));
            }
            let top = doubt(&point, surface.top());
            let gain = |level| {
                let run = doubt(&point, level);
                run.covariance(&top)[(0, 0)].powi(2) / run.run_variance(0)
            };
            // A likely hit needs confirming, which no lower level can do.
            let likely = log_chance > f64::ln(0.9);
            let gains: Vec<_> =
                (0..=surface.top()).map(|l| if likely && l < surface.top() { 0.0 } else { gain(l) }).collect();
            taken.extend(&point);
            picks.push(Suggestion { level: best_value(&gains, &request.costs), point, chance: log_chance.exp() });
        }
        Ok(picks)
    }

    /// Each run removes the most variance for its cost, given the ones before it.
    fn suggest_for_map(&self, request: &Request, outputs: &[usize]) -> Result<Vec<Suggestion>> {
        let Request { bounds, constraints, costs, .. } = request;
        let (seed, top) = (self.options().seed.wrapping_add(self.dataset().rows().count() as u64), costs.len() - 1);
        let mut candidates = sobol(CANDIDATES, bounds, seed);
        if !constraints.is_empty() {
            // The points that meet them may be few.
            candidates[0] = maximise(bounds, seed, |points| self.log_chances(constraints, points));
        }
        let log_chances = self.log_chances(constraints, &candidates.concat());
        if log_chances[0] < HOPELESS {
            return Err(self.out_of_reach(constraints, &candidates[0]));
        }
        let chances: Vec<_> = log_chances.into_iter().map(f64::exp).collect();
        let places = self.sites(candidates[..PLACES].iter().map(Vec::as_slice), top);
        let runs = self.sites(candidates.iter().map(Vec::as_slice), top);
        let levels = (0..=top).flat_map(|level| [level; CANDIDATES]).collect();
        let runs = Sites { points: runs.points.repeat(top + 1), levels, ..runs };
        let lookahead = |&output: &usize| {
            // Where a size is surely 0 there is nothing to learn.
            let is_size = matches!(self.link(output), Link::Ramp | Link::Root);
            let begun = is_size.then_some(Window { output, range: [f64::MIN_POSITIVE.sqrt(), f64::INFINITY] });
            let begun = self.log_chances(begun.as_slice(), &candidates[..PLACES].concat());
            let weights: Vec<_> =
                begun.iter().zip(&chances).map(|(begun, chance)| begun.exp().max(1e-9) * chance).collect();
            Lookahead::new(&self.surfaces[output], runs.clone(), places.clone(), &weights)
        };
        let mut lookaheads: Vec<_> = outputs.iter().map(lookahead).collect();
        let pick = |_| {
            let gain = |run: usize| chances[run % CANDIDATES] * lookaheads.iter().map(|own| own.gain(run)).sum::<f64>();
            let gains: Vec<_> = (0..runs.len()).map(gain).collect();
            let best = |gains: &[f64]| (0..gains.len()).max_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0);
            let (bests, gains): (Vec<_>, Vec<_>) =
                gains.chunks(CANDIDATES).map(|own| (best(own), own[best(own)])).unzip();
            let level = best_value(&gains, costs);
            lookaheads.iter_mut().for_each(|own| own.take(level * CANDIDATES + bests[level]));
            Suggestion { level, point: candidates[bests[level]].clone(), chance: chances[bests[level]] }
        };
        Ok((0..request.count).map(pick).collect())
    }
}

/// The level with the most gain for its cost, among those that gain enough beside the highest that can be run.
fn best_value(gains: &[f64], costs: &[f64]) -> usize {
    let highest = costs.iter().rposition(|cost| cost.is_finite()).unwrap_or(0);
    let worthwhile = (0..highest).filter(|&level| gains[level] > LEAST_SHARE * gains[highest]);
    worthwhile
        .fold(highest, |best, level| if gains[level] / costs[level] > gains[best] / costs[best] { level } else { best })
}
