//! What `train --level` learns.

use rand::{RngExt, SeedableRng};

use super::*;

#[test]
fn forresters_function_is_learnt_from_four_rows_where_maximum_likelihood_is_overconfident() {
    let truth = |x: &[f64]| (6.0 * x[0] - 2.0).powi(2) * (12.0 * x[0] - 4.0).sin();
    let cheap = |x: &[f64]| 0.5 * truth(x) + 10.0 * (x[0] - 0.5) - 5.0;
    let workspace = Workspace::new();
    workspace.write("test.csv", table("x,y", runs(200, &[[0.0, 1.0]], 99, truth)));
    let study = |options: &str| {
        let design = |seed: u64| {
            workspace.write("low.csv", table("x,y", runs(11, &[[0.0, 1.0]], 2 * seed, cheap)));
            workspace.write("high.csv", table("x,y", runs(4, &[[0.0, 1.0]], 2 * seed + 1, truth)));
            workspace.succeed(&format!(
                "train --level low.csv --level high.csv --inputs x --outputs y --out m.bin {options}"
            ));
            score(&workspace, "y")
        };
        let (mut errors, coverages): (Vec<_>, Vec<_>) = (0..21).map(design).unzip();
        errors.sort_by(f64::total_cmp);
        (errors[10], coverages.iter().sum::<f64>() / 21.0)
    };
    // Over such designs SMT's median error is 0.42.
    let (error, coverage) = study("");
    assert!(error < 0.42 && coverage > 0.9, "{error}, {coverage}");
    assert!(study("--maximum-likelihood").1 < 0.85);
}

#[test]
fn three_levels_with_blanks_and_an_input_that_only_the_upper_two_have() {
    let space = [SPACE[0], SPACE[1], [300.0, 900.0]];
    let middle = |x: &[f64]| 0.95 * high(x) * (1.0 + (x[2] - 300.0) / 2000.0);
    let top = |x: &[f64]| middle(x) / 0.95 + 0.01 * x[1];
    let both = |blank_every: usize, rows: Vec<Vec<f64>>| {
        let width = move |(index, row): (usize, Vec<f64>)| {
            let width = if (index + 1) % blank_every == 0 { f64::NAN } else { 1.0 + 2.0 * row[row.len() - 1] };
            [&row[..], &[width]].concat()
        };
        rows.into_iter().enumerate().map(width)
    };
    let (workspace, header) = (Workspace::new(), "power_w,speed_mm_s,preheat_k,depth_mm,width_mm");
    workspace.write("a.csv", table(&format!("{HEADER},width_mm"), both(7, runs(50, &SPACE, 1, low))));
    workspace.write("b.csv", table(header, both(9, runs(40, &space, 2, middle))));
    workspace.write("c.csv", table(header, both(4, runs(8, &space, 3, top))));
    workspace.write("test.csv", table(header, both(999, runs(100, &space, 4, top))));
    let levels = "--level a.csv --level b.csv --level c.csv";
    let said = workspace.succeed(&format!(
        "train {levels} --inputs power_w,speed_mm_s,preheat_k --outputs depth_mm,width_mm --out m.bin"
    ));
    assert!(
        said.contains("of 8 values") && said.contains("of 6 values") && said.contains("leave-one-out RMSE"),
        "{said}"
    );
    for (output, most) in [("depth_mm", 0.006), ("width_mm", 0.015)] {
        let (rmse, coverage) = score(&workspace, output);
        assert!(rmse < most && coverage > 0.85, "{output}: {rmse}, {coverage}");
    }
}

#[test]
fn noise_is_learnt_from_repeats_and_added_only_when_asked() {
    let (workspace, mut random) = (pool([40, 2], 1), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    // Uniform noise with a standard deviation of 0.05.
    let mut measure =
        |row: &Vec<f64>| vec![row[0], row[1], row[2] + 0.05 * 3f64.sqrt() * random.random_range(-1.0..1.0)];
    let rows = runs(30, &SPACE, 5, high);
    workspace.write("high.csv", table(HEADER, rows.iter().cycle().take(120).map(&mut measure)));
    workspace.succeed(TRAIN);
    let (rmse, coverage) = score(&workspace, "depth_mm");
    assert!(rmse < 0.02 && coverage > 0.85, "{rmse}, {coverage}");
    let noisy = column(&workspace.succeed("predict m.bin --points test.csv --with-noise"), "depth_mm_sd");
    for (with, without) in noisy.iter().zip(predicted(&workspace, "depth_mm_sd")) {
        assert!((0.042..0.058).contains(&(with * with - without * without).sqrt()), "{with}, {without}");
    }
}

#[test]
fn quick_variation_is_not_taken_for_noise() {
    let (workspace, wave) = (Workspace::new(), |x: &[f64]| (80.0 * x[0]).sin());
    workspace.write("runs.csv", table("x,y", runs(100, &[[0.0, 1.0]], 1, wave)));
    workspace.write("test.csv", table("x,y", runs(100, &[[0.01, 0.99]], 2, wave)));
    workspace.succeed("train --level runs.csv --inputs x --outputs y --out m.bin");
    assert!(score(&workspace, "y").0 < 0.01);
}

#[test]
fn without_noise_the_model_passes_through_its_rows() {
    let workspace = pool([40, 12], 2);
    workspace.succeed(&format!("{TRAIN} --noise 0,0"));
    workspace.write("test.csv", workspace.read("high.csv"));
    assert!(score(&workspace, "depth_mm").0 < 1e-5);
    assert!(predicted(&workspace, "depth_mm_sd").iter().all(|sd| *sd < 1e-4));
}

#[test]
fn sizes_stop_at_zero_and_ratios_stay_above_it() {
    let (workspace, clipped) = (Workspace::new(), |size: f64| (size - 0.8).max(0.0).sqrt());
    workspace.write("low.csv", table(HEADER, runs(60, &SPACE, 1, |x| clipped(low(x)))));
    workspace.write("high.csv", table(HEADER, runs(25, &SPACE, 2, |x| clipped(high(x)))));
    workspace.write("test.csv", table(HEADER, runs(200, &SPACE, 3, |x| clipped(high(x)))));
    workspace.succeed(TRAIN);
    let (rmse, coverage) = score(&workspace, "depth_mm");
    assert!(rmse < 0.01 && coverage > 0.9, "{rmse}, {coverage}");
    assert_eq!(predicted(&workspace, "depth_mm_low").into_iter().fold(1.0, f64::min), 0.0);
    workspace.fail(&format!("{TRAIN} --logarithmic depth_mm"), 2, &["low.csv:", "depth_mm", "above 0"]);
}
