//! A triquadratic B-spline with 16-bit coefficients, evaluated in integers.
//!
//! Integers give the same bits on every processor, and are quick on those without floating point.

use serde::{Deserialize, Serialize};

use crate::bound;

/// An input's range, as a coordinate, is 0 to `1 << COORDINATE_BITS`.
pub const COORDINATE_BITS: u32 = 20;

/// Maps one input to a coordinate: `d / (a + b d)` with `d = input - low`.
///
/// Cells are equal in the coordinate, so `b > 0` makes them finer towards `low`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The least trained value. Inputs are held between it and `high`.
    pub low: f32,
    /// The greatest trained value.
    pub high: f32,
    /// `a` and `b`.
    pub warp: [f32; 2],
}

impl Axis {
    /// The input's coordinate.
    #[inline]
    pub fn coordinate(&self, input: f32) -> u32 {
        let d = bound(input, self.low, self.high) - self.low;
        ((d / (self.warp[0] + self.warp[1] * d)) as u32).min((1 << COORDINATE_BITS) - 1)
    }

    #[inline]
    pub(super) fn contains(&self, input: f32) -> bool {
        self.low <= input && input <= self.high
    }
}

/// The three neighbouring coefficients along one axis that matter at a coordinate.
#[derive(Clone, Copy, Debug)]
pub struct Stencil {
    /// The index of the first.
    pub first: usize,
    /// `(1 - t)²/2`, `1/2 + t - t²` and `t²/2` at a share `t` of the cell, in 65536ths. They sum to exactly 1.
    pub weights: [u32; 3],
}

impl Stencil {
    /// At a coordinate of an axis with so many cells.
    #[inline]
    pub fn new(coordinate: u32, cells: u8) -> Self {
        let place = coordinate.wrapping_mul(u32::from(cells));
        let t = (place >> (COORDINATE_BITS - 16)) & 0xffff;
        let last = (t * t) >> 17;
        Self { first: (place >> COORDINATE_BITS) as usize, weights: [0x8000 + last - t, 0x8000 + t - 2 * last, last] }
    }

    #[inline(always)]
    fn mix(&self, [a, b, c]: [u32; 3]) -> u32 {
        let [u, v, w] = self.weights.map(u64::from);
        ((u * u64::from(a) + v * u64::from(b) + w * u64::from(c)) >> 16) as u32
    }
}

/// `offset + scale × Σ weight × coefficient`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spline<'a> {
    /// Along each axis. There are two more coefficients than cells.
    pub cells: [u8; 3],
    /// The value of a coefficient of 0.
    pub offset: f32,
    /// The value of one step of a coefficient.
    pub scale: f32,
    /// Little-endian `u16`, with the first axis varying fastest.
    pub coefficients: &'a [u8],
}

impl Spline<'_> {
    /// The value at three coordinates. It is NaN if coefficients are missing.
    #[inline(always)]
    pub fn value(&self, [x, y, z]: [u32; 3]) -> f32 {
        let [along, across, layers] = self.cells;
        let sum = self.sum(&Stencil::new(x, along), &Stencil::new(y, across), &Stencil::new(z, layers));
        sum.map_or(f32::NAN, |sum| self.offset + self.scale * (sum as f32 * (1.0 / 65536.0)))
    }

    #[inline(always)]
    fn sum(&self, x: &Stencil, y: &Stencil, z: &Stencil) -> Option<u32> {
        let coefficients = self.coefficients.as_chunks::<2>().0;
        let row_length = usize::from(self.cells[0]) + 2;
        let plane_length = row_length * (usize::from(self.cells[1]) + 2);
        let corner = x.first + y.first * row_length + z.first * plane_length;
        let mut planes = [0; 3];
        for (index, plane) in planes.iter_mut().enumerate() {
            let start = corner + index * plane_length;
            let rows = coefficients.get(start..start + 2 * row_length + 3)?;
            let row = |start: usize| {
                let [a, b, c] = rows.get(start..)?.first_chunk()?.map(|bytes| u32::from(u16::from_le_bytes(bytes)));
                Some(x.weights[0] * a + x.weights[1] * b + x.weights[2] * c)
            };
            *plane = y.mix([row(0)?, row(row_length)?, row(2 * row_length)?]);
        }
        Some(z.mix(planes))
    }

    pub(super) fn is_sound(&self) -> bool {
        let count: usize = self.cells.iter().map(|&cells| usize::from(cells) + 2).product();
        self.cells.iter().all(|&cells| cells > 0)
            && self.coefficients.len() == 2 * count
            && (self.offset + self.scale * 65536.0).is_finite()
    }
}
