//! One output's posterior in the fixed-point form that core evaluates.

use meltmap_core::posterior::fixed::{COORDINATE_BITS, SHARE_BITS, from_float};
use meltmap_core::posterior::kernel::lever;
use meltmap_core::posterior::{Posterior, Process};

use super::kernel::{Axis, gain, prior_variance};
use super::model::Model;
use super::surface::Surface;

impl Model {
    /// The bytes of an output's [`Posterior`], whose points and results are those of [`Model::predict`].
    /// There are about 4 × rows² of them.
    pub fn posterior_bytes(&self, output: usize) -> Vec<u8> {
        let surface = &self.surfaces[output];
        // No point has more prior variance than this one, so core's variances and covariances are shares of its.
        let far = vec![f64::INFINITY; surface.sites.inputs];
        let sds: Vec<_> =
            (0..surface.layers.len()).map(|level| prior_variance(&surface.layers, level, &far).sqrt()).collect();
        let (rows, prior_sd) = (surface.sites.len(), sds[surface.top()]);
        let largest = prior_sd * sds.iter().copied().fold(0.0, f64::max);

        let times = self.dataset().series.as_ref().map_or(&[0.0][..], |series| &series.instants);
        let mut instants = Vec::new();
        for (index, (instant, time)) in surface.instants.iter().zip(times).enumerate() {
            let (exponent, weights) = normalised(surface.weights.row(index, rows).map(|weight| weight * largest));
            instants.extend(floats([
                *time,
                instant.centre,
                instant.scale * f64::from(exponent).exp2(),
                instant.spread * prior_sd,
            ]));
            instants.extend(words([instant.known as i64].into_iter().chain(weights)));
        }
        let whitening = (0..rows).flat_map(|row| {
            let (exponent, shares) =
                normalised(surface.whitening.row(row, row + 1).map(|entry| entry * largest / prior_sd));
            words([exponent.into()].into_iter().chain(shares))
        });
        encode(&Posterior {
            link: surface.link,
            rows: u16::try_from(rows).expect("a dataset has few enough rows"),
            ranges: &floats(self.ranges().concat()),
            processes: &(0..surface.layers.len())
                .flat_map(|level| process(surface, level, prior_sd, largest))
                .collect::<Vec<_>>(),
            instants: &instants,
            whitening: &whitening.collect::<Vec<_>>(),
        })
    }
}

fn process(surface: &Surface, level: usize, prior_sd: f64, largest: f64) -> Vec<u8> {
    let (layer, placed) = (&surface.layers[level], &surface.embedding.layers[level]);
    let (axes, top_gain) = (layer.axes(), gain(&surface.layers, level, surface.top()));
    let whole = layer.variance + layer.offset_variance + layer.slope_variance * axes.len() as f64;
    let site = |row| {
        let coordinates =
            (0..axes.len()).map(move |axis| from_float(placed.coordinates.get(row, axis), COORDINATE_BITS));
        let levers = axes.iter().map(move |axis| share(lever(surface.sites.point(row)[axis.input])));
        [share(top_gain * placed.gains[row] * whole / largest)].into_iter().chain(coordinates).chain(levers)
    };
    let prior = [layer.variance + layer.offset_variance + layer.nugget(), layer.slope_variance];
    let axis = |axis: &Axis| [words([axis.input as i64]), floats([axis.bend, axis.stretch])].concat();
    encode(&Process {
        polynomial: layer.polynomial().map(|coefficient| share(coefficient / whole)),
        offset: share(layer.offset_variance / whole),
        slope: share(layer.slope_variance / whole),
        prior: prior.map(|variance| share(variance * (top_gain / prior_sd).powi(2))),
        axes: &axes.iter().flat_map(axis).collect::<Vec<_>>(),
        sites: &words((0..surface.sites.len()).flat_map(site)),
    })
}

/// An exponent, and `values` over 2 to that power as shares whose sizes sum to at most 4.
fn normalised(values: impl Iterator<Item = f64> + Clone) -> (i32, impl Iterator<Item = i64>) {
    let exponent = (values.clone().map(f64::abs).sum::<f64>() / 4.0).log2().ceil().max(0.0) as i32;
    (exponent, values.map(move |value| share(libm::scalbn(value, -exponent))))
}

fn share(value: f64) -> i64 {
    from_float(value, SHARE_BITS)
}

fn words(values: impl IntoIterator<Item = i64>) -> Vec<u8> {
    values.into_iter().flat_map(i64::to_le_bytes).collect()
}

fn floats(values: impl IntoIterator<Item = f64>) -> Vec<u8> {
    values.into_iter().flat_map(f64::to_le_bytes).collect()
}

fn encode(part: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(part).expect("numbers and bytes can be encoded")
}
