//! The temperature on the top face or on the vertical plane through the track, as a sum of
//! two-dimensional Gaussians laid out for vector instructions.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

use super::history::{History, Puff};
use super::{Analytic, Axis};
use crate::Result;

const LANES: usize = 4;

/// Terms `height exp(-sharpness[0] (x - centre[0])² - sharpness[1] (r - centre[1])²)`.
#[derive(Clone, Copy, Default)]
struct Terms {
    height: [f64; LANES],
    centre: [[f64; LANES]; 2],
    sharpness: [[f64; LANES]; 2],
}

/// A half-plane with `x` along the track and `r` away from it. The liquidus is at a rise of 1.
pub struct Plane {
    terms: Vec<Terms>,
    level: Level,
    /// Nothing melts outside this range of `x`, m.
    pub along: [f64; 2],
    /// Nothing melts beyond this `r`, m.
    pub away: f64,
    /// Whether a face is what sets `along[0]`, `along[1]` and `away`.
    pub faces: [bool; 3],
    /// Falling values of `x`, close enough together to show every hot spot. If there can be only
    /// one hot spot, this is one place near it.
    pub stations: Vec<f64>,
}

/// The logarithm of the rise, which is nearly linear or quadratic, and its derivatives.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub value: f64,
    pub by_x: f64,
    pub by_r: f64,
    pub by_xx: f64,
    pub by_xr: f64,
}

impl Plane {
    /// The plane whose `r` runs along `axis`: 1 across, 2 down. It is accurate from `depth` down.
    pub fn new(model: &Analytic, history: &History, depth: f64, axis: usize) -> Result<Self> {
        let puffs = history.puffs(depth)?;
        let mut terms: Vec<Terms> = Vec::with_capacity(puffs.len().div_ceil(LANES));
        let single = model.axes[0] == Axis::Open && history.is_steady();
        let mut stations =
            if single { puffs.iter().take(1).map(|puff| puff.position).collect() } else { stations(model, &puffs) };
        let (mut count, mut total) = (0, 0.0);
        for puff in &puffs {
            let spreads = model.spreads(puff.age);
            let height =
                puff.power * model.strength(puff) * model.axes[3 - axis].density(0.0, spreads[3 - axis], 0.0)[0];
            model.axes[0].images(puff.position, spreads[0], |x| {
                model.axes[axis].images(0.0, spreads[axis], |r| {
                    let (block, lane) = (count / LANES, count % LANES);
                    terms.resize(block + 1, Terms::default());
                    let block = &mut terms[block];
                    block.height[lane] = height * x.height * r.height;
                    (block.centre[0][lane], block.sharpness[0][lane]) = (x.centre, x.sharpness);
                    (block.centre[1][lane], block.sharpness[1][lane]) = (r.centre, r.sharpness);
                    total += block.height[lane].abs();
                    count += 1;
                });
            });
        }

        // Even if every term were as wide as the oldest, the rise would be under 1 this far out.
        let (newest, oldest) = puffs.first().zip(puffs.last()).map_or((0.0, None), |(a, b)| (a.position, Some(b)));
        let spreads = model.spreads(oldest.map_or(0.0, |puff| puff.age));
        let margin = |spread: f64| (spread * (total.max(1.0).ln() + 1.0)).sqrt();
        let faces = [model.axes[0], model.axes[0], model.axes[axis]].map(|axis| axis != Axis::Open);
        let along = if faces[0] {
            let ends = model.axes[0].bounds();
            stations.insert(0, ends[1]);
            stations.push(ends[0]);
            ends
        } else {
            [oldest.map_or(0.0, |puff| puff.position) - margin(spreads[0]), newest + margin(spreads[0])]
        };
        let away = if faces[2] { model.axes[axis].bounds()[1] } else { margin(spreads[axis]) };
        Ok(Self { terms, level: Level::new(), along, away, faces, stations })
    }

    pub fn at(&self, x: f64, r: f64) -> Sample {
        let [rise, x, r, xx, xr] = dispatch!(self.level, simd => moments(simd, &self.terms, x, r));
        // Rounding can leave nothing, or less, beside a fixed face.
        let rise = rise.max(1e-200);
        let (by_x, by_r) = (-2.0 * x / rise, -2.0 * r / rise);
        Sample {
            value: rise.ln(),
            by_x,
            by_r,
            by_xx: 4.0 * xx / rise - by_x * by_x,
            by_xr: 4.0 * xr / rise - by_x * by_r,
        }
    }
}

/// Falling places a third of a width apart, over every puff and a little to either side of it.
fn stations(model: &Analytic, puffs: &[Puff]) -> Vec<f64> {
    let mut stations: Vec<f64> = Vec::new();
    for puff in puffs {
        let step = model.spreads(puff.age)[0].sqrt() / 3.0;
        for place in [puff.position + step, puff.position, puff.position - step] {
            if stations.last().is_none_or(|last| last - place > 0.99 * step) {
                stations.push(place);
            }
        }
    }
    stations
}

/// The rise, and its derivatives by `x`, `r`, `xx` and `xr` over -2, -2, 4 and 4.
#[inline(always)]
fn moments<S: Simd>(simd: S, terms: &[Terms], x: f64, r: f64) -> [f64; 5] {
    let mut sums = [f64x4::splat(simd, 0.0); 5];
    for block in terms {
        let sharpness = f64x4::load_array_ref(simd, &block.sharpness[0]);
        let dx = f64x4::splat(simd, x) - f64x4::load_array_ref(simd, &block.centre[0]);
        let dr = f64x4::splat(simd, r) - f64x4::load_array_ref(simd, &block.centre[1]);
        let (slope_x, slope_r) = (dx * sharpness, dr * f64x4::load_array_ref(simd, &block.sharpness[1]));
        let term = decay(simd, slope_x.mul_add(dx, slope_r * dr)) * f64x4::load_array_ref(simd, &block.height);
        let moment = term * slope_x;
        sums[0] += term;
        sums[1] += moment;
        sums[2] = term.mul_add(slope_r, sums[2]);
        sums[3] = term.mul_add(slope_x.mul_add(slope_x, sharpness * -0.5), sums[3]);
        sums[4] = moment.mul_add(slope_r, sums[4]);
    }
    [sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum(), sums[3].reduce_sum(), sums[4].reduce_sum()]
}

/// `exp(-x)` for `x ≥ 0`, to 3e-10, and never so small that products turn subnormal.
#[inline(always)]
fn decay<S: Simd>(simd: S, x: f64x4<S>) -> f64x4<S> {
    // Adding this rounds to a whole number and leaves it, biased, in the lowest bits.
    const SHIFT: f64 = 1.5 * (1u64 << 52) as f64 + 1023.0;
    let x = x.min(400.0);
    let shifted = x.mul_add(-LOG2_E, SHIFT);
    let rest = (shifted - SHIFT).mul_add(-LN_2, -x);
    let mut series = f64x4::splat(simd, 1.0 / 40320.0);
    for coefficient in [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    series * f64x4::from_bits(shifted.to_bits() << 52)
}
