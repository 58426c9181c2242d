//! The schedule's records. They have fixed sizes, so that any one can be read in place.

/// A piece of a track that lasts until the next record begins. A track's last record only marks its end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Segment {
    /// When it begins, µs from the start of the job at planned speed.
    pub time_us: u64,
    /// Where it begins, µm along its track.
    pub distance_um: u32,
    /// The forward map's third input where it begins, linear to the next record's.
    pub state: f32,
    /// W at its start and end, linear between.
    pub power: [f32; 2],
    /// m/s at its start and end, linear between.
    pub speed: [f32; 2],
}

/// A run from a beam-on to the next beam-off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Track {
    /// When it begins, µs.
    pub time_us: u64,
    /// The index of its first segment.
    pub first: u32,
    /// One more than the index of its end mark.
    pub end: u32,
    /// From 1.
    pub layer: u32,
}

/// A stop with the beam on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dwell {
    /// The track's number, from 1.
    pub track: u32,
    /// µm along the track.
    pub distance_um: u32,
    /// When it begins and ends, µs.
    pub time_us: [u64; 2],
}

/// A record as little-endian words.
pub type Words<const N: usize> = [[u8; 4]; N];

#[inline]
fn long(low: [u8; 4], high: [u8; 4]) -> u64 {
    u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << 32
}

fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

impl Segment {
    /// The longest segment, µs. Up to here an `f32` counts every microsecond.
    pub const LONGEST_US: u64 = 1 << 24;

    #[inline]
    pub(super) fn read(words: &Words<8>) -> Self {
        let float = f32::from_le_bytes;
        Self {
            time_us: long(words[0], words[1]),
            distance_um: u32::from_le_bytes(words[2]),
            state: float(words[3]),
            power: [float(words[4]), float(words[5])],
            speed: [float(words[6]), float(words[7])],
        }
    }

    /// As stored.
    pub fn words(&self) -> Words<8> {
        let [low, high] = halves(self.time_us);
        let ([p, q], [u, v]) = (self.power.map(f32::to_bits), self.speed.map(f32::to_bits));
        [low, high, self.distance_um, self.state.to_bits(), p, q, u, v].map(u32::to_le_bytes)
    }
}

impl Track {
    #[inline]
    pub(super) fn read(words: &Words<5>) -> Self {
        let word = u32::from_le_bytes;
        Self { time_us: long(words[0], words[1]), first: word(words[2]), end: word(words[3]), layer: word(words[4]) }
    }

    /// As stored.
    pub fn words(&self) -> Words<5> {
        let [low, high] = halves(self.time_us);
        [low, high, self.first, self.end, self.layer].map(u32::to_le_bytes)
    }
}

impl Dwell {
    /// How far a position is from it. Another track is as far as can be.
    #[inline]
    pub(crate) fn gap_um(&self, track: u32, distance_um: u32) -> u32 {
        if self.track == track { self.distance_um.abs_diff(distance_um) } else { u32::MAX }
    }

    #[inline]
    pub(super) fn read(words: &Words<6>) -> Self {
        Self {
            track: u32::from_le_bytes(words[0]),
            distance_um: u32::from_le_bytes(words[1]),
            time_us: [long(words[2], words[3]), long(words[4], words[5])],
        }
    }

    /// As stored.
    pub fn words(&self) -> Words<6> {
        let [[a, b], [c, d]] = self.time_us.map(halves);
        [self.track, self.distance_um, a, b, c, d].map(u32::to_le_bytes)
    }
}
