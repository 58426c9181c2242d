//! The melt pool's depth, width and length along a track.

use super::route::separation;
use super::run::Run;
use super::sampler::{Column, Sampler, crossing};
use crate::process::Pool;

/// Gives the point at some distance along a line on the surface, and the unit heading there.
type Line<'a> = &'a dyn Fn(f64) -> ([f64; 3], [f64; 2]);

/// Measures the melt at the present time.
pub struct Gauge<'a> {
    run: &'a Run<'a>,
    pub sampler: Sampler<'a>,
    /// The distance between first looks, m.
    stride: f64,
    /// How far under a point the surface may lie, m. A spot lays no bead up to the beam's height.
    pub drop: f64,
}

impl<'a> Gauge<'a> {
    /// `order` is the number of cells in each fit.
    pub fn new(run: &'a Run<'a>, order: usize) -> Self {
        Self { run, sampler: Sampler::new(&run.solver, 0, order), stride: run.solver.solid.grid.spacing[0], drop: 0.0 }
    }

    /// The column under a point of the top of a bead, or of the substrate if there are none.
    pub fn column(&mut self, point: [f64; 3]) -> Option<Column> {
        let mut column = self.sampler.column(point, self.drop)?;
        let Run { last, source, solver, bead, .. } = self.run;
        if let (None, Some(flux)) = (bead, source.smooth_flux(separation(point, last.to))) {
            column.flux = Some(flux * last.power[1]);
            let kelvin = solver.law.temperature_at(self.sampler.value(&mut column, 0.0)[0]);
            column.flux = Some(flux * last.power[1] - solver.losses.flux_at_spot(kelvin));
        }
        Some(column)
    }

    /// How deep the melt under a point goes, m, and whether it goes right through. Melt that lies
    /// wholly under a new bead is not that bead's.
    pub fn depth(&mut self, point: [f64; 3]) -> (f64, bool) {
        let Some(mut column) = self.column(point) else { return (0.0, false) };
        self.sampler.melt_depth(&mut column, self.run.bead.map_or(0.0, |bead| 0.999 * bead.height))
    }

    /// Whether a point in or on the material is molten.
    pub fn is_molten(&mut self, point: [f64; 3]) -> bool {
        let column = self.sampler.column(point, 0.0);
        column.is_some_and(|mut column| self.sampler.value(&mut column, 0.0)[0] >= self.sampler.liquidus())
    }

    /// The extents of the melt that lies along `track` within `range`. `sides` are the directions in
    /// which to look for its width: 1 is left, and one alone is doubled.
    pub fn pool(&mut self, track: Line, range: [f64; 2], sides: &[f64]) -> Pool {
        let count = ((range[1] - range[0]) / self.stride).ceil().max(2.0);
        let places = (0..=count as usize).map(|i| range[0] + (range[1] - range[0]) * i as f64 / count);
        let mut line: Vec<_> = places.map(|place| [place, self.excess(track, place, 0.0)]).collect();
        if line.iter().all(|point| point[1].is_nan() || point[1] < 0.0) {
            // A pool shorter than a cell can lie between the looks.
            let hottest = peak(&line, |place| self.excess(track, place, 0.0));
            line.insert(line.partition_point(|point| point[0] < hottest[0]), hottest);
        }
        let molten = |point: &[f64; 2]| point[1] >= 0.0;
        let (Some(first), Some(last)) = (line.iter().position(molten), line.iter().rposition(molten)) else {
            return Pool::default();
        };
        let [(rear, rear_cut), (front, front_cut)] =
            [(first, first.checked_sub(1)), (last, Some(last + 1))].map(|(inside, outside)| {
                match outside.and_then(|outside| line.get(outside)) {
                    Some(&outside) => edge(|place| self.excess(track, place, 0.0), line[inside], outside),
                    None => (line[inside][0], false),
                }
            });

        let mut limited = [false, false, rear_cut || front_cut];
        // An ellipse's squared half-axis is a parabola along the pool.
        let mut extreme = |size: &mut dyn FnMut(&mut Self, f64) -> f64| {
            let places = (0..=4).map(|i| rear + (front - rear) * (0.01 + 0.245 * f64::from(i)));
            let squares: Vec<_> = places.map(|place| [place, size(self, place).powi(2)]).collect();
            peak(&squares, |place| size(self, place).powi(2))[1].sqrt()
        };
        let depth = extreme(&mut |gauge, place| {
            let (depth, through) = gauge.depth(track(place).0);
            limited[0] |= through;
            depth
        });
        let mut guess = 0.0;
        let width = extreme(&mut |gauge, place| {
            let reaches = sides.iter().map(|&side| {
                let (reach, cut) = gauge.reach(track, place, side, guess);
                limited[1] |= cut;
                guess = reach;
                reach
            });
            reaches.sum::<f64>() * 2.0 / sides.len() as f64
        });
        Pool { depth, width, length: front - rear, limited }
    }

    /// How far the melt reaches to one side, m, and whether the material ends there.
    fn reach(&mut self, track: Line, place: f64, side: f64, guess: f64) -> (f64, bool) {
        let stride = self.stride / 2.0;
        let mut excess = |offset: f64| self.excess(track, place, side * offset.max(1e-9));
        let mut here = [guess, excess(guess)];
        let outwards = here[1] >= 0.0;
        loop {
            if !outwards && here[0] <= 0.0 {
                return (0.0, false);
            }
            let offset = if outwards { here[0] + stride } else { (here[0] - stride).max(0.0) };
            let next = [offset, excess(offset)];
            match (outwards, next[1] >= 0.0) {
                (true, false) => return edge(excess, here, next),
                (false, true) => return edge(excess, next, here),
                _ => here = next,
            }
        }
    }

    /// The surface's potential less the liquidus's, as a camera above sees it. NaN over a drop.
    fn excess(&mut self, track: Line, place: f64, offset: f64) -> f64 {
        let ([x, y, z], [dx, dy]) = track(place);
        let (x, y, solid) = (x - offset * dy, y + offset * dx, &self.run.solver.solid);
        let mut top = z;
        if let Some(bead) = self.run.bead {
            // A part-filled cell holds a bead's side, and reaches beyond it.
            let least = if offset.abs() > bead.width / 2.0 { 1.0 } else { f32::MIN_POSITIVE };
            let shows = |top: &f64| solid.fill(solid.grid.locate(0, [x, y, top - bead.height / 2.0])) >= least;
            let Some(highest) = [z, z - bead.height].into_iter().find(shows) else { return f64::NAN };
            top = highest;
        }
        let Some(mut column) = self.column([x, y, top]) else { return f64::NAN };
        self.sampler.value(&mut column, 0.0)[0] - self.sampler.liquidus()
    }
}

/// Where the melt ends between a `[place, excess]` in it and one outside, and whether that is because
/// the material does.
fn edge(mut excess: impl FnMut(f64) -> f64, mut inside: [f64; 2], mut outside: [f64; 2]) -> (f64, bool) {
    for _ in 0..16 {
        if !outside[1].is_nan() {
            return (crossing(|place| excess(place).max(outside[1]), inside, outside), false);
        }
        let middle = (inside[0] + outside[0]) / 2.0;
        let point = [middle, excess(middle)];
        *(if point[1] >= 0.0 { &mut inside } else { &mut outside }) = point;
    }
    (outside[0], true)
}

/// The highest `[place, value]` of a smooth function, from evenly spaced samples of it.
fn peak(samples: &[[f64; 2]], mut function: impl FnMut(f64) -> f64) -> [f64; 2] {
    let highest =
        |best: usize, i: usize| if samples[i][1] > samples[best][1] || samples[best][1].is_nan() { i } else { best };
    let index = (0..samples.len()).fold(0, highest);
    let bounds = [samples[0][0], samples[samples.len() - 1][0]];
    let (mut best, mut spacing) = (samples[index], samples[1][0] - samples[0][0]);
    let middle = index.clamp(1, samples.len() - 2);
    let (mut centre, mut values) =
        (samples[middle][0], [samples[middle - 1][1], samples[middle][1], samples[middle + 1][1]]);
    for round in 0..3 {
        let curvature = 2.0 * values[1] - values[0] - values[2];
        let shift = if curvature > 0.0 { ((values[2] - values[0]) / (2.0 * curvature)).clamp(-2.0, 2.0) } else { 0.0 };
        centre = if curvature > 0.0 { (centre + shift * spacing).clamp(bounds[0], bounds[1]) } else { best[0] };
        spacing /= 3.0;
        for side in if round < 2 { 0..3 } else { 1..2 } {
            let place = centre + (side as f64 - 1.0) * spacing;
            values[side] = function(place);
            if values[side] > best[1] {
                best = [place, values[side]];
            }
        }
    }
    best
}
