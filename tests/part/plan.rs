//! `run` and `plan` on a toolpath.

use serde_json::Value;

use super::{WALL, edited, wall};
use crate::workspace::{Workspace, column};

fn summary(workspace: &Workspace) -> Value {
    serde_json::from_str(&workspace.read("out/summary.json")).unwrap()
}

/// Three short layers, and a small design.
fn small(changes: &[(&str, &str)], tables: &str) -> String {
    edited(&wall(3, 12.0, ""), changes) + "[design]\nlow_fidelity_runs = 30\nhigh_fidelity_runs = 12\n" + tables
}

#[test]
fn the_example_wall_holds_its_depth_ten_times_better_than_any_constant_power() {
    let workspace = Workspace::new();
    workspace.write("job.toml", WALL);
    workspace.succeed("run job.toml --out out");
    let rows = workspace.succeed("simulate job.toml --fidelity high --path out/planned.nc");
    let [places, depths, powers] = ["x_mm", "fusion_depth_mm", "power_w"].map(|name| column(&rows, name));
    let errors: Vec<f64> =
        places.iter().zip(&depths).filter(|(x, _)| (6.0..22.0).contains(*x)).map(|(_, depth)| depth - 0.6).collect();
    let rms = (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
    let summary = summary(&workspace);
    assert!(rms < 0.005 && (summary["verified"]["rms_error_mm"].as_f64().unwrap() / rms - 1.0).abs() < 1e-3, "{rms}");
    assert!(summary["comparisons"]["original"]["rms_error_mm"].as_f64().unwrap() > 0.15);
    assert!(summary["high_fidelity_runs_for"]["planning"].as_f64().unwrap() <= 4.0);
    assert!(depths.iter().all(|&depth| depth > 0.3));
    for layer in powers.chunks(40) {
        assert!(
            layer[..4].iter().all(|power| *power <= 1.5 * layer[4])
                && layer[36..].iter().all(|power| *power <= 1.5 * layer[35])
        );
    }

    // Every other line is the original's.
    let others = |program: &str| -> Vec<String> {
        program.lines().filter(|line| !line.starts_with("G1") && !line.starts_with("M3")).map(Into::into).collect()
    };
    assert_eq!(others(&workspace.read("out/planned.nc")), others(WALL.split("'''").nth(1).unwrap().trim_start()));
    let schedule = workspace.read("out/schedule.csv");
    assert!((column(&schedule, "distance_mm").last().unwrap() - 200.0).abs() < 1e-6);
}

#[test]
fn a_miss_names_the_limit_and_the_dwell_that_it_advises_mends_it() {
    let workspace = Workspace::new();
    let floor = [("[100, 1500]", "[450, 1500]")];
    workspace.write("job.toml", small(&floor, ""));
    workspace.fail("run job.toml --out out", 3, &["in layer 3", "the least power, 450 W, binds", "max_dwell_s = "]);
    assert!(workspace.path("out/report.html").exists());
    assert!(["planned.nc", "plan.lsr", "controller.bin"].iter().all(|name| !workspace.path("out").join(name).exists()));

    let advice = summary(&workspace)["shortfall"].as_str().unwrap().rsplit_once("[limits] ").unwrap().1.to_owned();
    workspace.write("job.toml", small(&floor, &format!("[limits]\n{advice}\n")));
    workspace.succeed("plan job.toml --model out/model.bin --out out");
    assert!(workspace.read("out/planned.nc").contains("G4 P"));

    workspace.write("job.toml", small(&[("[100, 1500]", "[100, 450]")], ""));
    workspace.fail("plan job.toml --model out/model.bin --out out", 3, &["in layer 1", "the most power, 450 W, binds"]);
    assert!(workspace.path("out/planned.nc.stale").exists() && !workspace.path("out/planned.nc").exists());
}

#[test]
fn speed_is_changed_only_if_allowed_and_needed() {
    let workspace = Workspace::new();
    workspace.write("job.toml", small(&[("[100, 1500]", "[100, 540]\nspeed_mm_s = [2, 10]")], ""));
    workspace.succeed("run job.toml --out out");
    let feeds = summary(&workspace)["changed_feeds"].clone();
    assert!(feeds[0]["layer"] == 1 && (0.25..1.0).contains(&feeds[0]["factor"].as_f64().unwrap()), "{feeds}");
    assert!(feeds.as_array().unwrap().iter().all(|feed| feed["layer"] != 3), "{feeds}");
}

#[test]
fn a_width_is_held_and_layers_wait_until_the_part_has_cooled() {
    let workspace = Workspace::new();
    let target = "pool_width_mm = 1.9\nmax_interlayer_temperature_k = 600";
    let changes = [("fusion_depth_mm = 0.6", target), ("bead_width_mm = 1.5", "bead_width_mm = 3")];
    workspace.write("job.toml", small(&changes, "[limits]\nmax_dwell_s = 20\n"));
    workspace.succeed("run job.toml --out out");
    let summary = summary(&workspace);
    assert!((550.0..=600.0).contains(&summary["hottest_between_layers_k"].as_f64().unwrap()), "{summary}");
    let rows = workspace.succeed("simulate job.toml --fidelity high --details --path out/planned.nc");
    let widths = column(&rows, "pool_width_mm");
    assert!(widths.chunks(16).all(|layer| layer[4..12].iter().all(|width| (width - 1.9).abs() < 0.06)), "{widths:?}");
}

#[test]
fn what_cannot_be_planned_is_said_so() {
    let workspace = Workspace::new();
    workspace.write("job.toml", small(&[("max_boost = 1.5", "columnar = true")], ""));
    workspace.fail("run job.toml --out out", 3, &["growth is not columnar"]);
    workspace.write("job.toml", small(&[], "[plan]\nresolution = 'layer'\n"));
    workspace.fail("plan job.toml --model out/model.bin --out out", 3, &["one power for each layer binds"]);
    workspace.write("job.toml", small(&[("fusion_depth_mm = 0.6", "fusion_depth_mm = 0.2")], ""));
    workspace.fail("plan job.toml --model out/model.bin --out out", 3, &["bonding binds"]);
    workspace.write("job.toml", small(&[("settle_mm = 2", "settle_mm = 5")], ""));
    workspace.fail("run job.toml --out out", 2, &["job.toml:", "cover the whole path"]);
    workspace.write("job.toml", small(&[("absorptivity = 0.35", "absorptivity = 0.4")], ""));
    workspace.fail("plan job.toml --model out/model.bin --out out", 2, &["model.bin", "trained on another"]);
}

/// GRBL's M4 dims the beam as the axes slow, and the beam stays on through the steps in Z.
#[test]
fn a_machine_that_accelerates_is_planned_as_it_moves() {
    let workspace = Workspace::new();
    let profile = include_str!("../../host/machines/grbl.toml");
    workspace.write("slow.toml", format!("acceleration_mm_s2 = 100\n{profile}"));
    let continuous = [("\"grbl\"", "'slow.toml'"), ("M5\nG0 Z", "G1 Z"), ("M3", "M4")];
    workspace.write("job.toml", small(&continuous, ""));
    workspace.succeed("run job.toml --out out");
    assert!(summary(&workspace)["verified"]["max_error_mm"].as_f64().unwrap() < 0.03);
}

#[test]
fn the_image_holds_under_a_slew_limit_and_no_export_replaces_an_input() {
    let workspace = Workspace::new();
    let job = small(&[], "[limits]\nslew_w_s = 700\nlatency_s = 0.01\n");
    workspace.write("job.toml", &job);
    workspace.succeed("run job.toml --out out");
    let replayed: Value =
        serde_json::from_str(&workspace.succeed("replay out/controller.bin --job job.toml --json")).unwrap();
    let [played, verified] =
        [&replayed, &summary(&workspace)["verified"]].map(|errors| errors["max_error_mm"].as_f64().unwrap());
    assert!((played - verified).abs() < 0.005, "{played} and {verified}");
    workspace.fail("export out --format c --out job.toml", 2, &["would overwrite this input"]);
    assert_eq!(workspace.read("job.toml"), job);
}
