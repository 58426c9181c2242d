//! The built-in alloys, with their sources.

use super::{Columnar, Material, Property};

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
