//! Training by Adam on the mean squared error, an epoch at a time.
//!
//! A batch is cut into blocks of a fixed size whose gradients are added in order, so the weights do not
//! depend on the number of threads.

use std::f64::consts::PI;

use meltmap_core::network::{Header, Shape};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::adam::Adam;
use super::aligned::Aligned;
use super::model::Model;
use super::pass::{BLOCK, Pass, transpose};
use super::samples::{Block, Samples};
use crate::{Error, Result};

/// The share of all steps over which the learning rate rises at first.
const WARM_UP: f64 = 0.02;

/// How long and how fast to train.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Regimen {
    /// Samples in a step: a multiple of [`BLOCK`].
    pub batch: usize,
    /// Steps from one validation and checkpoint to the next.
    pub steps_per_epoch: u64,
    /// The most epochs. The learning rate falls to 0 over them, as half a cosine.
    pub epochs: usize,
    /// After this many epochs without a lower validation loss, training stops early. It first takes a third
    /// as many more to bring the learning rate down, since a high one can hide progress.
    pub patience: usize,
    /// The greatest learning rate.
    pub learning_rate: f64,
}

impl Regimen {
    /// The learning rate of a step, if patience ran out after the epoch `stalled`.
    fn rate(&self, step: u64, stalled: Option<usize>) -> f64 {
        let epoch = (step as f64 + 0.5) / self.steps_per_epoch as f64;
        let done = epoch / self.epochs as f64;
        let left = stalled.map_or(1.0, |stalled| 1.0 - (epoch - stalled as f64) / self.cooling_epochs() as f64);
        self.learning_rate * left * (done / WARM_UP).min(1.0) * (1.0 + libm::cos(PI * done)) / 2.0
    }

    fn cooling_epochs(&self) -> usize {
        self.patience.div_ceil(3)
    }
}

/// An epoch's mean squared errors, K².
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// Over its batches, as they were trained on.
    pub training: f64,
    /// At its end.
    pub validation: f64,
}

/// Training between two epochs: all that it takes to go on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Of each epoch so far.
    pub losses: Vec<Losses>,
    parameters: Vec<f32>,
    /// Those with the lowest validation loss.
    best: Vec<f32>,
    adam: Adam,
}

impl Training {
    /// Random weights within `±√(6 / inputs)` (He), but small in the output, and biases of 0.
    pub fn new(shape: Shape, seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut parameters = Vec::with_capacity(shape.parameters());
        for layer in 0..=shape.depth {
            let (units, gain) = if layer < shape.depth { (shape.width, 1.0) } else { (1, 0.1) };
            let reach = gain * (6.0 / shape.inputs(layer) as f32).sqrt();
            parameters.extend((0..shape.inputs(layer) * units).map(|_| random.random_range(-reach..reach)));
            parameters.resize(parameters.len() + units, 0.0);
        }
        Self { losses: Vec::new(), best: parameters.clone(), adam: Adam::new(parameters.len()), parameters }
    }

    /// Whether it is of a network of this shape.
    pub fn fits(&self, shape: Shape) -> bool {
        let count = shape.parameters();
        self.parameters.len() == count && self.best.len() == count && self.adam.fits(count)
    }

    /// The epoch with the lowest validation loss, from 1, or 0 before the first.
    pub fn best_epoch(&self) -> usize {
        let best = self.losses.iter().enumerate().min_by(|a, b| a.1.validation.total_cmp(&b.1.validation));
        best.map_or(0, |(index, _)| index + 1)
    }

    /// Whether the epochs or the patience have run out.
    pub fn is_finished(&self, regimen: &Regimen) -> bool {
        let early = self.stalled(regimen).map_or(usize::MAX, |stalled| stalled + regimen.cooling_epochs());
        self.losses.len() >= regimen.epochs.min(early)
    }

    /// The epoch after which patience first ran out, from 1.
    fn stalled(&self, regimen: &Regimen) -> Option<usize> {
        let (mut lowest, mut waited) = (f64::INFINITY, 0);
        let index = self.losses.iter().position(|losses| {
            (lowest, waited) = if losses.validation < lowest { (losses.validation, 0) } else { (lowest, waited + 1) };
            waited == regimen.patience
        });
        index.map(|index| index + 1)
    }

    /// The network of the best epoch.
    pub fn model(&self, header: Header) -> Model {
        Model::new(header, &self.best)
    }

    /// Trains for one epoch.
    pub fn epoch(&mut self, samples: &Samples, regimen: &Regimen) -> Result<()> {
        let (header, blocks) = (&samples.header, regimen.batch / BLOCK);
        let (mut parameters, mut transposed) = (Aligned::new(&self.parameters), Aligned::new(&self.parameters));
        let mut parts: Vec<_> = (0..blocks).map(|_| (Aligned::new(&self.parameters), 0.0)).collect();
        let share = blocks.div_ceil(rayon::current_num_threads());
        let mut passes: Vec<_> = (0..blocks.div_ceil(share)).map(|_| Pass::new(header.shape)).collect();
        let (mut squares, stalled) = (0.0, self.stalled(regimen));
        // Within the pool, a step does not have to wake the caller.
        rayon::scope(|_| {
            for _ in 0..regimen.steps_per_epoch {
                transpose(header.shape, &parameters, &mut transposed);
                let step = self.adam.steps();
                parts.par_chunks_mut(share).zip(&mut passes).enumerate().for_each(|(thread, (parts, pass))| {
                    for (index, (gradient, squares)) in (step * blocks as u64 + (thread * share) as u64..).zip(parts) {
                        let targets = present(header, &samples.block(index), pass);
                        *squares = pass.gradient(&parameters, &transposed, &targets, gradient);
                    }
                });
                squares += parts.iter().map(|part| f64::from(part.1)).sum::<f64>();
                let mut gradients: Vec<_> = parts.iter_mut().map(|part| &mut *part.0).collect();
                self.adam.step(
                    &mut parameters,
                    &mut gradients,
                    2.0 / regimen.batch as f32,
                    regimen.rate(step, stalled),
                );
            }
        });
        let in_kelvin = f64::from(header.gain).powi(2);
        let losses = Losses {
            training: in_kelvin * squares / (regimen.steps_per_epoch as f64 * regimen.batch as f64),
            validation: in_kelvin * validation_loss(samples, &parameters),
        };
        if !(losses.training.is_finite() && losses.validation.is_finite()) {
            let epoch = self.losses.len() + 1;
            return Err(Error::Failed(format!("training diverged in epoch {epoch}; lower learning_rate")));
        }
        self.losses.push(losses);
        self.parameters.copy_from_slice(&parameters);
        if self.best_epoch() == self.losses.len() {
            self.best.copy_from_slice(&parameters);
        }
        Ok(())
    }
}

/// Gives a block's features to `pass`, and returns the outputs wanted.
fn present(header: &Header, block: &Block, pass: &mut Pass) -> [f32; BLOCK] {
    pass.present(header, &block.each_ref().map(|(energy, sample)| sample.query(*energy)));
    block.each_ref().map(|(_, sample)| (sample.temperature - header.offset) / header.gain)
}

fn validation_loss(samples: &Samples, parameters: &[f32]) -> f64 {
    let squares = |pass: &mut Pass, block: &Block| -> f64 {
        let targets = present(&samples.header, block, pass);
        pass.outputs(parameters, BLOCK).iter().zip(targets).map(|(output, aim)| f64::from(output - aim).powi(2)).sum()
    };
    let sums: Vec<f64> = samples.validation.par_iter().map_init(|| Pass::new(samples.header.shape), squares).collect();
    sums.iter().sum::<f64>() / (BLOCK * sums.len()) as f64
}
