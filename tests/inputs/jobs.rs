//! Jobs and tables through the real binary.

use crate::workspace::{Workspace, column};

#[test]
fn bad_input_exits_with_2_and_leaves_earlier_outputs() {
    let workspace = Workspace::new();
    let job = workspace.succeed("init track");
    std::fs::create_dir(workspace.path("out")).unwrap();
    workspace.write("out/controller.bin", "earlier");
    for (from, to, line_of, cause) in [
        ("absorptivity = 0.35", "", "[beam]", "the key `absorptivity` is missing"),
        ("emissivity", "emisivity", "emisivity", "unknown key `emisivity` in [substrate]; did you mean `emissivity`?"),
        ("[300, 1300]", "[1300, 300]", "[1300", "power_w is reversed"),
        ("tolerance_mm = 0.01", "tolerance_mm = -0.01", "-0.01", "tolerance_mm must be above 0"),
        ("sigma_mm = 0.39", "sigma_mm = inf", "= inf", "sigma_mm must be a finite number"),
        ("penetration_mm = 0", "d4sigma_mm = 1", "d4sigma_mm = 1", "d4sigma_mm is given as well as sigma_mm"),
        ("sigma_mm = 0.39", "", "[beam]", "[beam] needs one of"),
        ("start_mm = 3", "start_mm = 9", "[0.1, 1.5]", "at 1.5 mm/s the track leaves the block"),
    ] {
        let edited = job.replacen(from, to, 1);
        let line = 1 + edited.lines().position(|line| line.contains(line_of)).unwrap();
        workspace.write("job.toml", edited);
        workspace.fail("run job.toml --out out", 2, &[&format!("job.toml:{line}: {cause}")]);
    }
    workspace.fail("run absent.toml --out out", 2, &["absent.toml: cannot read it"]);
    assert_eq!(workspace.path("out").read_dir().unwrap().count(), 1);
    assert_eq!(workspace.read("out/controller.bin"), "earlier");
}

#[test]
fn a_job_and_a_table_saved_on_windows_give_the_same_pools() {
    let workspace = Workspace::new();
    let job = workspace.succeed("init track");
    workspace.write("job.toml", &job);
    workspace.write("points.csv", "power_w,speed_mm_s\n1250,0.5\n");
    let clean = workspace.succeed("simulate job.toml --fidelity low --points points.csv");
    assert!(column(&clean, "depth_mm").iter().all(|depth| *depth > 0.5));

    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let job = job.replace("temperature_k = 298.15", "Temperature_C = 25").replace('\n', "\r\n");
    workspace.write("points.csv", utf16("Trial 4\r\n\r\nSpeed (mm/min)\tPower (kW)\r\n30\t1,25\r\n\t\r\n"));
    for job in [utf16(&job), [b"# 25 \xb0C\r\n", job.as_bytes()].concat()] {
        workspace.write("job.toml", job);
        assert_eq!(workspace.succeed("simulate job.toml --fidelity low --points points.csv"), clean);
    }
}

#[test]
fn a_fault_in_a_program_names_its_own_line() {
    let workspace = Workspace::new();
    let job = workspace.succeed("init wall");
    let line = 1 + job.lines().position(|line| line == "G0 Z0.6").unwrap();
    let simulate = "simulate job.toml --fidelity high";
    for (from, to, line, cause) in [
        ("G0 Z0.6", "G0 Z0.6 B30", line, "rotary motion"),
        ("G0 X4 Y0", "G0 X30 Y0", line - 2, "beyond the substrate"),
        ("G0 Z0.6", "G0 Z2.6", line + 2, "mid-air"),
    ] {
        workspace.write("job.toml", job.replacen(from, to, 1));
        workspace.fail(simulate, 2, &[&format!("job.toml:{line}: "), cause]);
    }
    workspace.write("job.toml", job.replace("watts_per_unit = 1", ""));
    workspace.fail(simulate, 2, &["`watts_per_unit` is missing", "grbl does not fix"]);
}
