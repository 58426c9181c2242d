//! The page: the verdict first, then sections of charts.

use askama::Template;

use super::plot::Chart;
use super::wording::{error, figure, length};
use super::{Plan, Report, assumptions, held_out, maps, part, track};
use crate::formats::image::{self, Description};
use crate::process::goal::Measure;

/// A label and its text.
pub type Row = (String, String);

/// Charts under one heading.
#[derive(Default)]
pub struct Section {
    pub title: &'static str,
    /// How to read them.
    pub text: String,
    pub slider: Option<Slider>,
    pub charts: Vec<Chart>,
}

/// Chooses the frame that every chart of a section shows.
#[derive(Clone)]
pub struct Slider {
    pub label: String,
    pub captions: Vec<String>,
    pub shown: usize,
}

impl Slider {
    /// Gives `chart` a frame for each position.
    pub fn frames(&self, chart: Chart, draw: impl Fn(Chart, usize) -> Chart) -> Chart {
        let frames = self.captions.iter().enumerate();
        frames.fold(chart, |chart, (at, caption)| chart.frame(caption, at == self.shown, |chart| draw(chart, at)))
    }
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    job_name: String,
    aim: String,
    /// How far the largest error is from the tolerance.
    margin: String,
    figures: [(&'static str, String); 3],
    /// Each simulation's name, RMS error and largest error.
    comparisons: Vec<(&'a str, [String; 2])>,
    assumptions: Vec<Row>,
    sections: Vec<Section>,
    image: Option<Description>,
}

impl Page<'_> {
    fn met(&self) -> bool {
        self.report.summary.shortfall.is_none()
    }
}

/// The page.
pub fn render(report: &Report) -> String {
    let (aim, target, plan_sections) = match &report.plan {
        Plan::Track { target, schedule, replayed, before } => {
            let (depth, tolerance, settle) = (length(target.depth), length(target.tolerance), figure(target.settle, 4));
            let aim = format!("A melt pool {depth} ± {tolerance} deep, from {settle} s to the end of the track.");
            (aim, ("depth", target.depth), vec![track::section(target, schedule, replayed, before.as_ref())])
        }
        Plan::Part { target, planned, original } => {
            let [size, tolerance, settle] = [target.size, target.tolerance, target.settle].map(length);
            let measure = part::measure(target).to_lowercase();
            let aim = format!(
                "A {measure} of {size} ± {tolerance}, except within {settle} of a start, a stop or a reversal."
            );
            let output = if target.measure == Measure::FusionDepth { "depth" } else { "width" };
            (aim, (output, target.size), part::sections(target, planned, original))
        }
    };
    let of_model = |model| maps::sections(model, target).into_iter().chain(held_out::section(model));

    let verified = report.summary.verified;
    let [rms, largest, tolerance] =
        [verified.rms_error_mm, verified.max_error_mm.abs(), verified.tolerance_mm].map(|size| size / 1e3);
    let side = if largest <= tolerance { "inside" } else { "outside" };
    let others = report.comparisons.iter().map(|other| (other.name.as_str(), [other.rms_error, other.max_error.abs()]));
    let comparisons = [("This plan", [rms, largest])].into_iter().chain(others);
    let page = Page {
        report,
        job_name: report.job.document.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
        aim,
        margin: format!("The largest error is {} {side} the tolerance.", error((tolerance - largest).abs())),
        figures: [("RMS error", error(rms)), ("Largest error", error(largest)), ("Tolerance", length(tolerance))],
        comparisons: comparisons.map(|(name, errors)| (name, errors.map(error))).collect(),
        assumptions: assumptions::rows(report.job),
        sections: report.model.into_iter().flat_map(of_model).chain(plan_sections).collect(),
        image: report.image.and_then(|bytes| image::describe(bytes).ok()),
    };
    page.render().expect("a page's fields can all be written")
}
