//! The network on a block of samples that stays in the cache: forwards, and backwards for the gradient.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use meltmap_core::network::{Features, Header, MOST_FEATURES, Query, Shape};

use super::aligned::Aligned;
use super::product::{LANES, ROW_STEP, Size, load, product, store};

/// The most samples in a block.
pub const BLOCK: usize = 128;

/// One thread's working memory.
pub struct Pass {
    shape: Shape,
    /// The inputs of each layer. The features come first, one after another; the rest go sample by sample.
    inputs: Vec<Aligned>,
    /// For each hidden unit, its activation's slope, and later the loss's derivative by its sum.
    slopes: Vec<Aligned>,
    outputs: [f32; BLOCK],
}

impl Pass {
    /// For networks of one shape.
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            inputs: (0..=shape.depth)
                .map(|layer| Aligned::zeros(BLOCK * shape.inputs(layer).max(MOST_FEATURES)))
                .collect(),
            slopes: Vec::new(),
            outputs: [0.0; BLOCK],
        }
    }

    /// Sets the features of the block's first samples.
    pub fn present(&mut self, header: &Header, queries: &[Query]) {
        let columns = self.inputs[0].as_chunks_mut().0.first_chunk_mut().expect("there is room for every feature");
        // With the set a constant, each loop has no branches.
        let with = |features| Header { shape: Shape { features, ..header.shape }, ..*header };
        dispatch!(Level::new(), _ => match header.shape.features {
            Features::Paper => tabulate(with(Features::Paper), queries, columns),
            Features::Extended => tabulate(with(Features::Extended), queries, columns),
        });
    }

    /// The outputs for the first `count` samples.
    pub fn outputs(&mut self, parameters: &[f32], count: usize) -> &[f32] {
        let rows = count.next_multiple_of(ROW_STEP);
        dispatch!(Level::new(), simd => self.forwards::<_, false>(simd, parameters, rows));
        &self.outputs[..count]
    }

    /// Half the gradient of the block's sum of squared errors, which it returns. `transposed` is from [`transpose`].
    pub fn gradient(
        &mut self,
        parameters: &[f32],
        transposed: &[f32],
        targets: &[f32; BLOCK],
        gradient: &mut [f32],
    ) -> f32 {
        self.slopes.resize_with(self.shape.depth, || Aligned::zeros(BLOCK * self.shape.width));
        dispatch!(Level::new(), simd => self.forwards::<_, true>(simd, parameters, BLOCK));
        self.outputs.iter_mut().zip(targets).for_each(|(output, target)| *output -= target);
        dispatch!(Level::new(), simd => self.backwards(simd, parameters, transposed, gradient));
        self.outputs.iter().map(|error| error * error).sum()
    }

    #[inline(always)]
    fn forwards<S: Simd, const SLOPES: bool>(&mut self, simd: S, parameters: &[f32], rows: usize) {
        let Shape { depth, width, .. } = self.shape;
        let [zero, one] = [f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0)];
        for layer in 0..depth {
            let size = Size {
                rows,
                inner: self.shape.inputs(layer),
                columns: width,
                transposed: (layer == 0).then_some(BLOCK),
            };
            let (weights, biases) = parameters[self.shape.start(layer)..].split_at(size.inner * width);
            let (before, after) = self.inputs.split_at_mut(layer + 1);
            let activations = &mut *after[0];
            let slopes = if SLOPES { &mut *self.slopes[layer] } else { &mut [] };
            product(
                simd,
                size,
                [&before[layer], weights],
                #[inline(always)]
                |row, column, sum| {
                    // Hard swish, as in core.
                    let sum = sum + load(simd, biases, column);
                    let ramp = sum.mul_add(1.0 / 6.0, 0.5);
                    let gate = ramp.max(zero).min(one);
                    store(sum * gate, activations, row * width + column);
                    if SLOPES {
                        store(
                            gate.simd_eq(ramp).select(sum.mul_add(1.0 / 3.0, 0.5), gate),
                            slopes,
                            row * width + column,
                        );
                    }
                },
            );
        }
        let (weights, bias) = parameters[self.shape.start(depth)..].split_at(width);
        for (output, inputs) in self.outputs[..rows].iter_mut().zip(self.inputs[depth].chunks_exact(width)) {
            let mut sum = zero;
            for unit in (0..width).step_by(LANES) {
                sum = load(simd, inputs, unit).mul_add(load(simd, weights, unit), sum);
            }
            *output = sum.reduce_sum() + bias[0];
        }
    }

    /// From the errors in `self.outputs`.
    #[inline(always)]
    fn backwards<S: Simd>(&mut self, simd: S, parameters: &[f32], transposed: &[f32], gradient: &mut [f32]) {
        let Shape { depth, width, .. } = self.shape;
        let last = self.shape.start(depth);
        let (inputs, slopes) = (&*self.inputs[depth], &mut *self.slopes[depth - 1]);
        for unit in (0..width).step_by(LANES) {
            let (weights, mut sum) = (load(simd, parameters, last + unit), f32x16::splat(simd, 0.0));
            for (row, &error) in self.outputs.iter().enumerate() {
                let at = row * width + unit;
                sum = load(simd, inputs, at).mul_add(error, sum);
                store(load(simd, slopes, at) * weights * error, slopes, at);
            }
            store(sum, gradient, last + unit);
        }
        gradient[last + width] = self.outputs.iter().sum();

        for layer in (0..depth).rev() {
            let (earlier, own) = self.slopes.split_at_mut(layer);
            let (errors, rows) = (&*own[0], self.shape.inputs(layer));
            let (by_weight, by_bias) = gradient[self.shape.start(layer)..].split_at_mut(rows * width);
            product(
                simd,
                Size { rows, inner: BLOCK, columns: width, transposed: (layer > 0).then_some(rows) },
                [&self.inputs[layer], errors],
                #[inline(always)]
                |row, column, sum| store(sum, by_weight, row * width + column),
            );
            for unit in (0..width).step_by(2 * LANES) {
                let mut sums = [f32x16::splat(simd, 0.0); 2];
                for row in errors.chunks_exact(width) {
                    sums = [sums[0] + load(simd, row, unit), sums[1] + load(simd, row, unit + LANES)];
                }
                store(sums[0], by_bias, unit);
                store(sums[1], by_bias, unit + LANES);
            }
            let Some(slopes) = earlier.last_mut().map(|slopes| &mut **slopes) else { break };
            product(
                simd,
                Size { rows: BLOCK, inner: width, columns: width, transposed: None },
                [errors, &transposed[self.shape.start(layer)..]],
                #[inline(always)]
                |row, column, sum| store(sum * load(simd, slopes, row * width + column), slopes, row * width + column),
            );
        }
    }
}

/// Core's own formulas, inlined into a vector loop.
#[inline(always)]
fn tabulate(header: Header, queries: &[Query], columns: &mut [[f32; BLOCK]; MOST_FEATURES]) {
    for sample in 0..queries.len().min(BLOCK) {
        let Query { energy, place, time } = queries[sample];
        let features = header.features(&header.build.moment(time), energy, place);
        for feature in 0..MOST_FEATURES {
            columns[feature][sample] = features[feature];
        }
    }
}

/// Writes the transposes of the square layers' weights, each at its own place among the parameters.
pub fn transpose(shape: Shape, parameters: &[f32], transposed: &mut [f32]) {
    dispatch!(Level::new(), simd => transpose_squares(simd, shape, parameters, transposed));
}

#[inline(always)]
fn transpose_squares<S: Simd>(simd: S, shape: Shape, parameters: &[f32], transposed: &mut [f32]) {
    let width = shape.width;
    for start in (1..shape.depth).map(|layer| shape.start(layer)) {
        for row in (0..width).step_by(LANES) {
            for column in (0..width).step_by(LANES) {
                let mut square = [f32x16::splat(simd, 0.0); LANES];
                for (offset, vector) in square.iter_mut().enumerate() {
                    *vector = load(simd, parameters, start + (row + offset) * width + column);
                }
                // Four perfect shuffles swap the four bits of the row with those of the column.
                for _ in 0..4 {
                    let old = square;
                    for pair in 0..LANES / 2 {
                        (square[2 * pair], square[2 * pair + 1]) = old[pair].interleave(old[pair + LANES / 2]);
                    }
                }
                for (offset, vector) in square.into_iter().enumerate() {
                    store(vector, transposed, start + (column + offset) * width + row);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The network in plain loops and double precision.
    fn reference(shape: Shape, parameters: &[f64], features: &[f32]) -> f64 {
        let mut values: Vec<f64> = features[..shape.inputs(0)].iter().map(|&feature| feature.into()).collect();
        for layer in 0..=shape.depth {
            let (own, width) = (&parameters[shape.start(layer)..], if layer < shape.depth { shape.width } else { 1 });
            let sum = |unit| values.iter().chain([&1.0]).enumerate().map(|(row, x)| x * own[row * width + unit]).sum();
            let activate = |x: f64| if width == 1 { x } else { x * (x + 3.0).clamp(0.0, 6.0) / 6.0 };
            values = (0..width).map(sum).map(activate).collect();
        }
        values[0]
    }

    #[test]
    fn outputs_match_plain_loops_and_gradients_match_finite_differences() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for (features, depth, width) in
            [(Features::Paper, 1, 32), (Features::Extended, 3, 64), (Features::Paper, 2, 96)]
        {
            let shape = Shape { features, depth, width };
            // Large enough for sums to fall on all three pieces of the activation.
            let parameters: Vec<f32> = (0..shape.parameters()).map(|_| random.random_range(-0.4..0.4)).collect();
            let rows: [[f32; MOST_FEATURES]; BLOCK] =
                std::array::from_fn(|_| std::array::from_fn(|_| random.random_range(-3.0..3.0)));
            let targets = std::array::from_fn(|_| random.random_range(-1.0..1.0));
            let mut pass = Pass::new(shape);
            pass.inputs[0].iter_mut().enumerate().for_each(|(at, input)| *input = rows[at % BLOCK][at / BLOCK]);
            let exact: Vec<f64> = parameters.iter().map(|&value| value.into()).collect();
            for (output, row) in pass.outputs(&parameters, 13).iter().zip(&rows) {
                assert!((f64::from(*output) - reference(shape, &exact, row)).abs() < 1e-4);
            }

            let (mut transposed, mut gradient) = (parameters.clone(), parameters.clone());
            transpose(shape, &parameters, &mut transposed);
            let squares = pass.gradient(&parameters, &transposed, &targets, &mut gradient);
            let loss = |index: usize, change: f64| -> f64 {
                let mut moved = exact.clone();
                moved[index] += change;
                rows.iter()
                    .zip(targets)
                    .map(|(row, aim)| (reference(shape, &moved, row) - f64::from(aim)).powi(2))
                    .sum()
            };
            assert!((f64::from(squares) / loss(0, 0.0) - 1.0).abs() < 1e-5);
            let largest = f64::from(gradient.iter().fold(0.0_f32, |most, slope| most.max(slope.abs())));
            let biases = (1..=depth).map(|layer| shape.start(layer) - 7).chain([shape.parameters() - 1]);
            for index in
                (0..shape.parameters()).step_by(shape.parameters() / 40).chain(biases).chain([shape.start(depth)])
            {
                let difference = (loss(index, 1e-7) - loss(index, -1e-7)) / 4e-7;
                let found = f64::from(gradient[index]);
                assert!((found - difference).abs() < 1e-5 * largest, "{shape:?} at {index}: {found}, not {difference}");
            }
        }
    }
}
