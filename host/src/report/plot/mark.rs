//! Each kind of series as SVG elements. They hold numbers only, never a caller's text.

use std::fmt::Write;

use super::axis::Scale;
use super::pen::{self, short};
use super::{Colours, Grid};

const GREY: &str = "#b4b9c0";
/// Pixels. A coloured path changes colour no more often, and shows the most extreme value between.
const SHORTEST_DASH: f64 = 2.0;

#[derive(Clone, Debug)]
pub enum Mark {
    Line { points: Vec<[f64; 2]>, dashed: bool },
    Hairlines(Vec<[f64; 2]>),
    Points { points: Vec<[f64; 2]>, small: bool },
    Area(Vec<[f64; 2]>),
    Map(Grid),
    Contour(Grid, f64),
    Between([Grid; 2], f64),
    Trace { points: Vec<[f64; 3]>, thickness: f64 },
}

/// Where marks are drawn.
pub struct Canvas<'a> {
    pub scales: [Scale<'a>; 2],
    pub colours: &'a Colours,
}

impl Mark {
    /// The range of one coordinate, once each value has gone through `straighten`.
    pub fn extent(&self, axis: usize, straighten: impl Fn(f64) -> f64) -> [f64; 2] {
        match self {
            Self::Line { points, .. } | Self::Hairlines(points) | Self::Points { points, .. } | Self::Area(points) => {
                super::span(points.iter().map(|point| straighten(point[axis])))
            }
            Self::Map(grid) | Self::Contour(grid, _) | Self::Between([grid, _], _) => {
                grid.corners().map(|corner| straighten(corner[axis]))
            }
            Self::Trace { points, .. } => super::span(points.iter().map(|point| straighten(point[axis]))),
        }
    }

    /// The range of the values that it shows as colours, if it does.
    pub fn coloured_range(&self) -> Option<[f64; 2]> {
        match self {
            Self::Map(grid) => Some(grid.range()),
            Self::Trace { points, .. } => Some(super::span(points.iter().map(|point| point[2]))),
            _ => None,
        }
    }

    pub fn fills_axes(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Contour(..) | Self::Between(..))
    }

    /// Its sample for the legend: 20 pixels wide, about y = 0.
    pub fn swatch(&self, colour: &str) -> String {
        let data = match self {
            Self::Points { .. } => "M10 0h0",
            Self::Hairlines(_) => "M10 -6v12",
            Self::Area(_) | Self::Between(..) => "M0 -6h20v12h-20z",
            _ => "M1 0h18",
        };
        self.styled(data, colour)
    }

    pub fn draw(&self, canvas: &Canvas, colour: &str) -> String {
        match self {
            Self::Line { points, .. } | Self::Hairlines(points) => {
                self.styled(&pen::lines(&canvas.all(points)), colour)
            }
            Self::Points { points, .. } => {
                let dots: String = points.iter().map(|point| pen::lines(&[canvas.place(point)])).collect();
                self.styled(&dots, colour)
            }
            Self::Area(points) => self.styled(&pen::outline(&canvas.all(points)), colour),
            Self::Map(grid) => canvas.map(grid),
            Self::Contour(grid, level) => canvas.clipped(grid, &self.styled(&canvas.region(grid, *level), colour)),
            Self::Between(grids, level) => {
                let both: String = grids.iter().map(|grid| canvas.region(grid, *level)).collect();
                canvas.clipped(&grids[0], &self.styled(&both, colour))
            }
            Self::Trace { points, thickness } => canvas.trace(points, *thickness),
        }
    }

    fn styled(&self, data: &str, colour: &str) -> String {
        match self {
            Self::Line { dashed: true, .. } => stroke(data, colour, 1.4, r#" stroke-dasharray="5 4""#),
            Self::Hairlines(_) => stroke(data, colour, 1.0, r#" opacity="0.55""#),
            Self::Points { small: true, .. } => stroke(data, "#444", 4.0, "") + &stroke(data, "#fff", 2.6, ""),
            Self::Points { .. } => stroke(data, "#fff", 7.0, "") + &stroke(data, colour, 5.0, ""),
            Self::Area(_) | Self::Between(..) => format!(r#"<path d="{data}" fill="{colour}" opacity="0.25"/>"#),
            _ => stroke(data, colour, 1.7, ""),
        }
    }
}

fn stroke(data: &str, colour: &str, width: f64, more: &str) -> String {
    format!(r#"<path d="{data}" stroke="{colour}" stroke-width="{}"{more}/>"#, short(width))
}

impl Canvas<'_> {
    fn place(&self, point: &[f64]) -> [f64; 2] {
        [0, 1].map(|axis| self.scales[axis].place(point[axis]))
    }

    fn all(&self, points: &[[f64; 2]]) -> Vec<[f64; 2]> {
        points.iter().map(|point| self.place(point)).collect()
    }

    /// The outline of where `grid` is `level` or more.
    fn region(&self, grid: &Grid, level: f64) -> String {
        grid.loops(level).iter().map(|points| pen::outline(&self.all(points))).collect()
    }

    fn clipped(&self, grid: &Grid, contents: &str) -> String {
        let [[x, bottom], [right, y]] = grid.corners().map(|corner| self.place(&corner).map(short));
        let [width, height] = [right - x, bottom - y].map(short);
        let frame = format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#);
        format!(r#"<svg {frame} viewBox="{x} {y} {width} {height}">{contents}</svg>"#)
    }

    fn map(&self, grid: &Grid) -> String {
        let (mut fills, mut labels, mut taken) = (String::new(), String::new(), Vec::<[f64; 2]>::new());
        let [[left, bottom], [right, top]] = grid.corners().map(|corner| self.place(&corner));
        let [lowest, highest] = grid.range().map(|value| self.colours.step_of(value));
        for step in lowest..=highest {
            let (edge, text) = &self.colours.edges[step];
            let loops = grid.loops(if step == lowest { f64::NEG_INFINITY } else { *edge });
            let loops: Vec<_> = loops.iter().map(|points| self.all(points)).collect();
            let data: String = loops.iter().map(|points| pen::outline(points)).collect();
            let _ = write!(fills, r#"<path d="{data}" fill="{}"/>"#, self.colours.of_step(step));

            let has_room = |&&[x, y]: &&[f64; 2]| {
                (left + 20.0..right - 20.0).contains(&x)
                    && (top + 10.0..bottom - 10.0).contains(&y)
                    && taken.iter().all(|other| (other[0] - x).abs() > 42.0 || (other[1] - y).abs() > 16.0)
            };
            let room: Vec<_> = loops.iter().flatten().filter(has_room).collect();
            // Labels would hide a map of many islands.
            if let Some(&&place) = room.get(room.len() / 2).filter(|_| loops.len() == 1) {
                let _ = write!(labels, r#"<text x="{}" y="{}">{text}</text>"#, short(place[0]), short(place[1] + 4.0));
                taken.push(place);
            }
        }
        let lines = r##"stroke="#fff" stroke-width="0.5" stroke-opacity="0.7""##;
        let halo = r##"fill="#111" stroke="#fff" stroke-width="2.5" paint-order="stroke" font-size="11""##;
        self.clipped(grid, &format!(r#"<g {lines}>{fills}</g><g {halo} text-anchor="middle">{labels}</g>"#))
    }

    fn trace(&self, points: &[[f64; 3]], thickness: f64) -> String {
        let steps = self.colours.steps();
        let middle = (self.colours.edges[0].0 + self.colours.edges[steps].0) / 2.0;
        let extremity = |value: f64| if value.is_nan() { -1.0 } else { (value - middle).abs() };
        let gap = [f64::NAN; 2];
        // The points of each colour, of grey, and of the outline under them all.
        let mut paths = vec![Vec::new(); steps + 2];
        for run in points.split(|point| !point[0].is_finite()) {
            // Each point's colour reaches half way to its neighbours.
            let Some(mut from) = run.first().map(|first| self.place(first)) else { continue };
            let mut value = f64::NAN;
            paths[steps + 1].extend([gap, from]);
            for (index, point) in run.iter().enumerate() {
                value = if extremity(point[2]) > extremity(value) { point[2] } else { value };
                let [here, next] = [point, run.get(index + 1).unwrap_or(point)].map(|end| self.place(end));
                let to = [0, 1].map(|axis| (here[axis] + next[axis]) / 2.0);
                if index + 1 == run.len() || (to[0] - from[0]).abs().max((to[1] - from[1]).abs()) >= SHORTEST_DASH {
                    let path = &mut paths[if value.is_nan() { steps } else { self.colours.step_of(value) }];
                    if path.last() != Some(&from) {
                        path.extend([gap, from]);
                    }
                    path.extend([here, to]);
                    paths[steps + 1].extend([here, to]);
                    (from, value) = (to, f64::NAN);
                }
            }
        }
        let layer = |(index, points): (usize, &Vec<[f64; 2]>)| match index.checked_sub(steps) {
            Some(1) => stroke(&pen::lines(points), "#6b7280", thickness + 0.8, ""),
            Some(_) => stroke(&pen::lines(points), GREY, thickness, ""),
            None => stroke(&pen::lines(points), &self.colours.of_step(index), thickness, ""),
        };
        let layers: String =
            paths.iter().enumerate().rev().filter(|(_, points)| !points.is_empty()).map(layer).collect();
        format!(r#"<g stroke-linecap="butt">{layers}</g>"#)
    }
}
