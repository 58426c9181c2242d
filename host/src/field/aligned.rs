//! Numbers that start on a cache line, so that no vector load straddles two.

use std::ops::{Deref, DerefMut};

const LINE_BYTES: usize = 64;

/// A fixed count of numbers that start on a cache line.
#[derive(Debug)]
pub struct Aligned {
    padded: Vec<f32>,
    start: usize,
}

impl Aligned {
    /// All 0.
    pub fn zeros(count: usize) -> Self {
        let mut padded = vec![0.0_f32; count + LINE_BYTES / 4];
        let start = padded.as_ptr().addr().wrapping_neg() % LINE_BYTES / 4;
        padded.truncate(start + count);
        Self { padded, start }
    }

    /// A copy of `values`.
    pub fn new(values: &[f32]) -> Self {
        let mut copy = Self::zeros(values.len());
        copy.copy_from_slice(values);
        copy
    }
}

impl Deref for Aligned {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.padded[self.start..]
    }
}

impl DerefMut for Aligned {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.padded[self.start..]
    }
}
