use meltmap_core::posterior::Link;
use serde_json::Value;

use super::*;
use crate::surrogate::covariance::Sites;
use crate::surrogate::observations::{Observations, Snapshot};
use crate::surrogate::parameters::Slot;
use crate::surrogate::surface::Surface;

/// The numbers in nested arrays.
fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().map_or_else(|| vec![value.as_f64().unwrap()], |items| items.iter().flat_map(numbers).collect())
}

/// A model at fixed hyperparameters, with emukit's results confirmed in 50-digit arithmetic.
fn reference(levels: &str) -> (Value, Sample, Vec<Layer>) {
    let path = format!("{}/../tests/data/surrogate/ar1-{levels}-level.json", env!("CARGO_MANIFEST_DIR"));
    let case: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let mut sample = Sample { sites: Sites { inputs: 3, ..Sites::default() }, values: vec![] };
    let (given, mut layers) = (&case["hyperparameters"], vec![]);
    for (level, rows) in case["levels"].as_array().unwrap().iter().enumerate() {
        sample.sites.points.extend(numbers(&rows["x"]));
        sample.values.extend(numbers(&rows["y"]));
        sample.sites.levels.resize(sample.values.len(), level);
        layers.push(Layer {
            rho: if level == 0 { 1.0 } else { numbers(&given["rho"])[level - 1] },
            variance: numbers(&given["variance"])[level],
            offset_variance: 0.0,
            slope_variance: 0.0,
            roughness: 1.0,
            lengths: numbers(&given["lengthscales"][level]),
            warps: vec![0.0; 3],
            noise: numbers(&given["noise_variance"])[level],
            jitter: 0.0,
        });
    }
    (case, sample, layers)
}

#[track_caller]
fn assert_matches(actual: impl IntoIterator<Item = f64>, expected: &Value) {
    let (actual, expected): (Vec<_>, _) = (actual.into_iter().collect(), numbers(expected));
    assert_eq!(actual.len(), expected.len());
    assert!(actual.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-8), "{actual:?} is not {expected:?}");
}

#[test]
fn the_nlml_and_its_gradient_match_emukit() {
    for (case, sample, layers) in ["two", "three"].map(reference) {
        let (nlml, gradient) = Likelihood::new(&sample, None).evaluate(&layers).unwrap();
        assert_matches([nlml], &case["expected"]["nlml"]);
        let expected = &case["expected"]["nlml_gradient"];
        assert_matches(gradient.iter().map(|layer| layer.variance), &expected["variance"]);
        assert_matches(gradient.iter().flat_map(|layer| layer.lengths.clone()), &expected["lengthscales"]);
        assert_matches(gradient.iter().map(|layer| layer.noise), &expected["noise_variance"]);
        assert_matches(gradient[1..].iter().map(|layer| layer.rho), &expected["rho"]);
    }
}

#[test]
fn means_and_variances_match_emukit() {
    for (case, sample, layers) in ["two", "three"].map(reference) {
        let points = numbers(&case["test_x"]);
        let sites = |level| Sites { inputs: 3, levels: vec![level; points.len() / 3], points: points.clone() };
        for level in 0..layers.len() {
            let Belief { mean, covariance } = sample.belief(&layers, &sites(level)).unwrap();
            let expected = &case["expected"]["predictions"][level];
            assert_matches(mean, &expected["mean"]);
            assert_matches(covariance.diagonal().column_vector().iter().copied(), &expected["latent_variance"]);
        }

        // The route that a model's predictions take.
        let (top, rows) = (layers.len() - 1, sample.values.len());
        let (centres, scales) = (vec![0.0; top + 1], vec![1.0; top + 1]);
        let instants = vec![Snapshot { values: sample.values, bounded: vec![false; rows], centres, scales }];
        let seen = Observations { link: Link::Identity, sites: sample.sites, rows: (0..rows).collect(), instants };
        let surface = Surface::new(&seen, layers, None).unwrap();
        let (means, variances) = surface.moments(&sites(top), Some(0.0));
        let expected = &case["expected"]["predictions"][top];
        assert_matches(means.col(0).iter().copied(), &expected["mean"]);
        assert_matches(variances.col(0).iter().copied(), &expected["latent_variance"]);
        assert_matches([surface.instants[0].nlml], &case["expected"]["nlml"]);
    }
}

/// The three-level case with everything that the default fit adds.
fn enriched() -> (Sample, Vec<Layer>) {
    let (_, sample, mut layers) = reference("three");
    for (layer, roughness) in layers.iter_mut().zip([0.3, 0.01, 0.8]) {
        (layer.roughness, layer.offset_variance, layer.jitter) = (roughness, 2.0, 1e-4);
        layer.slope_variance = 0.7;
        layer.warps = vec![1.5 * roughness, 0.0, -2.0];
    }
    layers[1].lengths[0] = f64::INFINITY;
    (sample, layers)
}

fn check_by_differences(mut likelihood: Likelihood<'_>, layers: &[Layer]) {
    let (_, mut gradient) = likelihood.evaluate(layers).unwrap();
    let slots = [
        Slot::Rho,
        Slot::Variance,
        Slot::Slope,
        Slot::Roughness,
        Slot::Noise,
        Slot::Length(1),
        Slot::Warp(1),
        Slot::Warp(2),
    ];
    for (level, slot) in (0..layers.len()).flat_map(|level| slots.map(|slot| (level, slot))) {
        let step = if slot == Slot::Noise { 1e-7 } else { 1e-5 };
        let [up, down] = [step, -step].map(|step| {
            let mut moved = layers.to_vec();
            *slot.of(&mut moved[level]) += step;
            likelihood.evaluate(&moved).unwrap().0
        });
        let (slope, expected) = (*slot.of(&mut gradient[level]), (up - down) / (2.0 * step));
        assert!(
            (slope - expected).abs() < 1e-4 * (1.0 + slope.abs()),
            "{slot:?} of {level}: {slope} is not {expected}"
        );
    }
}

#[test]
fn every_derivative_matches_differences() {
    let (sample, layers) = enriched();
    check_by_differences(Likelihood::new(&sample, None), &layers);
}

#[test]
fn the_joint_likelihood_is_the_top_levels_given_the_rest_times_theirs() {
    let (sample, layers) = enriched();
    let (split, rows) = (sample.sites.levels.partition_point(|&level| level < 2), sample.values.len());
    let [lower, mut top] = [0..split, split..rows].map(|rows| sample.select(&rows.collect::<Vec<_>>()));
    top.sites.levels.fill(1);
    let below = lower.belief(&layers[..2], &top.sites).unwrap();
    top.sites.levels.fill(0);
    let nlml = |sample, below, layers| Likelihood::new(sample, below).evaluate(layers).unwrap().0;
    let product = nlml(&lower, None, &layers[..2]) + nlml(&top, Some(&below), &layers[2..]);
    assert!((nlml(&sample, None, &layers) - product).abs() < 1e-8);
    check_by_differences(Likelihood::new(&top, Some(&below)), &layers[2..]);
}
