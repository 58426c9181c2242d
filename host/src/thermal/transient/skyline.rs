//! What the beam sees from above.

use std::sync::Arc;

use rustc_hash::FxHashMap;

/// The finest cells of one column that show from above, highest first, as `(z index, fill)`. Each
/// is fuller than the one over it and shows by the difference. Unused places have a fill of 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Column([(i32, f32); 4]);

impl Column {
    /// A column of bare substrate.
    pub fn substrate(fill: f32) -> Self {
        Self([(-1, fill), (0, 0.0), (0, 0.0), (0, 0.0)])
    }

    /// Each cell that shows, and the share of the column's light that it takes.
    #[inline]
    pub fn shares(&self) -> impl Iterator<Item = (i32, f32)> {
        self.0
            .into_iter()
            .take_while(|step| step.1 > 0.0)
            .scan(0.0, |hidden, (z, fill)| Some((z, fill - std::mem::replace(hidden, fill))))
    }

    /// Takes note that the cell at `z` has grown to `fill`.
    fn raise(&mut self, z: i32, fill: f32) {
        let place = self.0.iter().take_while(|step| step.1 > 0.0 && step.0 > z).count();
        let cells =
            self.0[..place].iter().chain([(z, fill)].iter()).chain(&self.0[place..]).copied().collect::<Vec<_>>();
        let mut steps = Vec::with_capacity(cells.len());
        for cell in cells {
            if cell.1 > steps.last().map_or(0.0, |step: &(i32, f32)| step.1) {
                steps.push(cell);
            }
        }
        if steps.len() > self.0.len() {
            // The cell that shows least gives its share to the next one down.
            let share = |i: usize| steps[i].1 - i.checked_sub(1).map_or(0.0, |above| steps[above].1);
            let least = (0..self.0.len()).min_by(|&a, &b| share(a).total_cmp(&share(b)));
            steps.remove(least.unwrap_or(0));
        }
        self.0 = std::array::from_fn(|i| steps.get(i).copied().unwrap_or_default());
    }
}

/// The columns over which material has been added, in patches of 8 by 8.
#[derive(Clone, Default)]
pub struct Skyline(FxHashMap<[i32; 2], Arc<[Option<Column>; 64]>>);

impl Skyline {
    #[inline]
    pub fn column(&self, [x, y]: [i32; 2]) -> Option<Column> {
        self.0.get(&[x >> 3, y >> 3])?[(x & 7 | (y & 7) << 3) as usize]
    }

    /// Takes note that a finest cell has grown to `fill`, over substrate of `ground` fill.
    pub fn raise(&mut self, [x, y, z]: [i32; 3], fill: f32, ground: f32) {
        let patch = Arc::make_mut(self.0.entry([x >> 3, y >> 3]).or_insert_with(|| Arc::new([None; 64])));
        patch[(x & 7 | (y & 7) << 3) as usize].get_or_insert(Column::substrate(ground)).raise(z, fill);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn light_passes_part_filled_cells_and_none_is_lost() {
        let mut column = Column::substrate(1.0);
        column.raise(0, 0.25);
        column.raise(1, 0.25);
        assert_eq!(column.shares().collect::<Vec<_>>(), [(1, 0.25), (-1, 0.75)]);
        for (z, fill) in [(0, 0.875), (2, 0.125), (3, 0.0625), (4, 0.03125)] {
            column.raise(z, fill);
        }
        assert_eq!(column.shares().map(|share| share.1).sum::<f32>(), 1.0);
        column.raise(5, 1.0);
        assert_eq!(column.shares().collect::<Vec<_>>(), [(5, 1.0)]);
    }
}
