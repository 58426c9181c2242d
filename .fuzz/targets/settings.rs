//! Any text as a job and as a machine profile: accepted, or refused as bad input.
#![no_main]

use std::path::Path;

use meltmap::formats::job::Job;
use meltmap::formats::program::{Machine, Summary};

const PROGRAM: &str = "G0 X0 Y0 Z1 F600\nM3 S9 (SDC 2)\nM67 E0 Q9\nG1 X9 E1\nG2 I2\nG4 P1\nM5\n";

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Settings may name other files. With no slash in them, those are all in a folder that does not exist.
    let (text, path) = (&text.replace(['/', '\\'], "_"), Path::new("absent/settings.toml"));
    let job = Job::parse(text, path).map(|job| [job.space().err(), job.track_target().err(), job.part_target().err()]);
    let errors = job.unwrap_or_else(|error| [Some(error), None, None]);
    let read = |machine| Summary::new(PROGRAM.into(), path, Some(machine), None);
    for error in errors.into_iter().flatten().chain(Machine::from_profile(text, path).and_then(read).err()) {
        assert_eq!(error.exit_status(), 2, "{error}");
    }
});
