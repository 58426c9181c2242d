//! Input that is too large, and output that has nowhere to go.

use std::process::{Command, Stdio};

use crate::workspace::Workspace;

const TRACK: &str = include_str!("../../host/jobs/track.toml");

/// Runs a command with so many megabytes of address space.
fn capped(workspace: &Workspace, megabytes: u32, arguments: &str) -> crate::workspace::Outcome {
    workspace.shell(&format!("ulimit -v {}; meltmap --threads 1 {arguments}", megabytes * 1000))
}

#[test]
fn oversized_input_is_refused_within_a_gigabyte() {
    let workspace = Workspace::new();
    workspace.write("job.toml", TRACK);
    workspace.write("wall.toml", include_str!("../../host/jobs/wall.toml"));
    std::fs::File::create(workspace.path("huge")).unwrap().set_len(5_000_000_000).unwrap();
    workspace.write("spirals.nc", format!("G0 X0 Y0 Z1 F600\nM3 S9\n{}", "G2 I90 P1000\n".repeat(100)));
    workspace.write("wide.csv", format!("power_w,speed_mm_s\n{}", "1".repeat(3_000_000)));
    workspace.write("words.nc", "G1 ".repeat(100_000));
    workspace.write("nested.toml", format!("seed = {}", "[".repeat(100_000)));
    workspace.write("long.toml", format!("seed = [{}]", "1,".repeat(3_000_000)));
    for (arguments, phrase) in [
        ("inspect huge", "huge: it is larger than the limit of 256 MB"),
        ("inspect words.nc --machine grbl", "words.nc:1: the line has more than the limit of 1000 words"),
        ("inspect words.nc --machine ./huge", "huge: it is larger than the limit of 1 MB"),
        ("run /dev/zero --out out", "it is larger than the limit of 1 MB"),
        ("run long.toml --out out", "long.toml: it is larger than the limit of 1 MB"),
        ("run nested.toml --out out", "nested.toml:1: "),
        ("simulate job.toml --fidelity low --points huge", "huge:1: there is no column power_w"),
        ("simulate job.toml --fidelity low --points wide.csv", "a line is longer than the limit of 1 MB"),
        ("simulate wall.toml --fidelity high --path spirals.nc", "spirals.nc:11: this is beyond the limit of 4000000"),
    ] {
        let outcome = capped(&workspace, 1000, arguments);
        assert!(outcome.status == Some(2) && outcome.stderr.contains(phrase), "{arguments}: {}", outcome.stderr);
    }
}

#[test]
fn a_million_lines_are_inspected_within_300_megabytes() {
    let workspace = Workspace::new();
    let layer = "G1 X10.000 Y0.000 S400\nG1 X0.000 Y0.000 S380\n".repeat(500) + "G91 G0 Z0.3\nG90\n";
    workspace.write("long.nc", format!("G0 X0 Y0 Z0.3 F600\nM3\n{}", layer.repeat(1000)));
    let outcome = capped(&workspace, 300, "inspect long.nc --machine grbl");
    assert!(outcome.stdout.contains("10000000 mm, 1000000 s"), "{}{}", outcome.stdout, outcome.stderr);
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_an_error() {
    let workspace = Workspace::new();
    workspace.write("job.toml", TRACK);
    workspace.write("wall.nc", include_str!("../data/toolpaths/wall.nc"));
    let simulate = "simulate job.toml --fidelity low --power 500 --speed 1";
    for arguments in ["init wall", "completions bash", "inspect wall.nc --watts-per-unit 1", simulate] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_meltmap"));
        command.args(arguments.split(' ')).current_dir(workspace.path("")).stdout(Stdio::from(writer));
        let output = command.output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");

        let outcome = workspace.shell(&format!("meltmap {arguments} > /dev/full"));
        assert_eq!(outcome.status, Some(1), "{arguments}");
        assert!(outcome.stderr.starts_with("error: cannot write standard output"), "{}", outcome.stderr);
    }
}

#[test]
fn a_write_that_fails_or_is_killed_leaves_the_old_file_and_nothing_else() {
    let workspace = Workspace::new();
    let rows: String = (0..60).map(|x| format!("{x},{}\n", (f64::from(x) / 9.0).sin())).collect();
    workspace.write("rows.csv", format!("x,y\n{rows}"));
    workspace.write("model.bin", "old");
    // Past this size of file the system kills the process, as abruptly as Ctrl-C, or refuses as a full disk does.
    let train = "ulimit -c 0; ulimit -f 1; exec meltmap train --level rows.csv --inputs x --outputs y --out model.bin";
    for (trap, status) in [("", None), ("trap '' XFSZ;", Some(1))] {
        let outcome = workspace.shell(&format!("{trap} {train}"));
        assert_eq!(outcome.status, status, "{}", outcome.stderr);
        assert_eq!((workspace.path("").read_dir().unwrap().count(), workspace.read("model.bin")), (2, "old".into()));
    }
}
