//! A wall built layer by layer, seen as a section along its track.

use serde::{Deserialize, Serialize};

/// A place this near a face, in layer heights, counts as on it.
const ON_FACE: f32 = 2e-3;

/// The section and the beam's path. `x` runs along the track, and the substrate's top face is `z = 0`.
///
/// Each layer is one pass at constant speed and then a dwell with the beam off. The first starts at time 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// The substrate's least and greatest `x`, m.
    pub substrate: [f32; 2],
    /// The substrate's depth, m.
    pub depth: f32,
    /// Where the first pass starts and ends, m.
    pub track: [f32; 2],
    /// Whether even layers run the other way.
    pub alternates: bool,
    /// How many.
    pub layers: u16,
    /// m.
    pub layer_height: f32,
    /// m/s.
    pub speed: f32,
    /// s.
    pub dwell: f32,
    /// How far ahead of the beam material appears, m.
    pub lead: f32,
    /// The beam's σ, m.
    pub sigma: f32,
}

/// The state of a [`Build`] at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// s.
    pub time: f32,
    /// The layer being built or last built, from 1.
    pub layer: f32,
    /// 1 if this layer runs towards `+x`, otherwise -1.
    pub direction: f32,
    /// Where the beam is or went off: its `x`, and the top of the layer, m.
    pub beam: [f32; 2],
    /// How long the beam has been on in this layer, s.
    pub lit: f32,
    /// How long it has been off since, s.
    pub dark: f32,
}

impl Build {
    /// The track's length, m.
    #[inline]
    pub fn length(&self) -> f32 {
        (self.track[1] - self.track[0]).abs()
    }

    /// The track's middle, m.
    #[inline]
    pub fn centre(&self) -> f32 {
        (self.track[0] + self.track[1]) / 2.0
    }

    /// The finished wall's height, m.
    #[inline]
    pub fn height(&self) -> f32 {
        f32::from(self.layers) * self.layer_height
    }

    /// How long the beam is on in each layer, s.
    #[inline]
    pub fn pass(&self) -> f32 {
        self.length() / self.speed
    }

    /// From the start of one layer to that of the next, s.
    #[inline]
    pub fn period(&self) -> f32 {
        self.pass() + self.dwell
    }

    /// To the end of the last dwell, s.
    #[inline]
    pub fn duration(&self) -> f32 {
        f32::from(self.layers) * self.period()
    }

    /// The length over which temperature changes near the beam, m.
    #[inline]
    pub fn scale(&self) -> f32 {
        self.sigma.max(self.layer_height)
    }

    /// The state at `time` seconds.
    #[inline(always)]
    pub fn moment(&self, time: f32) -> Moment {
        let finished = floor(crate::bound(time / self.period(), 0.0, f32::from(self.layers) - 1.0));
        let elapsed = (time - finished * self.period()).max(0.0);
        let lit = elapsed.min(self.pass());
        let reversed = (self.track[1] < self.track[0]) != (self.alternates & (finished > 2.0 * floor(finished / 2.0)));
        let direction = if reversed { -1.0 } else { 1.0 };
        let layer = finished + 1.0;
        let x = self.centre() + direction * (lit * self.speed - self.length() / 2.0);
        Moment { time, layer, direction, beam: [x, layer * self.layer_height], lit, dark: elapsed - lit }
    }

    /// Whether there is material at a place, its faces included.
    #[inline]
    pub fn holds(&self, moment: &Moment, [x, z]: [f32; 2]) -> bool {
        let slack = ON_FACE * self.layer_height;
        if z <= slack {
            return z >= -self.depth - slack && x >= self.substrate[0] - slack && x <= self.substrate[1] + slack;
        }
        let reached = (x - moment.beam[0]) * moment.direction <= self.lead + slack;
        let top = if reached { moment.beam[1] } else { moment.beam[1] - self.layer_height };
        (x - self.centre()).abs() <= self.length() / 2.0 + slack && z <= top + slack
    }

    pub(super) fn is_sound(&self) -> bool {
        let [left, right] = self.substrate;
        let sizes = [right - left, self.depth, self.length(), self.height(), self.speed, self.sigma, self.duration()];
        sizes.iter().all(|size| size.is_normal() && *size > 0.0)
            && [self.dwell, self.lead].iter().all(|size| (0.0..f32::INFINITY).contains(size))
            && self.track.iter().all(|end| (left..=right).contains(end))
    }
}

/// For 0 to 2²³, where adding 2²³ rounds to a whole number. Unlike a cast, it joins a vector loop.
#[inline(always)]
fn floor(value: f32) -> f32 {
    let nearest = value + 8_388_608.0 - 8_388_608.0;
    if nearest > value { nearest - 1.0 } else { nearest }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Three layers of 1 mm, from 5 to 15 mm and back, each 2 s on and 3 s off.
    pub const WALL: Build = Build {
        substrate: [0.0, 0.02],
        depth: 0.004,
        track: [0.005, 0.015],
        alternates: true,
        layers: 3,
        layer_height: 0.001,
        speed: 0.005,
        dwell: 3.0,
        lead: 0.0015,
        sigma: 0.0005,
    };

    #[test]
    fn the_beam_follows_its_path() {
        // Time, then layer, direction, x in mm, seconds lit and seconds dark.
        for (time, expected) in [
            (0.0, [1.0, 1.0, 5.0, 0.0, 0.0]),
            (1.0, [1.0, 1.0, 10.0, 1.0, 0.0]),
            (4.0, [1.0, 1.0, 15.0, 2.0, 2.0]),
            (5.5, [2.0, -1.0, 12.5, 0.5, 0.0]),
            (15.0, [3.0, 1.0, 15.0, 2.0, 3.0]),
        ] {
            let moment = WALL.moment(time);
            let found = [moment.layer, moment.direction, 1e3 * moment.beam[0], moment.lit, moment.dark];
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{time} s: {found:?}");
        }
    }

    #[test]
    fn material_appears_ahead_of_the_beam() {
        // The second layer is running towards -x, with the beam at 12.5 mm and the front at 11 mm.
        let holds = |x: f32, z: f32| WALL.holds(&WALL.moment(5.5), [x / 1e3, z / 1e3]);
        assert!(holds(11.1, 2.0) && holds(15.0, 2.0) && holds(5.0, 1.0) && holds(0.0, -4.0) && holds(20.0, 0.0));
        assert!(!holds(10.9, 1.1) && !holds(12.0, 2.1) && !holds(15.1, 0.5) && !holds(1.0, -4.1));
        assert!(!holds(f32::NAN, 0.0) && !holds(10.0, f32::NAN));
    }
}
