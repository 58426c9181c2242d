//! Model files, limits and refusals.

use super::*;

static STORED: &[u8] = include_bytes!("../data/surrogate/model-1.bin");

#[test]
fn a_stored_model_of_version_1_still_predicts() {
    // It was trained on 20 rows of `low` and 10 of `high`.
    let workspace = pool([20, 8], 1);
    workspace.write("m.bin", STORED);
    assert_eq!(STORED[..8], *b"MMGP\x01\0\0\0");
    assert!(score(&workspace, "depth_mm").0 < 0.02);
    workspace.write("test.csv", "power_w,speed_mm_s\n800,0.8\n");
    for (name, recorded) in [("depth_mm", 1.03395505), ("depth_mm_sd", 0.00618530)] {
        assert!((predicted(&workspace, name)[0] - recorded).abs() < 1e-7, "{:?}", predicted(&workspace, name));
    }
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let workspace = pool([2, 2], 1);
    let changed = |at: usize| [&STORED[..at], &[STORED[at] ^ 2], &STORED[at + 1..]].concat();
    let cases =
        [(changed(0), "magic"), (changed(4), "version 3"), (changed(300), "CRC"), (STORED[..500].to_vec(), "shorter")];
    for (bytes, cause) in cases {
        workspace.write("m.bin", bytes);
        workspace.fail("predict m.bin --points test.csv", 2, &["m.bin", cause]);
    }
}

#[test]
fn the_thread_count_changes_no_byte() {
    let workspace = pool([300, 30], 1);
    workspace.write("test.csv", table(HEADER, meltmap::surrogate::design::sobol(7000, &SPACE, 1)));
    let results = [1, 3].map(|threads| {
        let run = |command: &str| workspace.succeed(&format!("{command} --threads {threads}"));
        let said = [TRAIN, "predict m.bin --points test.csv", "suggest m.bin --count 3"].map(run);
        (said, std::fs::read(workspace.path("m.bin")).unwrap())
    });
    assert!(results[0] == results[1]);
    assert_eq!(results[0].0[1].lines().count(), 7001);
}

#[test]
fn points_outside_the_trained_range_are_flagged() {
    let workspace = Workspace::new();
    workspace.write("m.bin", STORED);
    workspace.write("at.csv", "speed_mm_min,power_kw\n48,0.8\n48,2\n");
    let outcome = workspace.run("predict m.bin --points at.csv");
    assert_eq!(column(&outcome.stdout, "outside_range"), [0.0, 1.0]);
    assert!(outcome.stderr.contains("at.csv:3: power_w is 2000"), "{}", outcome.stderr);
    let sd = column(&outcome.stdout, "depth_mm_sd");
    assert!(sd[1] > 5.0 * sd[0]);
}

#[test]
fn what_cannot_be_trained_is_refused_and_the_old_model_stays() {
    let workspace = pool([20, 8], 1);
    workspace.write("m.bin", "old");
    workspace.fail(&TRAIN.replace("--outputs depth_mm", "--outputs width_mm"), 2, &["low.csv", "width_mm"]);
    workspace.fail(&TRAIN.replace("--outputs depth_mm", "--outputs power_w"), 2, &["power_w", "twice"]);
    workspace.fail(&TRAIN.replace("m.bin", "low.csv"), 2, &["overwrite"]);
    workspace.fail(&format!("{TRAIN} --noise 0"), 2, &["each of the 2 levels"]);
    let rows = |count| table(HEADER, (0..count).map(|row| vec![f64::from(row), 1.0, 1.0]));
    for (count, cause) in [(1, "at least 2"), (7999, "8007 rows"), (100_000, "limit of 8000 rows")] {
        workspace.write("low.csv", rows(count));
        workspace.fail(TRAIN, 2, &[cause]);
    }
    assert_eq!(workspace.read("m.bin"), "old");
}
