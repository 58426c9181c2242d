//! `report.html`: one offline page with the verdict on a plan, and its plots.

mod contents;

pub use contents::{Baseline, Comparison, Plan, Report, Sample};

/// The page.
pub fn render(report: &Report) -> String {
    let verdict = if report.summary.shortfall.is_none() { "met" } else { "not met" };
    format!("<!doctype html><title>meltmap</title><h1>Target {verdict}</h1>\n")
}
