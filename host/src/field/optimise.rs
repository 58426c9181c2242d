//! The input energy that gives a wanted melt pool: searched for on the network, and confirmed in the solver.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::layout;
use super::model::Model;
use super::study::Study;
use crate::progress::Progress;
use crate::surrogate::{Dataset, Domain, Input, Level, Noise, Options, Output, Policy, Row, Search};
use crate::{Error, Result};

/// Instants over which the area is averaged. A prime keeps them out of step with the layers.
const INSTANTS: usize = 701;
/// Energies at which the network is asked before the search starts.
const OPENING_RUNS: usize = 7;
const MOST_SOLVER_RUNS: usize = 6;

/// A wanted melt pool.
#[derive(Clone, Debug, PartialEq)]
pub struct PoolTarget {
    /// Its mean area while the beam is on, m².
    pub area: f64,
    /// m².
    pub tolerance: f64,
    /// Those over which the mean is taken, from 1.
    pub layers: RangeInclusive<u16>,
}

/// An energy at which the solver meets a [`PoolTarget`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Optimum {
    /// Over the nominal one.
    pub energy: f64,
    /// The network's mean area there, m².
    pub network_area: f64,
    /// The solver's, m².
    pub solver_area: f64,
    /// How many the search took.
    pub solver_runs: usize,
}

impl PoolTarget {
    /// Searches the model's range of energy, with the network as the low fidelity and the solver as the high.
    pub fn optimise(&self, model: &Model, study: &Study, progress: &dyn Progress) -> Result<Optimum> {
        let times = layout::pass_instants(&study.build, &self.layers, INSTANTS);
        let mean = |areas: Vec<f64>| areas.iter().sum::<f64>() / areas.len() as f64;
        let network = |energy: f64| {
            let areas =
                times.par_iter().map_init(|| model.thermometer(), |own, &time| own.pool_area(energy as f32, time));
            mean(areas.collect())
        };
        let solver = |inputs: &[f64]| {
            let area = mean(study.pool_areas(inputs[0] as f32, &times)?);
            progress.advance(1);
            Ok(vec![area])
        };
        progress.begin("Confirming in the solver", MOST_SOLVER_RUNS as u64);

        let [least, most] = model.header.ranges[0].map(f64::from);
        let energies = (0..OPENING_RUNS).map(|run| least + (most - least) * run as f64 / (OPENING_RUNS - 1) as f64);
        let rows = energies.map(|energy| Row { inputs: vec![energy], outputs: vec![network(energy)] }).collect();
        let level = |name: &str, rows| Level { name: name.into(), noise: Noise::Ripple, rows };
        let dataset = Dataset {
            inputs: vec![Input::within("energy_scale", [least, most])],
            series: None,
            outputs: vec![Output::new("pool_area", Domain::Size)],
            levels: vec![level("network", rows), level("solver", Vec::new())],
        };
        let search = Search {
            output: 0,
            target: self.area,
            tolerance: self.tolerance,
            bounds: vec![[least, most]],
            budget: MOST_SOLVER_RUNS,
            policy: Policy::Greedy,
            options: Options { seed: study.seed, ..Options::default() },
        };
        let found = search.run(dataset, &[&|inputs| Ok(vec![network(inputs[0])]), &solver])?;
        progress.advance((MOST_SOLVER_RUNS - found.trials.len()) as u64);
        let best = found.best.ok_or_else(|| Error::Failed("the search made no run of the solver".into()))?;
        let energy = best.inputs[0];
        if (best.value - self.area).abs() > self.tolerance {
            let [nearest, smallest, largest] = [best.value, network(least), network(most)].map(|area| 1e6 * area);
            return Err(Error::Unreachable(format!(
                "the solver's nearest mean pool area is {nearest:.4} mm², at energy_scale {energy:.4}; over the trained \
                 range of {least:.4} to {most:.4} the network gives {smallest:.4} to {largest:.4} mm²"
            )));
        }
        Ok(Optimum { energy, network_area: network(energy), solver_area: best.value, solver_runs: found.trials.len() })
    }
}
