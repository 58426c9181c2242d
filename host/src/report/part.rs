//! A part's power and pool size along its path, and the path coloured by each.

use super::Sample;
use super::page::{Section, Slider};
use super::plot::{Chart, Colours, span};
use super::wording::length;
use crate::process::goal::{Measure, PartTarget};

/// Of more layers than these, each row or slider position shows the worst of a group.
const MOST_ROWS: usize = 120;
const MOST_FRAMES: usize = 24;
/// Pixels, which the rows of layers share.
const HEIGHT: f64 = 215.0;

/// What the target is a size of.
pub fn measure(target: &PartTarget) -> &'static str {
    if target.measure == Measure::FusionDepth { "Fusion depth" } else { "Pool width" }
}

pub fn sections(target: &PartTarget, planned: &[Sample], original: &[Sample]) -> Vec<Section> {
    if planned.is_empty() {
        return Vec::new();
    }
    let part = Part { target, planned, original };
    let [x, y] = [0, 1].map(|axis| span(planned.iter().map(|sample| sample.position[axis])));
    let [x, y] = [x, y].map(|[least, most]| most - least);
    let wall = (x.min(y) < 1e-5).then_some(usize::from(y > x));
    [part.along_path(), part.overview(wall)].into_iter().chain(wall.is_none().then(|| part.plan_view())).collect()
}

struct Part<'a> {
    target: &'a PartTarget,
    planned: &'a [Sample],
    original: &'a [Sample],
}

impl<'a> Part<'a> {
    /// mm; NaN in a settle zone.
    fn error(&self, sample: &Sample) -> f64 {
        if sample.settled { (sample.size - self.target.size) * 1e3 } else { f64::NAN }
    }

    fn largest_error(&self, samples: &[Sample]) -> f64 {
        samples.iter().map(|sample| self.error(sample).abs()).fold(0.0, f64::max)
    }

    /// At most `most` layers: of each group of neighbours, the one with the largest error.
    fn worst_layers(&self, most: usize) -> Vec<&'a [Sample]> {
        let all: Vec<_> = layers(self.planned).collect();
        let worst = |group: &[&'a [Sample]]| {
            group.iter().copied().max_by(|a, b| self.largest_error(a).total_cmp(&self.largest_error(b)))
        };
        all.chunks(all.len().div_ceil(most)).filter_map(worst).collect()
    }

    fn along_path(&self) -> Section {
        let (name, target) = (measure(self.target), self.target);
        let programs = [("Planned", self.planned), ("Original program", self.original)];
        let programs = || programs.into_iter().filter(|(_, samples)| !samples.is_empty());
        let along = |title: &str, unit: &str, value: fn(&Sample) -> f64| {
            let chart = Chart::new(title, "Beam-on distance (mm)", format!("{title} ({unit})")).wide();
            programs().fold(chart, |chart, (legend, samples)| {
                chart.line(legend, by_track(samples, |sample| [sample.distance * 1e3, value(sample)]))
            })
        };
        let [low, high] = [-1.0, 1.0].map(|side| (target.size + side * target.tolerance) * 1e3);
        let ends = span(self.planned.iter().map(|sample| sample.distance * 1e3));
        let by_layer = |title: &str, statistic: &dyn Fn(&[Sample]) -> f64| {
            programs().fold(Chart::new(title, "Layer", "Error (mm)").counting(0), |chart, (legend, samples)| {
                let judged = layers(samples).filter(|layer| layer.iter().any(|sample| sample.settled));
                let points: Vec<_> = judged.map(|layer| [layer[0].layer.into(), statistic(layer)]).collect();
                let dots = if points.len() <= 40 { points.clone() } else { Vec::new() };
                chart.line(legend, points).points(legend, dots)
            })
        };
        let rms = |layer: &[Sample]| {
            let errors = || layer.iter().map(|sample| self.error(sample)).filter(|error| !error.is_nan());
            (errors().map(|error| error * error).sum::<f64>() / errors().count() as f64).sqrt()
        };
        let first_and_last = span(self.planned.iter().map(|sample| sample.layer.into()));
        Section {
            title: "Before and after",
            text: "The planned program, read back and simulated. The errors by layer leave out the settle zones."
                .into(),
            slider: None,
            charts: vec![
                along("Power", "W", |sample| sample.power),
                along(name, "mm", |sample| sample.size * 1e3).band("Tolerance", ends.map(|at| [at, low, high])),
                by_layer("RMS error by layer", &rms),
                by_layer("Largest error by layer", &|layer| self.largest_error(layer))
                    .dashed("Tolerance", first_and_last.map(|layer| [layer, target.tolerance * 1e3])),
            ],
        }
    }

    /// One chart coloured by power and one by error. `draw` adds the path with the values given to it.
    fn coloured(&self, labels: [&str; 2], draw: impl Fn(Chart, &dyn Fn(&Sample) -> f64) -> Chart) -> Vec<Chart> {
        let power = Colours::values("Power (W)", span(self.planned.iter().map(|sample| sample.power)));
        let reach = self.largest_error(self.planned).max(self.target.tolerance * 1e3);
        let error = Colours::signed(format!("{} − target (mm)", measure(self.target)), reach);
        let chart = |title: &str, colours| Chart::new(title, labels[0], labels[1]).colours(colours);
        vec![
            draw(chart("Power", power), &|sample| sample.power),
            draw(chart(&format!("{} error", measure(self.target)), error), &|sample| self.error(sample)),
        ]
    }

    /// A wall along the axis `wall` from the side, or any other part with each layer unrolled.
    fn overview(&self, wall: Option<usize>) -> Section {
        let rows = self.worst_layers(MOST_ROWS);
        let thickness = (HEIGHT / rows.len() as f64).min(24.0);
        let labels =
            wall.map_or(["Beam-on distance in the layer (mm)", "Layer"], |axis| [["x (mm)", "y (mm)"][axis], "z (mm)"]);
        let place = |sample: &Sample, first: &Sample| match wall {
            Some(axis) => [sample.position[axis] * 1e3, sample.position[2] * 1e3],
            None => [(sample.distance - first.distance) * 1e3, sample.layer.into()],
        };
        let [bottom, top] = span(self.planned.iter().map(|sample| place(sample, sample)[1]));
        let margin = 0.7 * (top - bottom) / (rows.len() - 1).max(1) as f64;
        let charts = self.coloured(labels, |chart, value| {
            let points = rows.iter().flat_map(|layer| {
                by_track(layer, |sample| {
                    let [x, y] = place(sample, &layer[0]);
                    [x, y, value(sample)]
                })
            });
            let chart = if wall.is_some() { chart } else { chart.counting(1) };
            chart.y_range([bottom - margin, top + margin]).trace(points, thickness)
        });
        let view = if wall.is_some() { "The wall from the side." } else { "Each layer is unrolled into one row." };
        let settle = length(self.target.settle);
        let text =
            format!("{view} Grey is within {settle} of a start, a stop or a reversal, where the tolerance is waived.");
        Section { title: "The path", text: text + &self.selection(rows.len()), slider: None, charts }
    }

    fn plan_view(&self) -> Section {
        let frames = self.worst_layers(MOST_FRAMES);
        let worst =
            (0..frames.len()).max_by(|&a, &b| self.largest_error(frames[a]).total_cmp(&self.largest_error(frames[b])));
        let captions = frames.iter().map(|layer| format!("layer {}", layer[0].layer)).collect();
        let slider = Slider { label: "Layer".into(), captions, shown: worst.unwrap_or(0) };
        let charts = self.coloured(["x (mm)", "y (mm)"], |chart, value| {
            slider.frames(chart.to_scale(), |chart, at| {
                let point = |sample: &Sample| [sample.position[0] * 1e3, sample.position[1] * 1e3, value(sample)];
                chart.trace(by_track(frames[at], point), if frames[at].len() > 1000 { 3.0 } else { 7.0 })
            })
        });
        let text = "One layer from above, at first the one with the largest error.".to_owned();
        Section { title: "Layer by layer", text: text + &self.selection(frames.len()), slider: Some(slider), charts }
    }

    /// A sentence that says so, if only `shown` of the layers are.
    fn selection(&self, shown: usize) -> String {
        match layers(self.planned).count() {
            all if all > shown => format!(" Of {all} layers, {shown} are shown: each is the worst of its neighbours."),
            _ => String::new(),
        }
    }
}

fn layers(samples: &[Sample]) -> impl Iterator<Item = &[Sample]> {
    samples.chunk_by(|a, b| a.layer == b.layer)
}

/// A point for each sample, with a gap after each track.
fn by_track<const N: usize>(samples: &[Sample], point: impl Fn(&Sample) -> [f64; N]) -> Vec<[f64; N]> {
    let tracks = samples.chunk_by(|a, b| a.track == b.track);
    tracks.flat_map(|track| track.iter().map(&point).chain([[f64::NAN; N]])).collect()
}
