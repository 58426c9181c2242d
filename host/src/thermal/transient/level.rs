//! The blocks of one level of refinement, and the fields on them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::enthalpy::Law;
use super::grid::{self, Key};
use super::shape::Shape;
use super::solid::Solid;
use super::tile::{CELLS, Face, Stencil, Tile};

/// A block of cells that is being solved. Energies are in J per cell.
#[derive(Clone)]
pub struct Block {
    pub key: Key,
    pub shape: Arc<Shape>,
    /// Whether `shape` is out of date.
    pub stale: bool,
    /// The slots of the tiles beyond each face.
    pub neighbours: [u32; 6],
    /// A bit for each face beyond which the cells are coarser.
    pub coarse_faces: u8,
    /// The slot of the block on the next level that holds it.
    pub parent: usize,
    /// A bit, `x + 2y + 4z`, for each octant that a finer block solves too.
    pub covered: u8,
    /// Above that of the initial temperature.
    pub energy: Tile,
    /// What the next step adds evenly over its time.
    pub supply: Tile,
    /// What finer blocks have passed in, less what this level has counted for the same faces.
    pub mismatch: Tile,
    /// One over the span of enthalpy in which each cell melts, m³/J.
    pub sharpness: Tile,
    pub light: Option<Box<Light>>,
    /// What the last step lost from the cells that no finer block solves.
    pub lost: f32,
    /// How fast its surface would cool it, 1/s.
    pub cooling_rate: f32,
}

/// What the beam gives a block's cells in the next step, J.
#[derive(Clone)]
pub struct Light {
    pub total: Tile,
    /// The rate at the end of the step less that at its start, times the step.
    pub tilt: Tile,
}

/// Stands in for a neighbour that only the next level solves.
#[derive(Clone, Copy)]
pub struct Ghost {
    pub key: Key,
    pub parent: usize,
}

/// A face of a block that meets a ghost.
#[derive(Clone, Copy)]
pub struct Interface {
    pub block: usize,
    pub face: Face,
    pub ghost: usize,
}

/// One level. Each field has a tile for each block, then for each ghost, then one of zeros.
#[derive(Clone, Default)]
pub struct Level {
    pub blocks: Vec<Block>,
    pub slots: FxHashMap<Key, usize>,
    pub ghosts: Vec<Ghost>,
    pub interfaces: Vec<Interface>,
    /// Whether blocks have come or gone since the neighbours were found.
    pub unlinked: bool,
    /// The Kirchhoff potential now, W/m.
    pub potential: Vec<Tile>,
    /// Its mean over the last step.
    pub mean: Vec<Tile>,
    pub spare: Vec<Tile>,
    /// `h² ∂²u/∂x² / 12` along each axis at the start of the last step: the fourth-order correction.
    pub bend: [Vec<Tile>; 3],
    /// Each ghost's mean and final potential over the step being taken.
    pub boundary: Vec<[Tile; 2]>,
    /// How far this level is behind the finest, s.
    pub lag: f64,
}

impl Block {
    /// With no energy.
    pub fn new(key: Key, shape: Arc<Shape>, law: &Law) -> Self {
        let sharpness = law.melting.map_or(0.0, |melting| 1.0 / (melting.range + melting.latent));
        Self {
            key,
            shape,
            stale: false,
            neighbours: [0; 6],
            coarse_faces: 0,
            parent: 0,
            covered: 0,
            energy: Tile::ZERO,
            supply: Tile::ZERO,
            mismatch: Tile::ZERO,
            sharpness: Tile([sharpness; CELLS]),
            light: None,
            lost: 0.0,
            cooling_rate: 0.0,
        }
    }

    /// The bit of its parent's `covered` that stands for the block at `key`.
    pub fn octant_bit(key: Key) -> u8 {
        let [x, y, z] = grid::octant(key);
        1 << (x + 2 * y + 4 * z)
    }

    /// 1 for each cell of a row that no finer block solves, and 0 for the others.
    #[inline(always)]
    pub fn uncovered(&self, row: usize) -> [f32; 8] {
        let bits = self.covered >> ((row & 2) + (row & 8) / 2);
        std::array::from_fn(|x| f32::from(bits >> (x / 4) & 1 == 0))
    }
}

impl Level {
    #[inline(always)]
    pub fn stencil<'a>(&self, field: &'a [Tile], slot: usize) -> Stencil<'a> {
        Stencil::new(field, slot, &self.blocks[slot].neighbours)
    }

    pub fn insert(&mut self, block: Block, potential: Tile) {
        self.potential.truncate(self.blocks.len());
        self.potential.push(potential);
        self.slots.insert(block.key, self.blocks.len());
        self.blocks.push(block);
        self.unlinked = true;
    }

    pub fn remove(&mut self, slot: usize) -> Block {
        self.potential.truncate(self.blocks.len());
        self.potential.swap_remove(slot);
        let block = self.blocks.swap_remove(slot);
        self.slots.remove(&block.key);
        if let Some(moved) = self.blocks.get(slot) {
            self.slots.insert(moved.key, slot);
        }
        self.unlinked = true;
        block
    }

    /// Finds each block's neighbours. The ghosts' potential is left at 0.
    pub fn link(&mut self, solid: &Solid, level: usize) {
        const VOID: u32 = u32::MAX;
        let count = self.blocks.len();
        let mut ghosts = FxHashMap::default();
        self.ghosts.clear();
        self.interfaces.clear();
        for (slot, block) in self.blocks.iter_mut().enumerate() {
            let mut coarse_faces = 0;
            for face in Face::ALL {
                let key = face.beyond(block.key);
                block.neighbours[face.0] = match self.slots.get(&key) {
                    Some(&neighbour) => neighbour as u32,
                    None if solid.holds(level, key) => {
                        let ghost = *ghosts.entry(key).or_insert_with(|| {
                            self.ghosts.push(Ghost { key, parent: 0 });
                            self.ghosts.len() - 1
                        });
                        self.interfaces.push(Interface { block: slot, face, ghost });
                        coarse_faces |= 1 << face.0;
                        (count + ghost) as u32
                    }
                    None => VOID,
                };
            }
            block.stale |= coarse_faces != std::mem::replace(&mut block.coarse_faces, coarse_faces);
        }
        let void = count + self.ghosts.len();
        for neighbour in self.blocks.iter_mut().flat_map(|block| &mut block.neighbours) {
            *neighbour = (*neighbour).min(void as u32);
        }
        self.potential.truncate(count);
        for field in [&mut self.potential, &mut self.mean, &mut self.spare].into_iter().chain(&mut self.bend) {
            field.resize(void + 1, Tile::ZERO);
            field[void] = Tile::ZERO;
        }
        self.boundary.resize(self.ghosts.len(), [Tile::ZERO; 2]);
        self.unlinked = false;
    }

    /// Finds the slot in `coarser` of each block's and each ghost's parent.
    pub fn link_parents(&mut self, coarser: &Self) {
        let blocks = self.blocks.iter_mut().map(|block| (block.key, &mut block.parent));
        for (key, parent) in blocks.chain(self.ghosts.iter_mut().map(|ghost| (ghost.key, &mut ghost.parent))) {
            *parent = coarser.slots[&grid::parent(key)];
        }
    }

    /// The energy in the cells that no finer block solves, with what is on its way to them, J.
    pub fn stored(&self) -> f64 {
        let of = |block: &Block| -> f64 {
            let cell = |cell: usize| {
                let light = block.light.as_ref().map_or(0.0, |light| light.total[cell]);
                let parts = [block.energy[cell], block.supply[cell], block.mismatch[cell], light];
                f64::from(block.uncovered(cell / 8)[cell % 8]) * parts.into_iter().map(f64::from).sum::<f64>()
            };
            (0..CELLS).map(cell).sum()
        };
        self.blocks.iter().map(of).sum()
    }
}
