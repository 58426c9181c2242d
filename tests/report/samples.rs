//! Pages to test: a real track's, and parts' from made-up samples.

use std::f64::consts::TAU;

use meltmap::formats::job::Job;
use meltmap::formats::summary::{Summary, Verified};
use meltmap::report::{Comparison, Plan, Report, Sample, render};

use crate::workspace::Workspace;

/// Text that must stay text.
pub const MARKUP: &str = "</pre></title><img src=x onerror=alert(1)>&amp;";

/// The page and the summary of a short track's plan.
pub fn track() -> (String, serde_json::Value) {
    let workspace = Workspace::new();
    let job = workspace.succeed("init track").replace("= 80", "= 16").replace("= 40", "= 8");
    workspace.write("job.toml", job.replace("[2, 4, 6, 8, 10]", "[2, 3]") + "# " + MARKUP);
    workspace.succeed("run job.toml --out out");
    (workspace.read("out/report.html"), serde_json::from_str(&workspace.read("out/summary.json")).unwrap())
}

/// A tube of 10 mm radius whose layer 2 is 0.15 mm too deep at one place.
pub fn tube(layers: u32, samples_a_layer: u32) -> String {
    let sample = |index: u32| {
        let (layer, step) = (index / samples_a_layer + 1, index % samples_a_layer);
        let angle = TAU * f64::from(step) / f64::from(samples_a_layer);
        Sample {
            layer,
            track: layer as usize,
            distance: 0.01 * (TAU * f64::from(layer - 1) + angle),
            position: [0.01 * angle.cos(), 0.01 * angle.sin(), 3e-4 * f64::from(layer)],
            power: 300.0 + 200.0 / f64::from(layer) + 40.0 * (3.0 * angle).sin(),
            size: if (layer, step) == (2, samples_a_layer / 2) { 7.5e-4 } else { 6e-4 + 2e-5 * (7.0 * angle).sin() },
            settled: (0.2..TAU - 0.2).contains(&angle),
        }
    };
    let planned: Vec<_> = (0..layers * samples_a_layer).map(sample).collect();
    let original = planned.iter().map(|at| Sample { power: 400.0, size: 0.24 / at.power, ..*at }).collect();
    let job = format!("# {MARKUP}\n{}", include_str!("../../host/jobs/wall.toml"));
    let job = Job::parse(&job, "<b>tube.toml".as_ref()).unwrap();
    let verified = Verified { rms_error_mm: 0.014, max_error_mm: 0.15, tolerance_mm: 0.06 };
    let shortfall = Some(format!("layer 2 is too deep {MARKUP}"));
    render(&Report {
        job: &job,
        summary: &Summary { shortfall, high_fidelity_runs: 3, verified, details: serde_json::json!({}) },
        model: None,
        image: None,
        plan: Plan::Part { target: job.part_target().unwrap(), planned, original },
        comparisons: vec![Comparison { name: MARKUP.into(), rms_error: 1.77e-4, max_error: 4e-4 }],
        facts: vec![(MARKUP.into(), MARKUP.into())],
        relies_on: vec![MARKUP.into()],
        warnings: vec![MARKUP.into()],
    })
}
