//! `[beam]`, `[substrate]`, `[track]` and `[[probe]]`: what is heated, and how.

use super::{Entry, Section};
use crate::Result;
use crate::formats::table::names;
use crate::process::goal::Probe;
use crate::process::{Beam, Bottom, Profile, Shape, Substrate, Track};

const MOST_TIMES: usize = 10_000;
const MOST_PROBES: usize = 1_000;

/// Reads the `[beam]` table under `root`.
pub fn beam(root: &Section) -> Result<Beam> {
    const KEYS: [&str; 6] =
        ["sigma_mm", "d4sigma_mm", "fwhm_mm", "top_hat_diameter_mm", "absorptivity", "penetration_mm"];
    let section = root.table("beam", &KEYS)?;
    let (convention, entry) = section.one_of(&KEYS[..4])?;
    let size = entry.within(0.001..=200.0)?;
    let profile = match convention {
        0 => Profile::Gaussian { sigma: size },
        1 => Profile::Gaussian { sigma: size / 4.0 },
        2 => Profile::Gaussian { sigma: size / (8.0 * std::f64::consts::LN_2).sqrt() },
        _ => Profile::TopHat { radius: size / 2.0 },
    };
    Ok(Beam {
        profile,
        absorptivity: section.need("absorptivity")?.within(0.001..=1.0)?,
        penetration: section.optional("penetration_mm", Entry::not_negative)?.unwrap_or(0.0),
    })
}

/// Reads the `[substrate]` table under `root`, for an alloy that melts at `liquidus` kelvin.
pub fn substrate(root: &Section, liquidus: f64) -> Result<Substrate> {
    const KEYS: [&str; 12] = [
        "shape",
        "size_mm",
        "origin_mm",
        "depth_mm",
        "filled",
        "temperature_k",
        "ambient_k",
        "bottom",
        "convection_w_m2k",
        "forced_convection_w_m2k",
        "forced_convection_radius_mm",
        "emissivity",
    ];
    let section = root.table("substrate", &KEYS)?;
    let solid = |entry: &Entry| match entry.positive()? {
        kelvin if kelvin >= liquidus => Err(entry.error(format!("must be below the liquidus, {liquidus} K"))),
        kelvin if kelvin < 60.0 => Err(entry.error(format!("is {kelvin} K; for °C, end the key in _c"))),
        kelvin => Ok(kelvin),
    };
    let coefficient = |key| Ok(section.optional(key, |entry| entry.within(0.0..=1e6))?.unwrap_or(0.0));
    let shape = shape(&section, root.get("toolpath").is_some())?;
    let temperature = solid(&section.need("temperature_k")?)?;
    let forced_convection = coefficient("forced_convection_w_m2k")?;
    let radius = match section.get("forced_convection_radius_mm") {
        None if forced_convection == 0.0 => 0.0,
        _ => section.need("forced_convection_radius_mm")?.positive()?,
    };
    Ok(Substrate {
        shape,
        temperature,
        ambient: section.optional("ambient_k", solid)?.unwrap_or(temperature),
        bottom: section.need("bottom")?.choice(&[("fixed", Bottom::Fixed), ("free", Bottom::Free)])?,
        convection: coefficient("convection_w_m2k")?,
        forced_convection,
        forced_convection_radius: radius,
        emissivity: section.optional("emissivity", |entry| entry.within(0.0..=1.0))?.unwrap_or(0.0),
    })
}

fn shape(section: &Section, for_toolpath: bool) -> Result<Shape> {
    let outline =
        section.optional("shape", |entry| entry.choice(&[("block", false), ("outline", true)]))? == Some(true);
    let (foreign, other) =
        if outline { (["size_mm", "origin_mm"], "block") } else { (["depth_mm", "filled"], "outline") };
    if let Some(entry) = foreign.into_iter().find_map(|key| section.get(key)) {
        return Err(entry.error(format!("belongs with shape = \"{other}\"")));
    }
    let extent = |entry: &Entry| entry.within(0.001..=1e5);
    if outline {
        if !for_toolpath {
            return Err(section.need("shape")?.error("can be \"outline\" only with a [toolpath]"));
        }
        let filled = section.optional("filled", Entry::flag)?.unwrap_or(false);
        return Ok(Shape::Outline { depth: extent(&section.need("depth_mm")?)?, filled });
    }
    let size = section.need("size_mm")?.array(extent)?;
    let origin = match section.get("origin_mm") {
        None if !for_toolpath => [0.0, -size[1] / 2.0],
        _ => section.need("origin_mm")?.array(Entry::number)?,
    };
    Ok(Shape::Block { origin, size })
}

pub(super) fn track(root: &Section, shape: &Shape) -> Result<Option<Track>> {
    let section = root.table("track", &["start_mm", "times_s"])?;
    if !section.is_present() {
        return Ok(None);
    }
    let entry = section.need("start_mm")?;
    let start = entry.not_negative()?;
    if let Shape::Block { size, .. } = shape
        && start > size[0]
    {
        return Err(entry.error(format!("is beyond the block, which is {} mm long", super::millimetres(size[0]))));
    }
    let entry = section.need("times_s")?;
    let times = entry.list(Entry::positive)?;
    if !(1..=MOST_TIMES).contains(&times.len()) {
        return Err(entry.error(format!("must hold from 1 to {MOST_TIMES} times")));
    }
    if let Some(pair) = times.windows(2).find(|pair| pair[1] <= pair[0]) {
        return Err(entry.error(format!("must rise, but {} s follows {} s", pair[1], pair[0])));
    }
    Ok(Some(Track { start, times }))
}

pub(super) fn probes(root: &Section) -> Result<Vec<Probe>> {
    let Some(entry) = root.get("probe") else { return Ok(Vec::new()) };
    let sections = if entry.is_list() { entry.list(Entry::table)? } else { vec![entry.table()?] };
    if sections.len() > MOST_PROBES {
        return Err(entry.error(format!("is given more than the limit of {MOST_PROBES} times")));
    }
    let mut taken = std::collections::HashSet::new();
    let probe = |section: Section| {
        let entry = section.only(&["name", "position_mm"])?.need("name")?;
        let name = entry.text()?.to_owned();
        if name.trim().is_empty() || !taken.insert(names::plain(&name)) {
            return Err(entry.error("must not be empty, nor the same as another probe's"));
        }
        Ok(Probe { name, position: section.need("position_mm")?.array(Entry::number)? })
    };
    sections.into_iter().map(probe).collect()
}
