//! How far the liquidus isotherm reaches on a plane, by Newton's method inside brackets.

use super::plane::{Plane, Sample};

/// Bisection alone would reach rounding error in fewer steps than this.
const MOST_STEPS: usize = 100;

/// The molten part of the centre line on the top face.
pub struct Trace {
    /// m.
    pub rear: f64,
    /// m.
    pub front: f64,
    /// Whether it reaches an end of the block.
    pub limited: bool,
    /// Where it is hottest, m.
    pub hottest: f64,
    /// The rise there, above 1.
    pub peak: f64,
}

impl Trace {
    /// A pool is round at low speed, and at high speed about as wide as its nose is long.
    pub fn half_width_guess(&self) -> f64 {
        self.front - self.hottest
    }
}

/// How far the pool reaches from the centre line.
pub struct Reach {
    /// m.
    pub size: f64,
    /// Whether a face stops it.
    pub limited: bool,
}

/// A local maximum along `x`.
#[derive(Clone, Copy)]
pub struct Summit {
    pub x: f64,
    sample: Sample,
}

/// Finds the ends of everything molten on the centre line, if anything is.
pub fn trace(surface: &Plane) -> Option<Trace> {
    let mut summits = summits(surface, 0.0, surface.along);
    summits.retain(|summit| summit.sample.value > 0.0);
    let highest = highest(&summits)?;
    let end = |side: usize, summit: &Summit| {
        let bound = surface.along[side];
        if surface.faces[side] && surface.at(bound, 0.0).value >= 0.0 {
            return (bound, true);
        }
        // Where a Gaussian with the summit's height and curvature would cross the liquidus.
        let guess = (-2.0 * summit.sample.value / summit.sample.by_xx).sqrt().copysign(bound - summit.x);
        let edge = crossing(summit.x, bound, summit.x + guess, |x| {
            let sample = surface.at(x, 0.0);
            (sample.value, sample.by_x)
        });
        (edge, false)
    };
    let (rear, front) = (end(0, summits.last()?), end(1, summits.first()?));
    let peak = highest.sample.value.exp();
    Some(Trace { rear: rear.0, front: front.0, limited: rear.1 || front.1, hottest: highest.x, peak })
}

/// Finds the largest `r` at which anything is molten, starting from `guess`.
pub fn reach(plane: &Plane, trace: &Trace, mut guess: f64) -> Reach {
    let range = [trace.rear, trace.front];
    let molten_summit = |r: f64| highest(&summits(plane, r, range)).filter(|summit| summit.sample.value > 0.0);
    if plane.faces[2] && molten_summit(plane.away).is_some() {
        return Reach { size: plane.away, limited: true };
    }
    let (mut x, mut size) = (trace.hottest, 0.0);
    // Follow one ridge out to the liquidus, then look along the line there for a higher one.
    for _ in 0..plane.stations.len() {
        size = crossing(size, plane.away, guess, |r| {
            let summit = climb(plane, r, x, range, 0.02);
            x = summit.x;
            (summit.sample.value, summit.sample.by_r)
        });
        guess = size * (1.0 + 1e-6);
        match (plane.stations.len() > 1).then(|| molten_summit(guess)).flatten() {
            Some(summit) => x = summit.x,
            None => break,
        }
    }
    Reach { size, limited: false }
}

/// The hottest place on the line at `r`.
pub fn hottest(plane: &Plane, r: f64) -> Option<Summit> {
    highest(&summits(plane, r, plane.along))
}

fn highest(summits: &[Summit]) -> Option<Summit> {
    summits.iter().copied().max_by(|a, b| a.sample.value.total_cmp(&b.sample.value))
}

/// Every local maximum within `range` on the line at `r`, foremost first.
fn summits(plane: &Plane, r: f64, range: [f64; 2]) -> Vec<Summit> {
    match plane.stations[..] {
        [] => return Vec::new(),
        [only] => return vec![climb(plane, r, only.clamp(range[0], range[1]), range, 0.0)],
        _ => {}
    }
    let inner = plane.stations.iter().copied().filter(|&x| range[0] < x && x < range[1]);
    // A summit lies wherever the slope turns. The ends count as sloping inwards.
    let slopes = inner.map(|x| (x, plane.at(x, r).by_x > 0.0)).chain([(range[0], true)]);
    let mut ahead = (range[1], false);
    let mut summits = Vec::new();
    for (x, rising) in slopes {
        if rising && !ahead.1 {
            summits.push(climb(plane, r, (x + ahead.0) / 2.0, [x, ahead.0], 0.0));
        }
        ahead = (x, rising);
    }
    summits
}

/// Climbs along the line at `r` from `x`. It may stop when what is left to gain is under `slack`
/// times the distance from the liquidus, since that cannot change which side the summit is on.
fn climb(plane: &Plane, r: f64, mut x: f64, mut bracket: [f64; 2], slack: f64) -> Summit {
    let mut sample = plane.at(x, r);
    for _ in 0..MOST_STEPS {
        bracket[usize::from(sample.by_x < 0.0)] = x;
        let step = -sample.by_x / sample.by_xx;
        if sample.by_xx < 0.0 && (bracket[0]..=bracket[1]).contains(&(x + step)) {
            let gain = sample.by_x * step / 2.0;
            x += step;
            if gain < 1e-9 + slack * sample.value.abs().min(sample.value.powi(2)) {
                sample.value += gain;
                sample.by_r += sample.by_xr * step;
                break;
            }
        } else if sample.value > -300.0 && sample.by_x.abs() * (bracket[1] - bracket[0]) > 1e-9 {
            x = (bracket[0] + bracket[1]) / 2.0;
        } else {
            break;
        }
        sample = plane.at(x, r);
    }
    Summit { x, sample }
}

/// The root of a function that is positive at `inside` and not at `outside`, given with its slope.
fn crossing(mut inside: f64, mut outside: f64, guess: f64, mut function: impl FnMut(f64) -> (f64, f64)) -> f64 {
    let origin = inside;
    let mut next = guess;
    for _ in 0..MOST_STEPS {
        let between = (next - inside) * (outside - next) >= 0.0;
        let place = if between { next } else { (inside + outside) / 2.0 };
        let (value, slope) = function(place);
        *(if value > 0.0 { &mut inside } else { &mut outside }) = place;
        next = place - value / slope;
        // The error after a step is about the square of the step.
        if (next - place).abs() <= 1e-4 * (place - origin).abs() && value.abs() < 1e-3 {
            return next;
        }
    }
    inside
}
