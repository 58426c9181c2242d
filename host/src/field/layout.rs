//! Where and when a build is sampled.

use std::ops::RangeInclusive;

use meltmap_core::network::{Build, Moment};
use rand::{Rng, RngExt};

/// The share of the instants that falls in the passes, unless they take more than that of the time.
const PASS_SHARE: f64 = 0.7;

/// About `count` points in rows, as a mesh's nodes would be: on every face, and on the layers' tops.
pub fn points(build: &Build, count: usize) -> Vec<[f32; 2]> {
    let [left, right] = build.substrate;
    let [width, length, height, depth] = [right - left, build.length(), build.height(), build.depth];
    let spacing = ((width * depth + length * height) / count as f32).sqrt();
    let intervals = |size: f32, spacing: f32| (size / spacing).round().clamp(1.0, count as f32 / 4.0);
    let wall_rows = match build.layer_height / spacing {
        0.5.. => f32::from(build.layers) * intervals(build.layer_height, spacing),
        _ => intervals(height, spacing),
    };
    let substrate_rows = intervals(depth, spacing);
    let rows = wall_rows + substrate_rows + 1.0;
    let pitch = (wall_rows * length + (substrate_rows + 1.0) * width) / (count as f32 - rows).max(1.0);
    let line = |from: f32, size: f32, intervals: f32| {
        (0..=intervals as usize).map(move |index| from + size * (index as f32 / intervals))
    };
    let row = |z: f32, from: f32, size: f32| line(from, size, intervals(size, pitch)).map(move |x| [x, z]);
    let substrate = line(-depth, depth, substrate_rows).flat_map(|z| row(z, left, width));
    let wall = line(0.0, height, wall_rows).skip(1).flat_map(|z| row(z, build.track[0].min(build.track[1]), length));
    substrate.chain(wall).collect()
}

/// About `count` times from the start to the end. They are even within a pass, and spread out as a
/// dwell goes on. No two layers have them at the same phases, so together they leave no gap.
pub fn instants(build: &Build, count: usize) -> Vec<f32> {
    let [pass, dwell, period] = [build.pass(), build.dwell, build.period()].map(f64::from);
    let share = PASS_SHARE.max(pass / period);
    // A dwell starts with the spacing of the pass.
    let opening = (pass / share * (1.0 - share)).min(dwell);
    let layers = usize::from(build.layers);
    let coprime =
        |steps: &usize| (2..=layers).all(|factor| !steps.is_multiple_of(factor) || !layers.is_multiple_of(factor));
    let steps = (count.max(2) - 1..).find(coprime).expect("there is always a prime ahead");
    let time = |step: usize| {
        let (layer, phase) = (step * layers / steps, (step * layers % steps) as f64 / steps as f64);
        let elapsed = if phase <= share {
            pass * phase / share
        } else {
            let rested = (phase - share) / (1.0 - share);
            pass + opening * rested + (dwell - opening) * rested.powi(3)
        };
        (layer as f64 * period + elapsed) as f32
    };
    let mut times: Vec<f32> = (0..=steps).map(time).collect();
    times.dedup();
    times
}

/// `count` times spread evenly over the passes of `layers`, which count from 1.
pub fn pass_instants(build: &Build, layers: &RangeInclusive<u16>, count: usize) -> Vec<f32> {
    let time = |index: usize| {
        let passes = f64::from(layers.start() - 1) + (index as f64 + 0.5) / count as f64 * layers.len() as f64;
        (passes.floor() * f64::from(build.period()) + passes.fract() * f64::from(build.pass())) as f32
    };
    (0..count).map(time).collect()
}

/// At most `count` random places in the material: half within a few [`Build::scale`] of the beam, and
/// fewer and fewer beyond. They teach a network what lies between the rows of [`points`].
pub fn scatter(build: &Build, moment: &Moment, count: usize, random: &mut impl Rng) -> Vec<[f32; 2]> {
    let mut offset = |median: f32| {
        let share: f32 = random.random_range(-1.0..1.0);
        median * build.scale() * share / (1.0 - share.abs())
    };
    let [x, top] = moment.beam;
    let places = (0..8 * count).map(|_| [x + offset(4.0), top - offset(2.5).abs()]);
    places.filter(|&place| build.holds(moment, place)).take(count).collect()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// 36 layers of 0.5 mm and 20 mm long, each 2 s on and 10 s off.
    pub const WALL: Build = Build {
        substrate: [0.0, 0.03],
        depth: 0.008,
        track: [0.005, 0.025],
        alternates: false,
        layers: 36,
        layer_height: 0.0005,
        speed: 0.01,
        dwell: 10.0,
        lead: 0.0018,
        sigma: 0.0006,
    };

    #[test]
    fn points_fill_the_finished_section() {
        assert_eq!(points(&WALL, 2500).len(), 61 * 17 + 41 * 36);
        for count in [100, 700, 40_000] {
            let points = points(&WALL, count);
            assert!((points.len() as f64 / count as f64 - 1.0).abs() < 0.1, "{} for {count}", points.len());
            assert!(points.iter().all(|&place| WALL.holds(&WALL.moment(WALL.duration()), place)));
        }
    }

    #[test]
    fn instants_rise_and_never_repeat_a_phase() {
        // 1,800 steps would give every layer the same 50 phases.
        for dwell in [10.0, 0.1, 0.0] {
            let build = Build { dwell, ..WALL };
            let times = instants(&build, 1801);
            assert!(times.is_sorted() && times[0] == 0.0 && (times[times.len() - 1] - build.duration()).abs() < 1e-3);
            let mut phases: Vec<f32> = times.iter().map(|&time| build.moment(time).lit).collect();
            phases.sort_by(f32::total_cmp);
            assert!(phases.windows(2).all(|pair| pair[1] - pair[0] < 0.002), "{dwell}");
        }
    }
}
