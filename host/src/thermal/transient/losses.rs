//! Heat lost from free surfaces by convection and radiation.

use fearless_simd::{f32x8, prelude::*};

use super::enthalpy::Law;
use super::grid::{self, Grid};
use super::level::Block;
use super::tile::{ROWS, Tile};
use crate::process::Substrate;

/// W/(m² K⁴).
const STEFAN_BOLTZMANN: f64 = 5.670_374_419e-8;

/// The flux `(h + h_forced exp(-r²/R²)) (T - T∞) + εσ (T⁴ - T∞⁴)`, with `r` from the beam's spot.
#[derive(Clone, Copy, Debug)]
pub struct Losses {
    ambient: f32,
    convection: f32,
    radiation: f32,
    forced: f32,
    radius: f64,
    /// Where the nozzle blows, while the beam is on.
    pub nozzle: Option<[f64; 3]>,
}

impl Losses {
    pub fn new(substrate: &Substrate) -> Self {
        Self {
            ambient: substrate.ambient as f32,
            convection: substrate.convection as f32,
            radiation: (substrate.emissivity * STEFAN_BOLTZMANN) as f32,
            forced: substrate.forced_convection as f32,
            radius: substrate.forced_convection_radius,
            nozzle: None,
        }
    }

    pub fn any(&self) -> bool {
        self.convection + self.radiation + self.forced > 0.0
    }

    pub fn has_nozzle(&self) -> bool {
        self.forced > 0.0
    }

    /// The flux under the nozzle at `kelvin`, W/m².
    pub fn flux_at_spot(&self, kelvin: f64) -> f64 {
        let ambient = f64::from(self.ambient);
        let forced = self.nozzle.map_or(0.0, |_| self.forced);
        f64::from(self.convection + forced) * (kelvin - ambient)
            + f64::from(self.radiation) * (kelvin.powi(4) - ambient.powi(4))
    }

    /// The forced coefficient's factor along each axis of a block, if the nozzle reaches it.
    fn draught(&self, grid: &Grid, level: usize, block: &Block) -> Option<[[f32; 8]; 3]> {
        let nozzle = self.nozzle.filter(|_| self.has_nozzle())?;
        let first = grid::join(block.key, [0; 3]);
        let factors = [0, 1, 2].map(|axis| {
            // The mean of exp(-x²/R²) over each cell. Across a section's one cell it is the value at the spot.
            let integral = |i: i32| libm::erf((grid.edge(level, axis, first[axis] + i) - nozzle[axis]) / self.radius);
            let edges: [f64; 9] = std::array::from_fn(|i| integral(i as i32));
            std::array::from_fn(|i| {
                let width = grid.width(level, axis, first[axis] + i as i32);
                let mean = (edges[i + 1] - edges[i]) * self.radius / width * (std::f64::consts::PI.sqrt() / 2.0);
                if mean > 1e-6 { mean as f32 } else { 0.0 }
            })
        });
        Some(factors)
    }

    /// What each cell of a block loses, W, and how fast that would cool the block, 1/s.
    ///
    /// The surface lies half a cell from the centre, down the slope that the net flux through it
    /// sets. Under the beam that is hundreds of kelvin, which matters to radiation.
    #[inline(always)]
    pub fn rates<S: Simd>(&self, simd: S, context: (&Law, &Grid, usize), block: &Block, state: Surface) -> (Tile, f32) {
        let (law, grid, level) = context;
        let shape = &*block.shape;
        let draught = self.draught(grid, level, block);
        let resistivity = (1.0 / law.mean_conductivity) as f32;
        let light = block.light.as_deref().filter(|_| state.light_rate > 0.0);
        let iterations = if light.is_some() && self.radiation > 0.0 { 3 } else { 1 };
        let mut rates = Tile::ZERO;
        let (mut conductance, mut volume) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, 0.0));
        for row in 0..ROWS {
            let area = shape.area.row(simd, row);
            volume += shape.volume.row(simd, row);
            if area.simd_eq(0.0).all_true() {
                continue;
            }
            let mut convection = f32x8::splat(simd, self.convection);
            if let Some([x, y, z]) = &draught {
                convection += f32x8::load_array_ref(simd, x) * (self.forced * y[row % 4] * z[row / 4]);
            }
            let height = shape.width(2, row);
            let depth =
                (shape.volume.row(simd, row) / area.max(f32::MIN_POSITIVE)).min(shape.spacing[0].max(height)) * 0.5;
            let mut lossless = state.potential.row(simd, row);
            if let Some(light) = light {
                let heating = light.total.row(simd, row) * shape.inverse_volume.row(simd, row);
                lossless += heating * (state.light_rate * height * height / 2.0);
            }
            // Newton's method on u = lossless - depth × flux(u).
            let (mut surface, mut flux, mut secant) = (lossless, lossless, lossless);
            for _ in 0..iterations {
                let [kelvin] = law.temperature.at(simd, [surface]);
                let square = kelvin * kelvin;
                secant = ((square + self.ambient * self.ambient) * (kelvin + self.ambient))
                    .mul_add(self.radiation, convection);
                flux = secant * (kelvin - self.ambient);
                let slope = (square * kelvin).mul_add(4.0 * self.radiation, convection) * resistivity;
                let change = (lossless - surface - depth * flux) / slope.mul_add(depth, 1.0);
                surface += change;
                flux += slope * change;
            }
            rates.set_row(row, flux * area);
            conductance += secant * area;
        }
        let capacity = (law.mean_conductivity / law.mean_diffusivity) as f32 * volume.reduce_sum();
        (rates, conductance.reduce_sum() / capacity.max(f32::MIN_POSITIVE))
    }
}

/// What sets a block's surface temperatures.
pub struct Surface<'a> {
    pub potential: &'a Tile,
    /// Turns the block's light into the power that enters at its surface, 1/s.
    pub light_rate: f32,
}
