//! The high-fidelity runs that a search needs, its first design included, to bring the reference track's depth at
//! 10 s within 0.5% of a target. The targets are spread from 0.7 to 1.3 mm.

use std::path::Path;

use meltmap::Result;
use meltmap::formats::cache::Cache;
use meltmap::formats::job::Job;
use meltmap::progress::Silent;
use meltmap::surrogate::design::latin_hypercube;
use meltmap::surrogate::{Dataset, Method, Options, Policy, Search, Simulator};
use meltmap::workflow::track::{Forward, Solver, simulate_level};

const SEEDS: u32 = 50;
const BUDGET: usize = 20;

fn main() -> Result<()> {
    let job = Job::parse(include_str!("../jobs/track.toml"), Path::new("track.toml"))?;
    let solver = Solver::new(Cache::none());
    let forward = Forward::new(&job, &solver)?;
    println!("search,low_fidelity_runs,first_high_fidelity_runs,mean_runs,most_runs,failures");
    let searches = [(Policy::Greedy, 80, 0..3), (Policy::Greedy, 0, 2..6), (Policy::Paper, 0, 2..6)];
    for (policy, low, firsts) in searches {
        for first in firsts {
            let runs: Vec<_> =
                (0..SEEDS).map(|seed| runs(&forward, policy, [low, first], seed)).collect::<Result<_>>()?;
            let counts = || runs.iter().map(|(count, _)| *count);
            let (mean, most) = (counts().sum::<usize>() as f64 / f64::from(SEEDS), counts().max().unwrap_or(0));
            println!("{policy:?},{low},{first},{mean},{most},{}", runs.iter().filter(|(_, met)| !met).count());
        }
    }
    Ok(())
}

/// How many high-fidelity runs one search makes, and whether it meets its target.
fn runs(forward: &Forward<'_>, policy: Policy, counts: [usize; 2], seed: u32) -> Result<(usize, bool)> {
    let (target, seed) = (0.7 + 0.6 * f64::from(seed) / f64::from(SEEDS - 1), u64::from(seed));
    let last = forward.instants.len() - 1;
    let low = |inputs: &[f64]| Ok(vec![forward.low(inputs)?[last]]);
    let high = |inputs: &[f64]| Ok(vec![forward.high(inputs)?[last]]);
    let design = |level: usize| latin_hypercube(counts[level], &forward.ranges, 2 * seed + level as u64);
    let levels = [simulate_level("low", design(0), &low, &Silent)?, simulate_level("high", design(1), &high, &Silent)?];
    let (simulators, lowest): ([Simulator<'_>; 2], _) = ([&low, &high], usize::from(counts[0] == 0));
    let mut dataset = Dataset { series: None, ..forward.dataset(levels[lowest..].to_vec()) };
    dataset.outputs.truncate(1);

    let method = if policy == Policy::Paper { Method::MaximumLikelihood } else { Method::Regularised };
    let (tolerance, bounds, options) = (0.005 * target, forward.ranges.to_vec(), Options { method, seed });
    let search = Search { output: 0, target, tolerance, bounds, budget: BUDGET, policy, options };
    let found = search.run(dataset, &simulators[lowest..])?;
    Ok((counts[1] + found.trials.len(), found.best.is_some_and(|best| (best.value - target).abs() <= tolerance)))
}
