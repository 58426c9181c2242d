//! The two studies of the solvers themselves.

use std::hint::black_box;
use std::time::Instant;

use meltmap::Result;
use meltmap::report::plot::{Chart, Grid};

use crate::bench::{Approach, Bench, END, RANGES, TIMES};
use crate::output::Output;

/// The time that each fidelity takes to reach each instant, on one thread.
pub fn cost(bench: &Bench, out: &Output) -> Result<()> {
    let points = bench.points();
    let time_a_run = |repeats: usize, run: &dyn Fn(&[f64]) -> Result<f64>| -> Result<f64> {
        let start = Instant::now();
        for point in points.iter().cycle().take(repeats * points.len()) {
            black_box(run(point)?);
        }
        Ok(start.elapsed().as_secs_f64() / (repeats * points.len()) as f64)
    };
    let mut rows = Vec::new();
    for (instant, time) in TIMES.into_iter().enumerate() {
        let low = time_a_run(500, &|point| Ok(bench.low(Approach::Paper, point, time)?.depth))?;
        let high = time_a_run(1, &|point| Ok(bench.high(point, instant + 1)?[instant].depth))?;
        rows.push([time, low, high, high / low]);
    }
    out.table("cost", "time_s,low_fidelity_s,high_fidelity_s,ratio", &rows)?;
    let chart = Chart::new("The cost of the two fidelities", "Simulated time (s)", "High over low");
    out.plot("cost", &chart.line("", rows.iter().map(|row| [row[0], row[3]])))
}

/// The pool at the track's end, when the block's fixed bottom has brought it to a steady size.
pub fn steady(bench: &Bench, out: &Output) -> Result<()> {
    let mut rows = Vec::new();
    for power in [400.0, 700.0, 1000.0, 1300.0] {
        for speed in Grid::steps(RANGES[1], 8) {
            let pool = bench.high(&[power, speed], TIMES.len())?[END];
            rows.push([power, speed, pool.length * 1e3, pool.depth * 1e3, pool.length / pool.depth]);
        }
    }
    out.table("steady", "power_w,speed_mm_s,length_mm,depth_mm,length_over_depth", &rows)?;
    for (column, name, label) in
        [(2, "length", "Length (mm)"), (3, "depth", "Depth (mm)"), (4, "ratio", "Length over depth")]
    {
        let chart = rows
            .chunk_by(|a, b| a[0] == b[0])
            .fold(Chart::new("The pool at 10 s", "Speed (mm/s)", label), |chart, own| {
                chart.line(&format!("{} W", own[0][0]), own.iter().map(|row| [row[1], row[column]]))
            });
        out.plot(&format!("steady-{name}"), &chart)?;
    }
    Ok(())
}
