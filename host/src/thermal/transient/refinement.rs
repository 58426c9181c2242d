//! Which blocks are solved: fine ones around the beam and the melt, kept until the next level can
//! do their work.

use rustc_hash::FxHashSet;

use super::grid::{self, Key, Span};
use super::level::Block;
use super::solver::Solver;
use super::tile::{CELLS, Face, Tile, position};
use super::transfer;

/// The share of the liquidus potential above which a cell counts as melt.
const NEARLY_MOLTEN: f64 = 0.95;
/// Steps between searches for blocks to drop.
const PATIENCE: u32 = 6;

/// The rules, and what they asked for last.
#[derive(Clone, Debug)]
pub struct Refinement {
    /// How many of its own cells each level reaches beyond the beam's focus and the melt.
    margin: i32,
    /// The share of the liquidus potential by which the next level may miss a block that is dropped.
    tolerance: f64,
    /// By level: the blocks asked for, and the steps since blocks were last dropped.
    asked: Vec<(Vec<Span>, u32)>,
}

impl Refinement {
    pub fn new(margin: i32, tolerance: f64) -> Self {
        Self { margin, tolerance, asked: Vec::new() }
    }
}

impl Solver {
    /// The finest cells that are molten or nearly so, as a box for each block.
    pub fn melt(&self) -> impl Iterator<Item = Span> {
        let threshold = (NEARLY_MOLTEN * self.law.liquidus) as f32;
        let hot = self.levels[0]
            .blocks
            .iter()
            .zip(&self.levels[0].potential)
            .filter(move |(_, tile)| tile.max() >= threshold);
        hot.filter_map(move |(block, tile)| {
            let mut cells =
                (0..CELLS).filter(|&cell| tile[cell] >= threshold).map(|cell| grid::join(block.key, position(cell)));
            let first = Span::of(cells.next()?);
            Some(cells.fold(first, Span::including))
        })
    }

    /// Refines around the melt and the finest cells of `focus`, and makes room for material in those
    /// of `births`.
    pub fn regrid(&mut self, focus: Option<Span>, births: &[Span]) {
        let root = self.solid.grid.root;
        let centres: Vec<Span> = self.melt().chain(focus).collect();
        let mut additions = vec![FxHashSet::default(); root + 1];
        self.refinement.asked.resize(root, (Vec::new(), 0));
        let margins = self.margins(&centres);
        for level in 0..root {
            let mut spans: Vec<_> =
                centres.iter().map(|cells| cells.coarsened(level).grown(margins).blocks()).collect();
            spans.sort_unstable_by_key(|span| (span.low, span.high));
            spans.dedup();
            let known = std::mem::replace(&mut self.refinement.asked[level].0, spans);
            for span in self.refinement.asked[level].0.iter().filter(|span| !known.contains(span)) {
                for key in span.keys().filter(|&key| self.solid.holds(level, key)) {
                    self.require(level, key, &mut additions);
                }
            }
        }
        for key in births.iter().flat_map(|cells| cells.blocks().keys()) {
            self.require(0, key, &mut additions);
        }
        if let Some(coarsest) = additions.iter().rposition(|keys| !keys.is_empty()) {
            self.catch_up(coarsest + 1);
        }

        let mut coarser_changed = false;
        for level in (0..=root).rev() {
            let mut keys: Vec<Key> = additions[level].iter().copied().collect();
            keys.sort_unstable();
            if level < root {
                self.refinement.asked[level].1 += 1;
                if self.levels[level + 1].lag == 0.0 && self.refinement.asked[level].1 >= PATIENCE {
                    if coarser_changed {
                        self.link_to_parents(level);
                    }
                    self.drop_smooth_blocks(level, &additions, births);
                }
            }
            keys.into_iter().for_each(|key| self.insert(level, key));
            let changed = self.levels[level].unlinked;
            if changed {
                self.levels[level].link(&self.solid, level);
            }
            if level < root && (changed || coarser_changed) {
                self.link_to_parents(level);
            }
            if changed {
                self.refresh_shapes(level);
            }
            coarser_changed = changed;
        }
    }

    /// In cells along each axis. Under a deep pool, flat cells must reach as far down as they do
    /// sideways, or the next level's wide cells would lie right against it.
    fn margins(&self, centres: &[Span]) -> [i32; 3] {
        let (grid, margin) = (&self.solid.grid, self.refinement.margin);
        let flatness = (grid.spacing[0] / grid.heights[0].min(grid.heights[1])).floor().max(1.0) as i32;
        let [top, bottom] =
            [centres.iter().map(|cells| cells.high[2]).max(), centres.iter().map(|cells| cells.low[2]).min()];
        let depth = top.zip(bottom).map_or(0, |(top, bottom)| top - bottom + 1);
        [margin, margin, (margin + 2 * depth).min(margin * flatness)]
    }

    /// Asks for a block, and for the coarser ones under it and under its ghosts.
    fn require(&self, level: usize, key: Key, additions: &mut [FxHashSet<Key>]) {
        if self.levels[level].slots.contains_key(&key) || !additions[level].insert(key) || level == self.solid.grid.root
        {
            return;
        }
        for near in self.with_ghosts(level, key) {
            self.require(level + 1, grid::parent(near), additions);
        }
    }

    fn with_ghosts(&self, level: usize, key: Key) -> impl Iterator<Item = Key> {
        let around = Face::ALL.into_iter().map(move |face| face.beyond(key));
        around.filter(move |&near| self.solid.holds(level, near)).chain([key])
    }

    fn insert(&mut self, index: usize, key: Key) {
        let mut block = Block::new(key, self.shapes.get(&self.solid, index, key, 0), &self.law);
        let (level, coarser) = self.levels[index..].split_first_mut().expect("the level exists");
        let potential =
            coarser.first_mut().map_or(Tile::ZERO, |coarser| transfer::refine(&mut block, coarser, &self.law));
        level.insert(block, potential);
    }

    fn link_to_parents(&mut self, index: usize) {
        let (finer, coarser) = self.levels.split_at_mut(index + 1);
        let (level, coarser) = (&mut finer[index], &coarser[0]);
        level.link_parents(coarser);
        for (ghost, potential) in level.ghosts.iter().zip(&mut level.potential[level.blocks.len()..]) {
            *potential = transfer::finer_potential(coarser, ghost.parent, ghost.key);
        }
    }

    fn drop_smooth_blocks(&mut self, index: usize, additions: &[FxHashSet<Key>], births: &[Span]) {
        self.refinement.asked[index].1 = 0;
        let mut needed = FxHashSet::default();
        if let Some(finer) = index.checked_sub(1) {
            needed.extend(self.levels[finer].ghosts.iter().map(|ghost| grid::parent(ghost.key)));
            needed.extend(additions[finer].iter().flat_map(|&key| self.with_ghosts(finer, key)).map(grid::parent));
        }
        let births = births.iter().map(|cells| cells.coarsened(index).blocks());
        let wanted: Vec<Span> = births.chain(self.refinement.asked[index].0.iter().copied()).collect();
        let tolerance = (self.refinement.tolerance * self.law.liquidus) as f32;
        let (finer, coarser) = self.levels.split_at_mut(index + 1);
        let (level, coarser) = (&mut finer[index], &mut coarser[0]);
        let idle = |&slot: &usize| {
            let Block { key, covered, .. } = level.blocks[slot];
            covered == 0
                && !needed.contains(&key)
                && !wanted.iter().any(|span| span.contains(key))
                && transfer::detail(level, slot, coarser) < tolerance
        };
        for slot in (0..level.blocks.len()).rev().filter(idle).collect::<Vec<_>>() {
            transfer::coarsen(&level.remove(slot), coarser);
        }
    }
}
