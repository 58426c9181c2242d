use meltmap_core::posterior::{Link, Posterior};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::design::{latin_hypercube, sobol};
use super::*;
use crate::progress::Silent;

const RANGES: [[f64; 2]; 2] = [[300.0, 1300.0], [0.1, 1.5]];
const TIMES: [f64; 5] = [1.0, 2.0, 4.0, 7.0, 10.0];

/// Shaped like a melt pool's depth in mm, which is 0 below `edge` watts or so.
fn depth(level: usize, edge: f64, [power, speed, time]: [f64; 3]) -> f64 {
    let heat = power / (1.0 + 0.3 * speed) * (1.0 - 0.4 / time.sqrt());
    let cheap = (heat / edge).ln() * 0.3 + (heat - edge) / 1000.0;
    (if level == 0 { cheap } else { 0.9 * cheap + 0.04 * (heat / 1000.0).powi(2) - 0.01 * speed }).max(0.0)
}

fn run(level: usize, edge: f64, inputs: &[f64]) -> Vec<f64> {
    TIMES.map(|time| depth(level, edge, [inputs[0], inputs[1], time])).to_vec()
}

fn dataset(counts: [usize; 2], edge: f64) -> Dataset {
    let level = |level: usize| {
        let row = |inputs: Vec<f64>| Row { outputs: run(level, edge, &inputs), inputs };
        let rows = latin_hypercube(counts[level], &RANGES, level as u64).into_iter().map(row).collect();
        Level::new(format!("level {level}"), Noise::None, rows)
    };
    Dataset {
        inputs: vec![Input::within("power_w", RANGES[0]), Input::within("speed_mm_s", RANGES[1])],
        series: Some(Series { name: "time_s".into(), instants: TIMES.to_vec() }),
        outputs: vec![Output::new("depth_mm", Domain::Size)],
        levels: vec![level(0), level(1)],
    }
}

fn fit(dataset: Dataset) -> Model {
    Model::fit(dataset, &Options::default(), &Silent).unwrap()
}

#[test]
fn core_gives_the_hosts_mean_within_a_hundredth_of_a_micrometre_and_its_sd_within_one_percent() {
    let mut gaps = dataset([80, 40], 100.0);
    gaps.levels[1].rows.iter_mut().take(4).for_each(|row| row.outputs[3..].fill(f64::NAN));
    let mut roots = dataset([60, 20], 400.0);
    roots
        .levels
        .iter_mut()
        .flat_map(|level| &mut level.rows)
        .flat_map(|row| &mut row.outputs)
        .for_each(|y| *y = y.sqrt());
    let mut ratios = dataset([30, 8], 100.0);
    (ratios.outputs[0].domain, ratios.levels[1].noise) = (Domain::Ratio, Noise::AtLeast(0.05));
    for (dataset, link) in [(gaps, Link::Ramp), (roots, Link::Root), (ratios, Link::Exponential)] {
        let model = fit(dataset);
        assert_eq!(model.link(0), link);
        let bytes = model.posterior_bytes(0);
        let posterior = Posterior::open(&bytes).unwrap();
        let mut scratch = vec![0; posterior.scratch_length()];
        // The variance is least, and hardest to get, at the rows themselves.
        let rows = model.dataset().rows().map(|(_, row)| [&row.inputs[..], &[2.0]].concat());
        for point in sobol(300, &[[250.0, 1400.0], RANGES[1], [1.0, 10.0]], 1).into_iter().chain(rows) {
            let (host, core) = (model.predict(0, &point)[0], posterior.estimate(&point, &mut scratch).unwrap());
            assert!((core.mean - host.mean).abs() < 1e-6, "{point:?}: {core:?}, {host:?}");
            assert!((core.sd - host.sd).abs() <= 0.01 * host.sd, "{point:?}: {core:?}, {host:?}");
            assert_eq!(core.outside, !(300.0..=1300.0).contains(&point[0]));
        }
        assert_eq!(posterior.estimate(&[500.0, f64::NAN, 2.0], &mut scratch), None);
        assert_eq!(posterior.estimate(&[500.0, 1.0], &mut scratch), None);
        assert_eq!(posterior.estimate(&[500.0, 1.0, 2.0], &mut scratch[1..]), None);
    }
}

#[test]
fn core_refuses_short_coefficients_and_never_panics_on_wrong_ones() {
    let bytes = fit(dataset([5, 3], 100.0)).posterior_bytes(0);
    assert!((0..bytes.len()).all(|length| Posterior::open(&bytes[..length]).is_none()));
    let config = Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let changes = prop::collection::vec((0..bytes.len(), any::<u8>()), 1..12);
    proptest!(config, |(changes in changes, power in prop_oneof![300.0..1300.0, any::<f64>()])| {
        let mut wrong = bytes.clone();
        changes.into_iter().for_each(|(at, byte)| wrong[at] = byte);
        let estimate = Posterior::open(&wrong).and_then(|wrong| wrong.estimate(&[power, 1.0, 3.0], &mut [0; 16]));
        prop_assert!(estimate.is_none_or(|at| at.mean.is_finite() && at.sd >= 0.0));
    });
}

#[test]
fn a_size_is_right_on_both_sides_of_its_edge() {
    let model = fit(dataset([60, 20], 400.0));
    let points = sobol(500, &[RANGES[0], RANGES[1], [2.0, 2.0]], 2);
    let truths: Vec<_> = points.iter().map(|point| run(1, 400.0, point)[1]).collect();
    assert!(truths.iter().filter(|truth| **truth == 0.0).count() > 100);
    for (at, truth) in model.predict(0, &points.concat()).iter().zip(truths) {
        assert!(at.low >= 0.0 && (at.mean - truth).abs() < 0.005, "{at:?} is not {truth}");
    }
}

#[test]
fn leaving_one_out_equals_conditioning_on_the_rest() {
    let model = fit(dataset([20, 6], 100.0));
    let seen = observations::Observations::new(model.dataset(), 0, Link::Ramp, Method::Regularised).unwrap();
    let (sample, snapshot) = (seen.sample(2), &seen.instants[2]);
    let held_out: Vec<_> = model.leave_one_out(0).rows.into_iter().filter(|held| held.instant == 2).collect();
    assert_eq!(held_out.len(), 6);
    for held in held_out {
        let rest: Vec<_> = (0..26).filter(|&row| row != 20 + held.row).collect();
        let site = sample.sites.select(&[20 + held.row]);
        let mean = sample.select(&rest).belief(&model.surfaces[0].layers, &site).unwrap().mean[0];
        assert!((snapshot.centres[1] + snapshot.scales[1] * mean - held.prediction.mean).abs() < 1e-7);
        assert_eq!(held.observed, model.dataset().levels[1].rows[held.row].outputs[2]);
    }
}

#[test]
fn the_gain_of_a_run_is_the_variance_that_making_it_removes() {
    let model = fit(dataset([10, 4], 100.0));
    let (layers, points) = (&model.surfaces[0].layers, sobol(30, &RANGES, 3));
    let places = model.sites(points.iter().map(Vec::as_slice), 1);
    let runs = covariance::Sites { levels: vec![1, 0, 1], ..places.select(&[0, 1, 2]) };
    let mut lookahead = lookahead::Lookahead::new(&model.surfaces[0], runs.clone(), places.clone(), &[1.0; 30]);
    let mut sample = observations::Sample { sites: model.surfaces[0].sites.clone(), values: vec![0.0; 14] };
    let variance = |sample: &observations::Sample| {
        sample.belief(layers, &places).unwrap().covariance.diagonal().column_vector().sum()
    };
    let first = variance(&sample);
    for run in 0..3 {
        let before = variance(&sample);
        sample.sites.points.extend(runs.point(run));
        sample.sites.levels.push(runs.levels[run]);
        sample.values.push(0.0);
        // It counts on a little less than exact runs would give.
        let (removed, gain) = ((before - variance(&sample)) / first, lookahead.gain(run));
        assert!((gain - removed).abs() < 0.06 * removed + 0.01 * run as f64, "{gain} is not {removed}");
        lookahead.take(run);
    }
}

#[test]
fn a_search_gives_up_on_a_target_out_of_reach() {
    let (bounds, options) = (vec![RANGES[0], RANGES[1], [10.0; 2]], Options::default());
    let search =
        Search { output: 0, target: 9.0, tolerance: 0.01, bounds, budget: 20, policy: Policy::Greedy, options };
    let found = search.run(dataset([30, 10], 100.0), &[&|x| Ok(run(0, 100.0, x)), &|x| Ok(run(1, 100.0, x))]).unwrap();
    assert!(found.trials.len() <= 2, "{:?}", found.trials);
    assert!(found.best.unwrap().value > 0.95 * run(1, 100.0, &[1300.0, 0.1])[4]);
}

#[test]
fn a_remainder_leaves_the_level_below_as_it_is_away_from_its_rows() {
    let mut dataset = dataset([40, 0], 100.0);
    let row = |inputs: Vec<f64>| Row { outputs: run(0, 100.0, &inputs).iter().map(|y| 1.03 * y).collect(), inputs };
    let rows = latin_hypercube(5, &[[300.0, 400.0], [0.1, 0.2]], 1).into_iter().map(row).collect();
    dataset.levels[1] = Level::new("measured", Noise::Remainder(0.02), rows);
    let model = fit(dataset);
    let [near, far] = [[350.0, 0.15, 10.0], [1300.0, 1.5, 10.0]]
        .map(|point| model.predict_mean(0, &point)[0] / depth(0, 100.0, point) - 1.0);
    assert!(near > 0.02 && far.abs() < 0.01, "{near}, {far}");
}

#[test]
fn a_search_meets_its_target_at_the_top_level_whatever_the_lower_rows_say() {
    for (policy, first, most) in [(Policy::Greedy, 0, 3), (Policy::Paper, 4, 6)] {
        let mut dataset = dataset([20, first], 100.0);
        let inputs = vec![800.0, 0.5];
        let outputs = run(0, 100.0, &inputs);
        let (target, bounds) = (outputs[4], vec![RANGES[0], RANGES[1], [10.0; 2]]);
        dataset.levels[0].rows.push(Row { inputs, outputs });
        let search =
            Search { output: 0, target, tolerance: 0.002, bounds, budget: 10, policy, options: Options::default() };
        let found = search.run(dataset, &[&|x| Ok(run(0, 100.0, x)), &|x| Ok(run(1, 100.0, x))]).unwrap();
        assert!((run(1, 100.0, &found.best.unwrap().inputs)[4] - target).abs() <= 0.002);
        assert!((1..=most).contains(&found.trials.len()), "{policy:?} took {}", found.trials.len());
    }
}
