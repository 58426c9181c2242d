//! A trained network on the host: the same function as core's, many points at a time.

use meltmap_core::network::{Header, Query};
use rayon::prelude::*;

use super::aligned::Aligned;
use super::pass::{BLOCK, Pass};

/// A trained network.
#[derive(Debug)]
pub struct Model {
    /// What it models, and its size.
    pub header: Header,
    parameters: Aligned,
}

impl Model {
    /// From as many parameters as the header's shape has.
    pub fn new(header: Header, parameters: &[f32]) -> Self {
        Self { header, parameters: Aligned::new(parameters) }
    }

    /// The weights and biases.
    pub fn parameters(&self) -> &[f32] {
        &self.parameters
    }

    /// The temperature for each query, K, on all threads. See [`Thermometer::read`].
    pub fn temperatures(&self, queries: &[Query]) -> Vec<f32> {
        let mut temperatures = vec![0.0; queries.len()];
        let pieces = temperatures.par_chunks_mut(8 * BLOCK).zip(queries.par_chunks(8 * BLOCK));
        pieces.for_each_init(|| self.thermometer(), |own, (out, queries)| out.copy_from_slice(own.read(queries)));
        temperatures
    }

    /// What one thread evaluates it with.
    pub fn thermometer(&self) -> Thermometer<'_> {
        Thermometer { model: self, pass: Pass::new(self.header.shape), temperatures: Vec::new() }
    }
}

/// A model with one thread's working memory.
pub struct Thermometer<'a> {
    model: &'a Model,
    pass: Pass,
    temperatures: Vec<f32>,
}

impl Thermometer<'_> {
    /// The model's.
    pub fn header(&self) -> &Header {
        &self.model.header
    }

    /// The temperature for each query, K. It does not ask whether there is material there, or whether
    /// the network was trained there.
    pub fn read(&mut self, queries: &[Query]) -> &[f32] {
        let Model { header, parameters } = self.model;
        self.temperatures.clear();
        for block in queries.chunks(BLOCK) {
            self.pass.present(header, block);
            let outputs = self.pass.outputs(parameters, block.len());
            self.temperatures.extend(outputs.iter().map(|output| header.offset + header.gain * output));
        }
        &self.temperatures
    }
}
