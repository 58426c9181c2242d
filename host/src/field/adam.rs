//! Adam (Kingma and Ba), with the usual constants.

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// Keeps the moments of an idle unit from decaying into subnormal numbers, which are slow.
const FLOOR: f32 = 1e-30;

/// The running means of the gradient and of its square.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adam {
    steps: u64,
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Adam {
    /// Before the first step.
    pub fn new(parameters: usize) -> Self {
        Self { steps: 0, means: vec![0.0; parameters], squares: vec![0.0; parameters] }
    }

    /// How many have been taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Whether it is for this many parameters.
    pub fn fits(&self, parameters: usize) -> bool {
        self.means.len() == parameters && self.squares.len() == parameters
    }

    /// Takes a step, for a gradient of `scale` times the sum of `parts`. They are added in order, into the first.
    pub fn step(&mut self, parameters: &mut [f32], parts: &mut [&mut [f32]], scale: f32, rate: f64) {
        self.steps += 1;
        let unbiased = |decay: f32| 1.0 - libm::pow(decay.into(), self.steps as f64);
        let root = unbiased(SQUARE_DECAY).sqrt();
        let (rate, epsilon) = ((rate * root / unbiased(MEAN_DECAY)) as f32, EPSILON * root as f32);
        dispatch!(Level::new(), _ => self.update(parameters, parts, [scale, rate, epsilon]));
    }

    #[inline(always)]
    fn update(&mut self, parameters: &mut [f32], parts: &mut [&mut [f32]], [scale, rate, epsilon]: [f32; 3]) {
        let Some((total, others)) = parts.split_first_mut() else { return };
        for part in others {
            for (total, part) in total.iter_mut().zip(&**part) {
                *total += part;
            }
        }
        let moments = self.means.iter_mut().zip(&mut self.squares);
        for ((parameter, total), (mean, square)) in parameters.iter_mut().zip(&**total).zip(moments) {
            let slope = scale * total;
            *mean = MEAN_DECAY * *mean + ((1.0 - MEAN_DECAY) * slope + FLOOR);
            *square = SQUARE_DECAY * *square + ((1.0 - SQUARE_DECAY) * slope * slope + FLOOR);
            *parameter -= rate * *mean / (square.sqrt() + epsilon);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_steps_match_the_published_rule() {
        let (mut adam, mut parameters) = (Adam::new(1), [1.0]);
        // The first step is the rate, whatever the gradient.
        adam.step(&mut parameters, &mut [&mut [3.0], &mut [1.0]], 0.5, 0.1);
        assert!((parameters[0] - 0.9).abs() < 1e-5);
        adam.step(&mut parameters, &mut [&mut [-1.0]], 1.0, 0.1);
        let (mean, square) = ((0.09 * 2.0 - 0.1) / 0.19, (0.000999 * 4.0 + 0.001) / 0.001999_f32);
        assert!((parameters[0] - (0.9 - 0.1 * mean / square.sqrt())).abs() < 1e-5);
    }
}
