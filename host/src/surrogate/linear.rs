//! Cholesky factors. Each runs on one thread, so that results do not depend on the thread count.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::{Error, Result};

/// Overwrites the lower triangle of a covariance `K` with `L`, where `K = L Lᵀ`.
pub fn factor(matrix: MatMut<'_, f64>) -> Result<()> {
    let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default()));
    cholesky_in_place(matrix, Default::default(), Par::Seq, MemStack::new(&mut scratch), Default::default())
        .map(drop)
        .map_err(|_| Error::Failed("the covariance of the rows is not positive definite".into()))
}

/// Overwrites `values` with `L⁻¹ values`.
pub fn whiten(factor: MatRef<'_, f64>, values: MatMut<'_, f64>) {
    solve_lower_triangular_in_place(factor, values, Par::Seq);
}

/// `K⁻¹ values`.
pub fn solve(factor: MatRef<'_, f64>, values: &[f64]) -> Vec<f64> {
    let mut solution = values.to_vec();
    whiten(factor, MatMut::from_column_major_slice_mut(&mut solution, values.len(), 1));
    let column = MatMut::from_column_major_slice_mut(&mut solution, values.len(), 1);
    solve_upper_triangular_in_place(factor.transpose(), column, Par::Seq);
    solution
}

/// `L⁻¹`.
pub fn invert(factor: MatRef<'_, f64>) -> Mat<f64> {
    let mut inverse = Mat::zeros(factor.nrows(), factor.nrows());
    invert_lower_triangular(inverse.as_mut(), factor, Par::Seq);
    inverse
}

/// Overwrites `L` with the lower triangle of `K⁻¹`. `scratch` has the same size.
pub fn invert_covariance(mut factor: MatMut<'_, f64>, scratch: &mut Mat<f64>) {
    use BlockStructure::{TriangularLower as Lower, TriangularUpper as Upper};
    invert_lower_triangular(scratch.as_mut(), factor.as_ref(), Par::Seq);
    matmul(factor.as_mut(), Lower, Accum::Replace, scratch.transpose(), Upper, &*scratch, Lower, 1.0, Par::Seq);
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// `½ yᵀK⁻¹y + ½ ln|K| + ½ n ln 2π`.
pub fn nlml(factor: MatRef<'_, f64>, values: &[f64]) -> f64 {
    let mut whitened = values.to_vec();
    whiten(factor, MatMut::from_column_major_slice_mut(&mut whitened, values.len(), 1));
    let half_log_determinant: f64 = (0..values.len()).map(|row| factor[(row, row)].ln()).sum();
    0.5 * dot(&whitened, &whitened) + half_log_determinant + 0.5 * values.len() as f64 * std::f64::consts::TAU.ln()
}
