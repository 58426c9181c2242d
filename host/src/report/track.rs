//! A track's schedule, and the depth that it gives.

use super::Baseline;
use super::page::Section;
use super::plot::{Chart, span};
use crate::process::goal::TrackTarget;
use crate::process::{Knot, Schedule};

const PLANNED: &str = "Planned";

pub fn section(target: &TrackTarget, schedule: &Schedule, replayed: &[[f64; 2]], before: Option<&Baseline>) -> Section {
    let plans = || {
        let before = before.map(|before| (before.name.as_str(), before.schedule, before.replayed.as_slice()));
        [(PLANNED, schedule, replayed)].into_iter().chain(before)
    };
    let over_time = |title: &str, label: &str| Chart::new(title, "Time (s)", label);
    let of_knots = |chart: Chart, value: fn(&Knot) -> f64| {
        plans().fold(chart, |chart, (name, schedule, _)| {
            let points = schedule.knots().iter().map(|knot| [knot.time, value(knot)]);
            draw(chart, name, points)
        })
    };
    let of_depths = |chart: Chart, from: f64, zero: f64| {
        let chart = plans().fold(chart, |chart, (name, _, depths)| {
            let shown = depths.iter().filter(|[time, _]| *time >= from);
            let points = shown.map(|&[time, depth]| [time, (depth - zero) * 1e3]);
            draw(chart, name, points)
        });
        let [low, high] = [-1.0, 1.0].map(|side| (target.depth - zero + side * target.tolerance) * 1e3);
        chart.band("Tolerance", [target.settle, schedule.duration()].map(|time| [time, low, high]))
    };
    let settled = replayed.iter().filter(|[time, _]| *time >= target.settle);
    let worst = span(settled.map(|[_, depth]| (depth - target.depth).abs()))[1];
    let reach = (2.5 * target.tolerance).max(1.1 * worst) * 1e3;
    Section {
        title: "Schedule and replayed depth",
        text: "The exported schedule, played by the controller's own code into the high-fidelity solver.".into(),
        slider: None,
        charts: vec![
            of_knots(over_time("Power", "Power (W)"), |knot| knot.power),
            of_knots(over_time("Speed", "Speed (mm/s)"), |knot| knot.speed * 1e3),
            of_depths(over_time("Replayed depth", "Depth (mm)"), 0.0, 0.0),
            of_depths(over_time("Depth error", "Depth − target (mm)"), target.settle, target.depth)
                .y_range([-reach, reach]),
        ],
    }
}

/// The baseline is dashed, so that the plan shows through where they agree.
fn draw(chart: Chart, name: &str, points: impl Iterator<Item = [f64; 2]>) -> Chart {
    if name == PLANNED { chart.line(name, points) } else { chart.dashed(name, points) }
}
