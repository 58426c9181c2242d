//! One programmed move.

use super::arc::{Arc, Centre};
use super::modes::Modes;
use crate::formats::program::path::distance;
use crate::{Error, Result};

/// The axes' letters, in the order of a [`Position`].
pub const AXES: [u8; 10] = *b"XYZABCUVWE";
/// The index of E.
pub const WIRE: usize = 9;
const MOST_TURNS: f64 = 1000.0;

/// Every axis, in mm or degrees.
pub type Position = [f64; 10];

/// The number after each letter on a line, from A to Z. Whatever uses one takes it out.
#[derive(Default)]
pub struct Words([Option<f64>; 26]);

impl Words {
    pub fn slot(&mut self, letter: u8) -> &mut Option<f64> {
        &mut self.0[usize::from(letter - b'A')]
    }

    pub fn take(&mut self, letter: u8) -> Option<f64> {
        self.slot(letter).take()
    }

    /// A letter that nothing has taken.
    pub fn left(&self) -> Option<u8> {
        self.0.iter().position(Option::is_some).map(|index| b'A' + index as u8)
    }
}

impl Modes {
    /// mm or degrees in a unit of `axis`, and whether its words are increments.
    pub fn of_axis(&self, axis: usize) -> (f64, bool) {
        (
            if (3..6).contains(&axis) { 1.0 } else { self.scale },
            if axis == WIRE { self.relative_wire } else { self.relative },
        )
    }
}

/// One programmed move.
#[derive(Clone, Copy, Debug)]
pub struct Motion {
    pub from: Position,
    pub to: Position,
    pub arc: Option<Arc>,
    /// mm/min. A rapid has none.
    pub feed: Option<f64>,
}

/// X, Y and Z.
pub fn point(position: &Position) -> [f64; 3] {
    [position[0], position[1], position[2]]
}

impl Motion {
    /// The move that `modes` make of `words`, of which it takes the arc's.
    pub fn new(from: Position, to: Position, modes: &Modes, feed: Option<f64>, words: &mut Words) -> Result<Self> {
        let code = modes.motion.ok_or_else(|| Error::input("axes move before any G0, G1, G2 or G3"))?;
        if code == 0 {
            return Ok(Self { from, to, arc: None, feed: None });
        }
        let feed =
            Some(feed.filter(|feed| *feed > 0.0).ok_or_else(|| Error::input("this move has no feed: give F above 0"))?);
        if code == 1 {
            return Ok(Self { from, to, arc: None, feed });
        }
        let offsets = modes.plane.map(|axis| words.take(b'I' + axis as u8));
        let centre = match (words.take(b'R'), offsets) {
            (_, [_, _, Some(across)]) if across != 0.0 => {
                return Err(Error::input("the arc's centre is out of its plane; see G17, G18 and G19"));
            }
            (Some(radius), [None, None, _]) => Centre::Radius(radius * modes.scale),
            (Some(_), _) | (None, [None, None, _]) => {
                return Err(Error::input("an arc needs either R or its centre (I, J, K)"));
            }
            (None, [None, ..] | [_, None, _]) if modes.absolute_centres => {
                return Err(Error::input("in G90.1 an arc needs both words of its centre"));
            }
            (None, _) => Centre::At([0, 1].map(|index| {
                offsets[index].unwrap_or(0.0) * modes.scale
                    + if modes.absolute_centres { 0.0 } else { from[modes.plane[index]] }
            })),
        };
        let turns = words.take(b'P').unwrap_or(1.0);
        if turns.fract() != 0.0 || !(1.0..=MOST_TURNS).contains(&turns) {
            return Err(Error::input(format!(
                "P on an arc must be a whole number of turns, from 1 to the limit of {MOST_TURNS}"
            )));
        }
        let arc = Arc::new([point(&from), point(&to)], modes.plane, centre, code == 2, turns)?;
        Ok(Self { from, to, arc: Some(arc), feed })
    }

    /// mm, of the beam's path.
    pub fn length(&self) -> f64 {
        self.arc.map_or_else(|| distance(point(&self.from), point(&self.to)), |arc| arc.length())
    }

    /// s. If only other axes move, the feed is theirs.
    pub fn duration(&self) -> f64 {
        let others = || (3..AXES.len()).map(|axis| (self.to[axis] - self.from[axis]).powi(2)).sum::<f64>().sqrt();
        let travel = Some(self.length()).filter(|length| *length > 0.0).unwrap_or_else(others);
        self.feed.map_or(0.0, |feed| travel / (feed / 60.0))
    }

    /// Every axis a `fraction` of the way through.
    pub fn at(&self, fraction: f64) -> Position {
        if fraction == 1.0 {
            return self.to;
        }
        let mut position: Position =
            std::array::from_fn(|axis| self.from[axis] + fraction * (self.to[axis] - self.from[axis]));
        if let Some(arc) = &self.arc {
            position[..3].copy_from_slice(&arc.point(fraction));
        }
        position
    }
}
