//! What users of other multi-fidelity libraries run into.

use super::*;

#[test]
fn intervals_are_honest_with_two_or_three_top_level_rows() {
    for rows in [2, 3] {
        let coverage = |seed| {
            let workspace = pool([30, rows], seed);
            assert!(workspace.run(TRAIN).stderr.contains("too few top-level rows"));
            score(&workspace, "depth_mm").1
        };
        let mean = (0..10).map(coverage).sum::<f64>() / 10.0;
        assert!(mean >= 0.9, "{mean} with {rows} rows");
    }
}

#[test]
fn the_scales_of_inputs_do_not_matter_and_deviations_are_in_the_outputs_unit() {
    let plain = pool([40, 10], 1);
    let scaled = Workspace::new();
    for name in ["low.csv", "high.csv", "test.csv"] {
        let [a, b, y] = ["power_w", "speed_mm_s", "depth_mm"].map(|own| column(&plain.read(name), own));
        scaled.write(name, table("a,b,y", (0..y.len()).map(|i| vec![1e9 + 1e6 * a[i], 1e-9 * b[i], 1e4 * y[i] - 5e6])));
    }
    plain.succeed(TRAIN);
    scaled.succeed("train --level low.csv --level high.csv --inputs a,b --outputs y --out m.bin");
    let [mean, sd] = ["depth_mm", "depth_mm_sd"].map(|name| predicted(&plain, name));
    let [other_mean, other_sd] = ["y", "y_sd"].map(|name| predicted(&scaled, name));
    for i in 0..mean.len() {
        assert!(((other_mean[i] + 5e6) / 1e4 - mean[i]).abs() < 0.05 * sd[i], "{} at row {i}", other_mean[i]);
        assert!((other_sd[i] / 1e4 / sd[i] - 1.0).abs() < 0.1, "{} is not 1e4 times {}", other_sd[i], sd[i]);
    }
    assert!(score(&scaled, "y").0 < 1e4 * 0.01);
}

#[test]
fn a_missing_output_is_left_out_and_a_bad_number_is_named() {
    let workspace = pool([40, 10], 1);
    workspace.succeed(TRAIN);
    let (before, rows) = (predicted(&workspace, "depth_mm"), workspace.read("high.csv"));
    workspace.write("high.csv", format!("{rows}800,0.8,\n"));
    workspace.succeed(TRAIN);
    assert_eq!(predicted(&workspace, "depth_mm"), before);
    for (row, name) in [("800,0.8,NaN", "depth_mm"), ("inf,0.8,1", "power_w"), ("800,,1", "speed_mm_s")] {
        workspace.write("high.csv", format!("{rows}{row}\n"));
        workspace.fail(TRAIN, 2, &["high.csv:12", name]);
    }
    assert_eq!(predicted(&workspace, "depth_mm"), before);
}

#[test]
fn a_point_repeated_with_another_value_is_noise_or_is_named() {
    let workspace = pool([40, 12], 1);
    let (rows, truth) = (workspace.read("high.csv"), high(&[800.0, 0.8]));
    workspace.write("high.csv", format!("{rows}800,0.8,{}\n800,0.8,{}\n", truth - 0.02, truth + 0.02));
    workspace.succeed(TRAIN);
    assert!(score(&workspace, "depth_mm").0 < 0.02);
    workspace.write("at.csv", "power_w,speed_mm_s\n800,0.8\n");
    let at = workspace.succeed("predict m.bin --points at.csv --with-noise");
    assert!((column(&at, "depth_mm")[0] - truth).abs() < 0.01);
    assert!(column(&at, "depth_mm_low")[0] < truth - 0.02 && column(&at, "depth_mm_high")[0] > truth + 0.02, "{at}");
    workspace.fail(&format!("{TRAIN} --noise 0,0"), 2, &["high.csv:15", "depth_mm", "line 14"]);
}

#[test]
fn a_constant_input_is_warned_of_and_other_values_of_it_are_flagged() {
    let workspace = pool([40, 10], 1);
    for name in ["low.csv", "high.csv", "test.csv"] {
        workspace.write(name, workspace.read(name).replace('\n', ",300\n").replacen("300\n", "preheat_k\n", 1));
    }
    let trained = workspace.run(&TRAIN.replace("speed_mm_s", "speed_mm_s,preheat_k"));
    assert!(trained.stderr.contains("preheat_k is 300 in every row"), "{}", trained.stderr);
    assert!(score(&workspace, "depth_mm").0 < 0.01);
    workspace.write("test.csv", "power_w,speed_mm_s,preheat_k\n800,0.8,300\n800,0.8,500\n");
    assert_eq!(predicted(&workspace, "outside_range"), [0.0, 1.0]);
}

#[test]
fn an_output_that_is_always_zero_is_predicted_as_zero_with_a_warning() {
    let workspace = pool([2, 2], 1);
    workspace.write("low.csv", table(HEADER, runs(20, &SPACE, 1, |_| 0.0)));
    workspace.write("high.csv", table(HEADER, runs(5, &SPACE, 2, |_| 0.0)));
    for options in ["", "--signed depth_mm", "--maximum-likelihood"] {
        let trained = workspace.run(&format!("{TRAIN} {options}"));
        assert!(trained.stderr.contains("depth_mm is 0 in every row"), "{}", trained.stderr);
        assert_eq!(predicted(&workspace, "depth_mm_high"), [0.0; 100]);
    }
}

#[test]
fn a_useless_or_constant_cheap_level_does_little_harm() {
    let workspace = pool([2, 20], 1);
    let cheap: [fn(&[f64]) -> f64; 3] = [|x| 1.0 + (x[0] / 40.0).sin() * x[1] / 2.0, |_| 0.0, |x| 1000.0 * low(x)];
    for (index, cheap) in cheap.into_iter().enumerate() {
        workspace.write("low.csv", table(HEADER, runs(60, &SPACE, 1, cheap)));
        workspace.succeed(TRAIN);
        let (rmse, coverage) = score(&workspace, "depth_mm");
        assert!(rmse < 0.015 && coverage > 0.85, "{rmse} and {coverage} in case {index}");
    }
}
