//! A `[track]` job from its file to a verified plan.

use serde_json::Value;

use crate::workspace::{Workspace, column};

/// The reference job with the last line of each key replaced, or removed if its value is empty.
pub fn job(changes: &[(&str, &str)]) -> String {
    let mut lines: Vec<String> = include_str!("../host/jobs/track.toml").lines().map(Into::into).collect();
    for (key, value) in changes {
        let line = lines.iter_mut().rfind(|line| line.starts_with(&format!("{key} = "))).unwrap();
        *line = if value.is_empty() { String::new() } else { format!("{key} = {value}") };
    }
    lines.join("\n") + "\n"
}

/// A 2 s track with a small design.
pub fn short_job(changes: &[(&str, &str)]) -> String {
    job(&[&[("times_s", "[1, 2]"), ("low_fidelity_runs", "30"), ("high_fidelity_runs", "8")], changes].concat())
}

/// The largest miss of `target` from 1 s to `end`, when the job with `changes` follows a schedule.
pub fn miss(space: &Workspace, changes: &[(&str, &str)], schedule: &str, target: f64, end: u32) -> f64 {
    let times: Vec<f64> = (0..=60).map(|step| 1.0 + f64::from((end - 1) * step) / 60.0).collect();
    space.write("check.toml", job(&[changes, &[("times_s", &format!("{times:?}"))]].concat()));
    let table = space.succeed(&format!("simulate check.toml --fidelity high --schedule {schedule}"));
    column(&table, "depth_mm").iter().map(|depth| (depth - target).abs()).fold(0.0, f64::max)
}

fn summary(space: &Workspace, folder: &str) -> Value {
    serde_json::from_str(&space.read(&format!("{folder}/summary.json"))).unwrap()
}

fn bytes(space: &Workspace, name: &str) -> Vec<u8> {
    std::fs::read(space.path(name)).unwrap()
}

#[test]
fn the_reference_job_gives_an_accurate_map_and_plans_that_hold_three_depths() {
    let space = Workspace::new();
    space.write("job.toml", job(&[]));
    space.succeed("run job.toml --out out");
    let verdict = summary(&space, "out");
    assert!(verdict["verified"]["max_error_mm"].as_f64().unwrap() < 0.002, "{verdict}");
    assert!(verdict["picks_in_sequence"]["max_error_mm"].as_f64().unwrap() > 0.02, "{verdict}");
    assert!((42..=67).contains(&verdict["high_fidelity_runs"].as_u64().unwrap()), "{verdict}");
    assert!(miss(&space, &[], "out/schedule.csv", 1.0, 10) < 0.005);
    space.succeed("export out --format lsr --out track.lsr");
    let vectors: Value = serde_json::from_str(&space.succeed("inspect track.lsr --json")).unwrap();
    assert!(
        ["beam_on_mm", "beam_on_s"].iter().all(|key| (vectors[key].as_f64().unwrap() - 10.0).abs() < 1e-3),
        "{vectors}"
    );

    for depth in ["0.7", "1.3"] {
        space.write("other.toml", job(&[("depth_mm", depth)]));
        space.succeed("plan other.toml --model out/model.bin --out other");
        assert!(miss(&space, &[], "other/schedule.csv", depth.parse().unwrap(), 10) < 0.01, "{depth}");
        assert!(summary(&space, "other")["high_fidelity_runs"].as_u64().unwrap() < 12);
        assert_eq!(bytes(&space, "other/model.bin"), bytes(&space, "out/model.bin"));
    }

    space.write("points.csv", "power_w,speed_mm_s\n340,1.4\n520,0.2\n870,0.75\n1230,1.2\n1100,0.4\n");
    for (times, most) in [("[2, 4, 6, 8, 10]", 0.002), ("[1.1, 1.7, 3, 5.3, 9]", 0.005)] {
        space.write("fresh.toml", job(&[("times_s", times)]));
        let fresh = space.succeed("simulate fresh.toml --fidelity high --points points.csv");
        space.write("fresh.csv", &fresh);
        let predicted = column(&space.succeed("predict out/model.bin --points fresh.csv"), "depth_mm");
        let squares: f64 = column(&fresh, "depth_mm").iter().zip(&predicted).map(|(a, b)| (a - b).powi(2)).sum();
        assert!(predicted.len() == 25 && (squares / 25.0).sqrt() < most, "{times}: {squares}");
    }
}

#[test]
fn a_target_out_of_reach_retires_the_image_and_bad_input_touches_nothing() {
    let space = Workspace::new();
    space.write("job.toml", short_job(&[]));
    space.succeed("run job.toml --out out");
    let (image, schedule) = (bytes(&space, "out/controller.bin"), space.read("out/schedule.csv"));

    let faults = [
        ("power_w", "[1300, 300]", "power_w"),
        ("times_s", "[1, 30]", "leaves the block"),
        ("settle_s", "5", "after the track's end"),
        ("low_fidelity_runs", "1", "low_fidelity_runs"),
    ];
    for (key, value, cause) in faults {
        space.write("bad.toml", short_job(&[(key, value)]));
        space.fail("run bad.toml --out out", 2, &["bad.toml:", cause]);
    }
    space.fail("run job.toml --out job.toml", 2, &["must be a folder"]);
    assert_eq!((bytes(&space, "out/controller.bin"), space.read("out/schedule.csv")), (image.clone(), schedule));

    space.write("job.toml", short_job(&[("depth_mm", "2.5")]));
    space.fail("run job.toml --out out", 3, &["maximum power of 1300 W", "reused", "report.html"]);
    assert!(!space.path("out/controller.bin").exists());
    assert_eq!(bytes(&space, "out/controller.bin.stale"), image);
    assert_eq!(summary(&space, "out")["target_met"], false);
}

#[test]
fn a_free_speed_is_steady_and_threads_change_no_byte() {
    let space = Workspace::new();
    space.write(
        "job.toml",
        short_job(&[("speed_mm_s", "")]) + "[limits]\nslew_w_s = 3000\nlatency_s = 0.01\npower_step_w = 2\n",
    );
    space.succeed("run job.toml --out one --threads 1");
    space.succeed("run job.toml --out three --threads 3");
    for name in ["model.bin", "schedule.csv", "controller.bin", "summary.json", "report.html"] {
        assert!(bytes(&space, &format!("one/{name}")) == bytes(&space, &format!("three/{name}")), "{name}");
    }
    let schedule = space.read("one/schedule.csv");
    assert!(column(&schedule, "speed_mm_s").array_windows().all(|[a, b]| a == b), "{schedule}");
    assert!(column(&schedule, "power_w").iter().all(|power| power % 2.0 == 0.0), "{schedule}");
    assert!(miss(&space, &[], "one/schedule.csv", 1.0, 2) < 0.01);
}

#[test]
fn a_rib_that_every_pool_spans_is_planned_without_a_map_of_width() {
    let (space, rib) = (Workspace::new(), [("size_mm", "[10, 1, 5]"), ("power_w", "[200, 700]")]);
    space.write("job.toml", short_job(&rib));
    space.fail("run job.toml --out out", 0, &["the map has no width_mm"]);
    assert!(miss(&space, &rib, "out/schedule.csv", 1.0, 2) < 0.01);
    space.write("job.toml", short_job(&[("size_mm", "[10, 6, 0.3]"), ("bottom", "\"free\"")]));
    space.fail("run job.toml --out out", 2, &["job.toml:", "limit the pool's depth"]);
}

#[test]
fn a_model_of_something_else_is_refused() {
    let space = Workspace::new();
    space.write("job.toml", short_job(&[]));
    space.succeed("train job.toml --out model.bin");
    space.write("other.toml", short_job(&[("absorptivity", "0.4")]));
    space.fail("plan other.toml --model model.bin --out out", 2, &["model.bin", "train it again"]);
    space.fail("plan job.toml --model job.toml --out out", 2, &["job.toml", "model"]);

    // Tables from the job's own solver make a map of it. Those of another absorptivity do not.
    let points: String =
        (0..12).map(|row| format!("{},{}\n", 400 + 300 * (row % 4), [0.6, 1.0, 1.4][row / 4])).collect();
    space.write("points.csv", format!("power_w,speed_mm_s\n{points}"));
    for name in ["job", "other"] {
        space.write("rows.csv", space.succeed(&format!("simulate {name}.toml --fidelity high --points points.csv")));
        space.succeed(&format!(
            "train --level rows.csv --inputs power_w,speed_mm_s,time_s --outputs depth_mm --out {name}.bin"
        ));
    }
    space.fail("plan job.toml --model other.bin --out out", 2, &["no map of this job", "calibrate"]);
    assert!(!space.path("out/summary.json").exists());
    space.succeed("plan job.toml --model job.bin --out out");
    assert!(miss(&space, &[], "out/schedule.csv", 1.0, 2) < 0.01);
}

#[test]
fn the_shares_of_a_table_add_up_to_it() {
    let space = Workspace::new();
    space.write("job.toml", job(&[]));
    space.write("points.csv", "power_w,speed_mm_s\n1000,1\n0,1\n500,2000\n700,0.1\n900,20\n");
    let simulate = |share: &str| {
        column(&space.succeed(&format!("simulate job.toml --fidelity low --points points.csv {share}")), "depth_mm")
    };
    let whole = simulate("");
    assert_eq!(["--share 0/3", "--share 1/3", "--share 2/3"].map(simulate).concat(), whole);
    assert!((whole[4] - 1.40820).abs() < 1e-5 && whole[5..10] == [0.0; 5], "{whole:?}");
}
