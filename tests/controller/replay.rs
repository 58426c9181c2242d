//! `meltmap replay`.

use meltmap::process::Schedule;
use meltmap::process::goal::Limits;

use super::fixtures::recipe;
use super::plans::{self, PROGRAM};
use crate::workspace::{Workspace, column};

fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

fn with_track() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("track.toml", plans::track_job());
    workspace
        .write("track.bin", recipe(Limits::default()).track(&Schedule::constant(700.0, 0.01, 0.6).unwrap()).unwrap());
    workspace
}

#[test]
fn a_track_melts_as_its_schedule_would_and_stops_in_a_hold() {
    let workspace = with_track();
    let simulated = workspace.succeed("simulate track.toml --fidelity high --power 700 --speed 10");
    let replayed = workspace.succeed("replay track.bin --job track.toml");
    let last = |table: &str, name| column(table, name).split_off(column(table, name).len() - 1);
    assert_close(&last(&replayed, "depth_mm"), &last(&simulated, "depth_mm"), 1e-3);

    let held = workspace.succeed("replay track.bin --job track.toml --feed-percent 120% --hold 3:0.5");
    assert_close(&[last(&held, "time_s"), last(&held, "distance_mm")].concat(), &[1.0, 6.0], 1e-6);
    for (time, power) in column(&held, "time_s").into_iter().zip(column(&held, "power_w")) {
        assert!((time - 0.5).abs() > 0.249 || power == 0.0, "{power} W at {time} s");
        assert!((time - 0.5).abs() < 0.251 || power == 700.0, "{power} W at {time} s");
    }
}

#[test]
fn a_part_moves_at_the_feeds_and_waits_that_its_image_was_planned_with() {
    let planned = PROGRAM.replace("G1 X9 F600", "G1 X6 F600\nG1 X9 F480 S650").replace("G0 Z0.6", "G4 P0.3\nG0 Z0.6");
    let workspace = Workspace::new();
    workspace.write("wall.toml", plans::wall_job(PROGRAM));
    workspace.write("planned.toml", plans::wall_job(&planned));
    workspace.write("wall.bin", plans::wall(&planned).1);
    let simulated = workspace.succeed("simulate planned.toml --fidelity high");
    let replayed = workspace.run("replay wall.bin --job wall.toml");
    assert!(replayed.stderr.contains("planned from another job file"), "{}", replayed.stderr);
    for name in ["time_s", "fusion_depth_mm"] {
        assert_close(&column(&replayed.stdout, name), &column(&simulated, name), 1e-4);
    }
}

#[test]
fn refuses_another_jobs_image_a_damaged_one_and_senseless_options() {
    let workspace = with_track();
    workspace.write("wall.toml", plans::wall_job(PROGRAM));
    workspace.write("short.bin", plans::wall(&PROGRAM.replace("G1 X3", "G1 X4")).1);
    workspace.write("cut.bin", &plans::wall(PROGRAM).1[..200]);
    workspace.fail("replay track.bin --job wall.toml", 2, &["track.bin", "1 tracks, but the job's program has 2"]);
    workspace.fail("replay short.bin --job wall.toml", 2, &["track 2 is 5 mm long, but the program's is 6 mm"]);
    workspace.fail("replay short.bin --job track.toml", 2, &["not planned for the job"]);
    workspace.fail("replay cut.bin --job wall.toml", 2, &["cut.bin", "shorter than its header"]);
    workspace.fail("replay track.bin --job track.toml --hold 7:1", 2, &["the beam-on path ends at 6.000 mm"]);
    workspace.fail("replay track.bin --job track.toml --feed-percent 0.8", 2, &["from 10 to 1000"]);
}
