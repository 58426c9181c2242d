//! Point values from cell averages.

/// The most cells in one fit.
pub const MOST_CELLS: usize = 6;

/// The polynomial with given averages over consecutive cells: the derivative of the one through their
/// running integral. Coordinates should be in about cells from near the middle.
#[derive(Clone, Copy, Debug)]
pub struct Polynomial {
    /// Of the integral, lowest power first.
    coefficients: [f64; MOST_CELLS + 2],
}

impl Polynomial {
    /// `edges` has one more entry than `averages`. A `slope`, at the first edge, adds a degree.
    pub fn new(edges: &[f64], averages: &[f64], slope: Option<f64>) -> Self {
        let count = averages.len();
        // Newton's divided differences, of which the averages are the first.
        let mut differences = [0.0; MOST_CELLS + 2];
        differences[1..=count].copy_from_slice(averages);
        for order in 2..=count {
            for i in (order..=count).rev() {
                differences[i] = (differences[i] - differences[i - 1]) / (edges[i] - edges[i - order]);
            }
        }
        let mut fit = Self { coefficients: [0.0; MOST_CELLS + 2] };
        // The product of (x - edge) over the edges so far.
        let mut basis = fit;
        basis.coefficients[0] = 1.0;
        for (edge, difference) in edges.iter().zip(differences) {
            fit.add(difference, &basis);
            let old = basis.coefficients;
            basis.coefficients =
                std::array::from_fn(|power| power.checked_sub(1).map_or(0.0, |lower| old[lower]) - edge * old[power]);
        }
        if let Some(slope) = slope {
            fit.add((slope - fit.slope(edges[0])) / basis.slope(edges[0]), &basis);
        }
        fit
    }

    pub fn value(&self, x: f64) -> f64 {
        (1..MOST_CELLS + 2).rev().fold(0.0, |sum, power| sum * x + power as f64 * self.coefficients[power])
    }

    pub fn slope(&self, x: f64) -> f64 {
        (2..MOST_CELLS + 2)
            .rev()
            .fold(0.0, |sum, power| sum * x + (power * (power - 1)) as f64 * self.coefficients[power])
    }

    fn add(&mut self, weight: f64, other: &Self) {
        for (own, other) in self.coefficients.iter_mut().zip(other.coefficients) {
            *own += weight * other;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_a_cubic_from_uneven_cells() {
        let edges = [-1.0, 0.0, 0.5, 2.0, 3.0];
        let integral = |x: f64| x.powi(4) / 4.0 - x * x;
        let averages: Vec<_> =
            edges.windows(2).map(|cell| (integral(cell[1]) - integral(cell[0])) / (cell[1] - cell[0])).collect();
        for fit in [Polynomial::new(&edges, &averages, None), Polynomial::new(&edges[..4], &averages[..3], Some(1.0))] {
            assert!((fit.value(0.7) - (0.343 - 1.4)).abs() < 1e-12);
            assert!((fit.slope(0.7) - (1.47 - 2.0)).abs() < 1e-12);
        }
    }
}
