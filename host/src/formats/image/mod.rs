//! Controller images: written from a plan, read, described, and spelt for a toolchain.

pub(crate) mod course;
mod describe;
mod map;
mod records;
pub mod text;

use std::path::Path;

use meltmap_core::controller::{Controller, Settings};
use meltmap_core::envelope::{self, OVERHEAD_BYTES};
use meltmap_core::image::{self, FORMAT, Image};

use course::{Leg, millionths};
pub use describe::{Description, Section, describe};
pub use map::Map;
use records::Records;

use super::files;
use crate::process::goal::Limits;
use crate::process::{Schedule, Toolpath};
use crate::{Error, Result};

/// An image's first bytes.
pub const MAGIC: [u8; 4] = FORMAT.magic;
const MOST_BYTES: u64 = 1000 * files::MEGABYTE;

/// A file that an image is made from.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Source {
    /// Without its folder.
    pub name: String,
    /// Its length.
    pub bytes: u64,
    /// As zip and `crc32` give it.
    pub crc32: u32,
}

impl Source {
    /// Identifies a file by its name and contents.
    pub fn new(path: impl AsRef<Path>, contents: &[u8]) -> Self {
        let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { name, bytes: contents.len() as u64, crc32: envelope::checksum(contents) }
    }

    fn stored(&self) -> image::Source<'_> {
        image::Source { name: self.name.as_bytes(), length: self.bytes, checksum: self.crc32 }
    }
}

/// Everything in an image besides its schedule.
#[derive(Clone, Debug)]
pub struct Recipe<'a> {
    /// The least and most power, W.
    pub power: [f64; 2],
    /// The slew, latency and power step.
    pub limits: Limits,
    /// The job file.
    pub job: Source,
    /// The machine program, if the job has one.
    pub program: Option<Source>,
    /// Without it, the controller does not correct power for speed.
    pub map: Option<&'a Map>,
}

impl Recipe<'_> {
    /// The image of a straight track.
    pub fn track(&self, schedule: &Schedule) -> Result<Vec<u8>> {
        self.image(&Leg::of_schedule(schedule))
    }

    /// The image of a planned part. `states` has the map's third input for each move, or is empty if it has none.
    pub fn part(&self, toolpath: &Toolpath, states: &[f64]) -> Result<Vec<u8>> {
        self.part_with_shares(toolpath, states, &[])
    }

    /// The same, with the share of the map's speed correction that each move gets. Past their end it is 1.
    pub fn part_with_shares(&self, toolpath: &Toolpath, states: &[f64], shares: &[f64]) -> Result<Vec<u8>> {
        if states.len() != toolpath.moves.len() && (!states.is_empty() || self.map.is_some_and(Map::has_state)) {
            return Err(Error::Failed("an image needs one state for each move of its toolpath".into()));
        }
        let mut legs = Leg::of_toolpath(toolpath, states);
        legs.iter_mut().zip(shares).for_each(|(leg, share)| leg.correction = *share);
        self.image(&legs)
    }

    fn image(&self, legs: &[Leg]) -> Result<Vec<u8>> {
        let records = Records::new(legs)?;
        let limits = image::Limits {
            least_power: self.power[0] as f32,
            most_power: self.power[1] as f32,
            slew: self.limits.slew.unwrap_or(f64::INFINITY) as f32,
            step: self.limits.power_step.unwrap_or(0.0) as f32,
            latency_us: u32::try_from(millionths(self.limits.latency))
                .map_err(|_| Error::input("the latency is over an image's limit of 4,294 s"))?,
        };
        let image = Image {
            job: self.job.stored(),
            program: self.program.as_ref().map(Source::stored),
            limits,
            schedule: records.schedule(),
            table: self.map.map(Map::table),
            posterior: self.map.map_or(&[], Map::posterior),
        };
        if Controller::new(&image, Settings::with_ceiling(limits.most_power)).is_none() {
            return Err(Error::input("no power lies within the power range, power step and slew limit"));
        }
        let bytes = encode(&image)?;
        open(&bytes).map_err(|error| Error::Failed(format!("the plan has no valid image: {error}")))?;
        Ok(bytes)
    }
}

/// An image's bytes, whether or not they are sound.
pub fn encode(image: &Image<'_>) -> Result<Vec<u8>> {
    let body = postcard::to_stdvec(image).map_err(|error| Error::Failed(error.to_string()))?;
    if body.len() as u64 > MOST_BYTES {
        return Err(Error::input(format!("the image would take {} bytes, but the limit is {MOST_BYTES}", body.len())));
    }
    Ok(FORMAT.seal(&body).collect())
}

/// Checks that `bytes` are one whole image.
pub fn open(bytes: &[u8]) -> Result<Image<'_>> {
    let refuse = |cause: String| Error::input(format!("this is not a usable controller image: {cause}"));
    let body = FORMAT.open(bytes).map_err(|error| refuse(error.to_string()))?;
    match bytes.len() - body.len() - OVERHEAD_BYTES {
        0 => Image::open(bytes).map_err(|error| refuse(error.to_string())),
        extra => Err(refuse(format!("{extra} bytes follow its end"))),
    }
}

/// Reads and checks an image file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = files::read(path, MOST_BYTES)?;
    open(&bytes).map_err(|error| error.in_file(path))?;
    Ok(bytes)
}

/// The same image without the exact posterior, which the controller does not read.
pub fn real_time(bytes: &[u8]) -> Result<Vec<u8>> {
    encode(&Image { posterior: &[], ..open(bytes)? })
}
