//! Perceptually even colour scales, in round steps.

use colorous::Gradient;

use super::axis::{multiples, opened, round_step};

/// The most steps that can be told apart on a bar.
const MOST_STEPS: f64 = 14.0;

/// A colour bar. Values beyond its ends take the colours of its ends.
#[derive(Clone, Debug)]
pub struct Colours {
    pub(super) label: String,
    /// The edges of its steps in rising order, each with its text.
    pub(super) edges: Vec<(f64, String)>,
    gradient: Gradient,
    /// The part of the gradient that it runs over.
    part: [f64; 2],
}

impl Colours {
    /// Viridis, for a quantity.
    pub fn values(label: impl Into<String>, range: [f64; 2]) -> Self {
        Self::new(label.into(), range, colorous::VIRIDIS, [0.0, 1.0])
    }

    /// Magma from light to dark, for a temperature, an uncertainty or the size of an error.
    pub fn doubt(label: impl Into<String>, range: [f64; 2]) -> Self {
        Self::new(label.into(), range, colorous::MAGMA, [1.0, 0.15])
    }

    /// Blue through white to red, for an error of up to `largest` in either direction.
    pub fn signed(label: impl Into<String>, largest: f64) -> Self {
        Self::new(label.into(), [-largest, largest], colorous::RED_BLUE, [1.0, 0.0])
    }

    fn new(label: String, range: [f64; 2], gradient: Gradient, part: [f64; 2]) -> Self {
        let [low, high] = opened(range);
        let step = round_step((high - low) / MOST_STEPS);
        let edges = multiples([(low / step + 1e-6).floor() * step, (high / step - 1e-6).ceil() * step], step);
        Self { label, edges, gradient, part }
    }

    /// Marks the top edge with a plus if `greatest` is beyond it.
    pub(super) fn showing(mut self, greatest: f64) -> Self {
        if let [.., (below, _), (top, text)] = &mut self.edges[..]
            && greatest > *top + 1e-3 * (*top - *below)
        {
            text.push('+');
        }
        self
    }

    pub(super) fn steps(&self) -> usize {
        self.edges.len() - 1
    }

    /// The step in which a value lies.
    pub(super) fn step_of(&self, value: f64) -> usize {
        self.edges[1..self.steps()].partition_point(|(edge, _)| *edge <= value)
    }

    /// As `#rrggbb`.
    pub(super) fn of_step(&self, step: usize) -> String {
        let share = (step as f64 + 0.5) / self.steps() as f64;
        format!("#{:x}", self.gradient.eval_continuous(self.part[0] + share * (self.part[1] - self.part[0])))
    }
}
