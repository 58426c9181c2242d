//! Values on a three-dimensional grid, and least-squares splines along its axes.

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::Solve;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use meltmap_core::table::Stencil;

/// The quadratic B-splines of one axis, at that axis's samples.
pub struct Basis {
    /// `B`: a row per sample, a column per coefficient.
    values: Mat<f64>,
    /// `(BᵀB)⁻¹ Bᵀ`, which turns samples into coefficients.
    inverse: Mat<f64>,
}

impl Basis {
    /// There must be samples in every cell.
    pub fn new(coordinates: &[u32], cells: u8) -> Self {
        let mut values = Mat::zeros(coordinates.len(), usize::from(cells) + 2);
        for (row, &coordinate) in coordinates.iter().enumerate() {
            let Stencil { first, weights } = Stencil::new(coordinate, cells);
            for (column, weight) in (first..).zip(weights) {
                values[(row, column)] = f64::from(weight) / 65536.0;
            }
        }
        let inverse = (values.transpose() * &values).partial_piv_lu().solve(values.transpose());
        Self { values, inverse }
    }
}

/// The last axis varies fastest.
#[derive(Clone)]
pub struct Grid {
    pub shape: [usize; 3],
    pub values: Vec<f64>,
}

impl Grid {
    /// The coefficients of the least-squares spline along one axis.
    pub fn fitted(&self, axis: usize, basis: &Basis) -> Self {
        self.transformed(axis, basis.inverse.as_ref())
    }

    /// That spline's values at the samples.
    pub fn smoothed(&self, axis: usize, basis: &Basis) -> Self {
        self.fitted(axis, basis).transformed(axis, basis.values.as_ref())
    }

    /// Multiplies every line along `axis` by `matrix`.
    fn transformed(&self, axis: usize, matrix: MatRef<'_, f64>) -> Self {
        let mut shape = self.shape;
        shape[axis] = matrix.nrows();
        let mut values = vec![0.0; shape.iter().product()];
        let (new, old) = matrix.shape();
        if axis == 2 {
            let lines = shape[0] * shape[1];
            let to = MatMut::from_column_major_slice_mut(&mut values, new, lines);
            matmul(
                to,
                Accum::Replace,
                matrix,
                MatRef::from_column_major_slice(&self.values, old, lines),
                1.0,
                Par::Seq,
            );
        } else {
            let inner: usize = shape[axis + 1..].iter().product();
            for (to, from) in values.chunks_mut(new * inner).zip(self.values.chunks(old * inner)) {
                let to = MatMut::from_row_major_slice_mut(to, new, inner);
                matmul(to, Accum::Replace, matrix, MatRef::from_row_major_slice(from, old, inner), 1.0, Par::Seq);
            }
        }
        Self { shape, values }
    }
}
