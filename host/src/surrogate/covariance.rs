//! The prior covariance between points at any levels.

use faer::Mat;
use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch, f64x8};
use meltmap_core::posterior::kernel::lever;

use super::kernel::{Layer, gain};
use super::lanes::{Blocks, LANES, decay, horner};
use super::packed::STRIP;

/// Points whose inputs run from 0 to 1, each at a level.
#[derive(Clone, Default)]
pub struct Sites {
    pub inputs: usize,
    /// Point after point.
    pub points: Vec<f64>,
    pub levels: Vec<usize>,
}

impl Sites {
    pub fn len(&self) -> usize {
        self.levels.len()
    }

    pub fn point(&self, index: usize) -> &[f64] {
        &self.points[index * self.inputs..][..self.inputs]
    }

    /// Some of them, in the order given.
    pub fn select(&self, indices: &[usize]) -> Self {
        let points = indices.iter().flat_map(|&index| self.point(index)).copied().collect();
        Self { inputs: self.inputs, points, levels: indices.iter().map(|&index| self.levels[index]).collect() }
    }
}

/// Sites as one layer sees them.
pub struct Placed {
    pub coordinates: Blocks,
    /// They have no axes if the layer has no trend.
    pub levers: Blocks,
    /// The multiple of the layer's process at each site, padded with zeros to whole blocks.
    pub gains: Vec<f64>,
}

impl Placed {
    /// The sites from `first` on.
    pub fn new(layers: &[Layer], layer: usize, sites: &Sites, first: usize) -> Self {
        let (axes, count) = (layers[layer].axes(), sites.len() - first);
        let mut coordinates = Blocks::new(count, axes.len(), |site, axis| sites.point(first + site)[axes[axis].input]);
        dispatch!(fearless_simd::Level::new(), simd => coordinates.warp(simd, &axes));
        let sloped = if layers[layer].slope_variance > 0.0 { axes.len() } else { 0 };
        let levers = Blocks::new(count, sloped, |site, axis| lever(sites.point(first + site)[axes[axis].input]));
        let mut gains: Vec<_> = sites.levels[first..].iter().map(|&level| gain(layers, layer, level)).collect();
        gains.resize(count.next_multiple_of(LANES), 0.0);
        Self { coordinates, levers, gains }
    }
}

/// Sites as every layer sees them.
pub struct Embedding {
    pub count: usize,
    pub layers: Vec<Placed>,
}

impl Embedding {
    pub fn new(layers: &[Layer], sites: &Sites) -> Self {
        Self {
            count: sites.len(),
            layers: (0..layers.len()).map(|layer| Placed::new(layers, layer, sites, 0)).collect(),
        }
    }
}

/// The covariance of each of `rows` with each of `columns`, without noise or jitter.
pub fn between(layers: &[Layer], rows: &Embedding, columns: &Embedding) -> Mat<f64> {
    let mut matrix = padded(layers, rows, columns);
    matrix.truncate(rows.count, columns.count);
    matrix
}

/// [`between`], with rows of zeros up to a multiple of [`STRIP`].
pub fn padded(layers: &[Layer], rows: &Embedding, columns: &Embedding) -> Mat<f64> {
    let mut matrix = Mat::zeros(rows.count.next_multiple_of(STRIP), columns.count);
    for ((layer, rows), columns) in layers.iter().zip(&rows.layers).zip(&columns.layers) {
        dispatch!(fearless_simd::Level::new(), simd => add_layer(simd, layer, rows, columns, &mut matrix));
    }
    matrix
}

/// The covariance of the sites' true values, with jitter.
pub fn within(layers: &[Layer], sites: &Embedding) -> Mat<f64> {
    let mut matrix = between(layers, sites, sites);
    for (layer, placed) in layers.iter().zip(&sites.layers) {
        for (site, gain) in placed.gains[..sites.count].iter().enumerate() {
            matrix[(site, site)] += gain * gain * layer.nugget();
        }
    }
    matrix
}

/// The covariance of rows observed at `sites`.
pub fn observed(layers: &[Layer], sites: &Sites) -> Mat<f64> {
    let mut matrix = within(layers, &Embedding::new(layers, sites));
    for (site, &level) in sites.levels.iter().enumerate() {
        matrix[(site, site)] += layers[level].noise;
    }
    matrix
}

#[inline(always)]
fn add_layer<S: Simd>(simd: S, layer: &Layer, rows: &Placed, columns: &Placed, matrix: &mut Mat<f64>) {
    let (polynomial, mut point, mut levers) = (layer.polynomial(), Vec::new(), Vec::new());
    for (column, &gain) in columns.gains.iter().enumerate().filter(|(_, gain)| **gain != 0.0) {
        columns.coordinates.gather(column, 1.0, &mut point);
        columns.levers.gather(column, gain * layer.slope_variance, &mut levers);
        let (polynomial, offset) = (polynomial.map(|coefficient| gain * coefficient), gain * layer.offset_variance);
        let blocks = matrix.col_as_slice_mut(column).as_chunks_mut::<LANES>().0;
        for (block, (sum, gains)) in blocks.iter_mut().zip(rows.gains.as_chunks().0).enumerate() {
            let s = rows.coordinates.distance(simd, block, &point);
            let own =
                horner(simd, &polynomial, s).mul_add(decay(simd, s), rows.levers.dot(simd, block, &levers, offset));
            *sum = own.mul_add(f64x8::load_array_ref(simd, gains), f64x8::load_array_ref(simd, sum)).to_array();
        }
    }
}
