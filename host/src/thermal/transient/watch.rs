//! What happens under one site, from the birth of its bead until it has frozen.

use super::extents::Gauge;
use super::part::{Options, Part, Site};
use super::run::Run;
use crate::process::{Pool, Shape};

/// A melt that outlasts its pass by this long is given up on, s: the part as a whole has melted.
const LONGEST_FREEZE: f64 = 300.0;

/// What was measured at a site.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    /// The deepest that the pass melted, down from the top of its bead, m.
    pub fusion_depth: f64,
    /// Whether that melt reached an underside of the material, or a side of the substrate's block.
    pub touches_boundary: bool,
    /// The temperature just under the coming bead, 4σ before the beam arrived, K.
    pub ahead: f64,
    /// At a layer's first site, the part's highest temperature as that layer began, K.
    pub interlayer: Option<f64>,
    /// The pool as the beam passed, if that was asked for.
    pub pool: Pool,
    /// The freezing of the bead's middle, if that was asked for and it froze before it was covered.
    pub front: Option<Front>,
}

/// The liquidus as it passes a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Front {
    /// G, K/m.
    pub gradient: f64,
    /// K/s.
    pub cooling_rate: f64,
}

impl Front {
    /// V, along the front's normal, m/s.
    pub fn speed(&self) -> f64 {
        self.cooling_rate / self.gradient
    }
}

/// The state of one site's measurement.
#[derive(Clone)]
pub struct Watch {
    pub site: usize,
    pub reading: Reading,
    /// The last two times and depths, newest first.
    depths: [[f64; 2]; 2],
    /// Whether the depth has passed its peak for good.
    peaked: bool,
    passed: bool,
    /// The time, the potential and its gradient when the bead's middle was last molten.
    molten: Option<[f64; 3]>,
}

impl Watch {
    pub fn new(site: usize, reading: Reading) -> Self {
        Self { site, reading, depths: [[0.0; 2]; 2], peaked: false, passed: false, molten: None }
    }

    /// Takes in the step that has just ended. Returns whether there is more to see.
    pub fn observe(&mut self, part: &Part, run: &Run, gauge: &mut Gauge, options: Options) -> bool {
        let (site, height) = (&part.sites[self.site], part.layer_height());
        let [x, y, z] = site.position;
        let [start, end] = part.route.track_distances(site.track);
        gauge.drop = if start == end { 2.0 * height } else { 0.0 };
        let since_end = run.time() - part.route.track_times(site.track)[1];
        let behind = part.route.distance_at(run.time()) - site.distance;
        let sigma = run.source.sigma();
        if behind < -2.0 * sigma && since_end < 0.0 {
            return true;
        }
        let step = run.last.time[1] - run.last.time[0];
        let due = site.speed > 0.0 && run.time() + step / 2.0 >= site.time;
        if options.pools && !self.passed && (due || since_end >= 0.0) {
            self.passed = true;
            self.reading.pool = pool(part, site, run, gauge);
        }
        let solid = &run.solver.solid;
        let over = z + 0.5 * height.max(1.5 * solid.grid.heights[0]);
        if behind > 0.0 && solid.fill(solid.grid.locate(0, [x, y, over])) > 0.9 {
            return false;
        }

        let (depth, through) = gauge.depth(site.position);
        let [last, before] = self.depths;
        self.depths = [[run.clock(), depth], last];
        if !self.peaked && depth > self.reading.fusion_depth {
            self.reading.fusion_depth = depth;
            self.reading.touches_boundary |= through || (depth > z && melts_a_side(part, site, gauge));
        } else if !self.peaked && last[1] == self.reading.fusion_depth && before[1] > 0.0 && depth > 0.0 {
            self.reading.fusion_depth = summit([before, last, self.depths[0]]);
        }
        // Once its own beam is off, a later pass may not add to the depth.
        self.peaked |= since_end >= 0.0 && depth < last[1];
        if options.fronts && self.reading.fusion_depth > 0.0 {
            self.follow_front(site, if height > 0.0 { height / 2.0 } else { sigma / 4.0 }, run, gauge);
        }
        let left = since_end >= 0.0 || behind > 3.0 * sigma;
        let awaited = options.fronts && self.molten.is_some();
        (!left || awaited || (depth > 0.0 && !self.peaked)) && since_end < LONGEST_FREEZE
    }

    fn follow_front(&mut self, site: &Site, depth: f64, run: &Run, gauge: &mut Gauge) {
        let law = &run.solver.law;
        let spacing = run.solver.solid.grid.spacing;
        let mut potential = |[dx, dy]: [f64; 2]| {
            let [x, y, z] = site.position;
            let mut column = gauge.column([x + dx, y + dy, z])?;
            Some(gauge.sampler.value(&mut column, depth))
        };
        let Some([here, slope]) = potential([0.0; 2]) else { return self.molten = None };
        if here < law.liquidus && self.molten.is_none() {
            return;
        }
        // The potential is smooth across the front, where the conductivity may jump.
        let mut square = slope * slope;
        if here < 1.3 * law.liquidus {
            for offset in [[spacing[0] / 4.0, 0.0], [0.0, spacing[1] / 4.0]] {
                let sides = [offset, offset.map(|along| -along)].map(&mut potential);
                let [ahead, back] = sides.map(|side| side.map_or(here, |value| value[0]));
                let span = (offset[0] + offset[1]) * sides.iter().flatten().count().max(1) as f64;
                square += ((ahead - back) / span).powi(2);
            }
        }
        let now = [run.clock(), here, square.sqrt()];
        if here >= law.liquidus {
            self.molten = Some(now);
        } else if let Some(then) = self.molten.take() {
            let share = (then[1] - law.liquidus) / (then[1] - here);
            let conductivity = law.liquidus_conductivity();
            self.reading.front = Some(Front {
                gradient: (then[2] + share * (now[2] - then[2])) / conductivity,
                cooling_rate: (then[1] - here) / (now[0] - then[0]) / conductivity,
            });
        }
    }
}

/// The top of the parabola through three `[time, depth]` points, of which the middle is the deepest.
fn summit([a, b, c]: [[f64; 2]; 3]) -> f64 {
    let [rise, fall] = [(b[1] - a[1]) / (b[0] - a[0]), (c[1] - b[1]) / (c[0] - b[0])];
    let curvature = (rise - fall) / (c[0] - a[0]);
    let slope = rise - curvature * (b[0] - a[0]);
    // A kink, as where the power drops, is no parabola.
    if curvature > 0.0 { b[1] + (slope * slope / (4.0 * curvature)).min(0.02 * b[1]) } else { b[1] }
}

/// The extents of the melt that runs along the site's track on either side of the beam.
fn pool(part: &Part, site: &Site, run: &Run, gauge: &mut Gauge) -> Pool {
    let line = |distance: f64| part.route.pose(site.track, distance);
    let (beam, stride) = (part.route.distance_at(run.time()), 2.0 * run.source.sigma());
    // Past the track's ends the line runs straight on, but not for ever.
    let [start, end] = part.route.track_distances(site.track);
    let range = [-stride, stride].map(|stride| {
        let places = (1..).map(|count| beam + stride * f64::from(count));
        let within = |place: &f64| (start - 100.0 * stride.abs()..end + 100.0 * stride.abs()).contains(place);
        places.take_while(within).find(|&place| gauge.depth(line(place).0).0 == 0.0).unwrap_or(beam + stride)
    });
    gauge.pool(&line, range, &[1.0, -1.0])
}

/// Whether the substrate's top edge is molten where it is nearest to the site.
fn melts_a_side(part: &Part, site: &Site, gauge: &mut Gauge) -> bool {
    let Shape::Block { origin, size } = part.setup.substrate.shape else { return false };
    let sides = (0..2).flat_map(|axis| [(axis, origin[axis] + 1e-9), (axis, origin[axis] + size[axis] - 1e-9)]);
    let gap = |&(axis, side): &(usize, f64)| (side - site.position[axis]).abs();
    let Some((axis, side)) = sides.min_by(|a, b| gap(a).total_cmp(&gap(b))) else { return false };
    let mut point = [site.position[0], site.position[1], 0.0];
    point[axis] = side;
    gauge.is_molten(point)
}
