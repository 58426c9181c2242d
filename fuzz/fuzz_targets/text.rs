//! Machine profiles, jobs and tables: each is read or refused as bad input, and nothing panics.
#![no_main]

use std::io::Cursor;
use std::path::Path;

use meltmap::formats::job::Job;
use meltmap::formats::program::{Machine, Summary};
use meltmap::formats::table::{Column, Reader};

const PROGRAM: &str = "G0 X0 Y0 Z1 F600\nM3 S9 (SDC 2)\nM67 E0 Q9\nG1 X9 E1\nG2 I2\nG4 P1\nM5\n";

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // A job may name other files. With no slash in it, they are all in a folder that does not exist.
    let (text, path) = (String::from_utf8_lossy(data), Path::new("absent/input"));
    let machine = Machine::from_profile(&text, path);
    let profile = machine.and_then(|machine| Summary::new(PROGRAM.into(), path, Some(machine), None));
    let job = (!text.contains(['/', '\\'])).then(|| Job::parse(&text, path).and_then(|job| job.space()));
    let columns = [Column::required("power_w"), Column::optional("speed_mm_s").with_blanks()];
    let table = Reader::new(Cursor::new(data.to_vec()), path, &columns).and_then(|reader| reader.collect(100));
    assert!(table.iter().flat_map(|table| &table.rows).all(|row| row[0].is_finite() && !row[1].is_infinite()));
    for error in [profile.err(), job.and_then(Result::err), table.err()].into_iter().flatten() {
        assert_eq!(error.exit_status(), 2, "{error}");
    }
});
