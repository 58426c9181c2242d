//! What the network is told about a place and a time. Every feature is of order 1.

use serde::{Deserialize, Serialize};

use super::{Build, Moment};

/// The most features of any set.
pub const MOST_FEATURES: usize = 24;

/// A set of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Features {
    /// The paper's nine, of which the last five are 0 in the substrate.
    Paper,
    /// The same nine everywhere, and fifteen that resolve the pool, the switching of the beam and the edges.
    Extended,
}

impl Features {
    /// The network's inputs. The paper's nine are followed by zeros, up to a multiple of 8.
    pub const fn inputs(self) -> usize {
        match self {
            Self::Paper => 16,
            Self::Extended => MOST_FEATURES,
        }
    }

    /// The features at a place, in metres. `energy` runs from -1 to 1 over the trained range.
    #[inline(always)]
    pub fn at(self, build: &Build, moment: &Moment, energy: f32, [x, z]: [f32; 2]) -> [f32; MOST_FEATURES] {
        let [beam_x, top] = moment.beam;
        let (per_length, per_height) = (2.0 / build.length(), 2.0 / (build.height() + build.depth));
        let across = (x - build.centre()) * per_length;
        let fixed =
            [energy / 2.0, across, (z + build.depth) * per_height - 1.0, moment.time * (2.0 / build.duration()) - 1.0];
        let of_beam = [
            (beam_x - build.centre()) * per_length,
            top * per_height - 1.0,
            (x - beam_x) * per_length,
            (z - top) * per_height + 1.0,
            moment.layer * (2.0 / f32::from(build.layers)) - 1.0,
        ];
        let mut features = [0.0; MOST_FEATURES];
        features[..4].copy_from_slice(&fixed);
        if (self == Self::Extended) | (z > 0.0) {
            features[4..9].copy_from_slice(&of_beam);
        }
        if self == Self::Extended {
            features[9..].copy_from_slice(&local(build, moment, across, [x, z]));
        }
        features
    }
}

/// Lengths are in units of [`Build::scale`], and times in those that the beam takes to cross it.
#[inline(always)]
fn local(build: &Build, moment: &Moment, across: f32, [x, z]: [f32; 2]) -> [f32; 15] {
    let per_scale = 1.0 / build.scale();
    let behind = (moment.beam[0] - x) * moment.direction * per_scale;
    let behind_front = behind + build.lead * per_scale;
    let below = ((moment.beam[1] - z) * per_scale).max(0.0);
    let (lit, dark) = (moment.lit * (build.speed * per_scale), moment.dark * (build.speed * per_scale));
    let inside_end = (1.0 - across.abs()) * (build.length() / 2.0 * per_scale);
    [
        step(behind, 1.5),
        step(behind_front, 1.0),
        step(behind + dark, 6.0),
        decay(below, 1.0),
        decay(below, 5.0),
        step(below - build.layer_height * per_scale, 0.5),
        decay(lit, 2.0),
        decay(dark, 1.5),
        decay(dark, 20.0),
        decay(behind_front.max(0.0).min(lit) + dark, 1.0),
        decay(behind * behind + below * below + 4.0 * dark, 6.0),
        step(z * per_scale, 2.0),
        step(inside_end, 2.0),
        decay(moment.layer - 1.0, 3.0),
        across * moment.direction,
    ]
}

/// From -1.5 to 1.5: steep within `knee` of 0, and level far from it.
#[inline(always)]
fn step(value: f32, knee: f32) -> f32 {
    1.5 * value / (value.abs() + knee)
}

/// From 2 at 0 down to -1, and half way at `knee`.
#[inline(always)]
fn decay(value: f32, knee: f32) -> f32 {
    3.0 * knee / (value + knee) - 1.0
}
