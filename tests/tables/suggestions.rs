//! `suggest`, with formulas in the place of the user's solver or machine.

use super::*;

/// Makes the suggested runs, adds them to the tables and trains again. It returns their levels and points.
fn follow(workspace: &Workspace, options: &str) -> Vec<(usize, [f64; 2])> {
    let runs = workspace.succeed(&format!("suggest m.bin {options}"));
    let [levels, powers, speeds] = ["level", "power_w", "speed_mm_s"].map(|name| column(&runs, name));
    let runs: Vec<_> = (0..levels.len()).map(|run| (levels[run] as usize, [powers[run], speeds[run]])).collect();
    for (level, x) in &runs {
        let (name, value) = if *level == 1 { ("low.csv", low(x)) } else { ("high.csv", high(x)) };
        workspace.write(name, format!("{}{},{},{value}\n", workspace.read(name), x[0], x[1]));
    }
    workspace.succeed(TRAIN);
    runs
}

#[test]
fn a_target_is_met_at_the_top_level_however_cheap_the_other_is() {
    let workspace = pool([6, 3], 1);
    workspace.succeed(TRAIN);
    let options = "--target depth_mm=1 --tolerance 0.002 --fix speed_mm_s=1 --cost 1,1e9";
    let is_hit = |(level, x): (usize, [f64; 2])| level == 2 && x[1] == 1.0 && (high(&x) - 1.0).abs() <= 0.002;
    assert!((0..6).any(|_| is_hit(follow(&workspace, options)[0])));
}

#[test]
fn runs_for_a_map_follow_the_costs_and_leave_the_cheap_level_once_it_is_known() {
    let workspace = pool([5, 4], 1);
    workspace.succeed(TRAIN);
    let levels = |costs: &str| column(&workspace.succeed(&format!("suggest m.bin --count 3 --cost {costs}")), "level");
    assert_eq!([levels("1,1000")[0], levels("1,1")[0]], [1.0, 2.0]);
    assert_eq!([levels("1,inf"), levels("inf,1")], [[1.0; 3], [2.0; 3]]);
    let before = score(&workspace, "depth_mm").0;
    let runs: Vec<_> = (0..6).flat_map(|_| follow(&workspace, "--count 5 --cost 1,1e9")).collect();
    assert!(runs.iter().filter(|run| run.0 == 2).count() >= 5, "{runs:?}");
    assert!(score(&workspace, "depth_mm").0 < 0.2 * before);
}

#[test]
fn runs_for_a_map_go_where_there_are_none_and_keep_apart() {
    let workspace = pool([40, 2], 1);
    workspace.write("high.csv", table(HEADER, runs(15, &[[300.0, 700.0], SPACE[1]], 1, high)));
    workspace.succeed(TRAIN);
    let runs = follow(&workspace, "--count 4 --cost 1,5");
    for (index, (_, x)) in runs.iter().enumerate() {
        let apart = |(_, other): &(usize, [f64; 2])| ((x[0] - other[0]) / 1000.0).hypot((x[1] - other[1]) / 1.4) > 0.1;
        assert!(x[0] > 750.0 && runs[..index].iter().all(apart), "{runs:?}");
    }
}

#[test]
fn a_batch_for_a_target_keeps_within_limits_on_inputs_and_other_outputs() {
    let (workspace, width) = (Workspace::new(), |x: &[f64]| x[0] / 300.0 - 0.2 * x[1]);
    let rows = runs(30, &SPACE, 1, high).into_iter().map(|row| [&row[..], &[width(&row)]].concat());
    workspace.write("runs.csv", table(&format!("{HEADER},width_mm"), rows));
    workspace.succeed("train --level runs.csv --inputs power_w,speed_mm_s --outputs depth_mm,width_mm --out m.bin");
    let limits = "--limit width_mm=:2.3 --limit speed_mm_s=0.3:";
    for aim in ["--target depth_mm=1", ""] {
        let runs = workspace.succeed(&format!("suggest m.bin {aim} {limits} --count 3"));
        let [powers, speeds] = ["power_w", "speed_mm_s"].map(|name| column(&runs, name));
        assert!(powers.len() == 3 && (0..3).all(|run| (powers[run] - powers[(run + 1) % 3]).abs() > 1.0), "{runs}");
        for x in powers.into_iter().zip(speeds).map(<[f64; 2]>::from) {
            assert!(width(&x) < 2.301 && x[1] >= 0.3 && (aim.is_empty() || (high(&x) - 1.0).abs() < 0.01), "{runs}");
        }
    }
    workspace.fail("suggest m.bin --target depth_mm=5", 3, &["depth_mm is", "4.95 to 5.05"]);
    workspace.fail("suggest m.bin --target depth_mm=1.5 --limit width_mm=:1.5", 3, &["width_mm is"]);
    workspace.fail("suggest m.bin --limit width_mm=50:", 3, &["width_mm is"]);
    let mistakes = [
        ("--target depht_mm=1", "depth_mm, width_mm"),
        ("--target depth_mm=0", "tolerance"),
        ("--target depth_mm=1 --tolerance=-1", "tolerance"),
        ("--limit power_w=900:400", "rising"),
        ("--limit power_w=2000:", "trained range"),
        ("--fix width_mm=2", "is an output"),
        ("--cost 1,2", "each of the 1 levels"),
        ("--count 101", "from 1 to 100"),
    ];
    for (options, cause) in mistakes {
        workspace.fail(&format!("suggest m.bin {options}"), 2, &[cause]);
    }
}
