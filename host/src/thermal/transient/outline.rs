//! A substrate that has the shape of the first layer.

use std::collections::BTreeMap;

use fearless_simd::dispatch;

use super::bead::Piece;
use super::grid::Grid;
use super::route::Route;
use super::solid::cover;
use crate::Result;
use crate::process::{Bead, Move};

/// The finest columns under the first layer's beads, with their masks. If `filled`, so is what its
/// closed tracks enclose. `admit` may refuse the number of columns before they are found.
pub fn footprint(
    grid: &Grid,
    route: &Route,
    bead: Bead,
    filled: bool,
    admit: impl Fn(f64) -> Result<()>,
) -> Result<Vec<([i32; 2], u64)>> {
    let first_layer =
        || (0..route.track_count()).take_while(|&track| route.moves()[route.track(track).start].layer == 1);
    let loops: Vec<&[Move]> = first_layer()
        .filter(|&track| filled && route.is_closed(track))
        .map(|track| &route.moves()[route.track(track)])
        .collect();
    let on_first_layer = |track: usize| {
        let above = route.track(track).find(|&index| route.moves()[index].layer > 1);
        let [start, end] = route.track_distances(track);
        [start, above.map_or(end, |index| route.progress(index, 0.0)[1])]
    };
    let enclosed = |moves: &&[Move]| {
        moves.iter().map(|step| step.from[0] * step.to[1] - step.to[0] * step.from[1]).sum::<f64>().abs() / 2.0
    };
    let beads: f64 = first_layer().map(on_first_layer).map(|[start, end]| (end - start) * bead.width).sum();
    admit((beads + loops.iter().map(enclosed).sum::<f64>()) / (grid.spacing[0] * grid.spacing[1]))?;

    // Each piece is flattened into the first row of cells over the substrate.
    let flat = Bead { height: grid.heights[0], ..bead };
    let flatten = |[x, y, _]: [f64; 3]| [x, y, flat.height];
    let pieces = first_layer().flat_map(|track| route.pieces(track, on_first_layer(track), flat));
    let pieces: Vec<_> =
        pieces.map(|piece| Piece { from: flatten(piece.from), to: flatten(piece.to), bead: flat, ..piece }).collect();
    let mut cells = Vec::new();
    dispatch!(fearless_simd::Level::new(), simd => cover(simd, grid, &pieces, &mut cells));
    let mut columns = BTreeMap::new();
    for ([x, y, _], mask) in cells {
        *columns.entry([x, y]).or_insert(0) |= mask;
    }
    for moves in loops {
        columns.extend(inside(grid, moves).map(|column| (column, u64::MAX)));
    }
    Ok(columns.into_iter().collect())
}

/// The columns whose centres a closed track encloses.
fn inside(grid: &Grid, moves: &[Move]) -> impl Iterator<Item = [i32; 2]> {
    let first_centre_past = |axis: usize, coordinate: f64| grid.cell_at(0, axis, coordinate + grid.spacing[axis] / 2.0);
    let mut crossings: BTreeMap<i32, Vec<i32>> = BTreeMap::new();
    for (index, Move { from, .. }) in moves.iter().enumerate() {
        let to = moves[(index + 1) % moves.len()].from;
        for row in first_centre_past(1, from[1].min(to[1]))..first_centre_past(1, from[1].max(to[1])) {
            let y = grid.edge(0, 1, row) + grid.spacing[1] / 2.0;
            let x = from[0] + (to[0] - from[0]) * (y - from[1]) / (to[1] - from[1]);
            crossings.entry(row).or_default().push(first_centre_past(0, x));
        }
    }
    crossings.into_iter().flat_map(|(y, mut xs)| {
        xs.sort_unstable();
        (0..xs.len() / 2).flat_map(move |pair| (xs[2 * pair]..xs[2 * pair + 1]).map(move |x| [x, y]))
    })
}
