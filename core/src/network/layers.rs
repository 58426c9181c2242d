//! The feed-forward network: hidden layers of one width with hard swish, then one linear output.

use serde::{Deserialize, Serialize};

use super::Features;

/// Widths are multiples of this.
pub const WIDTH_STEP: usize = 32;
/// The most units in a hidden layer.
pub const MOST_WIDTH: usize = 256;
/// The most hidden layers.
pub const MOST_DEPTH: usize = 8;
/// Units summed at once, which a Cortex-M4F keeps in registers.
const GROUP: usize = 8;

/// A network's size.
///
/// Its parameters go layer by layer: a row of weights for each input, then a row of biases. A hidden
/// layer's rows are `width` long, and the output's have one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Its inputs.
    pub features: Features,
    /// Hidden layers.
    pub depth: usize,
    /// Units in each.
    pub width: usize,
}

impl Shape {
    /// The inputs of a layer, counted from 0. Layer `depth` is the output.
    #[inline]
    pub fn inputs(&self, layer: usize) -> usize {
        if layer == 0 { self.features.inputs() } else { self.width }
    }

    /// Where a layer's parameters start.
    #[inline]
    pub fn start(&self, layer: usize) -> usize {
        (0..layer).map(|earlier| (self.inputs(earlier) + 1) * self.width).sum()
    }

    /// All its weights and biases.
    pub fn parameters(&self) -> usize {
        self.start(self.depth) + self.width + 1
    }

    pub(super) fn is_sound(&self) -> bool {
        (1..=MOST_DEPTH).contains(&self.depth)
            && (1..=MOST_WIDTH).contains(&self.width)
            && self.width.is_multiple_of(WIDTH_STEP)
    }

    /// The output, from parameters as little-endian `f32`. `None` if there are too few.
    pub(super) fn evaluate(&self, parameters: &[u8], features: &[f32]) -> Option<f32> {
        let mut rest = parameters.as_chunks::<4>().0;
        let mut buffers = [[0.0; MOST_WIDTH]; 2];
        let [mut inputs, mut outputs] = buffers.each_mut();
        inputs.iter_mut().zip(features).for_each(|(input, feature)| *input = *feature);
        for layer in 0..self.depth {
            let (rows, biases);
            (rows, rest) = rest.split_at_checked(self.inputs(layer) * self.width)?;
            (biases, rest) = rest.split_at_checked(self.width)?;
            let groups = outputs.as_chunks_mut::<GROUP>().0.iter_mut().zip(biases.as_chunks::<GROUP>().0);
            for (group, (outputs, biases)) in groups.enumerate() {
                let mut sums = [0.0; GROUP];
                for (row, input) in rows.chunks_exact(self.width.max(1)).zip(&*inputs) {
                    let weights = row.as_chunks::<GROUP>().0.get(group)?;
                    // Written out, so that the sums stay in registers when firmware is optimised for size too.
                    macro_rules! add {
                        ($($unit:literal)*) => { $(sums[$unit] += input * f32::from_le_bytes(weights[$unit]);)* };
                    }
                    add!(0 1 2 3 4 5 6 7);
                }
                *outputs = sums;
                for (output, bias) in outputs.iter_mut().zip(biases) {
                    *output = hard_swish(*output + f32::from_le_bytes(*bias));
                }
            }
            core::mem::swap(&mut inputs, &mut outputs);
        }
        let (bias, weights) = rest.split_last()?;
        let sum: f32 = weights.iter().zip(inputs).map(|(weight, input)| f32::from_le_bytes(*weight) * *input).sum();
        Some(sum + f32::from_le_bytes(*bias))
    }
}

/// `x clamp(x/6 + 1/2, 0, 1)`: a ramp whose corner is a parabola.
#[inline(always)]
fn hard_swish(x: f32) -> f32 {
    x * crate::bound(x * (1.0 / 6.0) + 0.5, 0.0, 1.0)
}
