//! The forward map, its uncertainty, and where it meets the target.

use super::page::{Section, Slider};
use super::plot::{Chart, Colours, Grid, span};
use super::wording::{Quantity, length};
use crate::surrogate::{Model, Prediction};

/// Points along each axis.
const NODES: usize = 41;
/// Positions of the slider for an input that is no series.
const FRAMES: usize = 9;

/// `target` is a word in the name of the output that is planned for, and its size in metres.
pub fn sections(model: &Model, (word, size): (&str, f64)) -> Vec<Section> {
    let Some(view) = View::new(model) else { return Vec::new() };
    let (mut charts, mut target) = (Vec::new(), None);
    for (index, output) in model.dataset().outputs.iter().enumerate() {
        let (quantity, predictions) = (Quantity::of(&output.name), model.predict(index, &view.points));
        charts.extend(view.charts(&quantity, &predictions));
        if target.is_none() && quantity.name.contains(word) && quantity.unit == "mm" {
            target = view.target(&quantity, &predictions, size);
        }
    }
    let text =
        format!("The posterior mean and standard deviation, with the runs that they were learnt from.{}", view.held);
    let slider = Some(view.slider.clone()).filter(|slider| slider.captions.len() > 1);
    let forward = Section { title: "Forward map", text, slider: slider.clone(), charts };
    [forward].into_iter().chain(target.map(|section| Section { slider, ..section })).collect()
}

/// The slice of a model's inputs that is drawn: the first two that vary, with a slider for the third.
struct View<'a> {
    model: &'a Model,
    /// The input along each axis, and its values. With one input that varies, there is one axis.
    axes: Vec<(usize, Vec<f64>)>,
    slider: Slider,
    /// Row after row of nodes, and at each node every position of the slider.
    points: Vec<f64>,
    /// Sentences that give the other inputs' values.
    held: String,
}

impl<'a> View<'a> {
    fn new(model: &'a Model) -> Option<Self> {
        let (ranges, names) = (model.ranges(), model.input_names());
        let varying: Vec<usize> = (0..ranges.len()).filter(|&input| ranges[input][0] < ranges[input][1]).collect();
        let axes: Vec<_> = varying.iter().take(2).map(|&input| (input, Grid::steps(ranges[input], NODES))).collect();
        let slid = varying.get(2..).and_then(<[usize]>::last).copied();
        let positions = match (slid, &model.dataset().series) {
            (Some(input), Some(series)) if input + 1 == ranges.len() => series.instants.clone(),
            (Some(input), _) => Grid::steps(ranges[input], FRAMES),
            (None, _) => vec![f64::NAN],
        };
        let quantity = slid.map(|input| Quantity::of(names[input]));
        let caption = |value: &f64| quantity.as_ref().map_or(String::new(), |of| format!("at {}", of.amount(*value)));
        let slider = Slider {
            label: quantity.as_ref().map(Quantity::title).unwrap_or_default(),
            captions: positions.iter().map(caption).collect(),
            shown: if model.dataset().series.is_some() { positions.len() - 1 } else { 0 },
        };

        let mut point: Vec<f64> = ranges.iter().map(|[low, high]| (low + high) / 2.0).collect();
        let is_held = |input: &usize| slid != Some(*input) && axes.iter().all(|(own, _)| own != input);
        let held = (0..ranges.len()).filter(is_held).map(|input| {
            let quantity = Quantity::of(names[input]);
            format!(" {} is {}.", quantity.title(), quantity.amount(point[input]))
        });
        let held = held.collect();
        let mut points = Vec::new();
        for node in 0..NODES.pow(axes.len() as u32) {
            for ((input, values), index) in axes.iter().zip([node % NODES, node / NODES]) {
                point[*input] = values[index];
            }
            for &position in &positions {
                slid.inspect(|&input| point[input] = position);
                points.extend(&point);
            }
        }
        (!axes.is_empty()).then_some(Self { model, axes, slider, points, held })
    }

    fn label(&self, axis: usize) -> String {
        Quantity::of(self.model.input_names()[self.axes[axis].0]).label()
    }

    fn grid(&self, predictions: &[Prediction], frame: usize, value: fn(&Prediction) -> f64) -> Grid {
        let values = predictions.iter().skip(frame).step_by(self.slider.captions.len()).map(value);
        Grid::new(self.axes[0].1.clone(), self.axes[1].1.clone(), values.collect())
    }

    fn charts(&self, quantity: &Quantity, predictions: &[Prediction]) -> Vec<Chart> {
        if let [(_, values)] = &self.axes[..] {
            let along = || values.iter().zip(predictions);
            let chart = Chart::new(quantity.title(), self.label(0), quantity.label())
                .line("Mean", along().map(|(&x, at)| [x, at.mean]))
                .band("95% interval", along().map(|(&x, at)| [x, at.low, at.high]));
            return vec![chart];
        }
        let map = |title: String, colours: Colours, value: fn(&Prediction) -> f64| {
            let chart = Chart::new(title, self.label(0), self.label(1)).colours(colours);
            self.with_runs(self.slider.frames(chart, |chart, frame| chart.map(self.grid(predictions, frame, value))))
        };
        let [means, doubts] = [|at: &Prediction| at.mean, |at: &Prediction| at.sd];
        // A few corners are far deeper or less sure than the rest, and would leave it one colour.
        let most = |value: fn(&Prediction) -> f64, percentile: usize| {
            let mut values: Vec<f64> = predictions.iter().map(value).collect();
            *values.select_nth_unstable_by(predictions.len() * percentile / 100, f64::total_cmp).1
        };
        let shown = self.grid(predictions, self.slider.shown, means).range();
        let range = [span(predictions.iter().map(means))[0], most(means, 80).max(shown[1])];
        let doubt = Colours::doubt(quantity.with_unit("Standard deviation"), [0.0, most(doubts, 98).max(1e-9)]);
        vec![
            map(quantity.title(), Colours::values(quantity.label(), range), means),
            map(format!("{}: uncertainty", quantity.title()), doubt, doubts),
        ]
    }

    /// Adds each level's runs, the top level's as large dots. A series has no place in a run.
    fn with_runs(&self, chart: Chart) -> Chart {
        let levels = self.model.dataset().levels.iter().rev().enumerate();
        levels.fold(chart, |chart, (rank, level)| {
            let place = |row: &crate::surrogate::Row| {
                Some([*row.inputs.get(self.axes[0].0)?, *row.inputs.get(self.axes[1].0)?])
            };
            let places: Vec<_> = level.rows.iter().filter_map(place).collect();
            let name = format!("{} ({})", Quantity::of(&level.name).title(), places.len());
            match (places.len(), rank) {
                (0, _) => chart,
                (_, 0) => chart.points(&name, places),
                _ => chart.small_points(&name, places),
            }
        })
    }

    fn target(&self, quantity: &Quantity, predictions: &[Prediction], metres: f64) -> Option<Section> {
        self.axes.get(1)?;
        let (level, aim) = (metres * 1e3, format!("{} of {}", quantity.title(), length(metres)));
        let name = "Mean and 95% band";
        let chart = self.slider.frames(Chart::new(&aim, self.label(0), self.label(1)), |chart, frame| {
            let grid = |value| self.grid(predictions, frame, value);
            chart.contour_band(name, [grid(|at| at.low), grid(|at| at.high)], level).contour(
                name,
                grid(|at| at.mean),
                level,
            )
        });
        let last = self.slider.captions.len() - 1;
        let mut frames = vec![0, last / 3, 2 * last / 3, last];
        frames.dedup();
        let together = frames.iter().fold(
            Chart::new(format!("{aim}, side by side"), self.label(0), self.label(1)),
            |chart, &frame| {
                chart.contour(&self.slider.captions[frame], self.grid(predictions, frame, |at| at.mean), level)
            },
        );
        let text = "Settings on the line give the target if they are held. The band is where the 95% interval \
                    holds it, and may be thinner than the line. With no line, no setting in range gives it.";
        let charts = [chart].into_iter().chain((last > 0).then_some(together)).collect();
        Some(Section { title: "The target's contour", text: text.into(), slider: None, charts })
    }
}
