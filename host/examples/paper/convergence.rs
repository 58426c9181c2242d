//! How the likelihood of the depth at 10 s falls as L-BFGS fits one fidelity, or two.

use meltmap::Result;
use meltmap::progress::Silent;
use meltmap::report::plot::Chart;
use meltmap::surrogate::Model;

use crate::bench::{Approach, Bench, END, mean};
use crate::output::Output;

/// How many evaluations are plotted.
const SHOWN: usize = 60;

pub fn study(bench: &Bench, out: &Output) -> Result<()> {
    let mut chart = Chart::new("NLML: dashed without the 80 low-fidelity runs", "Evaluations", "Mean NLML a run");
    let mut rows = Vec::new();
    for high in [20, 40, 60, 80] {
        for low in [0, 80] {
            let descents = bench.over_designs(|seed| {
                let dataset = bench.dataset(Approach::Paper, [low, high], END, seed)?;
                Ok(Model::fit(dataset, &Approach::Paper.options(seed), &Silent)?.convergence(0).to_vec())
            })?;
            let after = |step: usize| mean(descents.iter().map(|own| own[step.min(own.len() - 1)]));
            let curve = (0..SHOWN).map(|step| [(step + 1) as f64, after(step) / (low + high) as f64]);
            let name = format!("{high} high");
            chart = if low == 0 { chart.dashed(&name, curve) } else { chart.line(&name, curve) };
            let evaluations = mean(descents.iter().map(|own| own.len() as f64));
            rows.push([low as f64, high as f64, evaluations, after(usize::MAX)]);
        }
    }
    out.table("convergence", "low_fidelity_runs,high_fidelity_runs,evaluations,nlml", &rows)?;
    out.plot("convergence", &chart.y_range([-7.0, 2.0]))
}
