//! Calibration against cross-sections whose true physics is known.

use serde_json::Value;

use crate::track::{miss, short_job};
use crate::workspace::{Workspace, column};

/// Writes `sections.csv` from the job with `truth` changed, with each depth and width times `factors`.
fn section(space: &Workspace, truth: &[(&str, &str)], factors: [f64; 2]) {
    space.write("truth.toml", short_job(&[truth, &[("times_s", "[2]")]].concat()));
    space.write("points.csv", "power_w,speed_mm_s\n450,0.4\n550,1.3\n700,0.8\n850,0.3\n950,1.4\n1100,0.9\n");
    let table = space.succeed("simulate truth.toml --fidelity high --points points.csv");
    let [power, speed, depth, width] =
        ["power_w", "speed_mm_s", "depth_mm", "width_mm"].map(|name| column(&table, name));
    let row = |n: usize| format!("{},{},{},{}\n", power[n], speed[n], depth[n] * factors[0], width[n] * factors[1]);
    space.write(
        "sections.csv",
        format!("power_w,speed_mm_s,depth_mm,width_mm\n{}", (0..6).map(row).collect::<String>()),
    );
    space.write("job.toml", short_job(&[]));
}

fn calibrate(space: &Workspace, options: &str) -> Value {
    let printed =
        space.succeed(&format!("calibrate job.toml --measured sections.csv --out model.bin --json {options}"));
    serde_json::from_str(&printed).unwrap()
}

#[test]
fn the_true_absorptivity_is_found_and_the_plan_holds_on_the_true_machine() {
    let (space, truth) = (Workspace::new(), [("absorptivity", "0.29")]);
    section(&space, &truth, [1.0; 2]);
    space.write("sections.csv", space.read("sections.csv") + "1200,0.5,2.4,2.0\n");
    let found = calibrate(&space, "");
    assert!((found["absorptivity"].as_f64().unwrap() - 0.29).abs() < 0.001, "{found}");
    assert_eq!((&found["keyhole_lines"], &found["rows_used"]), (&Value::from([8]), &Value::from(6)));
    assert!(found["held_out"][0]["model_error_percent"].as_f64().unwrap() < 1.0, "{found}");
    space.succeed("plan job.toml --model model.bin --out out");
    assert!(miss(&space, &truth, "out/schedule.csv", 1.0, 2) < 0.01);

    space.write("steel.toml", short_job(&[("name", "\"316L\"")]));
    space.fail("plan steel.toml --model model.bin --out out", 2, &["model.bin", "another [material]"]);
}

#[test]
fn what_no_absorptivity_explains_still_reaches_the_plan() {
    let space = Workspace::new();
    section(&space, &[], [0.8, 1.1]);
    calibrate(&space, "--no-validation");
    space.succeed("plan job.toml --model model.bin --out out");
    // These pools are a fifth shallower than the solver's, so for 1 mm the solver must see 1.25 mm.
    let miss = miss(&space, &[], "out/schedule.csv", 1.25, 2);
    assert!(miss < 0.03, "{miss}");
}

#[test]
fn the_beam_size_is_found_when_asked() {
    let space = Workspace::new();
    section(&space, &[("absorptivity", "0.4"), ("sigma_mm", "0.55")], [1.0; 2]);
    let found = calibrate(&space, "--fit-beam --no-validation");
    let [absorptivity, diameter] = ["absorptivity", "d4sigma_mm"].map(|key| found[key].as_f64().unwrap());
    assert!((absorptivity - 0.4).abs() < 0.004 && (diameter - 2.2).abs() < 0.03, "{found}");
}

#[test]
fn a_bad_table_is_refused_with_its_line_and_cause() {
    let space = Workspace::new();
    space.write("job.toml", short_job(&[]));
    let cases = [
        ("power_w,speed_mm_s\n500,1\n", "depth_mm or width_mm"),
        ("power_w,speed_mm_s,depth_mm\n500,1,0.5\n600,1,-0.6\n", "sections.csv:3: depth_mm is -0.6"),
        ("power_w,speed_mm_s,depth_mm,width_mm\n500,1,,\n", "sections.csv:2: the row has neither"),
        ("power_w,speed_mm_s,depth_mm\n500,1,0.5\n600,1,0.6\n", "needs 3 rows"),
        ("power_w,speed_mm_s,depth_mm\n500,1,500\n600,1,600\n700,1,700\n", "units"),
    ];
    for (table, cause) in cases {
        space.write("sections.csv", table);
        space.fail("calibrate job.toml --measured sections.csv --out model.bin", 2, &[cause]);
    }
    space.fail("calibrate job.toml --measured sections.csv --out sections.csv", 2, &["overwrite"]);
    assert!(!space.path("model.bin").exists());
}
