//! `simulate` on a toolpath: its rows, its files and its refusals.

use super::{edited, job_with, wall};
use crate::workspace::{Workspace, column};

const SIMULATE: &str = "simulate job.toml --fidelity high";

fn with_job(text: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("job.toml", text);
    workspace
}

#[test]
fn rows_cover_the_path_and_do_not_depend_on_threads_or_details() {
    let workspace = with_job(&wall(2, 9.2, "G4 P1\n"));
    let rows = workspace.succeed(&format!("{SIMULATE} --threads 1 --refine 1.5"));
    assert_eq!(rows, workspace.succeed(&format!("{SIMULATE} --threads 3 --refine 1.5")));
    assert!(rows.starts_with("layer,distance_mm,x_mm,y_mm,z_mm,time_s,power_w,fusion_depth_mm,"));
    let [distances, times] = ["distance_mm", "time_s"].map(|name| column(&rows, name));
    assert!(distances.len() == 22 && distances.array_windows().all(|[a, b]| b - a <= 0.5));
    assert!((times[11] - (distances[11] / 8.0 + 1.0)).abs() < 1e-8);
    assert_eq!(column(&rows, "layer")[10..12], [1.0, 2.0]);

    let details = workspace.succeed(&format!("{SIMULATE} --details --refine 1.5"));
    assert_eq!(column(&details, "fusion_depth_mm"), column(&rows, "fusion_depth_mm"));
    assert!((column(&details, "pool_width_mm")[17] - 1.5).abs() < 0.002, "{details}");
}

#[test]
fn probes_are_blank_until_born_and_fields_end_each_layer() {
    let probes =
        "[[probe]]\nname = 'bead'\nposition_mm = [6, 0, 0.5]\n[[probe]]\nname = 'air'\nposition_mm = [6, 3, 1]\n";
    let workspace = with_job(&(wall(2, 8.0, "") + probes));
    let outcome = workspace.run(&format!("{SIMULATE} --probes probes.csv --probe-interval 0.25 --fields fields"));
    assert!(outcome.status == Some(0) && outcome.stderr.contains("\"air\" is never in material"), "{}", outcome.stderr);
    let table = workspace.read("probes.csv");
    assert!(table.starts_with("time_s,bead_k,air_k\n0,,\n0.25,,\n0.5,,\n0.75,"), "{table}");
    assert!(table.lines().nth(4).unwrap().split(',').nth(1).unwrap().parse::<f64>().unwrap() > 1660.0, "{table}");
    let list = workspace.read("fields/field.pvd");
    assert!(list.contains("timestep=\"0.5\" file=\"field-0000.vtu\"") && list.contains("timestep=\"1\""), "{list}");
    assert!(workspace.read("fields/field-0001.vtu").contains("temperature_k"));
    workspace.fail(&format!("{SIMULATE} --probes job.toml"), 2, &["overwrite"]);
}

#[test]
fn a_bead_with_nothing_to_stand_on_is_refused_at_its_line() {
    let workspace = with_job(&wall(1, 8.0, ""));
    let first = "G0 X4 Y0 Z0.3\nM3 S400\nG1 X10 F480\nM5\n";
    for (rest, phrases) in [
        ("M3\nG1 X30\n", ["part.nc:6", "2 mm beyond the substrate (x from 0 to 28 mm)"]),
        ("G0 Z0.9\nM3\nG1 X4\n", ["part.nc:7", "0.300 mm above the material"]),
        ("G0 X4 Z0.6\nM3\nG1 X15\n", ["part.nc:7", "mid-air"]),
        ("G0 Y2 Z-0.5\nM3\nG1 X4\n", ["part.nc:7", "0.500 mm inside the material"]),
    ] {
        workspace.write("part.nc", format!("{first}{rest}M5\n"));
        workspace.fail(&format!("{SIMULATE} --path part.nc"), 2, &phrases);
    }
}

#[test]
fn helices_steps_in_z_and_dwells_under_the_beam_all_bond() {
    let helix = "G0 X12 Y0 Z0.3\nM3 S600\nG2 X12 Y0 I2 J0 F480\nG2 X12 Y0 Z0.6 I2 J0\nG2 X12 Y0 Z0.9 I2 J0\nM5\n";
    let steps = "G0 X4 Y0 Z0.3\nM3 S600\nG4 P0.1\nG1 X9 F480\nG1 X9\nG1 Z0.6\nG1 X4\nG1 Z0.9\nG1 X9\nM5\n";
    for program in [helix, steps] {
        let rows = with_job(&job_with(program)).succeed(SIMULATE);
        assert!(column(&rows, "fusion_depth_mm").iter().all(|depth| (0.3..2.0).contains(depth)), "{rows}");
    }
}

#[test]
fn a_melt_at_the_bottom_or_a_side_is_flagged() {
    let pass = |y: f64| job_with(&format!("G0 X4 Y{y} Z0.3\nM3 S900\nG1 X10 F480\nM5\n"));
    let thin = edited(&pass(0.0), &[("[28, 7.2, 3]", "[28, 7.2, 0.4]"), ("bottom = \"fixed\"", "bottom = \"free\"")]);
    for (job, expected) in [(pass(0.0), 0.0), (pass(3.0), 1.0), (thin, 1.0)] {
        let outcome = with_job(&job).run(SIMULATE);
        assert_eq!(column(&outcome.stdout, "touches_boundary")[6], expected);
        assert_eq!(outcome.stderr.contains("reaches a side or an underside"), expected == 1.0);
    }
}

#[test]
fn options_of_the_other_kind_of_job_and_absurd_sizes_are_refused() {
    let workspace = with_job(&wall(1, 8.0, ""));
    workspace.fail(&format!("{SIMULATE} --power 400 --speed 8"), 2, &["are for a [track]"]);
    workspace.fail("simulate job.toml --fidelity low", 2, &["--fidelity high"]);
    workspace.fail(&format!("{SIMULATE} --refine 100"), 2, &["from 0.5 to 8"]);
    workspace.write("job.toml", edited(&wall(1, 8.0, ""), &[("[28, 7.2, 3]", "[9000, 9000, 3]")]));
    workspace.fail(SIMULATE, 2, &["the limit is"]);
}

#[test]
fn the_next_layer_is_not_born_over_what_the_beam_has_yet_to_melt() {
    let first = "G0 X4 Y0 Z0.3\nM3 S600\nG1 X9 F480\n";
    let [alone, built_on] = ["M5\n", "G1 Z0.6\nG1 X4\nM5\n"].map(|rest| {
        let rows = with_job(&job_with(&format!("{first}{rest}"))).succeed(SIMULATE);
        let [places, depths] = ["x_mm", "fusion_depth_mm"].map(|name| column(&rows, name));
        depths[places.iter().position(|&x| x > 8.0).unwrap()]
    });
    assert!((0.9 * alone..=alone).contains(&built_on), "{built_on} and {alone}");
}

#[test]
fn a_helix_has_a_layer_for_each_turn() {
    let helix = "G0 X12 Y0 Z0.3\nM3 S600\nG2 X12 Y0 I2 J0 F480\nG2 X12 Y0 Z0.6 I2 J0\nG2 X12 Y0 Z0.9 I2 J0\nM5\n";
    let layers = column(&with_job(&job_with(helix)).succeed(SIMULATE), "layer");
    let rows: Vec<usize> = layers.chunk_by(|a, b| a == b).map(<[f64]>::len).collect();
    assert!(rows.len() == 3 && rows.iter().all(|rows| (25..=26).contains(rows)), "{rows:?}");
}

#[test]
fn a_spot_lays_no_bead_and_melts_the_surface_under_it() {
    let [raised, level] = [0.3, 0.0].map(|z| {
        let spot = job_with(&format!("G0 X10 Y0 Z{z}\nM3 S1000\nG4 P0.5\nM5\n"));
        column(&with_job(&spot).succeed(SIMULATE), "fusion_depth_mm")[0]
    });
    assert!(level > 0.8 && (raised / level - 1.0).abs() < 1e-3, "{raised} and {level}");
}
