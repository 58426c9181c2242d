//! Circular and helical moves.

use std::f64::consts::TAU;

use crate::formats::program::path::distance;
use crate::formats::program::text::fixed;
use crate::{Error, Result};

/// mm. How far a chord may lie from its arc.
const SAG: f64 = 0.002;
/// mm. How much an arc's two radii may differ through the rounding of its words.
const RADIUS_SLACK: f64 = 0.03;
const MOST_CHORDS_A_TURN: f64 = 4096.0;

/// How a program gives an arc's centre, in mm.
pub enum Centre {
    /// In the arc's plane.
    At([f64; 2]),
    /// Negative for more than half a turn.
    Radius(f64),
}

/// An arc in mm. Its radius and its height change evenly from end to end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arc {
    /// The plane's two axes, then the one across it.
    pub axes: [usize; 3],
    pub centre: [f64; 2],
    /// Radians, counter-clockwise.
    pub sweep: f64,
    start_angle: f64,
    radii: [f64; 2],
    heights: [f64; 2],
}

impl Arc {
    /// The arc that goes round `turns` times, counting the last part of a turn as one.
    pub fn new(
        [from, to]: [[f64; 3]; 2],
        axes: [usize; 3],
        centre: Centre,
        clockwise: bool,
        turns: f64,
    ) -> Result<Self> {
        let [start, end] = [from, to].map(|point| [point[axes[0]], point[axes[1]]]);
        let along = [end[0] - start[0], end[1] - start[1]];
        let chord = along[0].hypot(along[1]);
        let centre = match centre {
            Centre::At(centre) => centre,
            Centre::Radius(_) if chord < 1e-7 => return Err(Error::input("a full circle needs I and J, not R")),
            Centre::Radius(radius) if chord / 2.0 > radius.abs() + RADIUS_SLACK / 2.0 => {
                let [radius, chord] = [radius.abs(), chord].map(|length| fixed(length, 4));
                return Err(Error::input(format!("an arc of radius {radius} mm cannot span {chord} mm")));
            }
            Centre::Radius(radius) => {
                let side = if clockwise == (radius > 0.0) { -1.0 } else { 1.0 };
                let left = side * (radius * radius - chord * chord / 4.0).max(0.0).sqrt() / chord;
                [start[0] + along[0] / 2.0 - left * along[1], start[1] + along[1] / 2.0 + left * along[0]]
            }
        };
        let radii = [start, end].map(|point| (point[0] - centre[0]).hypot(point[1] - centre[1]));
        if radii[0].min(radii[1]) < 1e-6 || (radii[0] - radii[1]).abs() > RADIUS_SLACK.max(radii[0] / 1e3).min(0.5) {
            let [first, second] = radii.map(|radius| fixed(radius, 4));
            return Err(Error::input(format!(
                "this is no arc: its centre is {first} mm from its start and {second} mm from its end"
            )));
        }
        let [start_angle, end_angle] = [start, end].map(|point| (point[1] - centre[1]).atan2(point[0] - centre[0]));
        let sense = if clockwise { -1.0 } else { 1.0 };
        let angle = (sense * (end_angle - start_angle)).rem_euclid(TAU);
        let sweep = sense * (if angle * radii[0] < 1e-7 { TAU } else { angle } + TAU * (turns - 1.0));
        Ok(Self { axes, centre, sweep, start_angle, radii, heights: [from[axes[2]], to[axes[2]]] })
    }

    pub fn radius(&self) -> f64 {
        self.radii[0]
    }

    pub fn length(&self) -> f64 {
        let [first, second] = self.radii;
        distance([0.0, self.heights[0], first], [self.sweep * (first + second) / 2.0, self.heights[1], second])
    }

    /// How many equal chords follow it closely.
    pub fn chords(&self) -> usize {
        let angle = (8.0 * SAG / self.radii[0]).sqrt().clamp(TAU / MOST_CHORDS_A_TURN, TAU / 16.0);
        (self.sweep.abs() / angle - 1e-9).ceil().max(1.0) as usize
    }

    /// The point a `fraction` of its length along.
    pub fn point(&self, fraction: f64) -> [f64; 3] {
        // Where rounded words leave the radius growing, each degree is longer than the last.
        let [first, second] = self.radii;
        let growth = self.sweep.powi(2) * (second * second - first * first) / (4.0 * self.length().powi(2));
        let fraction = fraction + growth * fraction * (1.0 - fraction);
        let between = |[start, end]: [f64; 2]| start + fraction * (end - start);
        let (sine, cosine) = libm::sincos(self.start_angle + fraction * self.sweep);
        let mut point = [between(self.heights); 3];
        point[self.axes[0]] = self.centre[0] + between(self.radii) * cosine;
        point[self.axes[1]] = self.centre[1] + between(self.radii) * sine;
        point
    }
}
