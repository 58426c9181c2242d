//! The size of a melt pool.

/// The extents of the liquidus isotherm, m. All are 0 where nothing melts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pool {
    /// Down from the surface under the beam.
    pub depth: f64,
    /// Across the direction of travel.
    pub width: f64,
    /// Along the direction of travel.
    pub length: f64,
    /// Whether a face of the substrate cuts short the depth, the width and the length.
    pub limited: [bool; 3],
}

impl Pool {
    /// Depth, width and length, in the order of `limited`.
    pub fn sizes(&self) -> [f64; 3] {
        [self.depth, self.width, self.length]
    }

    /// Whether the pool reaches the bottom, a side or an end of the substrate.
    pub fn touches_boundary(&self) -> bool {
        self.limited.contains(&true)
    }
}
