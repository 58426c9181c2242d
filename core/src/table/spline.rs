//! A triquadratic B-spline with 16-bit coefficients.
//!
//! It is summed in integers, which need no conversion and are quick without floating point too.

use serde::{Deserialize, Serialize};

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
        let d = input - self.low;
        ((d / (self.warp[0] + self.warp[1] * d.abs())) as i32).clamp(0, (1 << COORDINATE_BITS) - 1) as u32
    }

    /// The inverse of [`Axis::coordinate`].
    #[inline]
    pub fn input(&self, coordinate: u32) -> f32 {
        self.low + self.warp[0] * coordinate as f32 / (1.0 - self.warp[1] * coordinate as f32)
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
    pub weights: [i32; 3],
}

impl Stencil {
    /// At a coordinate of an axis with so many cells.
    #[inline]
    pub fn new(coordinate: u32, cells: u8) -> Self {
        let place = coordinate.wrapping_mul(u32::from(cells));
        let t = (place >> (COORDINATE_BITS - 16)) & 0xffff;
        let (t, last) = (t as i32, ((t * t) >> 17) as i32);
        Self { first: (place >> COORDINATE_BITS) as usize, weights: [0x8000 + last - t, 0x8000 + t - 2 * last, last] }
    }
}

/// `offset + scale × Σ weight × coefficient`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spline<'a> {
    /// Along each axis. There are two more coefficients than cells.
    pub cells: [u8; 3],
    /// The value of a coefficient of 0.
    pub offset: f32,
    /// The value of a 65536th of a coefficient.
    pub scale: f32,
    /// Little-endian `i16`, with the last axis varying fastest.
    pub coefficients: &'a [u8],
}

impl Spline<'_> {
    /// The value at three coordinates. It is NaN if coefficients are missing.
    #[inline(always)]
    pub fn value(&self, point: [u32; 3]) -> f32 {
        self.offset + self.scale * self.parabola(point)[0]
    }

    /// The weighted sum, and its first two derivatives along the first axis per cell. All are in 65536ths.
    #[inline(always)]
    pub(super) fn parabola(&self, [x, y, z]: [u32; 3]) -> [f32; 3] {
        let place = x.wrapping_mul(u32::from(self.cells[0]));
        let t = (place << (32 - COORDINATE_BITS)) as f32 * (1.0 / 4_294_967_296.0);
        let (y, z) = (Stencil::new(y, self.cells[1]), Stencil::new(z, self.cells[2]));
        let Some([a, b, c]) = self.planes((place >> COORDINATE_BITS) as usize, &y, &z) else {
            core::hint::cold_path();
            return [f32::NAN; 3];
        };
        let (rise, curvature) = (b - a, (c - b) - (b - a));
        let slope = rise + t * curvature;
        [a + b + t * (rise + slope), slope + slope, curvature + curvature]
    }

    /// The sums over the last two axes, in 32768ths, at three neighbouring indices of the first.
    #[inline(always)]
    fn planes(&self, first: usize, y: &Stencil, z: &Stencil) -> Option<[f32; 3]> {
        let row_length = usize::from(self.cells[2]) + 2;
        let plane_length = row_length * (usize::from(self.cells[1]) + 2);
        let corner = first * plane_length + y.first * row_length + z.first;
        let block = self.coefficients.as_chunks::<2>().0.get(corner..corner + 2 * plane_length + 2 * row_length + 3)?;
        let last = plane(block.get(2 * plane_length..)?, row_length, y, z)?;
        Some([plane(block, row_length, y, z)?, plane(block.get(plane_length..)?, row_length, y, z)?, last])
    }

    pub(super) fn is_sound(&self) -> bool {
        let count: usize = self.cells.iter().map(|&cells| usize::from(cells) + 2).product();
        self.cells.iter().all(|&cells| cells > 0)
            && self.coefficients.len() == 2 * count
            && self.scale >= 0.0
            && (self.offset.abs() + self.scale * 2.2e9).is_finite()
    }
}

/// The weighted sum of three rows, in 32768ths.
#[inline(always)]
fn plane(rows: &[[u8; 2]], row_length: usize, y: &Stencil, z: &Stencil) -> Option<f32> {
    let [u, v, w] = y.weights;
    let last = row(rows.get(2 * row_length..)?, w, z)?;
    Some(last.wrapping_add(row(rows.get(row_length..)?, v, z)?).wrapping_add(row(rows, u, z)?) as f32)
}

#[inline(always)]
fn row(coefficients: &[[u8; 2]], weight: i32, z: &Stencil) -> Option<i32> {
    let (&[a, b, c], [u, v, w]) = (coefficients.first_chunk()?, z.weights);
    let value = |bytes| i32::from(i16::from_le_bytes(bytes));
    Some(((i64::from(weight << 15) * i64::from(u * value(a) + v * value(b) + w * value(c))) >> 32) as i32)
}
