//! Whether every bead has something to stand on, checked on a height map before any heat flows.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::route::Route;
use crate::process::{Bead, Move, Shape};
use crate::{Error, Result};

/// Cells of the height map across a bead.
const CELLS_ACROSS: f64 = 4.0;
/// The widest gap that a level bead fills, and a climbing one, in layer heights. A helix leaves a
/// whole layer under the end of its first turn.
const WIDEST_GAP: [f64; 2] = [0.5, 1.05];
/// How far a track may run on with nothing under or beside it, in bead widths. Slicers leave such ends.
const LONGEST_OVERHANG: f64 = 1.5;
/// How far a bead's top may lie under what is there already, in layer heights.
const DEEPEST_BURIAL: f64 = 0.6;
/// Rounding in a program's coordinates, m.
const SLACK: f64 = 2e-6;

/// What a part's beads stand on.
pub struct Support {
    /// The gap under each move's bead, m.
    pub gaps: Vec<f32>,
    /// The share of the path that has a drop on both sides.
    pub thin_share: f64,
}

/// Refuses the first move that is off the substrate, in mid-air or buried.
pub fn survey(route: &Route, shape: Shape, bead: Option<Bead>) -> Result<Support> {
    for step in route.moves().iter().filter(|step| step.beam_on() && (step.layer == 1 || bead.is_none())) {
        for point in [step.from, step.to] {
            let cause = beyond(shape, point).or_else(|| off_the_plate(point).filter(|_| bead.is_none()));
            cause.map_or(Ok(()), |cause| Err(refusal(step, point, &cause)))?;
        }
    }
    let mut support = Support { gaps: vec![0.0; route.moves().len()], thin_share: 0.0 };
    let Some(bead) = bead else { return Ok(support) };
    let mut map = HeightMap { shape, bead, tops: FxHashMap::default(), fresh: VecDeque::new() };
    let whole = route.distance_at(f64::INFINITY).max(f64::MIN_POSITIVE);
    for track in 0..route.track_count() {
        // Where the bead last left what holds it up, and what to say if it stays out too long.
        let (mut overhang, mut held) = (None, false);
        for index in route.track(track) {
            let (step, heading) = (&route.moves()[index], route.heading(index));
            let count = (2.0 * step.length / bead.width).ceil().max(1.0);
            for sample in (0..=count as usize).filter(|_| step.length == 0.0 || heading.is_some()) {
                let fraction = sample as f64 / count;
                let (point, distance) = (step.point(fraction), route.progress(index, fraction)[1]);
                match map.footing(step, point, distance) {
                    Footing::Over(gap) => {
                        (support.gaps[index], overhang, held) = (support.gaps[index].max(gap as f32), None, true);
                    }
                    Footing::Buried(cause) => return Err(refusal(step, point, &cause)),
                    Footing::InAir(cause) => drop(overhang.get_or_insert((distance, refusal(step, point, &cause)))),
                }
                if let Some((_, error)) = overhang.take_if(|(from, _)| distance - *from > LONGEST_OVERHANG * bead.width)
                {
                    return Err(error);
                }
                let thin = sample > 0 && heading.is_some_and(|heading| map.is_thin(point, heading));
                support.thin_share += f64::from(thin) * step.length / count / whole;
                map.fresh.extend((step.length > 0.0).then_some((point, distance)));
            }
        }
        overhang.filter(|_| !held).map_or(Ok(()), |(_, error)| Err(error))?;
        map.settle(|_| true);
    }
    Ok(support)
}

fn refusal(step: &Move, point: [f64; 3], cause: &str) -> Error {
    let [x, y, z] = point.map(|coordinate| 1e3 * coordinate);
    Error::input(format!("the beam is on at X{x:.2} Y{y:.2} Z{z:.2}, {cause}")).at_line(step.line as usize)
}

/// How far a point lies beside a block, if it does.
fn beyond(shape: Shape, point: [f64; 3]) -> Option<String> {
    let Shape::Block { origin, size } = shape else { return None };
    (0..2).find_map(|axis| {
        let [low, high] = [origin[axis], origin[axis] + size[axis]];
        let excess = (low - point[axis]).max(point[axis] - high);
        (excess > SLACK).then(|| {
            let [excess, low, high] = [excess, low, high].map(|length| (1e6 * length).round() / 1e3);
            format!("{excess} mm beyond the substrate ({} from {low} to {high} mm)", ["x", "y"][axis])
        })
    })
}

fn off_the_plate(point: [f64; 3]) -> Option<String> {
    (point[2].abs() > SLACK).then(|| {
        "off the substrate's top face, but the job adds no material; give bead_width_mm and layer_height_mm, \
         or substrate_z_mm"
            .into()
    })
}

/// What is under a point of a bead.
enum Footing {
    /// Material, across a gap of so many metres.
    Over(f64),
    Buried(String),
    InAir(String),
}

/// The top of the beads laid so far.
struct HeightMap {
    shape: Shape,
    bead: Bead,
    tops: FxHashMap<[i32; 2], f32>,
    /// The latest points of the present track and their distances. A bead cannot hold itself up.
    fresh: VecDeque<([f64; 3], f64)>,
}

impl HeightMap {
    fn footing(&mut self, step: &Move, point: [f64; 3], distance: f64) -> Footing {
        let Bead { width, height } = self.bead;
        self.settle(|(laid, at)| distance - at > 2.0 * width || laid[2] < point[2] - height / 2.0);
        let on_substrate = match self.shape {
            Shape::Block { .. } => beyond(self.shape, point).is_none(),
            Shape::Outline { filled, .. } => filled || step.layer == 1,
        };
        let ground = if on_substrate { 0.0 } else { f64::NEG_INFINITY };
        let top = |radius: f64| {
            let tops = self.cells(point, radius).filter_map(|cell| self.tops.get(&cell));
            tops.fold(ground, |highest, &top| highest.max(top.into()))
        };
        let (under, bottom) = (top(0.75 * width / CELLS_ACROSS), point[2] - height);
        let hint = "check layer_height_mm, z_is and substrate_z_mm";
        if point[2] < ground - SLACK || point[2] < under - DEEPEST_BURIAL * height - SLACK {
            return Footing::Buried(format!("{:.3} mm inside the material; {hint}", 1e3 * (under - point[2])));
        }
        let widest = WIDEST_GAP[usize::from((step.to[2] - step.from[2]).abs() > 0.0)] * height;
        // An overhanging bead holds on to the edge of the one below, or to the one beside it.
        match if bottom - under <= widest { bottom - under } else { bottom - top(0.75 * width) } {
            gap if gap <= widest => Footing::Over(if gap > SLACK { gap } else { 0.0 }),
            f64::INFINITY => Footing::InAir("in mid-air, with nothing under it".into()),
            gap => Footing::InAir(format!("in mid-air: the bead is {:.3} mm above the material; {hint}", 1e3 * gap)),
        }
    }

    /// Whether there is nothing as high as a bead's underside at a width to either side of it.
    fn is_thin(&self, [x, y, z]: [f64; 3], [dx, dy]: [f64; 2]) -> bool {
        let Bead { width, height } = self.bead;
        let ground = if matches!(self.shape, Shape::Outline { filled: false, .. }) { f32::MIN } else { 0.0 };
        [-width, width].into_iter().all(|side| {
            let tops = self
                .cells([x - side * dy, y + side * dx, z], 0.75 * width / CELLS_ACROSS)
                .filter_map(|cell| self.tops.get(&cell));
            f64::from(tops.fold(ground, |highest, &top| highest.max(top))) < z - 1.5 * height
        })
    }

    /// Moves the oldest fresh points into the map while they are `ready`.
    fn settle(&mut self, ready: impl Fn(([f64; 3], f64)) -> bool) {
        while let Some((point, _)) = self.fresh.pop_front_if(|entry| ready(*entry)) {
            for cell in self.cells(point, self.bead.width / 2.0) {
                let top = self.tops.entry(cell).or_insert(f32::MIN);
                *top = top.max(point[2] as f32);
            }
        }
    }

    /// The cells whose centres are within `radius` of a point.
    fn cells(&self, point: [f64; 3], radius: f64) -> impl Iterator<Item = [i32; 2]> + use<> {
        let [x, y, radius] = [point[0], point[1], radius].map(|length| length * CELLS_ACROSS / self.bead.width);
        let around = move |centre: f64| (centre - radius).ceil() as i32..=(centre + radius).floor() as i32;
        let near = move |&[i, j]: &[i32; 2]| (f64::from(i) - x).powi(2) + (f64::from(j) - y).powi(2) <= radius * radius;
        around(x).flat_map(move |i| around(y).map(move |j| [i, j])).filter(near)
    }
}
