//! A build as a 2-D section in `x` and `z`: the same solver, one cell thick.

use super::route::Route;
use super::sizing::{Demand, Domain, Fineness};
use super::thermometer::Thermometer;
use crate::process::{Bead, Setup, Shape, Toolpath};
use crate::{Error, Result};

const FINENESS: Fineness = Fineness { across: 1.5, down: 1.5, skin: 2.0, travel: 0.3, margin: 3.0, tolerance: 0.005 };

/// Simulates a section, and calls `visit` at each of the rising `instants` with the temperature, K, at
/// each of `points`, given as `[x, z]`. It is NaN where there is no material yet.
///
/// The section is as thick as the substrate's block is along `y`, and takes all the beam's power.
/// Its front and back lose no heat. The toolpath runs along the middle of that thickness.
pub fn simulate_section(
    setup: &Setup,
    toolpath: &Toolpath,
    layer_height: f64,
    refine: f64,
    (points, instants): (&[[f64; 2]], &[f64]),
    mut visit: impl FnMut(&[f32]),
) -> Result<()> {
    let Shape::Block { origin, size } = setup.substrate.shape else {
        return Err(Error::input("a section needs a block for its substrate"));
    };
    let route = Route::new(toolpath);
    // Just inside the one cell, so that it claims none beside it.
    let bead = Some(Bead { width: 0.999 * size[1], height: layer_height });
    let mut run = Demand { refine, ..Demand::new(setup, &route, bead, Domain::Section, FINENESS) }.start()?;
    let mut temperatures = Vec::with_capacity(points.len());
    for &instant in instants {
        while run.time() < instant {
            run.step(instant, &[])?;
        }
        run.solver.catch_up(usize::MAX);
        let mut thermometer = Thermometer::new(&run.solver);
        let mut read = |&[x, z]: &[f64; 2]| thermometer.read([x, origin[1] + size[1] / 2.0, z]);
        temperatures.clear();
        temperatures.extend(points.iter().map(|point| read(point).map_or(f32::NAN, |[kelvin, _]| kelvin as f32)));
        visit(&temperatures);
    }
    Ok(())
}
