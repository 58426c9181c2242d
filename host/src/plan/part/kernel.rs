//! How the power at one place spreads over the melt along the path.

/// Gains under this share of the largest are noise.
const NEGLIGIBLE: f64 = 0.01;

/// The share of a site's answer to power that comes from each stretch of its pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// Running sums from 0 to 1, evenly spaced in how far the site lies past the power.
    sums: Vec<f64>,
    /// Where the first sum is, m. It is negative, since the melt trails the beam.
    first: f64,
    spacing: f64,
}

impl Kernel {
    /// From the `gains` at sites `spacing` metres apart, when the power rises around the one at `pulsed`.
    pub fn new(gains: &[f64], pulsed: usize, spacing: f64) -> Self {
        let floor = NEGLIGIBLE * gains.iter().copied().fold(0.0, f64::max);
        let counts = |gain: &f64| *gain > floor;
        // Where nothing answers, as when a pool already fills its wall, power acts where it falls.
        let (first, gains) = match gains.iter().position(counts).zip(gains.iter().rposition(counts)) {
            Some((first, last)) => (first, &gains[first..=last]),
            None => (pulsed, [1.0].as_slice()),
        };
        let mut sums = vec![0.0];
        gains.iter().for_each(|gain| sums.push(sums[sums.len() - 1] + gain.max(0.0)));
        let total = sums[sums.len() - 1];
        let first = (first as f64 - pulsed as f64 - 0.5) * spacing;
        Self { sums: sums.into_iter().map(|sum| sum / total).collect(), first, spacing }
    }

    /// How far behind and how far ahead of some power a site can feel it, m.
    pub fn reach(&self) -> [f64; 2] {
        [(-self.first).max(0.0), (self.first + (self.sums.len() - 1) as f64 * self.spacing).max(0.0)]
    }

    /// The share at `site` of the power between two distances.
    pub fn share(&self, site: f64, [start, end]: [f64; 2]) -> f64 {
        self.sum(site - start) - self.sum(site - end)
    }

    fn sum(&self, past: f64) -> f64 {
        let place = ((past - self.first) / self.spacing).clamp(0.0, (self.sums.len() - 1) as f64);
        let index = (place as usize).min(self.sums.len() - 2);
        self.sums[index] + (place - index as f64) * (self.sums[index + 1] - self.sums[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_gets_back_the_gains_that_its_pulse_gave() {
        let kernel = Kernel::new(&[0.0, 1.0, 2.0, 1.0, 0.001], 3, 0.5);
        let shares = [-1.5, -1.0, -0.5, 0.0, 0.5].map(|site| kernel.share(site, [-0.25, 0.25]));
        assert_eq!((shares, kernel.reach()), ([0.0, 0.25, 0.5, 0.25, 0.0], [1.25, 0.25]));
    }
}
