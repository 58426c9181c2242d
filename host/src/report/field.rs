//! `MODEL.html`: a temperature network's scores and plots.

use askama::Template;

use super::page::Section;
use super::plot::Chart;
use super::wording::figure;
use crate::field::Comparison;
use crate::formats::job::Job;
use crate::formats::network::{Scores, Summary, Temperatures};

#[derive(Template)]
#[template(path = "field.html")]
struct Page<'a> {
    job: &'a Job,
    job_name: String,
    summary: &'a Summary,
    figures: [(&'static str, String); 3],
    /// A set of temperatures, and its count, R², RMSE and worst error.
    rows: Vec<(String, [String; 4])>,
    sections: Vec<Section>,
}

/// The page. `check` is the comparison that gave the summary's main scores.
pub fn render(job: &Job, summary: &Summary, check: &Comparison) -> String {
    let scores = &summary.check;
    let sets = [
        ("Whole field", scores.overall),
        ("Above 80% of the liquidus", scores.hot),
        ("Between the points", scores.between_points),
    ];
    let probes = scores
        .probes
        .iter()
        .map(|probe| (format!("{} (x = {} mm, z = {} mm)", probe.name, probe.x_mm, probe.z_mm), probe.errors));
    let cells = |set: Temperatures| [set.samples.to_string(), r2(set.r2), kelvin(set.rmse_k), kelvin(set.max_error_k)];
    let rows = sets.into_iter().map(|(name, set)| (name.to_owned(), set)).chain(probes.clone());

    let mut charts = Vec::new();
    for ((title, _), (_, rows)) in probes.zip(&check.probes) {
        charts.push(history(Chart::new(title, "Time (s)", "Temperature (K)"), rows, 1.0));
    }
    charts.push(if check.pool_area.is_empty() {
        history(Chart::new("Melt pool", "Time (s)", "Molten points"), &check.molten_points, 1.0)
    } else {
        history(Chart::new("Melt pool", "Time (s)", "Area (mm²)"), &check.pool_area, 1e6)
    });
    let page = Page {
        job,
        job_name: job.document.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
        summary,
        figures: [
            ("R² of temperature", r2(scores.r2_temperature)),
            ("R² of pool area", r2(scores.r2_pool_area)),
            ("RMS error", kelvin(scores.overall.rmse_k)),
        ],
        rows: rows.filter(|(_, set)| set.samples > 0).map(|(name, set)| (name, cells(set))).collect(),
        sections: vec![
            Section {
                title: "Training",
                text: "The validation loss is of instants that were kept out of training.".into(),
                slider: None,
                charts: vec![losses(summary), energies(summary)],
            },
            Section {
                title: "Histories",
                text: "Where the two agree, the dashes hide the line.".into(),
                slider: None,
                charts,
            },
        ],
    };
    page.render().expect("a page's fields can all be written")
}

fn r2(value: Option<f64>) -> String {
    value.map_or("none".into(), |value| format!("{value:.5}"))
}

fn kelvin(value: Option<f64>) -> String {
    value.map_or("none".into(), |value| format!("{} K", figure(value, 3)))
}

fn losses(summary: &Summary) -> Chart {
    let curve =
        |which: usize| (1..).zip(&summary.losses_k2).map(move |(epoch, losses)| [f64::from(epoch), losses[which]]);
    Chart::new("Loss", "Epoch", "Mean squared error (K²)")
        .log_y()
        .line("Training", curve(0))
        .line("Validation", curve(1))
}

fn energies(summary: &Summary) -> Chart {
    let dots = |score: fn(&Scores) -> Option<f64>| {
        summary
            .sweep
            .iter()
            .chain([&summary.check])
            .filter_map(move |scores| Some([scores.energy_scale, score(scores)?]))
    };
    Chart::new("Energies never trained on", "Energy scale", "R²")
        .points("Temperature", dots(|scores| scores.r2_temperature))
        .points("Pool area", dots(|scores| scores.r2_pool_area))
}

/// From rows of a time, the run's value and the network's.
fn history(chart: Chart, rows: &[[f64; 3]], factor: f64) -> Chart {
    let curve = |which: usize| rows.iter().map(move |row| [row[0], factor * row[which]]);
    chart.wide().line("Solver", curve(1)).dashed("Network", curve(2))
}
