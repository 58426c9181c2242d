//! Where a chart's title, axes, colour bar and legend go.

use askama::Template;

use super::mark::Canvas;
use super::pen::short;
use super::{Chart, Colours, span};

/// Okabe and Ito's colours, which stay distinct for the colour-blind.
const PALETTE: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const UNNAMED: &str = "#6b7280";
/// Pixels, like every length here.
const WIDTH: f64 = 440.0;
const TOP: f64 = 32.0;
const BOTTOM: f64 = 272.0;
const LEGEND_ROW: f64 = 19.0;
/// The mean width of a letter in a wide font.
const LETTER: f64 = 7.0;

#[derive(Template)]
#[template(path = "chart.svg", whitespace = "suppress")]
struct Layout<'a> {
    chart: &'a Chart,
    width: f64,
    height: f64,
    left: f64,
    right: f64,
    /// For each axis, each tick's place and text.
    ticks: [Vec<(f64, String)>; 2],
    /// Each series' frame and elements.
    marks: Vec<(Option<usize>, String)>,
    bar: Option<Bar<'a>>,
    legend: Vec<Key<'a>>,
}

struct Bar<'a> {
    label: &'a str,
    step_height: f64,
    /// Each step's top and colour.
    steps: Vec<(f64, String)>,
    ticks: Vec<(f64, &'a str)>,
}

struct Key<'a> {
    name: &'a str,
    swatch: String,
    place: [f64; 2],
}

pub fn render(chart: &Chart) -> String {
    let marks = || chart.series.iter().map(|series| &series.mark);
    let coloured: Vec<f64> = marks().filter_map(|mark| mark.coloured_range()).flatten().collect();
    let range = span(coloured.iter().copied());
    let colours = chart.colours.clone().unwrap_or_else(|| Colours::values("", range)).showing(range[1]);
    let bar = (!coloured.is_empty()).then(|| bar(&colours));

    let width = if chart.wide { 2.0 * WIDTH } else { WIDTH };
    let bar_width = bar.as_ref().map_or(18.0, |bar| 50.0 + widest(bar.ticks.iter().map(|tick| tick.1)));
    let margin = if marks().any(|mark| mark.fills_axes()) { 0.0 } else { 0.04 };
    let scale = |index: usize, ends| {
        let axis = &chart.axes[index];
        axis.scale(span(marks().flat_map(|mark| mark.extent(index, |value| axis.straighten(value)))), margin, ends)
    };
    let upright = scale(1, [BOTTOM, TOP]);
    let left = (30.0 + widest(upright.ticks(34.0).iter().map(|tick| tick.1.as_str()))).max(58.0);
    let right = width - bar_width;
    let mut scales = [scale(0, [left, right]), upright];
    if chart.to_scale {
        let units = scales[0].units_per_pixel().max(scales[1].units_per_pixel());
        scales.iter_mut().for_each(|scale| scale.set_units_per_pixel(units));
    }
    let ticks = [(0, 48.0), (1, 34.0)].map(|(axis, spacing)| {
        let scale = &scales[axis];
        scale.ticks(spacing).into_iter().map(|(value, text)| (short(scale.place(value)), text)).collect()
    });

    let canvas = Canvas { scales, colours: &colours };
    let (mut legend, mut drawn) = (Vec::<Key>::new(), Vec::new());
    let mut cursor = [12.0, BOTTOM + 56.0];
    for series in &chart.series {
        let name = series.name.as_str();
        let index = legend.iter().position(|key| key.name == name).unwrap_or(legend.len());
        // Blue and green are lost on a coloured map.
        let colour =
            if name.is_empty() { UNNAMED } else { PALETTE[(index + usize::from(bar.is_some() && index == 0)) % 7] };
        drawn.push((series.frame, series.mark.draw(&canvas, colour)));
        if name.is_empty() {
            continue;
        }
        if index == legend.len() {
            let length = 36.0 + widest([name]);
            if cursor[0] + length > width && index > 0 {
                cursor = [12.0, cursor[1] + LEGEND_ROW];
            }
            legend.push(Key { name, swatch: String::new(), place: cursor });
            cursor[0] += length;
        }
        let swatch = series.mark.swatch(colour);
        if !legend[index].swatch.contains(&swatch) {
            legend[index].swatch += &swatch;
        }
    }
    let height = cursor[1] + if legend.is_empty() { -10.0 } else { 14.0 };
    let layout = Layout { chart, width, height, left, right, ticks, marks: drawn, bar, legend };
    layout.render().expect("a chart's fields can all be written")
}

fn widest<'a>(texts: impl IntoIterator<Item = &'a str>) -> f64 {
    LETTER * texts.into_iter().map(|text| text.chars().count()).max().unwrap_or(0) as f64
}

fn bar(colours: &Colours) -> Bar<'_> {
    let step_height = (BOTTOM - TOP) / colours.steps() as f64;
    let place = |edge: usize| short(BOTTOM - edge as f64 * step_height);
    let ticks = colours.edges.iter().enumerate().map(|(edge, (_, text))| (place(edge), text.as_str()));
    Bar {
        label: &colours.label,
        step_height: short(step_height + 0.2),
        steps: (0..colours.steps()).map(|step| (place(step + 1), colours.of_step(step))).collect(),
        ticks: ticks.collect(),
    }
}

impl Layout<'_> {
    /// The attributes that let a slider show or hide a frame.
    fn switch(&self, frame: &usize) -> String {
        format!(r#" data-frame="{frame}"{}"#, if *frame == self.chart.shown { "" } else { r#" display="none""# })
    }
}
