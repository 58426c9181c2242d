//! The built-in alloys, with their sources.
//!
//! All but CMSX-4 are as compiled by Philipp Kopp and Massimo Carraturo in `pbf` 0.3.0 (PyPI, MIT).

use super::{Columnar, LatentHeat, Material, Property};

/// The names that [`named`] knows.
pub const NAMES: [&str; 5] = ["CMSX-4", "IN625", "IN718", "316L", "Ti-6Al-4V"];

/// A built-in alloy by any usual spelling of its name, such as `Inconel 625` or `SS316L`.
pub fn named(name: &str) -> Option<Material> {
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).collect();
    match letters.to_ascii_lowercase().as_str() {
        "cmsx4" => Some(cmsx4()),
        "in625" | "inconel625" | "alloy625" => Some(in625()),
        "in718" | "inconel718" | "alloy718" => Some(in718()),
        "316l" | "ss316l" | "316lss" | "aisi316l" => Some(stainless_316l()),
        "ti6al4v" | "ti64" => Some(ti6al4v()),
        _ => None,
    }
}

/// CMSX-4 from Table 2 of "Multi-Fidelity Surrogate-Based Process Mapping with Uncertainty
/// Quantification in Laser Directed Energy Deposition".
pub fn cmsx4() -> Material {
    // °C, kg/m³, W/(m K), J/(kg K)
    const TABLE: [[f64; 4]; 10] = [
        [27.0, 8592.0, 11.902, 426.0],
        [127.0, 8552.0, 12.655, 454.0],
        [327.0, 8490.0, 14.794, 530.0],
        [527.0, 8410.0, 16.875, 542.0],
        [727.0, 8318.0, 19.274, 589.0],
        [927.0, 8211.0, 22.226, 652.0],
        [1127.0, 8079.0, 26.922, 795.0],
        [1327.0, 7921.0, 35.331, 620.0],
        [1527.0, 7396.0, 35.395, 693.0],
        [1727.0, 7208.0, 38.915, 698.0],
    ];
    let column = |index: usize| {
        Property::table(TABLE.iter().map(|row| [row[0] + 273.15, row[index]]).collect()).expect("the table is valid")
    };
    Material {
        name: "CMSX-4".into(),
        liquidus: 1660.0,
        conductivity: column(2),
        density: column(1),
        specific_heat: column(3),
        latent_heat: None,
        liquid_conductivity_factor: 1.0,
        published_constants: [Some(22.0), Some(8700.0), Some(690.0)],
        columnar: Some(Columnar { exponent: 3.4, limit: 2.66e24 }),
    }
}

/// IN625, which the compilation takes from Kaschnitz 2019.
#[rustfmt::skip]
pub fn in625() -> Material {
    compiled("IN625", LatentHeat { solidus: 1563.15, per_mass: 280_000.0 }, 1623.15, [
        &[(0, 9.75), (500, 18.46), (750, 23.01), (1290, 32.27), (1550, 33.77), (2200, 38.02)],
        &[(0, 8459.0), (200, 8401.1), (725, 8198.5), (1290, 7918.4), (1490, 7808.9), (2200, 7454.8)],
        &[(20, 419.0), (300, 472.0), (540, 507.0), (610, 586.0), (900, 614.0), (1290, 663.0), (1600, 696.2), (2200, 766.7)],
    ])
}

/// IN718, which the compilation takes from Agazhanov 2019.
#[rustfmt::skip]
pub fn in718() -> Material {
    compiled("IN718", LatentHeat { solidus: 1533.15, per_mass: 210_000.0 }, 1613.15, [
        &[(20, 11.13), (1000, 27.7), (1460, 28.36), (1800, 33.13)],
        &[(20, 8128.6), (1000, 7724.0), (1500, 7490.5), (1800, 7362.0)],
        &[(20, 428.5), (1000, 721.0), (1450, 775.0)],
    ])
}

/// 316L, which the compilation takes from Mills 2004 and Pichler 2020.
#[rustfmt::skip]
pub fn stainless_316l() -> Material {
    compiled("316L", LatentHeat { solidus: 1623.15, per_mass: 280_000.0 }, 1693.15, [
        &[(20, 14.16), (700, 24.34), (1400, 32.88), (1550, 31.6), (1750, 31.78), (2200, 36.83), (2627, 41.62)],
        &[(20, 7956.4), (1400, 7266.4), (1475, 7063.0), (1550, 6859.8), (2627, 6148.0)],
        &[(20, 479.1), (400, 557.3), (900, 629.5), (1400, 698.5), (1475, 772.0), (1550, 847.0), (2627, 847.0)],
    ])
}

/// Ti-6Al-4V, which the compilation takes from Rottler 2025 and Mills 2002.
#[rustfmt::skip]
pub fn ti6al4v() -> Material {
    compiled("Ti-6Al-4V", LatentHeat { solidus: 1913.15, per_mass: 410_000.0 }, 1973.15, [
        &[(20, 6.51), (800, 17.37), (1090, 22.4), (1440, 27.524), (1640, 29.567), (1840, 38.6)],
        &[(20, 4419.8), (890, 4314.8), (1240, 4258.0), (1440, 4218.6), (1640, 4196.8), (1840, 4045.6), (2200, 3925.0)],
        &[(20, 558.2), (550, 686.3), (830, 762.7), (1030, 713.6), (1390, 758.7), (1640, 852.6), (1840, 930.0)],
    ])
}

/// From tables of conductivity, density and specific heat against °C.
fn compiled(name: &str, latent_heat: LatentHeat, liquidus: f64, tables: [&[(i16, f64)]; 3]) -> Material {
    let [conductivity, density, specific_heat] = tables.map(|rows| {
        let rows = rows.iter().map(|&(celsius, value)| [f64::from(celsius) + 273.15, value]);
        Property::table(rows.collect()).expect("the table is valid")
    });
    Material {
        name: name.into(),
        liquidus,
        conductivity,
        density,
        specific_heat,
        latent_heat: Some(latent_heat),
        liquid_conductivity_factor: 1.0,
        published_constants: [None; 3],
        columnar: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_temperature_diffusivities_are_near_3_mm2_s() {
        // A swapped column or a slip of units would be far outside this range.
        for name in NAMES {
            let alloy = named(name).unwrap();
            let diffusivity = alloy.conductivity.at(300.0) / alloy.density.at(300.0) / alloy.specific_heat.at(300.0);
            assert!((2.5e-6..4e-6).contains(&diffusivity), "{name}: {diffusivity}");
            assert_eq!(alloy.name, name);
        }
        assert_eq!(named("Inconel 718"), Some(in718()));
    }
}
