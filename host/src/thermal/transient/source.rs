//! Where the beam's energy goes in one step.
//!
//! The profile is integrated exactly over each column of cells, so the energy is right however small
//! the beam is. A column's share goes to the topmost solid in it.

use std::f64::consts::{PI, SQRT_2};

use super::grid::{Grid, Span};
use super::route::Stretch;
use super::solid::Solid;
use super::solver::Dose;
use crate::process::{Beam, Profile};

/// How far a Gaussian is followed, in σ. The 7 parts in a million beyond are shared out within.
const GAUSSIAN_REACH: f64 = 4.5;

/// The beam as the grid can hold it.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub profile: Profile,
    pub absorptivity: f64,
    pub penetration: f64,
    /// Whether the domain is one cell thick and takes all the light across `y`.
    section: bool,
}

impl Source {
    pub fn new(beam: &Beam, grid: &Grid, section: bool) -> Self {
        // A narrower spot's centre of heat would jump from cell to cell.
        let narrowest = if section { grid.spacing[0] } else { grid.spacing[0].max(grid.spacing[1]) } / 2.0;
        let profile = match beam.profile {
            Profile::TopHat { .. } if beam.sigma() >= 2.0 * narrowest => beam.profile,
            _ => Profile::Gaussian { sigma: beam.sigma().max(narrowest) },
        };
        Self { profile, absorptivity: beam.absorptivity, penetration: beam.penetration, section }
    }

    pub fn sigma(&self) -> f64 {
        Beam { profile: self.profile, absorptivity: self.absorptivity, penetration: self.penetration }.sigma()
    }

    /// How much of the light acts as a flux through the surface, in cells of this height.
    pub fn surface_share(&self, height: f64) -> f32 {
        ((2.5 - self.penetration / height) / 1.5).clamp(0.0, 1.0) as f32
    }

    /// The flux through the surface at `distance` from the spot, per watt, if it is smooth there, 1/m².
    pub fn smooth_flux(&self, distance: f64) -> Option<f64> {
        match self.profile {
            Profile::Gaussian { sigma } if self.penetration == 0.0 && !self.section => {
                Some(self.absorptivity * (-0.5 * (distance / sigma).powi(2)).exp() / (2.0 * PI * sigma * sigma))
            }
            _ => None,
        }
    }

    /// The doses of a step that runs over `stretches`, and the energy that misses the material, J.
    pub fn doses(&self, solid: &Solid, stretches: &[Stretch]) -> (Vec<Dose>, f64) {
        let grid = &solid.grid;
        let (start, end) = (stretches[0].time[0], stretches[stretches.len() - 1].time[1]);
        let ends =
            stretches.iter().flat_map(|stretch| [stretch.from, stretch.to]).map(|point| self.columns(grid, point));
        let Some(span) = ends.reduce(|a, b| a.including(b.low).including(b.high)) else { return Default::default() };
        let row_length = (span.high[0] - span.low[0] + 1) as usize;
        let mut columns = vec![[0.0; 2]; row_length * (span.high[1] - span.low[1] + 1) as usize];
        for stretch in stretches {
            // Two-point Gauss quadrature in time.
            for fraction in [0.5 - 0.5 / 3f64.sqrt(), 0.5 + 0.5 / 3f64.sqrt()] {
                let (time, point, power) = stretch.at(fraction);
                let total = self.absorptivity * power * (stretch.time[1] - stretch.time[0]) / 2.0;
                let tilt = 12.0 * total * ((time - start) / (end - start) - 0.5);
                self.spread(grid, point, |[x, y], share| {
                    let column = &mut columns[(x - span.low[0]) as usize + row_length * (y - span.low[1]) as usize];
                    *column = [column[0] + share * total, column[1] + share * tilt];
                });
            }
        }
        let (mut doses, mut missed) = (Vec::with_capacity(columns.len()), 0.0);
        for ([x, y, _], [total, tilt]) in span.keys().zip(columns).filter(|(_, light)| light[0] > 0.0) {
            let mut dose = |z: i32, share: f64| {
                doses.push(Dose { cell: [x, y, z], total: (share * total) as f32, tilt: (share * tilt) as f32 })
            };
            let mut taken = 0.0;
            for (z, share) in solid.column([x, y]).shares() {
                taken += f64::from(share);
                self.sink(solid, [x, y, z], share, &mut dose);
            }
            missed += (1.0 - taken) * total;
        }
        (doses, missed)
    }

    /// The columns that the beam lights from `point`.
    fn columns(&self, grid: &Grid, point: [f64; 3]) -> Span {
        let reach = match self.profile {
            Profile::Gaussian { sigma } => GAUSSIAN_REACH * sigma,
            Profile::TopHat { radius } => radius,
        };
        let corner = |offset: f64| {
            let y = if self.section { 0 } else { grid.cell_at(0, 1, point[1] + offset) };
            [grid.cell_at(0, 0, point[0] + offset), y, 0]
        };
        Span { low: corner(-reach), high: corner(reach) }
    }

    /// Calls `give` with each lit column and its share of the power.
    fn spread(&self, grid: &Grid, point: [f64; 3], mut give: impl FnMut([i32; 2], f64)) {
        let Span { low, high } = self.columns(grid, point);
        let [xs, ys] = [0, 1].map(|axis| -> Vec<f64> {
            let mut edges: Vec<_> =
                (low[axis]..=high[axis] + 1).map(|index| grid.edge(0, axis, index) - point[axis]).collect();
            if axis == 1 && self.section {
                edges = vec![f64::NEG_INFINITY, f64::INFINITY];
            }
            edges
        });
        match self.profile {
            Profile::Gaussian { sigma } => {
                let [xs, ys] = [xs, ys].map(|mut edges| {
                    edges.iter_mut().for_each(|edge| *edge = libm::erf(*edge / (SQRT_2 * sigma)));
                    edges
                });
                let whole = (xs[xs.len() - 1] - xs[0]) * (ys[ys.len() - 1] - ys[0]);
                for (y, across) in (low[1]..).zip(ys.windows(2)) {
                    let row = (across[1] - across[0]) / whole;
                    (low[0]..).zip(xs.windows(2)).for_each(|(x, along)| give([x, y], row * (along[1] - along[0])));
                }
            }
            Profile::TopHat { radius } => {
                let line = |y: &f64| xs.iter().map(|x| disc_share(x / radius, y / radius)).collect();
                let corners: Vec<Vec<f64>> = ys.iter().map(line).collect();
                for (y, lines) in (low[1]..).zip(corners.windows(2)) {
                    for (x, (near, far)) in (low[0]..).zip(lines[0].windows(2).zip(lines[1].windows(2))) {
                        give([x, y], ((far[1] - far[0]) - (near[1] - near[0])).max(0.0));
                    }
                }
            }
        }
    }

    /// Spreads the light that enters at `cell` down through the solid under it.
    fn sink(&self, solid: &Solid, [x, y, top]: [i32; 3], share: f32, dose: &mut impl FnMut(i32, f64)) {
        if self.penetration == 0.0 {
            return dose(top, share.into());
        }
        let absorbed_above = |z: i32| {
            let depth = solid.grid.edge(0, 2, top + 1) - solid.grid.edge(0, 2, z);
            libm::erf(3f64.sqrt() * depth / self.penetration)
        };
        let lit = |&z: &i32| absorbed_above(z + 1) < 0.9999 && solid.fill([x, y, z]) >= share / 2.0;
        let lowest = (1..).map(|down| top - down).take_while(lit).last().unwrap_or(top);
        let scale = f64::from(share) / absorbed_above(lowest);
        (lowest..=top).for_each(|z| dose(z, scale * (absorbed_above(z) - absorbed_above(z + 1))));
    }
}

/// The signed share of the unit disc in the rectangle from its centre to `(x, y)`.
fn disc_share(x: f64, y: f64) -> f64 {
    let (a, b) = (x.abs().min(1.0), y.abs().min(1.0));
    let under_arc = |t: f64| (t * (1.0 - t * t).sqrt() + t.asin()) / 2.0;
    let corner = (1.0 - b * b).sqrt();
    let area = if a <= corner { a * b } else { corner * b + under_arc(a) - under_arc(corner) };
    x.signum() * y.signum() * area / PI
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disc_shares_match_closed_forms() {
        assert!((disc_share(2.0, 2.0) - 0.25).abs() < 1e-15);
        assert!((disc_share(-0.5, 0.5) + 0.25 / PI).abs() < 1e-15);
        // A 30° sector and the triangle beside it.
        assert!((disc_share(1.0, 0.5) - (PI / 12.0 + 3f64.sqrt() / 8.0) / PI).abs() < 1e-15);
    }
}
