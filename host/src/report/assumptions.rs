//! What the verdict rests on, in words.

use super::page::Row;
use super::wording::{figure, length, temperature};
use crate::formats::job::Job;
use crate::process::goal::{Limits, Resolution};
use crate::process::{Beam, Bottom, Material, Profile, Shape, Substrate};

pub fn rows(job: &Job) -> Vec<Row> {
    let setup = &job.setup;
    let mut rows = vec![
        ("Physics", "Heat conduction only: no melt flow, evaporation or powder stream.".to_owned()),
        ("Material", material(&setup.material)),
        ("Beam", beam(&setup.beam)),
        ("Substrate", substrate(&setup.substrate)),
        ("Heat loss", losses(&setup.substrate)),
    ];
    if let Ok(track) = job.track() {
        let (duration, start) = (figure(track.duration(), 4), length(track.start));
        rows.push(("Track", format!("{duration} s, from {start} along the block, with no added material.")));
    }
    if let Ok(toolpath) = job.toolpath() {
        let bead = toolpath.bead.map_or("No material is added.".into(), |bead| {
            format!("Rectangular, {} wide and {} high.", length(bead.width), length(bead.height))
        });
        rows.push(("Bead", bead));
    }
    rows.push(("Machine", machine(job)));
    rows.into_iter().map(|(label, text)| (label.into(), text)).collect()
}

fn material(material: &Material) -> String {
    let latent = material.latent_heat.map_or("no latent heat".into(), |heat| {
        format!("latent heat {} kJ/kg from {}", figure(heat.per_mass / 1e3, 4), temperature(heat.solidus))
    });
    let flow = match material.liquid_conductivity_factor {
        1.0 => String::new(),
        factor => format!(", the liquid's conductivity times {}", figure(factor, 3)),
    };
    format!("{}, liquidus {}, {latent}{flow}.", material.name, temperature(material.liquidus))
}

fn beam(beam: &Beam) -> String {
    let spot = match beam.profile {
        Profile::Gaussian { sigma } => format!("Gaussian, D4σ {} (σ {})", length(4.0 * sigma), length(sigma)),
        Profile::TopHat { radius } => format!("Top hat, {} across", length(2.0 * radius)),
    };
    let heated = if beam.penetration > 0.0 { format!("to {}", length(beam.penetration)) } else { "the surface".into() };
    format!("{spot}, absorptivity {}, heating {heated}.", figure(beam.absorptivity, 3))
}

fn substrate(substrate: &Substrate) -> String {
    let shape = match substrate.shape {
        Shape::Block { size, .. } => {
            format!("A block of {} mm", size.map(|side| figure(side * 1e3, 4)).join(" × "))
        }
        Shape::Outline { depth, filled } => {
            format!("The first layer's outline{}, {} deep,", if filled { " and its inside" } else { "" }, length(depth))
        }
    };
    let bottom = if substrate.bottom == Bottom::Fixed { "is held at that temperature" } else { "loses heat freely" };
    format!("{shape} at {}. Its bottom {bottom}.", temperature(substrate.temperature))
}

fn losses(substrate: &Substrate) -> String {
    let [free, forced, emissivity] =
        [substrate.convection, substrate.forced_convection, substrate.emissivity].map(|value| figure(value, 4));
    let nozzle =
        if substrate.forced_convection > 0.0 { format!(" and {forced} more under the nozzle") } else { "".into() };
    format!("Convection {free} W/(m² K){nozzle}, emissivity {emissivity}, to {}.", temperature(substrate.ambient))
}

fn machine(job: &Job) -> String {
    let Limits { slew, latency, power_step, shortest_block, max_dwell } = job.limits;
    let set = |value: f64| (value > 0.0).then_some(value);
    let range = |[least, most]: [f64; 2], unit: &str| format!("{} to {} {unit}", figure(least, 5), figure(most, 5));
    let space = job.space().ok();
    let clauses = [
        space.map(|space| format!("Power {}", range(space.power, "W"))),
        space.and_then(|space| space.speed).map(|speed| format!("speed {}", range(speed.map(|end| end * 1e3), "mm/s"))),
        Some(slew.map_or("no limit on slew".into(), |slew| format!("slew up to {} W/s", figure(slew, 5)))),
        set(latency).map(|latency| format!("latency {} ms", figure(latency * 1e3, 4))),
        power_step.map(|step| format!("power in steps of {} W", figure(step, 4))),
        set(shortest_block).map(|block| format!("moves of {} or more", length(block))),
        set(max_dwell).map(|dwell| format!("up to {} s added between layers", figure(dwell, 4))),
        match job.resolution {
            Resolution::Segment => None,
            Resolution::Track => Some("one power a track".into()),
            Resolution::Layer => Some("one power a layer".into()),
        },
    ];
    clauses.into_iter().flatten().collect::<Vec<_>>().join(", ") + "."
}
