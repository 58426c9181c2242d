//! `train --level`, `predict` and `suggest` on tables made from formulas.

mod files;
mod fits;
mod suggestions;
mod traps;

use meltmap::surrogate::design::latin_hypercube;

use crate::workspace::{Workspace, column};

const SPACE: [[f64; 2]; 2] = [[300.0, 1300.0], [0.1, 1.5]];
const HEADER: &str = "power_w,speed_mm_s,depth_mm";
const TRAIN: &str = "train --level low.csv --level high.csv --inputs power_w,speed_mm_s --outputs depth_mm --out m.bin";

/// A cheap model of a pool's depth.
fn low(x: &[f64]) -> f64 {
    let heat = x[0] / (1.0 + 0.3 * x[1]);
    0.3 * (heat / 150.0).ln() + heat / 1000.0
}

/// The true depth.
fn high(x: &[f64]) -> f64 {
    low(x) * (1.0 + 0.15 * ((x[0] / (1.0 + 0.3 * x[1]) - 700.0) / 300.0).tanh()) - 0.03 * x[1] * x[1]
}

/// NaN is a blank cell.
fn table(header: &str, rows: impl IntoIterator<Item = Vec<f64>>) -> String {
    let cell = |value: &f64| if value.is_nan() { String::new() } else { value.to_string() };
    let line = |row: Vec<f64>| row.iter().map(cell).collect::<Vec<_>>().join(",") + "\n";
    format!("{header}\n{}", rows.into_iter().map(line).collect::<String>())
}

/// A design's points, each followed by the function's value there.
fn runs(count: usize, space: &[[f64; 2]], seed: u64, function: impl Fn(&[f64]) -> f64) -> Vec<Vec<f64>> {
    latin_hypercube(count, space, seed).into_iter().map(|x| [&x[..], &[function(&x)]].concat()).collect()
}

/// A folder with `low.csv`, `high.csv`, and the truth at fresh points in `test.csv`.
fn pool(counts: [usize; 2], seed: u64) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("low.csv", table(HEADER, runs(counts[0], &SPACE, 2 * seed, low)));
    workspace.write("high.csv", table(HEADER, runs(counts[1], &SPACE, 2 * seed + 1, high)));
    workspace.write("test.csv", table(HEADER, runs(100, &SPACE, 999, high)));
    workspace
}

/// The RMSE of `m.bin` on `test.csv`, and the share of that inside its intervals.
fn score(workspace: &Workspace, output: &str) -> (f64, f64) {
    let predicted = workspace.succeed("predict m.bin --points test.csv");
    let [mean, low, high] = ["", "_low", "_high"].map(|end| column(&predicted, &format!("{output}{end}")));
    let truth = column(&workspace.read("test.csv"), output);
    let average = |of: &dyn Fn(usize) -> f64| (0..truth.len()).map(of).sum::<f64>() / truth.len() as f64;
    (average(&|i| (mean[i] - truth[i]).powi(2)).sqrt(), average(&|i| (low[i]..=high[i]).contains(&truth[i]).into()))
}

/// One column of the predictions of `m.bin` on `test.csv`.
fn predicted(workspace: &Workspace, name: &str) -> Vec<f64> {
    column(&workspace.succeed("predict m.bin --points test.csv"), name)
}
