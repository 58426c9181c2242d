//! G-code, `.lsr` and scan paths: whatever is read has sound moves, and can be planned and read back.
//!
//! The first byte chooses the machine.
#![no_main]

use std::sync::LazyLock;

use meltmap::formats::program::{Changes, Machine, Program, Reading};
use meltmap::process::PowerStep;

static MACHINES: LazyLock<Vec<Machine>> =
    LazyLock::new(|| Machine::names().map(|name| Machine::find(name, "".as_ref()).unwrap()).collect());

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, bytes)) = data.split_first() else { return };
    let machine = MACHINES[usize::from(choice) % MACHINES.len()].clone();
    let reading = Reading { machine, watts_per_unit: 1.0, z_offset: 0.0, first_line: 1 };
    let Ok(program) = Program::new(bytes.into(), "p".as_ref(), reading) else { return };
    let moves = &program.toolpath.moves;
    for step in moves {
        let sizes = [step.length, step.duration, step.power[0], step.power[1]];
        assert!(sizes.iter().all(|size| size.is_finite() && *size >= 0.0), "{step:?}");
    }
    let lit = (0..moves.len()).filter(|&index| moves[index].beam_on()).take(40);
    let steps: Vec<_> = lit.map(|index| PowerStep { index, fraction: 0.4, power: 50.0 + (index % 7) as f64 }).collect();
    let changes = Changes { steps: &steps, feed_factors: &[], dwells: &[], power: [0.0, 200.0], limits: <_>::default() };
    if let Err(error) = program.rewrite(&changes) {
        assert_eq!(error.exit_status(), 2, "{error}");
    }
});
