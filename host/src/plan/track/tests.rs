//! The planner against a linear plant that differs from the model that gives it derivatives.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::formats::job::Job;
use crate::process::Schedule;
use crate::thermal::analytic::Analytic;

fn problem(depth: f64) -> Problem {
    let target = TrackTarget { depth, tolerance: 1e-5, settle: 1.0, speed: Some(1e-3) };
    Problem { target, duration: 10.0, power: [300.0, 1300.0], speed: [1e-3; 2], limits: Limits::default() }
}

fn plan(problem: &Problem, budget: usize) -> (Corrected, Option<String>) {
    let setup = Job::parse(include_str!("../../../jobs/track.toml"), "job.toml".as_ref()).unwrap().setup;
    let plant = Analytic::half_space(&setup);
    let simulate =
        |schedule: &Schedule, times: &[f64]| Ok(plant.pools(schedule, times)?.iter().map(|pool| pool.depth).collect());
    let map = |power, speed, time| plant.pool(&Schedule::constant(power, speed, time).unwrap(), time).unwrap().depth;
    let first = Picks::new(problem, &map).schedule(problem).unwrap();
    let corrected = correct(problem, &Analytic::block(&setup, 3e-3), first, budget, simulate).unwrap();
    let shortfall = problem.shortfall(&corrected, 4e-3);
    (corrected, shortfall)
}

#[test]
fn the_picks_miss_in_sequence_and_a_few_corrections_hold_the_depth() {
    let (corrected, shortfall) = plan(&problem(1e-3), 20);
    assert_eq!(shortfall, None);
    assert!(corrected.first.score.max_error > 1e-5, "{}", corrected.first.score.max_error);
    let (error, runs) = (corrected.best.score.max_error, corrected.runs);
    assert!(error < 2e-6 && runs <= 5, "{error} {runs}");
    let powers: Vec<f64> = corrected.best.schedule.knots().iter().map(|knot| knot.power).collect();
    assert!(powers[4..].is_sorted_by(|a, b| a + 0.5 >= *b), "{powers:?}");
}

#[test]
fn a_free_speed_stays_steady_when_power_is_enough() {
    let (corrected, shortfall) = plan(&Problem { speed: [1e-4, 1.5e-3], ..problem(1e-3) }, 20);
    assert_eq!(shortfall, None);
    assert!(corrected.best.schedule.knots().iter().all(|knot| (knot.speed - 0.8e-3).abs() < 1e-12));
}

#[test]
fn a_free_speed_rises_smoothly_when_power_is_not_enough() {
    let narrow = Problem { power: [860.0, 900.0], speed: [1e-4, 4e-3], ..problem(1e-3) };
    let (corrected, shortfall) = plan(&narrow, 20);
    assert_eq!(shortfall, None);
    let speeds: Vec<f64> = corrected.best.schedule.knots().iter().map(|knot| knot.speed).collect();
    let variation: f64 = speeds.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
    let net = speeds[speeds.len() - 1] - speeds[0];
    assert!(net > 1e-4 && variation < 1.3 * net, "{speeds:?}");
}

#[test]
fn each_limit_that_binds_is_named() {
    let limited = |limits| Problem { limits, ..problem(1e-3) };
    let cases = [
        (problem(2e-3), 20, "maximum power of 1300 W"),
        (problem(1.5e-3), 20, "settle_s"),
        (problem(0.1e-3), 20, "minimum power of 300 W"),
        (problem(5e-3), 20, "only 4 mm thick"),
        (problem(1e-3), 0, "optimisation_runs"),
        (limited(Limits { slew: Some(200.0), ..Limits::default() }), 20, "slew_w_s"),
        (limited(Limits { power_step: Some(100.0), ..Limits::default() }), 20, "power_step_w"),
    ];
    for (problem, budget, phrase) in cases {
        let (corrected, shortfall) = plan(&problem, budget);
        assert!(shortfall.as_ref().is_some_and(|text| text.contains(phrase)), "{phrase}: {shortfall:?}");
        assert!(corrected.runs <= budget.min(10) + 1, "{phrase}: {}", corrected.runs);
    }
}

#[test]
fn no_planned_power_breaks_a_limit() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for _ in 0..8 {
        let (slew, step) = (random.random_range(100.0..5000.0), random.random_range(0.1..8.0));
        let limits = Limits { slew: Some(slew), power_step: Some(step), ..Limits::default() };
        let power = [random.random_range(0.0..700.0), random.random_range(750.0..1200.0)];
        let schedule = plan(&Problem { limits, power, ..problem(1e-3) }, 2).0.best.schedule;
        for knot in schedule.knots() {
            assert!((power[0]..=power[1]).contains(&knot.power));
            assert!((knot.power / step - (knot.power / step).round()).abs() < 1e-9);
        }
        for pair in schedule.knots().windows(2) {
            assert!((pair[1].power - pair[0].power).abs() <= slew * (pair[1].time - pair[0].time) + 1e-9);
        }
    }
}

#[test]
fn the_score_weighs_errors_by_time_and_skips_settling() {
    let score = Score::new(&problem(1.0).target, vec![0.5, 1.0, 2.0, 5.0], vec![0.0, 1.0, 1.0, 0.8]);
    assert_eq!(score.worst, 3);
    assert!((score.max_error - 0.2).abs() < 1e-12 && (score.rms_error - 0.015_f64.sqrt()).abs() < 1e-12);
}
