//! The controller image, read in place. `docs/image-format.md` gives its bytes.

use serde::{Deserialize, Serialize};

use crate::envelope::Envelope;
pub use crate::envelope::Error;
use crate::schedule::Schedule;
use crate::table::Table;

/// The image's magic and version.
pub const FORMAT: Envelope = Envelope { magic: *b"MELT", version: 1 };

/// A file that an image was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source<'a> {
    /// Its name, in UTF-8.
    pub name: &'a [u8],
    /// Its length in bytes.
    pub length: u64,
    /// The CRC-32 of its bytes.
    pub checksum: u32,
}

/// What the machine's laser can do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The least power other than 0, W.
    pub least_power: f32,
    /// W.
    pub most_power: f32,
    /// The fastest change of power, W/s. It may be infinite.
    pub slew: f32,
    /// Powers are multiples of this, W, unless it is 0.
    pub step: f32,
    /// The delay from a command to the light, µs.
    pub latency_us: u32,
}

impl Limits {
    pub(crate) fn are_sound(&self) -> bool {
        let powers = 0.0..=self.most_power;
        self.most_power.is_finite()
            && powers.contains(&self.least_power)
            && powers.contains(&self.step)
            && self.slew > 0.0
    }
}

/// A planned job. Its large parts stay where they are, in flash for instance.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image<'a> {
    /// The job file.
    #[serde(borrow)]
    pub job: Source<'a>,
    /// The machine program whose tracks the schedule numbers, if the job had one.
    pub program: Option<Source<'a>>,
    /// What no command exceeds.
    pub limits: Limits,
    /// The planned power.
    pub schedule: Schedule<'a>,
    /// The forward map in real-time form. Without it, power is not corrected for speed.
    pub table: Option<Table<'a>>,
    /// The forward map in exact form, for [`crate::posterior`]. It is empty in a real-time image.
    pub posterior: &'a [u8],
}

impl<'a> Image<'a> {
    /// Checks an image, in time proportional to its length. Bytes after its end are ignored.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        match postcard::take_from_bytes::<Self>(FORMAT.open(bytes)?) {
            Ok((image, [])) if image.is_sound() => Ok(image),
            _ => Err(Error::Malformed),
        }
    }

    fn is_sound(&self) -> bool {
        self.limits.are_sound() && self.schedule.is_sound() && self.table.as_ref().is_none_or(Table::is_sound)
    }
}
