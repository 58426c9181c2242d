//! The solver against CalculiX and against its own finer grid, through the binary.

use super::{depths, differences, edited, simulate, wall};
use crate::workspace::{Workspace, column};
use meltmap::thermal::transient::Options;

const SIZES: [&str; 3] = ["depth_mm", "width_mm", "length_mm"];

/// The reference is itself good to about 0.4% at its first instants and 0.2% later.
#[test]
fn the_reference_track_agrees_with_calculix() {
    let (workspace, reference) = (Workspace::new(), include_str!("../data/part/calculix-track.csv"));
    let job = workspace.succeed("init track");
    let mut solved = [const { Vec::new() }; 3];
    for (times, run) in [("[2, 4, 6, 8, 10]", "--power 1000 --speed 1"), ("[1, 2, 3, 4]", "--power 500 --speed 0.5")] {
        workspace.write("job.toml", edited(&job, &[("[2, 4, 6, 8, 10]", times)]));
        let table = workspace.succeed(&format!("simulate job.toml --fidelity high {run}"));
        solved.iter_mut().zip(SIZES).for_each(|(sizes, name)| sizes.extend(column(&table, name)));
    }
    for ((sizes, name), allowed) in solved.iter().zip(SIZES).zip([0.005, 0.01, 0.01]) {
        assert!(differences(sizes, &column(reference, name))[1] < allowed, "{name}: {sizes:?}");
    }
}

#[test]
fn a_track_is_smooth_in_power_and_speed() {
    let workspace = Workspace::new();
    workspace.write("job.toml", edited(&workspace.succeed("init track"), &[("[2, 4, 6, 8, 10]", "[4]")]));
    let rows: String = (0..12).map(|step| format!("{},{}\n", 700 + 4 * step, 0.8 + 0.01 * f64::from(step))).collect();
    workspace.write("points.csv", format!("power_w,speed_mm_s\n{rows}"));
    let depths = column(&workspace.succeed("simulate job.toml --fidelity high --points points.csv"), "depth_mm");
    assert!(depths.array_windows().all(|[a, b, c]| (a - 2.0 * b + c).abs() < 5e-4), "{depths:?}");
}

#[test]
fn a_wall_with_latent_heat_agrees_with_calculix() {
    let workspace = Workspace::new();
    workspace.write("job.toml", include_str!("../data/part/calculix-wall.toml"));
    let rows = workspace.succeed("simulate job.toml --fidelity high --probes probes.csv --probe-interval 0.05");
    let reference = include_str!("../data/part/calculix-wall-depths.csv");
    assert_eq!(column(&rows, "x_mm"), column(reference, "x_mm"));
    let [_, largest] = differences(&column(&rows, "fusion_depth_mm"), &column(reference, "fusion_depth_mm"));
    assert!(largest < 0.05, "{largest}");

    let (probes, reference) = (workspace.read("probes.csv"), include_str!("../data/part/calculix-wall-probes.csv"));
    for name in ["under_k", "beside_k", "end_k"] {
        let (solved, expected) = (column(&probes, name), column(reference, name));
        let [rise, expected_rise] = [&solved, &expected].map(|all| all.iter().copied().fold(0.0, f64::max) - 300.0);
        let squares: f64 = solved[1..].iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum();
        let rms = (squares / expected.len() as f64).sqrt();
        assert_eq!(solved.len(), expected.len() + 1);
        assert!((rise / expected_rise - 1.0).abs() < 0.03 && rms < 0.02 * rise, "{name}: {rise} K, {rms} K off");
    }
}

#[test]
fn default_cells_agree_with_finer_and_uniform_ones() {
    let job = wall(6, 12.0, "");
    let default = simulate(&job, Options::default());
    let finer = simulate(&job, Options { refine: 2.0, ..Options::default() });
    let uniform = simulate(&job, Options { uniform: true, ..Options::default() });
    assert!(differences(&depths(&default), &depths(&finer))[0] < 0.015);
    assert!(differences(&depths(&default), &depths(&uniform))[0] < 0.01);
    assert!(3 * default.effort.block_stages < uniform.effort.block_stages, "{:?} {:?}", default.effort, uniform.effort);
}

#[test]
fn a_layer_thinner_than_a_cell_is_resolved() {
    for height in ["0.05", "0.12"] {
        let (key, word) = (format!("layer_height_mm = {height}"), format!("Z{height}"));
        let changes = [("layer_height_mm = 0.3", &*key), ("Z0.3", &*word), ("S500", "S400")];
        let job = edited(&wall(1, 7.0, ""), &changes);
        let [default, finer] =
            [1.0, 2.0].map(|refine| depths(&simulate(&job, Options { refine, ..Options::default() })));
        // The first row is within a cell of the bead's end, where the melt is barely a cell deep.
        assert!((default[0] - finer[0]).abs() < 15e-6, "{default:?} and {finer:?}");
        assert!(differences(&default[1..], &finer[1..])[0] < 0.015, "{default:?} and {finer:?}");
    }
}
