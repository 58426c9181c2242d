//! Values over a rectangle, and their contours by marching squares.

use std::collections::BTreeMap;

/// Values at the crossings of two lists of coordinates. NaN is below every level.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    xs: Vec<f64>,
    ys: Vec<f64>,
    values: Vec<f64>,
}

/// A node's column and row, from 1. A ring of nodes below every level surrounds the grid.
type Node = [usize; 2];

impl Grid {
    /// From `values[row * xs.len() + column]`. Both lists rise, and have two entries or more.
    ///
    /// # Panics
    /// If the lengths do not fit.
    pub fn new(xs: Vec<f64>, ys: Vec<f64>, values: Vec<f64>) -> Self {
        assert!(xs.len().min(ys.len()) >= 2 && values.len() == xs.len() * ys.len(), "the grid's lengths do not fit");
        Self { xs, ys, values }
    }

    /// A function of x and y, at `count` even steps over each range.
    pub fn sample(x: [f64; 2], y: [f64; 2], count: usize, value: impl Fn(f64, f64) -> f64) -> Self {
        let [xs, ys] = [x, y].map(|range| Self::steps(range, count));
        let values = ys.iter().flat_map(|&y| xs.iter().map(move |&x| (x, y))).map(|(x, y)| value(x, y)).collect();
        Self::new(xs, ys, values)
    }

    /// `count` even steps from one end of a range to the other.
    pub fn steps([low, high]: [f64; 2], count: usize) -> Vec<f64> {
        (0..count).map(|index| low + (high - low) * index as f64 / (count - 1) as f64).collect()
    }

    /// The least and the greatest value.
    pub fn range(&self) -> [f64; 2] {
        super::span(self.values.iter().copied())
    }

    /// The corners of least and of greatest x and y.
    pub(super) fn corners(&self) -> [[f64; 2]; 2] {
        [[self.xs[0], self.ys[0]], [self.xs[self.xs.len() - 1], self.ys[self.ys.len() - 1]]]
    }

    /// Closed loops round where the value is `level` or more. Where that reaches the grid's edge,
    /// the loop closes just outside it.
    pub(super) fn loops(&self, level: f64) -> Vec<Vec<[f64; 2]>> {
        let inside = |node| self.value(node) >= level;
        // From the side by which the contour enters each cell to the one by which it leaves.
        let mut next = BTreeMap::new();
        for (column, row) in (0..=self.ys.len()).flat_map(|row| (0..=self.xs.len()).map(move |column| (column, row))) {
            let corners = [[column, row], [column + 1, row], [column + 1, row + 1], [column, row + 1]];
            let within = corners.map(inside);
            for first in (0..4).filter(|&corner| within[corner] && !within[(corner + 3) % 4]) {
                let last = (first..).find(|corner| !within[(corner + 1) % 4]).unwrap_or(first) % 4;
                next.insert([corners[first], corners[(first + 3) % 4]], [corners[last], corners[(last + 1) % 4]]);
            }
        }
        let mut loops = Vec::new();
        while let Some((&start, _)) = next.first_key_value() {
            let sides = std::iter::successors(next.remove(&start), |side| next.remove(side));
            loops.push(sides.map(|side| self.crossing(side, level)).collect());
        }
        loops
    }

    fn value(&self, [column, row]: Node) -> f64 {
        let real = (1..=self.xs.len()).contains(&column) && (1..=self.ys.len()).contains(&row);
        if real { self.values[(row - 1) * self.xs.len() + column - 1] } else { f64::NAN }
    }

    fn crossing(&self, [inner, outer]: [Node; 2], level: f64) -> [f64; 2] {
        let share = (self.value(inner) - level) / (self.value(inner) - self.value(outer));
        let share = if share.is_finite() { share } else { 0.5 };
        [0, 1].map(|axis| {
            let list = [&self.xs, &self.ys][axis];
            let at = |node: Node| match node[axis] {
                0 => 2.0 * list[0] - list[1],
                index if index > list.len() => 2.0 * list[index - 2] - list[index - 3],
                index => list[index - 1],
            };
            at(inner) + share * (at(outer) - at(inner))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ring_has_two_loops_at_its_radii() {
        let ring = Grid::sample([-2.0, 2.0], [-2.0, 2.0], 81, |x, y| -(x.hypot(y) - 1.0).abs());
        let loops = ring.loops(-0.52);
        assert_eq!(loops.len(), 2);
        for (points, radius) in loops.iter().zip([1.52, 0.48]) {
            assert!(points.iter().all(|[x, y]| (x.hypot(*y) - radius).abs() < 1e-3));
            let sides = points.iter().zip(points.iter().cycle().skip(1));
            let area: f64 = sides.map(|(a, b)| (a[0] * b[1] - a[1] * b[0]) / 2.0).sum();
            assert!((area.abs() / (std::f64::consts::PI * radius * radius) - 1.0).abs() < 5e-3, "{area}");
        }
    }

    #[test]
    fn a_loop_that_reaches_the_edge_closes_outside_it() {
        let loops = Grid::sample([0.0, 1.0], [0.0, 1.0], 11, |x, _| x).loops(0.25);
        let within = |point: &&[f64; 2]| point.iter().all(|value| (0.0..=1.0).contains(value));
        let visible: Vec<_> = loops[0].iter().filter(within).collect();
        assert!(loops.len() == 1 && visible.len() == 11 && visible.iter().all(|[x, _]| (x - 0.25).abs() < 1e-12));
    }
}
