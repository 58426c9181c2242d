//! A spline that owns its coefficients.

use meltmap_core::table::Spline;

use super::grid::Grid;

pub fn coefficient_count(cells: [u8; 3]) -> usize {
    cells.iter().map(|&cells| usize::from(cells) + 2).product()
}

#[derive(Clone, Debug)]
pub struct Fitted {
    cells: [u8; 3],
    pub offset: f32,
    scale: f32,
    coefficients: Vec<u8>,
}

impl Fitted {
    /// Rounds to 16 bits. Along a fixed input the grid has one value, which is repeated.
    pub fn new(cells: [u8; 3], grid: &Grid) -> Self {
        let [low, high] = grid.values.iter().fold([f64::MAX, f64::MIN], |[low, high], &x| [low.min(x), high.max(x)]);
        let (offset, scale) = (low.midpoint(high) as f32, ((high - low) / 65534.0) as f32);
        let [_, rows, columns] = cells.map(|cells| usize::from(cells) + 2);
        let code = |index: usize| {
            let place = [index / columns / rows, index / columns % rows, index % columns];
            let [x, y, z] = [0, 1, 2].map(|axis| place[axis].min(grid.shape[axis] - 1));
            let value = grid.values[(x * grid.shape[1] + y) * grid.shape[2] + z];
            (((value - f64::from(offset)) / f64::from(scale)).round() as i16).to_le_bytes()
        };
        Self {
            cells,
            offset,
            scale: scale / 65536.0,
            coefficients: (0..coefficient_count(cells)).flat_map(code).collect(),
        }
    }

    pub fn spline(&self) -> Spline<'_> {
        Spline { cells: self.cells, offset: self.offset, scale: self.scale, coefficients: &self.coefficients }
    }
}
