//! Products of small matrices, which hand each finished vector to the caller while it is in a register.
//!
//! A library's product would pack its operands first and leave the bias and the activation to further
//! passes. At these sizes that takes as long as the product.

use fearless_simd::{f32x16, prelude::*};

/// Numbers in a vector.
pub const LANES: usize = 16;
/// A product's rows are a multiple of this.
pub const ROW_STEP: usize = 8;

/// The size of a product of `rows × inner` and `inner × columns`, each stored row by row unless it says otherwise.
#[derive(Clone, Copy)]
pub struct Size {
    pub rows: usize,
    pub inner: usize,
    /// A multiple of two vectors.
    pub columns: usize,
    /// If the left matrix is stored column by column, the distance from one to the next.
    pub transposed: Option<usize>,
}

/// Calls `finish` with the row, the first column and the values of each vector of `left × right`.
///
/// Each sum runs in the order of `inner`, whatever the vectors' width.
#[inline(always)]
pub fn product<S: Simd>(
    simd: S,
    size: Size,
    [left, right]: [&[f32]; 2],
    mut finish: impl FnMut(usize, usize, f32x16<S>),
) {
    // As many sums as the registers hold.
    if S::f32s::LEN < LANES {
        tiles::<S, 4, 1>(simd, size, [left, right], &mut finish);
    } else if size.columns == 4 * LANES {
        tiles::<S, 4, 4>(simd, size, [left, right], &mut finish);
    } else {
        tiles::<S, ROW_STEP, 2>(simd, size, [left, right], &mut finish);
    }
}

#[inline(always)]
fn tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    Size { rows, inner, columns, transposed }: Size,
    [left, right]: [&[f32]; 2],
    finish: &mut impl FnMut(usize, usize, f32x16<S>),
) {
    let right = right[..inner * columns].chunks_exact(columns);
    for column in (0..columns).step_by(VECTORS * LANES) {
        for row in (0..rows).step_by(ROWS) {
            let mut sums = [[f32x16::splat(simd, 0.0); VECTORS]; ROWS];
            if let Some(stride) = transposed {
                for (factors, line) in left.chunks_exact(stride).zip(right.clone()) {
                    let factors = &factors[row..][..ROWS];
                    accumulate(simd, &mut sums, &line[column..], |offset| factors[offset]);
                }
            } else {
                let mut lines = [left; ROWS];
                for (offset, line) in lines.iter_mut().enumerate() {
                    *line = &left[(row + offset) * inner..][..inner];
                }
                for (index, line) in (0..inner).zip(right.clone()) {
                    accumulate(simd, &mut sums, &line[column..], |offset| lines[offset][index]);
                }
            }
            for (offset, sums) in sums.iter().enumerate() {
                for (vector, sum) in sums.iter().enumerate() {
                    finish(row + offset, column + vector * LANES, *sum);
                }
            }
        }
    }
}

/// Adds the outer product of a column of factors and the start of `line`.
#[inline(always)]
fn accumulate<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut [[f32x16<S>; VECTORS]; ROWS],
    line: &[f32],
    factor: impl Fn(usize) -> f32,
) {
    let line = &line[..VECTORS * LANES];
    for (offset, sums) in sums.iter_mut().enumerate() {
        let factor = f32x16::splat(simd, factor(offset));
        for (vector, sum) in sums.iter_mut().enumerate() {
            *sum = load(simd, line, vector * LANES).mul_add(factor, *sum);
        }
    }
}

/// The vector that starts at `values[at]`.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &values[at..at + LANES])
}

/// Puts a vector at `values[at]`.
#[inline(always)]
pub fn store<S: Simd>(vector: f32x16<S>, values: &mut [f32], at: usize) {
    vector.store_slice(&mut values[at..at + LANES]);
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    /// The tiles for narrow vectors, which a processor with wide ones would never run.
    #[test]
    fn small_tiles_give_exact_products_in_both_layouts() {
        let (rows, inner, columns) = (8, 5, 32);
        let [left, right] =
            [rows * inner, inner * columns].map(|count| (0..count).map(|at| (at * 7 % 11) as f32).collect::<Vec<_>>());
        for (transposed, steps) in [(None, [inner, 1]), (Some(rows), [1, rows])] {
            let (size, mut found) = (Size { rows, inner, columns, transposed }, vec![f32::NAN; rows * columns]);
            dispatch!(Level::new(), simd => tiles::<_, 4, 1>(simd, size, [&left, &right], &mut |row, column, sum| {
                store(sum, &mut found, row * columns + column);
            }));
            for (at, found) in found.into_iter().enumerate() {
                let term = |index: usize| {
                    left[at / columns * steps[0] + index * steps[1]] * right[index * columns + at % columns]
                };
                assert_eq!(found, (0..inner).map(term).sum::<f32>());
            }
        }
    }
}
