use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// Compiles, and holds the table to its own bounds at random points.
fn compile(ranges: [[f64; 2]; 3], exact: impl Fn([f64; 3]) -> [f64; 2] + Sync) -> Compiled {
    let compiled = Compiled::new(ranges, &|points| points.iter().map(|&point| exact(point)).collect(), &[]);
    let table = compiled.table();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..50_000 {
        let point = ranges.map(|[low, high]| random.random_range(low..=high) as f32);
        let (estimate, [mean, sd]) = (table.estimate(point), exact(point.map(f64::from)));
        assert!((f64::from(estimate.mean) - mean.max(0.0)).abs() <= table.bounds.mean.into(), "{point:?}");
        assert!((sd..=1.5 * sd + f64::from(table.bounds.sd)).contains(&estimate.sd.into()), "{point:?}");
    }
    compiled
}

/// Like a depth, m, and negative at low power.
fn depth([power, speed, time]: [f64; 3]) -> f64 {
    1e-3 * ((power / 400.0).ln() * (1.0 - 0.3 / (time + 0.5).sqrt()) / (1.0 + 150.0 * speed))
}

const RANGES: [[f64; 2]; 3] = [[300.0, 1300.0], [1e-4, 1.5e-3], [1.0, 10.0]];

#[test]
fn follows_a_mean_through_zero_and_a_deviation_that_dips_to_zero() {
    let dips = |[power, speed, _]: [f64; 3]| 8e-6 * (power / 90.0).sin().hypot((speed * 7000.0).sin());
    assert!(compile(RANGES, |point| [depth(point), dips(point)]).is_accurate());
}

#[test]
fn an_input_may_be_fixed() {
    assert!(compile([RANGES[0], RANGES[1], [2.0; 2]], |point| [depth(point), 0.0]).is_accurate());
    assert!(compile([RANGES[0], [1e-3; 2], RANGES[2]], |point| [depth(point), 5e-5]).is_accurate());
}

#[test]
fn a_map_too_rough_for_any_table_gets_a_wider_bound() {
    let rough = |point: [f64; 3]| [depth(point) + 1e-3 * (point[0] / 5.0).sin(), 1e-6];
    assert!(!compile([RANGES[0], [1e-3; 2], [2.0; 2]], rough).is_accurate());
}

#[test]
fn the_speed_correction_holds_the_mean_within_its_physical_bracket() {
    let compiled = compile(RANGES, |point| [depth(point), 0.0]);
    for (feed, error) in [(0.5, 1e-2), (0.8, 1e-3), (1.0, 1e-6), (1.2, 1e-3), (1.5, 1e-2)] {
        // ln(P / 400) / (1 + 150 v) is constant.
        let expected = 400.0 * 2.0_f32.powf((1.0 + 0.15 * feed) / 1.15);
        let power = compiled.table().power_at_speed(800.0, 1e-3, 4.0, 1e-3 * feed);
        assert!((power / expected - 1.0).abs() < error, "{feed}: {power} W, not {expected} W");
    }
    let backwards = compile(RANGES, |[power, speed, _]| [1e-6 * power + speed, 0.0]);
    assert_eq!(backwards.table().power_at_speed(800.0, 1e-3, 4.0, 1.2e-3), 800.0);
    let steep = compile(RANGES, |[power, speed, _]| [2e-3 + 1e-7 * power - speed, 0.0]);
    assert!((steep.table().power_at_speed(800.0, 1e-3, 4.0, 1.2e-3) - 960.0).abs() < 0.01);
}
