//! From a job, its network and a wanted melt pool to an input energy.

use std::io::Write;
use std::path::Path;

use crate::field::PoolTarget;
use crate::formats::job::Job;
use crate::formats::network;
use crate::formats::table::Writer;
use crate::progress::Progress;
use crate::{Error, Result};

/// The default tolerance, as a share of the area.
const TOLERANCE: f64 = 0.005;

/// A wanted melt pool, as the user gave it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wish {
    /// Its mean area while the beam is on, m².
    pub area: f64,
    /// m².
    pub tolerance: Option<f64>,
    /// The first and the last layer of the mean, from 1.
    pub layers: [Option<u16>; 2],
}

/// Writes one row: the energy, its power, and the network's and the solver's areas there.
pub fn optimise(job: &Job, model: &Path, wish: Wish, out: &mut dyn Write, progress: &dyn Progress) -> Result<()> {
    let (study, network) = (job.field()?.study, network::read(model)?);
    if network.header.build != study.build || network.header.liquidus != study.setup.material.liquidus as f32 {
        let cause =
            format!("it was trained on another section, path or liquidus than {} has", job.document.path().display());
        return Err(Error::input(cause).in_file(model));
    }
    let build = &study.build;
    let whole = f64::from((build.substrate[1] - build.substrate[0]) * build.depth + build.length() * build.height());
    if wish.area > whole {
        return Err(Error::input(format!("--pool-area-mm2 is more than the whole section's {:.0} mm²", 1e6 * whole)));
    }
    let count = build.layers;
    let [first, last] = [wish.layers[0].unwrap_or(1), wish.layers[1].unwrap_or(count)];
    if first < 1 || first > last || last > count {
        return Err(Error::input(format!("the layers are {first} to {last}, but must rise within 1 to {count}")));
    }
    let target = PoolTarget {
        area: wish.area,
        tolerance: wish.tolerance.unwrap_or(TOLERANCE * wish.area),
        layers: first..=last,
    };
    let best = target.optimise(&network, &study, progress)?;

    let names = ["energy_scale", "power_w", "network_pool_area_mm2", "solver_pool_area_mm2", "solver_runs"];
    let mut writer = Writer::new(out, Path::new("standard output"), names);
    let [network_area, solver_area] = [best.network_area, best.solver_area].map(|area| 1e6 * area);
    writer.row(&[best.energy, best.energy * study.power, network_area, solver_area, best.solver_runs as f64])?;
    writer.finish().map(drop)
}
