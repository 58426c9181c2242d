//! Any bytes as G-code, lsr or a scan path, for every built-in machine: read, and written back with new powers.
#![no_main]

use std::path::Path;

use meltmap::formats::program::{Changes, Machine, Program, Reading};
use meltmap::process::PowerStep;
use meltmap::process::goal::Limits;

static MACHINES: std::sync::LazyLock<Vec<Machine>> =
    std::sync::LazyLock::new(|| Machine::names().map(|name| Machine::find(name, Path::new("")).unwrap()).collect());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for machine in MACHINES.iter().cloned() {
        let reading = Reading { machine, watts_per_unit: 1.0, z_offset: 0.0, first_line: 1 };
        let program = match Program::new(bytes.into(), Path::new("program"), reading) {
            Ok(program) => program,
            Err(error) => {
                assert_eq!(error.exit_status(), 2, "{error}");
                continue;
            }
        };
        for step in &program.toolpath.moves {
            let amounts = [step.length, step.duration, step.power[0], step.power[1]];
            assert!(amounts.iter().all(|amount| (0.0..f64::INFINITY).contains(amount)), "{step:?}");
            assert!(step.to.iter().all(|coordinate| coordinate.is_finite()), "{step:?}");
        }
        let halves = |track: std::ops::Range<usize>| {
            [(0.0, 100.0), (0.5, 200.0)].map(|(fraction, power)| PowerStep { index: track.start, fraction, power })
        };
        let steps: Vec<_> = program.toolpath.tracks().into_iter().flat_map(halves).collect();
        let limits = Limits::default();
        let changes = Changes { steps: &steps, feed_factors: &[], dwells: &[], power: [1.0, 250.0], limits };
        // It reads back what it writes, and a difference is an error of another kind than bad input.
        if let Err(error) = program.rewrite(&changes) {
            assert_eq!(error.exit_status(), 2, "{error}");
        }
    }
});
