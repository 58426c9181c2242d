//! A virtual thermocouple: the temperature network, read in place from its image.
//!
//! `docs/field.md` gives the image's bytes.

mod build;
mod features;
mod layers;

use serde::{Deserialize, Serialize};

pub use build::{Build, Moment};
pub use features::{Features, MOST_FEATURES};
pub use layers::{MOST_DEPTH, MOST_WIDTH, Shape, WIDTH_STEP};

use crate::envelope::{Envelope, Error};

/// The image's magic and version.
pub const FORMAT: Envelope = Envelope { magic: *b"MMNN", version: 1 };

/// Where and when a temperature is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Query {
    /// The input energy over the nominal one.
    pub energy: f32,
    /// `x` and `z`, m.
    pub place: [f32; 2],
    /// From the start of the first layer, s.
    pub time: f32,
}

/// Why there is no temperature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// An input is outside the trained range, or is not a number.
    Untrained,
    /// There is no material at that place at that time.
    Empty,
    /// The image's numbers give no finite temperature.
    Unsound,
}

/// All of a network but its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// What it models.
    pub build: Build,
    /// Its size.
    pub shape: Shape,
    /// The least and the most that it was trained on: energy, `x` (m), `z` (m) and time (s).
    pub ranges: [[f32; 2]; 4],
    /// The temperature is `offset + gain × output`, K.
    pub offset: f32,
    /// K.
    pub gain: f32,
    /// The melt pool is everything at or above this, K.
    pub liquidus: f32,
}

impl Header {
    /// The network's inputs, whether or not there is material there.
    #[inline(always)]
    pub fn features(&self, moment: &Moment, energy: f32, place: [f32; 2]) -> [f32; MOST_FEATURES] {
        let [least, most] = self.ranges[0];
        let energy = (2.0 * energy - least - most) * (1.0 / (most - least));
        self.shape.features.at(&self.build, moment, energy, place)
    }

    /// Whether every input is in its trained range, to rounding.
    pub fn covers(&self, query: &Query) -> bool {
        let inputs = [query.energy, query.place[0], query.place[1], query.time];
        inputs.iter().zip(self.ranges).all(|(input, [least, most])| {
            let slack = 1e-5 * least.abs().max(most.abs());
            (least - slack..=most + slack).contains(input)
        })
    }

    fn is_sound(&self) -> bool {
        self.build.is_sound()
            && self.shape.is_sound()
            && self.ranges.iter().all(|[least, most]| (0.0..f32::INFINITY).contains(&(most - least)))
            && self.ranges[0][0] < self.ranges[0][1]
            && [self.offset, self.gain, self.liquidus].iter().all(|kelvin| (0.0..f32::INFINITY).contains(kelvin))
    }
}

/// A trained network. Its parameters stay where they are, in flash for instance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network<'a> {
    /// What it models, and its size.
    pub header: Header,
    /// Little-endian `f32`, in the order that [`Shape`] gives.
    pub parameters: &'a [u8],
}

impl<'a> Network<'a> {
    /// Checks an image, in time proportional to its length. Bytes after its end are ignored.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        match postcard::take_from_bytes::<Self>(FORMAT.open(bytes)?) {
            Ok((network, [])) if network.is_sound() => Ok(network),
            _ => Err(Error::Malformed),
        }
    }

    /// The temperature in kelvin. It never extrapolates, and takes about 2.4 kB of stack.
    pub fn temperature(&self, query: &Query) -> Result<f32, Refusal> {
        let header = &self.header;
        if !header.covers(query) {
            return Err(Refusal::Untrained);
        }
        let moment = header.build.moment(query.time);
        if !header.build.holds(&moment, query.place) {
            return Err(Refusal::Empty);
        }
        let output = header.shape.evaluate(self.parameters, &header.features(&moment, query.energy, query.place));
        output.map(|output| header.offset + header.gain * output).filter(|t| t.is_finite()).ok_or(Refusal::Unsound)
    }

    /// The weights and biases.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f32> + use<'a> {
        self.parameters.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes))
    }

    fn is_sound(&self) -> bool {
        self.header.is_sound()
            && self.parameters.len() == 4 * self.header.shape.parameters()
            && self.values().all(f32::is_finite)
    }
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    const HEADER: Header = Header {
        build: build::tests::WALL,
        shape: Shape { features: Features::Paper, depth: 1, width: 32 },
        ranges: [[0.8, 1.2], [0.0, 0.02], [-0.004, 0.003], [0.0, 15.0]],
        offset: 500.0,
        gain: 100.0,
        liquidus: 1700.0,
    };

    /// One unit is live: the output is `2 hard_swish(4 × energy feature + 0.5) + 1`.
    fn one_unit() -> Vec<u8> {
        let mut values = [0.0_f32; 17 * 32 + 33];
        (values[19], values[16 * 32 + 19], values[17 * 32 + 19], values[17 * 32 + 32]) = (4.0, 0.5, 2.0, 1.0);
        values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    #[test]
    fn gives_the_closed_form_and_refuses_what_it_does_not_know() {
        let parameters = one_unit();
        let network = Network { header: HEADER, parameters: &parameters };
        let query = Query { energy: 1.1, place: [0.01, 0.0005], time: 1.0 };
        // The feature is 0.25, and hard_swish(1.5) is 1.125.
        assert!((network.temperature(&query).unwrap() - 825.0).abs() < 1e-3);
        assert_eq!(network.temperature(&Query { time: 0.5, ..query }), Err(Refusal::Empty));
        for query in [Query { energy: 1.21, ..query }, Query { time: 15.1, ..query }, Query { time: f32::NAN, ..query }]
        {
            assert_eq!(network.temperature(&query), Err(Refusal::Untrained));
        }
    }

    #[test]
    fn refuses_an_image_that_breaks_a_rule() {
        let opens = |header, parameters: &[u8]| {
            let mut buffer = [0; 4096];
            let body = postcard::to_slice(&Network { header, parameters }, &mut buffer).unwrap();
            Network::open(&FORMAT.seal(body).collect::<Vec<_>>()).is_ok()
        };
        let good = one_unit();
        assert!(opens(HEADER, &good));
        assert!(!opens(HEADER, &good[4..]));
        assert!(!opens(HEADER, &[&f32::NAN.to_le_bytes(), &good[4..]].concat()));
        assert!(!opens(Header { shape: Shape { depth: usize::MAX, ..HEADER.shape }, ..HEADER }, &good));
        assert!(!opens(Header { build: Build { speed: 0.0, ..HEADER.build }, ..HEADER }, &good));
        assert!(!opens(Header { ranges: [[1.0; 2]; 4], ..HEADER }, &good));
    }
}
