//! The transient solver, and simulating and planning parts.

mod limits;
mod physics;
mod plan;
mod references;
mod simulate;

use std::path::Path;

use meltmap::formats::job::Job;
use meltmap::progress::Silent;
use meltmap::thermal::transient::Options;
use meltmap::workflow::part::Simulation;

const WALL: &str = include_str!("../../host/jobs/wall.toml");

/// The example wall's job with another program.
fn job_with(program: &str) -> String {
    format!("{}program = '''\n{program}'''\n", WALL.split_once("program = '''").unwrap().0)
}

/// Layers back and forth between X4 and `end`, with `between` after each.
fn wall(layers: u32, end: f64, between: &str) -> String {
    let layer = |layer: u32| {
        let (z, x) = (0.3 * f64::from(layer), if layer % 2 == 1 { end } else { 4.0 });
        format!("G0 Z{z:.1}\nM3 S500\nG1 X{x} F480\nM5\n{between}")
    };
    job_with(&format!("G21 G90\nG0 X4 Y0\n{}", (1..=layers).map(layer).collect::<String>()))
}

/// `text` with each pair's first string, which must be in it, replaced by its second.
#[track_caller]
fn edited(text: &str, changes: &[(&str, &str)]) -> String {
    changes.iter().fold(text.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from:?} is not in the job");
        text.replace(from, to)
    })
}

fn parse(text: &str) -> Job {
    Job::parse(text, Path::new("job.toml")).unwrap()
}

fn simulate(text: &str, options: Options) -> Simulation {
    let job = parse(text);
    let bead = job.toolpath().unwrap().bead;
    Simulation::new(&job.setup, &job.program(None).unwrap().toolpath, bead, options, &Silent).unwrap()
}

fn depths(simulation: &Simulation) -> Vec<f64> {
    simulation.readings.iter().map(|reading| reading.fusion_depth).collect()
}

/// The RMS and the largest of the relative differences.
fn differences(values: &[f64], expected: &[f64]) -> [f64; 2] {
    assert!(values.len() == expected.len() && !values.is_empty());
    let errors = values.iter().zip(expected).map(|(value, expected)| (value / expected - 1.0).abs());
    [(errors.clone().map(|error| error * error).sum::<f64>() / values.len() as f64).sqrt(), errors.fold(0.0, f64::max)]
}
