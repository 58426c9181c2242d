//! The melt pool's area in a section, measured the same way for the solver and for a network.

use meltmap_core::network::{Build, Moment, Query};

use super::model::Thermometer;

/// Rows and columns in a [`Build::scale`].
const ROWS: f32 = 6.0;
const COLUMNS: f32 = 3.0;

/// The area at or above `liquidus`, m². `read` gives the temperatures of a row of places, or NaN.
///
/// It sums the molten lengths of thin rows from the top down, with their ends interpolated, until a row
/// under the newest layer has no melt.
pub fn area(build: &Build, moment: &Moment, liquidus: f32, mut read: impl FnMut(&[[f32; 2]]) -> Vec<f32>) -> f64 {
    let thickness = match ROWS * build.layer_height / build.scale() {
        rows @ 1.0.. => build.layer_height / rows.round(),
        _ => build.scale() / ROWS,
    };
    let mut area = 0.0;
    for row in 0.. {
        let below = (row as f32 + 0.5) * thickness;
        let z = moment.beam[1] - below;
        let [from, to] = if z > 0.0 { build.track } else { build.substrate };
        let columns = (COLUMNS * (to - from).abs() / build.scale()).round().max(1.0);
        let pitch = (to - from) / columns;
        let places = (0..columns as usize).map(|column| [from + (column as f32 + 0.5) * pitch, z]);
        let places: Vec<_> = places.filter(|&place| build.holds(moment, place)).collect();
        let molten = molten_cells(&read(&places), liquidus);
        area += f64::from(molten * pitch.abs() * thickness);
        if molten == 0.0 && below > build.layer_height {
            break;
        }
    }
    area
}

/// The molten length of a row, in cells. Melt that reaches the material's end goes to that cell's edge.
fn molten_cells(temperatures: &[f32], liquidus: f32) -> f32 {
    let molten = temperatures.iter().enumerate().filter(|(_, own)| **own >= liquidus);
    let reach = |own: f32, neighbour: usize| match temperatures.get(neighbour) {
        Some(&other) if other < liquidus => (own - liquidus) / (own - other),
        _ => 0.5,
    };
    molten.map(|(cell, &own)| reach(own, cell.wrapping_sub(1)) + reach(own, cell + 1)).sum()
}

impl Thermometer<'_> {
    /// The melt pool's area at an energy and a time, m².
    pub fn pool_area(&mut self, energy: f32, time: f32) -> f64 {
        let header = *self.header();
        area(&header.build, &header.build.moment(time), header.liquidus, |places| {
            self.read(&places.iter().map(|&place| Query { energy, place, time }).collect::<Vec<_>>()).to_vec()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;
    use crate::field::layout::tests::WALL;

    /// The area where a cone of temperature is molten: an ellipse of 1.5 by 1.2 mm about the beam.
    fn half_ellipse(build: &Build, time: f32) -> f64 {
        let moment = build.moment(time);
        let cone =
            |[x, z]: [f32; 2]| 2700.0 - 1e3 * ((x - moment.beam[0]) / 1.5e-3).hypot((z - moment.beam[1]) / 1.2e-3);
        area(build, &moment, 1700.0, |places| places.iter().copied().map(cone).collect())
    }

    #[test]
    fn measures_an_ellipse_within_one_percent() {
        let whole = PI * 1.5e-3 * 1.2e-3;
        let backwards = Build { alternates: true, ..WALL };
        // In the first layer and a later one, and then cut in two by the wall's end.
        for (build, time, share) in [(WALL, 1.03, 0.5), (backwards, 61.17, 0.5), (WALL, 63.0, 0.25)] {
            let area = half_ellipse(&build, time);
            assert!((area / (share * whole) - 1.0).abs() < 0.01, "{time} s: {area}");
        }
        assert_eq!(area(&WALL, &WALL.moment(1.0), 1700.0, |places| vec![1699.0; places.len()]), 0.0);
    }
}
