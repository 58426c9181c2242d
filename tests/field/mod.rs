//! `meltmap field`, on a build of four short layers.

mod histories;
mod refusals;
mod stored;
mod training;

use serde_json::Value;

use crate::workspace::Workspace;

/// The example job with each of `changes`, a whole line, in place of the line that has its key.
fn job(changes: &[&str]) -> String {
    let small = [
        "size_mm = [10, 3, 3]",
        "layers = 4",
        "track_mm = [8, 2]",
        "direction = \"alternate\"",
        "dwell_s = 2",
        "sweep_energies = 1",
        "points = 200",
        "instants = 224",
        "pool_points = 40",
        "hidden_layers = 3",
        "batch = 256",
        "epochs = 4",
        "samples_per_epoch = 5000",
    ];
    let example = include_str!("../../host/jobs/field.toml");
    let key = |line: &str| line.split(" =").next().unwrap().to_owned();
    let changed = |line| changes.iter().chain(&small).copied().find(|change| key(change) == key(line)).unwrap_or(line);
    example.lines().map(|line| format!("{}\n", changed(line))).collect()
}

fn json(folder: &Workspace, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

fn bytes(folder: &Workspace, name: &str) -> Vec<u8> {
    std::fs::read(folder.path(name)).unwrap()
}

fn r2(truth: &[f64], prediction: &[f64]) -> f64 {
    assert_eq!(truth.len(), prediction.len());
    let mean = truth.iter().sum::<f64>() / truth.len() as f64;
    let missed: f64 = truth.iter().zip(prediction).map(|(a, b)| (a - b).powi(2)).sum();
    1.0 - missed / truth.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
}
