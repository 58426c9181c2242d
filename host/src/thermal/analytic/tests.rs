use std::f64::consts::PI;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::process::{Beam, Knot, Material, Profile, Substrate, alloys};

fn reference() -> Setup {
    let beam = Beam { profile: Profile::Gaussian { sigma: 0.39e-3 }, absorptivity: 0.35, penetration: 0.0 };
    let substrate = Substrate {
        shape: Shape::Block { origin: [0.0; 2], size: [22e-3, 6e-3, 4e-3] },
        temperature: 298.15,
        ambient: 298.15,
        bottom: Bottom::Fixed,
        convection: 25.0,
        forced_convection: 0.0,
        forced_convection_radius: 1e-3,
        emissivity: 0.0,
    };
    Setup { material: alloys::cmsx4(), beam, substrate }
}

fn schedule(rows: &[[f64; 3]]) -> Schedule {
    Schedule::new(rows.iter().map(|&[time, power, speed]| Knot { time, power, speed }).collect()).unwrap()
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance * expected.abs(), "{actual} is not {expected}");
}

/// Equation 1 by the midpoint rule in `age^(1/4)`, with extents by bisection and golden section.
struct BruteForce {
    /// Weight, position, and the spreads along and down.
    slices: Vec<[f64; 4]>,
}

impl BruteForce {
    fn new(setup: &Setup, schedule: &Schedule, time: f64, count: usize) -> Self {
        let constants = setup.material.constant_properties(setup.substrate.temperature);
        let (a, melting) = (constants.diffusivity(), setup.material.liquidus - setup.substrate.temperature);
        let slices = (0..count).map(|index| {
            let u = (index as f64 + 0.5) / count as f64;
            let (age, step) = (time * u.powi(4), 4.0 * time * u.powi(3) / count as f64);
            let along = 4.0 * a * age + 2.0 * setup.beam.sigma().powi(2);
            let down = 4.0 * a * age + setup.beam.penetration.powi(2) / 3.0;
            let heat = setup.beam.absorptivity * schedule.at(time - age).power * step / constants.heat_capacity;
            [2.0 * heat / (PI * along * (PI * down).sqrt() * melting), schedule.distance(time - age), along, down]
        });
        Self { slices: slices.collect() }
    }

    fn rise(&self, [x, y, z]: [f64; 3]) -> f64 {
        let term = |&[weight, at, along, down]: &[f64; 4]| {
            let exponent = ((x - at).powi(2) + y * y) / along + z * z / down;
            if exponent < 40.0 { weight * (-exponent).exp() } else { 0.0 }
        };
        self.slices.iter().map(term).sum()
    }

    /// The place and rise of the hottest point on a line, by scanning ever closer.
    fn hottest(&self, [mut low, mut high]: [f64; 2], y: f64, z: f64) -> (f64, f64) {
        let mut best = (low, 0.0);
        for count in [60, 6, 6, 6, 6, 6, 6, 6, 6] {
            let step = (high - low) / f64::from(count);
            let places = (0..=count).map(|index| low + f64::from(index) * step);
            best = places.map(|x| (x, self.rise([x, y, z]))).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
            (low, high) = (best.0 - step, best.0 + step);
        }
        best
    }

    /// Checks that the true extents lie within `tolerance` of the model's. Returns whether it melts.
    #[track_caller]
    fn confirm(&self, model: &Analytic, schedule: &Schedule, time: f64, tolerance: f64) -> bool {
        let pool = model.pool(schedule, time).unwrap();
        let (beam, size) = (schedule.distance(time), model.beam_spread.sqrt());
        let context = format!("{model:?} {schedule:?} {time} {pool:?}");
        if pool == Pool::default() {
            assert!(self.hottest([beam - 5.0 * size, beam + size], 0.0, 0.0).1 < 1.0 + tolerance, "{context}");
            return false;
        }
        let history = History::new(model, schedule, time, time);
        let trace = extent::trace(&Plane::new(model, &history, f64::INFINITY, 1).unwrap()).unwrap();
        assert_close(pool.length, trace.front - trace.rear, 1e-6);
        let range = [trace.rear - pool.length / 2.0, trace.front + size];
        for (sign, molten) in [(-1.0, true), (1.0, false)] {
            let (scale, margin) = (1.0 + sign * tolerance, sign * tolerance * pool.length / 2.0);
            let rises = [
                self.hottest(range, 0.0, scale * pool.depth).1,
                self.hottest(range, scale * pool.width / 2.0, 0.0).1,
                self.rise([trace.rear - margin, 0.0, 0.0]),
                self.rise([trace.front + margin, 0.0, 0.0]),
            ];
            assert_eq!(rises.map(|rise| rise > 1.0), [molten; 4], "{rises:?} {context}");
        }
        true
    }
}

fn log_uniform(random: &mut ChaCha8Rng, low: f64, high: f64) -> f64 {
    random.random_range(low.ln()..high.ln()).exp()
}

fn random_setup(random: &mut ChaCha8Rng) -> Setup {
    let mut setup = reference();
    let published_constants = [(6.0, 400.0), (2500.0, 19000.0), (130.0, 1000.0)];
    let published_constants = published_constants.map(|(low, high)| Some(log_uniform(random, low, high)));
    setup.material = Material { liquidus: random.random_range(800.0..3600.0), published_constants, ..setup.material };
    let sigma = log_uniform(random, 1e-5, 2e-3);
    setup.beam.profile = Profile::Gaussian { sigma };
    setup.beam.penetration = if random.random_bool(0.25) { sigma * log_uniform(random, 0.01, 5.0) } else { 0.0 };
    setup
}

/// A power from half to 30 times the least that melts.
fn random_power(random: &mut ChaCha8Rng, model: &Analytic, speed: f64, time: f64) -> f64 {
    let watt = Schedule::constant(1.0, speed, time).unwrap();
    log_uniform(random, 0.5, 30.0) / model.rise(&watt, time, [speed * time, 0.0, 0.0]).unwrap()
}

#[test]
fn gives_the_exact_values_of_the_reference_track() {
    let exact = [
        [1.22263, 2.79315, 2.83502],
        [1.32491, 2.97002, 3.03180],
        [1.36914, 3.04776, 3.12047],
        [1.39335, 3.09062, 3.17006],
        [1.40820, 3.11700, 3.20084],
    ];
    let steady = Schedule::constant(1000.0, 1e-3, 10.0).unwrap();
    let pools = Analytic::half_space(&reference()).pools(&steady, &[2.0, 4.0, 6.0, 8.0, 10.0]).unwrap();
    for (size, expected) in pools.iter().flat_map(Pool::sizes).zip(exact.as_flattened()) {
        assert_close(size * 1e3, *expected, 1e-5);
    }
}

#[test]
fn agrees_with_brute_force_over_random_materials_beams_speeds_and_times() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut melted = 0;
    for case in 0..120 {
        let setup = random_setup(&mut random);
        let model = Analytic::half_space(&setup);
        let speed = if case % 10 == 0 { 0.0 } else { log_uniform(&mut random, 1e-4, 2.0) };
        // Brute force cannot resolve a track much longer than this.
        let time = log_uniform(&mut random, 1e-3, 300.0).min(2000.0 * setup.beam.sigma() / speed);
        let steady = Schedule::constant(random_power(&mut random, &model, speed, time), speed, time).unwrap();
        melted += usize::from(BruteForce::new(&setup, &steady, time, 3000).confirm(&model, &steady, time, 1e-5));
    }
    assert!((90..120).contains(&melted), "{melted}");
}

#[test]
fn agrees_with_brute_force_under_random_schedules() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..60 {
        let setup = random_setup(&mut random);
        let model = Analytic::half_space(&setup);
        let speed = log_uniform(&mut random, 1e-4, 2.0);
        let time = setup.beam.sigma() / speed * log_uniform(&mut random, 1.0, 40.0);
        let power = random_power(&mut random, &model, speed, time);
        let mut factor = || random.random_range(-0.3..2.0_f64).max(0.0);
        let rows: Vec<_> = (0..=8).map(|i| [time * f64::from(i) / 8.0, power * factor(), speed * factor()]).collect();
        let schedule = schedule(&rows);
        BruteForce::new(&setup, &schedule, time, 4000).confirm(&model, &schedule, time, 1e-3);
    }
}

#[test]
fn a_standing_beam_follows_its_closed_form() {
    // θ = A P / (k σ √(2π³)) atan(√(2 a t) / σ)
    let (diffusivity, sigma) = (22.0 / (8700.0 * 690.0), 0.39e-3);
    for time in [1e-6, 1e-3, 1.0, 1e6] {
        let standing = Schedule::constant(100.0, 0.0, time).unwrap();
        let kelvin =
            35.0 / (22.0 * sigma * (2.0 * PI.powi(3)).sqrt()) * ((2.0 * diffusivity * time).sqrt() / sigma).atan();
        let rise = Analytic::half_space(&reference()).rise(&standing, time, [0.0; 3]).unwrap();
        assert_close(rise * (1660.0 - 298.15), kelvin, 1e-8);
    }
}

#[test]
fn a_fast_small_beam_reaches_rosenthals_steady_pool() {
    let mut setup = reference();
    setup.beam.profile = Profile::Gaussian { sigma: 1e-7 };
    let pool = Analytic::half_space(&setup).pool(&Schedule::constant(2000.0, 2.0, 1e3).unwrap(), 1e3).unwrap();
    let melting = 1660.0 - 298.15;
    assert_close(pool.length, 700.0 / (2.0 * PI * 22.0 * melting), 5e-3);
    assert_close(pool.depth, (1400.0 / (std::f64::consts::E * PI * 8700.0 * 690.0 * 2.0 * melting)).sqrt(), 2e-3);
}

#[test]
fn the_pool_grows_from_nothing_without_a_jump() {
    let model = Analytic::half_space(&reference());
    let standing = |power| Schedule::constant(power, 0.0, 1.0).unwrap();
    let least = 1.0 / model.rise(&standing(1.0), 1.0, [0.0; 3]).unwrap();
    for power in [0.0, 1.0, least * (1.0 - 1e-6)] {
        assert_eq!(model.pool(&standing(power), 1.0).unwrap(), Pool::default());
    }
    assert_eq!(model.pool(&standing(1e3), 0.0).unwrap(), Pool::default());
    // Just past it, the depth is the excess temperature over the gradient that the flux drives.
    let gradient = 0.35 * least / (2.0 * PI * 0.39e-3_f64.powi(2) * 22.0);
    let depth = model.pool(&standing(least * (1.0 + 1e-4)), 1.0).unwrap().depth;
    assert_close(depth, 1e-4 * (1660.0 - 298.15) / gradient, 1e-3);
}

#[test]
fn a_pool_left_behind_still_counts() {
    // A long dwell, then a jump of 10 mm to where a small pool has only begun.
    let jump =
        [[0.0, 2e3, 0.0], [3.0, 2e3, 0.0], [3.0, 0.0, 1.0], [3.01, 0.0, 1.0], [3.01, 900.0, 0.0], [3.05, 900.0, 0.0]];
    let model = Analytic::half_space(&reference());
    let [before, after] = [3.0, 3.05].map(|time| model.pool(&schedule(&jump), time).unwrap());
    assert!(after.depth > before.depth && after.length > 12e-3, "{before:?} {after:?}");
}

#[test]
fn an_insulated_block_keeps_its_heat_and_a_fixed_bottom_drains_it() {
    let mut setup = reference();
    let [conductivity, density, specific_heat] = [20.0, 8000.0, 500.0].map(|value| Property::constant(value).unwrap());
    setup.material = Material { conductivity, density, specific_heat, ..setup.material };
    let pulse = schedule(&[[0.0, 500.0, 1e-3], [4.0, 500.0, 1e-3], [4.0, 0.0, 0.0], [400.0, 0.0, 0.0]]);
    let fixed = Analytic::block(&setup, 3e-3);
    assert!(fixed.rise(&pulse, 4.0, [3e-3, 1e-3, 4e-3]).unwrap().abs() < 1e-7);
    // Late on, only the slowest mode is left, and it decays at a π² / 4H² for the block as a whole.
    let total = |time| {
        (0..22).map(|i| fixed.rise(&pulse, time, [f64::from(i) * 1e-3 - 2.5e-3, 0.0, 0.0]).unwrap()).sum::<f64>()
    };
    assert_close((total(10.0) / total(11.0)).ln(), 5e-6 * PI * PI / (4.0 * 16e-6), 1e-3);

    setup.substrate.bottom = Bottom::Free;
    let even = 0.35 * 2000.0 / (8000.0 * 500.0 * 22e-3 * 6e-3 * 4e-3) / (1660.0 - 298.15);
    for point in [[-3e-3, 0.0, 0.0], [19e-3, -3e-3, 4e-3]] {
        assert_close(Analytic::block(&setup, 3e-3).rise(&pulse, 400.0, point).unwrap(), even, 1e-6);
    }
}

#[test]
fn the_block_is_near_calculix_where_the_half_space_is_not() {
    let steady = Schedule::constant(1000.0, 1e-3, 10.0).unwrap();
    let pool = Analytic::block(&reference(), 3e-3).pool(&steady, 10.0).unwrap();
    for (size, calculix) in pool.sizes().into_iter().zip([1.470e-3, 3.518e-3, 3.357e-3]) {
        assert_close(size, calculix, 0.02);
    }
    let slow =
        Analytic::block(&reference(), 3e-3).pool(&Schedule::constant(1500.0, 1e-4, 10.0).unwrap(), 10.0).unwrap();
    assert_eq!((slow.limited, slow.width), ([false, true, false], 6e-3));
}

#[test]
fn the_depth_response_is_the_derivative_of_the_depth() {
    let rows = [[0.0, 900.0, 1e-3], [1.0, 800.0, 2e-3], [1.8, 700.0, 1e-3], [3.0, 750.0, 3e-3]];
    let model = Analytic::block(&reference(), 3e-3);
    let depth = |rows: &[[f64; 3]]| model.pool(&schedule(rows), 2.2).unwrap().depth;
    let response = model.depth_response(&schedule(&rows), 2.2, depth(&rows)).unwrap();
    for (column, step, derivatives) in [(1, 5.0, response.to_power), (2, 2e-5, response.to_speed)] {
        for (knot, derivative) in derivatives.into_iter().enumerate() {
            let [less, more] = [-step, step].map(|change| {
                let mut rows = rows;
                rows[knot][column] += change;
                depth(&rows)
            });
            assert_close(derivative, (more - less) / (2.0 * step), 2e-3);
        }
    }
}

#[test]
fn absurd_input_ends_promptly() {
    let model = Analytic::half_space(&reference());
    let error = model.pool(&Schedule::constant(1e300, 1e3, 1e9).unwrap(), 1e9).unwrap_err();
    assert!(error.to_string().contains("limit"), "{error}");
}
