//! Bayesian optimisation at each reporting instant, which sharpens the map where the plan will read it.

use std::cell::RefCell;

use super::Forward;
use crate::Result;
use crate::plan::track::{Picks, Problem};
use crate::progress::{Progress, Silent};
use crate::surrogate::{Dataset, Model, Options, Policy, Row, Search, Simulator};

/// Adds to `dataset` the runs that find the target depth at each of `times`, which are among its
/// instants. At most `budget` are of high fidelity. Returns the speed, m/s, that they were made at.
pub fn sharpen(
    forward: &Forward,
    problem: &Problem,
    dataset: &mut Dataset,
    times: &[f64],
    mut budget: usize,
    options: &Options,
    progress: &dyn Progress,
) -> Result<f64> {
    progress.begin("searching for the target depth", times.len() as u64);
    let speed = choose_speed(problem, dataset, options)?;
    for (done, time) in times.iter().enumerate() {
        let instant = forward.instants.partition_point(|own| own < time);
        let search = Search {
            output: 0,
            target: problem.target.depth * 1e3,
            tolerance: problem.target.tolerance * 1e3,
            bounds: vec![problem.power, [speed * 1e3; 2]],
            budget: budget.div_ceil(times.len() - done),
            policy: Policy::default(),
            options: *options,
        };
        if search.budget > 0 {
            budget -= search_at(forward, &search, dataset, instant)?;
        }
        progress.advance(1);
    }
    Ok(speed)
}

/// One speed for the whole track, so that it cannot jump between equally good picks.
fn choose_speed(problem: &Problem, dataset: &Dataset, options: &Options) -> Result<f64> {
    if problem.speed[0] == problem.speed[1] {
        return Ok(problem.speed[0]);
    }
    let model = Model::fit(depths(dataset, 0..dataset.instants()), options, &Silent)?;
    Ok(Picks::new(problem, &|power, speed, time| model.predict_mean(0, &[power, speed * 1e3, time])[0] / 1e3).speed)
}

/// The search refits only the depth at its own instant, but its runs are kept whole. Returns how
/// many were of high fidelity.
fn search_at(forward: &Forward, search: &Search, dataset: &mut Dataset, instant: usize) -> Result<usize> {
    let (own, top) = (Dataset { series: None, ..depths(dataset, instant..instant + 1) }, dataset.levels.len() - 1);
    let levels = RefCell::new(&mut dataset.levels);
    let keep = |level: usize, inputs: &[f64], outputs: Vec<f64>| {
        let depth = vec![outputs[instant]];
        levels.borrow_mut()[level].rows.push(Row { inputs: inputs.to_vec(), outputs });
        depth
    };
    let low = |inputs: &[f64]| Ok(keep(0, inputs, forward.low(inputs)?));
    let high = |inputs: &[f64]| Ok(keep(top, inputs, forward.high(inputs)?));
    let simulators: [Simulator; 2] = [&low, &high];
    Ok(search.run(own, &simulators[1 - top..])?.trials.len())
}

/// The dataset of the depth alone, with these of each row's values.
fn depths(dataset: &Dataset, instants: std::ops::Range<usize>) -> Dataset {
    let mut own = dataset.clone();
    own.outputs.truncate(1);
    for row in own.levels.iter_mut().flat_map(|level| &mut level.rows) {
        row.outputs = row.outputs[instants.clone()].to_vec();
    }
    own
}
