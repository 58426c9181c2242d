//! What `inspect` says of a network.

use std::fmt;

use meltmap_core::network::{FORMAT, Features};
use serde::Serialize;

use super::decimal;
use crate::field::Model;
use crate::formats::histories::COLUMNS;

/// What a network's file holds, in the units of a job.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Description {
    kind: &'static str,
    version: u32,
    bytes: usize,
    features: &'static str,
    hidden_layers: usize,
    width: usize,
    parameters: usize,
    inputs: Vec<Input>,
    liquidus_k: f64,
    layers: u16,
    layer_height_mm: f64,
    track_mm: [f64; 2],
    direction: &'static str,
    speed_mm_s: f64,
    dwell_s: f64,
    birth_lead_mm: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Input {
    name: &'static str,
    range: [f64; 2],
}

impl Description {
    /// Of a model.
    pub fn new(model: &Model) -> Self {
        let (build, shape) = (model.header.build, model.header.shape);
        Self {
            kind: "temperature network",
            version: FORMAT.version,
            bytes: super::to_bytes(model).len(),
            features: if shape.features == Features::Paper { "paper" } else { "extended" },
            hidden_layers: shape.depth,
            width: shape.width,
            parameters: shape.parameters(),
            inputs: COLUMNS.into_iter().zip(super::ranges(model)).map(|(name, range)| Input { name, range }).collect(),
            liquidus_k: decimal(model.header.liquidus, 1.0),
            layers: build.layers,
            layer_height_mm: decimal(build.layer_height, 1e3),
            track_mm: build.track.map(|x| decimal(x, 1e3)),
            direction: if build.alternates { "alternate" } else { "one-way" },
            speed_mm_s: decimal(build.speed, 1e3),
            dwell_s: decimal(build.dwell, 1.0),
            birth_lead_mm: decimal(build.lead, 1e3),
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, version, bytes, features, hidden_layers, width, parameters, .. } = self;
        writeln!(out, "A {kind}, format version {version}, {bytes} bytes")?;
        writeln!(
            out,
            "Network: {features} features, {hidden_layers} hidden layers of {width}, {parameters} parameters"
        )?;
        let Self { layers, layer_height_mm, track_mm: [from, to], direction, speed_mm_s, dwell_s, .. } = self;
        writeln!(out, "Build: {layers} layers of {layer_height_mm} mm, {direction}, from x = {from} to {to} mm")?;
        writeln!(
            out,
            "  at {speed_mm_s} mm/s with dwells of {dwell_s} s; material appears {} mm ahead",
            self.birth_lead_mm
        )?;
        writeln!(out, "Liquidus: {} K\nTrained ranges:", self.liquidus_k)?;
        self.inputs
            .iter()
            .try_for_each(|Input { name, range: [least, most] }| writeln!(out, "  {name}: {least} to {most}"))
    }
}
