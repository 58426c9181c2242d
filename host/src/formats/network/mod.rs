//! The files of `field train`: the model, which is also the controller's image, its checkpoint and its scores.

mod description;
mod scores;

use std::path::{Path, PathBuf};

use meltmap_core::envelope::{self, Envelope};
use meltmap_core::network::{FORMAT, Network};

pub use description::Description;
pub use scores::{Probe, Scores, Summary, Temperatures};

use super::files::{self, MEGABYTE};
use super::table::round_to_digits;
use crate::field::{Model, Training};
use crate::{Error, Result};

/// The first bytes of a model.
pub const MAGIC: [u8; 4] = FORMAT.magic;
const CHECKPOINT: Envelope = Envelope { magic: *b"MMCK", version: 1 };
/// The most bytes of either. The largest network's checkpoint has 8 MB.
const LARGEST: u64 = 32 * MEGABYTE;

/// Reads a model.
pub fn read(path: &Path) -> Result<Model> {
    from_bytes(&files::read(path, LARGEST)?).map_err(|error| error.in_file(path))
}

/// The contents of a model's file.
pub fn to_bytes(model: &Model) -> Vec<u8> {
    let parameters: Vec<u8> = model.parameters().iter().flat_map(|value| value.to_le_bytes()).collect();
    let body = postcard::to_stdvec(&Network { header: model.header, parameters: &parameters });
    FORMAT.seal(&body.expect("every part of a network can be encoded")).collect()
}

/// The model in a file's contents.
pub fn from_bytes(bytes: &[u8]) -> Result<Model> {
    let refuse = |cause| Error::input(format!("it is not a usable model from `field train`: {cause}"));
    let network = Network::open(bytes).map_err(refuse)?;
    Ok(Model::new(network.header, &network.values().collect::<Vec<_>>()))
}

/// The path of a file that goes with a model: `field.bin` and `json` give `field.bin.json`.
pub fn beside(model: &Path, extension: &str) -> PathBuf {
    model.with_added_extension(extension)
}

/// Writes the state of the training that has this fingerprint.
pub fn write_checkpoint(path: &Path, fingerprint: u64, training: &Training) -> Result<()> {
    let body = postcard::to_stdvec(&(fingerprint, training)).expect("every part of a training can be encoded");
    files::write(path, CHECKPOINT.seal(&body).collect::<Vec<_>>())
}

/// A training and its fingerprint, if there is a file.
pub fn read_checkpoint(path: &Path) -> Result<Option<(u64, Training)>> {
    if !path.exists() {
        return Ok(None);
    }
    let refuse = |cause: envelope::Error| {
        Error::input(format!("it is not a usable checkpoint: {cause}; delete it to train from the start")).in_file(path)
    };
    match postcard::take_from_bytes(CHECKPOINT.open(&files::read(path, LARGEST)?).map_err(refuse)?) {
        Ok((checkpoint, [])) => Ok(Some(checkpoint)),
        _ => Err(refuse(envelope::Error::Malformed)),
    }
}

/// Removes a checkpoint that has served its purpose, if there is one.
pub fn remove_checkpoint(path: &Path) -> Result<()> {
    if path.exists() { std::fs::remove_file(path).map_err(|source| files::unwritable(path, source)) } else { Ok(()) }
}

/// A stored number times `factor`, without the digits that single precision does not hold: 0.8, not 0.800000012.
pub fn decimal(value: f32, factor: f64) -> f64 {
    let shortest: f64 = ryu::Buffer::new().format(value).parse().expect("a printed number can be read");
    round_to_digits(shortest * factor, 10)
}

/// A model's trained ranges in the units of its columns.
pub fn ranges(model: &Model) -> [[f64; 2]; 4] {
    const FACTORS: [f64; 4] = [1.0, 1e3, 1e3, 1.0];
    std::array::from_fn(|input| model.header.ranges[input].map(|end| round_to_digits(decimal(end, FACTORS[input]), 6)))
}
