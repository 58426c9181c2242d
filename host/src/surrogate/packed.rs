//! A matrix that multiplies many batches of points, laid out once for that.
//!
//! A general routine packs its operands at every call and splits a triangle into small blocks, which halves its speed.

use faer::Mat;
use fearless_simd::prelude::*;
use fearless_simd::{Simd, dispatch};

use super::lanes::LANES;

/// Vectors of points that share each entry of the matrix.
const VECTORS: usize = 3;
/// A batch has a multiple of this many points.
pub const STRIP: usize = VECTORS * LANES;
/// Rows that share each vector of points.
const GROUP: usize = 8;

/// A matrix whose rows may end early.
pub struct Packed {
    rows: usize,
    /// For each group of rows, its columns as far as its last row goes.
    groups: Vec<Vec<[f64; GROUP]>>,
}

impl Packed {
    /// From each row's length, which never falls, and `entry(row, column)`.
    pub fn new(rows: usize, length: impl Fn(usize) -> usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let entry = |row, column| if row < rows && column < length(row) { entry(row, column) } else { 0.0 };
        let group = |first: usize| {
            let columns = 0..length((first + GROUP).min(rows) - 1);
            columns.map(|column| std::array::from_fn(|row| entry(first + row, column))).collect()
        };
        Self { rows, groups: (0..rows).step_by(GROUP).map(group).collect() }
    }

    /// The first entries of a row.
    pub fn row(&self, row: usize, length: usize) -> impl Iterator<Item = f64> + Clone {
        self.groups[row / GROUP][..length].iter().map(move |column| column[row % GROUP])
    }

    /// `points Mᵀ`, where `points` has a row for each of a multiple of [`STRIP`] points.
    pub fn multiply(&self, points: &Mat<f64>) -> Mat<f64> {
        let mut product = Mat::zeros(points.nrows(), self.rows.next_multiple_of(GROUP));
        dispatch!(fearless_simd::Level::new(), simd => self.fill(simd, points, &mut product));
        product.truncate(points.nrows(), self.rows);
        product
    }

    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, points: &Mat<f64>, product: &mut Mat<f64>) {
        let columns: Vec<_> = (0..points.ncols()).map(|column| points.col_as_slice(column)).collect();
        for (group, first) in self.groups.iter().zip((0..).step_by(GROUP)) {
            for point in (0..points.nrows()).step_by(VECTORS * S::f64s::LEN) {
                // Only the widest vectors come with registers enough for a whole group.
                if S::f64s::LEN == LANES && self.rows - first > GROUP / 2 {
                    tile::<S, GROUP>(simd, group, &columns, [point, first], product);
                } else {
                    for row in (first..self.rows.min(first + GROUP)).step_by(GROUP / 2) {
                        tile::<S, { GROUP / 2 }>(simd, group, &columns, [point, row], product);
                    }
                }
            }
        }
    }
}

/// The products of `ROWS` rows from `row` on with [`VECTORS`] vectors of points from `point` on.
#[inline(always)]
fn tile<S: Simd, const ROWS: usize>(
    simd: S,
    group: &[[f64; GROUP]],
    columns: &[&[f64]],
    [point, row]: [usize; 2],
    product: &mut Mat<f64>,
) {
    let (width, zero) = (S::f64s::LEN, S::f64s::splat(simd, 0.0));
    let mut sums = [[zero; VECTORS]; ROWS];
    for (entries, column) in group.iter().zip(columns) {
        let (mut values, column) = ([zero; VECTORS], &column[point..][..VECTORS * width]);
        for (index, value) in values.iter_mut().enumerate() {
            *value = S::f64s::from_slice(simd, &column[index * width..][..width]);
        }
        for (sums, entry) in sums.iter_mut().zip(&entries[row % GROUP..][..ROWS]) {
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum = value.mul_add(*entry, *sum);
            }
        }
    }
    for (index, sums) in sums.iter().enumerate() {
        let column = &mut product.col_as_slice_mut(row + index)[point..][..VECTORS * width];
        for (index, sum) in sums.iter().enumerate() {
            sum.store_slice(&mut column[index * width..][..width]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_product_is_the_plain_one_at_every_size() {
        for rows in 1..20 {
            let lower = Mat::from_fn(rows, rows, |i, j| if j <= i { (3 * i + j * j + 1) as f64 } else { 0.0 });
            let points = Mat::from_fn(2 * STRIP, rows, |i, j| (i * (j + 2) % 7) as f64);
            let packed = Packed::new(rows, |row| row + 1, |i, j| lower[(i, j)]);
            let mut narrow = Mat::zeros(2 * STRIP, rows.next_multiple_of(GROUP));
            dispatch!(fearless_simd::Level::baseline(), simd => packed.fill(simd, &points, &mut narrow));
            assert_eq!(packed.multiply(&points), &points * lower.transpose());
            assert_eq!(narrow.get(.., ..rows), packed.multiply(&points));
        }
    }
}
