//! The paper's optimiser, expected improvement with GP-MI, against one of a single fidelity.

use meltmap::Result;
use meltmap::report::plot::Chart;
use meltmap::surrogate::{Policy, Search, Simulator};

use crate::bench::{Approach, Bench, RANGES, TIMES, mean, rms};
use crate::output::Output;

// The paper states none of these four.
/// mm.
const TARGET: f64 = 1.0;
/// mm.
const TOLERANCE: f64 = 0.001;
const BUDGET: usize = 6;
const LOW_RUNS: usize = 40;

const COLUMNS: &str = "high_fidelity_runs,time_s,designs,chi_single,chi_multi,chi_defaults,rmse_single_mm,\
                       rmse_multi_mm,rmse_defaults_mm,qi_percent";

pub fn study(bench: &Bench, out: &Output) -> Result<()> {
    let mut budget = Chart::new("Budget used: dashed with one fidelity", "Time (s)", "χ budget");
    let mut quality = Chart::new("Quality improvement of two fidelities on one", "Time (s)", "QI (%)");
    let mut table = Vec::new();
    for high in [5, 10, 20] {
        let rows = [0, 2, 4].map(|instant| compare(bench, high, instant)).into_iter().collect::<Result<Vec<_>>>()?;
        let (name, curve) = (format!("{high} high"), |column: usize| rows.iter().map(move |row| [row[1], row[column]]));
        budget = budget.dashed(&name, curve(3)).line(&name, curve(4));
        quality = quality.line(&name, curve(9));
        table.extend(rows);
    }
    out.table("optimiser", COLUMNS, &table)?;
    out.plot("optimiser-budget", &budget)?;
    out.plot("optimiser-quality", &quality)
}

/// One row of the table. A design that starts within the tolerance is left out.
fn compare(bench: &Bench, high: usize, instant: usize) -> Result<[f64; 10]> {
    let methods = [(Approach::Paper, 0), (Approach::Paper, LOW_RUNS), (Approach::Defaults, LOW_RUNS)];
    let designs: Vec<Vec<_>> = bench.over_designs(|seed| {
        methods.iter().map(|&(approach, low)| optimise(bench, approach, [low, high], instant, seed)).collect()
    })?;
    let designs: Vec<Vec<_>> = designs.into_iter().filter_map(|design| design.into_iter().collect()).collect();
    let chi = [0, 1, 2].map(|method| mean(designs.iter().map(|design| design[method].0 as f64)) / BUDGET as f64);
    let rmse = [0, 1, 2].map(|method| rms(designs.iter().map(|design| design[method].1)));
    let improvement = 100.0 * (1.0 - rmse[1] / rmse[0]);
    Ok([
        high as f64,
        TIMES[instant],
        designs.len() as f64,
        chi[0],
        chi[1],
        chi[2],
        rmse[0],
        rmse[1],
        rmse[2],
        improvement,
    ])
}

/// The step that came nearest the target, from 1, and its miss, mm. Nothing if no step was needed.
fn optimise(
    bench: &Bench,
    approach: Approach,
    counts: [usize; 2],
    instant: usize,
    seed: u64,
) -> Result<Option<(usize, f64)>> {
    let search = Search {
        output: 0,
        target: TARGET,
        tolerance: TOLERANCE,
        bounds: RANGES.to_vec(),
        budget: BUDGET,
        policy: if approach == Approach::Paper { Policy::Paper } else { Policy::default() },
        options: approach.options(seed),
    };
    let low = |inputs: &[f64]| Ok(vec![bench.low(approach, inputs, TIMES[instant])?.depth * 1e3]);
    let high = |inputs: &[f64]| Ok(vec![bench.high(inputs, instant + 1)?[instant].depth * 1e3]);
    let simulators: [Simulator; 2] = [&low, &high];
    let found =
        search.run(bench.dataset(approach, counts, instant, seed)?, &simulators[usize::from(counts[0] == 0)..])?;
    let misses = found.trials.iter().map(|trial| (trial.value - TARGET).abs());
    Ok((1..).zip(misses).min_by(|a, b| a.1.total_cmp(&b.1)))
}
