//! No written power breaks a limit, over seeded random paths and limits.

use meltmap::plan::part::{Coupon, Response};
use meltmap::process::Move;
use meltmap::progress::Silent;
use meltmap::thermal::transient::Part;
use meltmap::workflow::part::Planning;
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;

use super::{edited, job_with, parse};

/// Two layers over the same few lines and arcs, some of them very short.
fn random_program(random: &mut ChaCha8Rng) -> String {
    let (mut x, mut path) = (4.0, String::new());
    while x < 11.0 {
        let (advance, feed) = ([0.05, 0.7, 1.3, 3.1][random.random_range(0..4)], random.random_range(360..720));
        x += advance;
        let arc = advance > 1.0 && random.random_bool(0.4);
        path += &if arc { format!("G2 X{x:.2} Y0 R{advance} F{feed}\n") } else { format!("G1 X{x:.2} Y0 F{feed}\n") };
    }
    (1..=2).map(|layer| format!("G0 X4 Y0 Z{:.1}\nM3 S400\n{path}M5\n", 0.3 * f64::from(layer))).collect()
}

#[test]
fn no_written_power_breaks_a_limit() {
    // Any rising map will do, since the limits must hold however wrong it is.
    let ranges = [[50.0, 1500.0], [0.005, 0.013], [298.0, 1200.0]];
    let response =
        Response::new(ranges, |points| points.iter().map(|[power, _, ahead]| 1e-9 * power * (ahead + 700.0)).collect());
    let mut changes = 0;
    for seed in 0..16 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let (least, most) =
            (random.random_range(100.0..450.0_f64).round(), random.random_range(520.0..1200.0_f64).round());
        let (slew, step) = (10_f64.powf(random.random_range(2.0..4.5)).round(), [1.0, 5.0, 25.0][seed as usize % 3]);
        let (shortest, latency) = ([0.1, 0.5, 0.8, 1.5][seed as usize % 4], random.random_range(0.0..0.03));
        let limits = format!(
            "[limits]\nslew_w_s = {slew}\npower_step_w = {step}\nshortest_block_mm = {shortest}\nlatency_s = {latency}\n"
        );
        let job = parse(
            &(edited(&job_with(&random_program(random)), &[("[100, 1500]", &format!("[{least}, {most}]"))]) + &limits),
        );
        let original = job.program(None).unwrap();
        let part = Part::new(&job.setup, &original.toolpath, job.toolpath().unwrap().bead).unwrap();
        let planning = Planning::new(&job, &part, &Coupon::new(&part, &job.part_target().unwrap()), &response).unwrap();
        let planned = planning.plan(&original, &Silent).unwrap();
        assert!(planned.verdict.boost.unwrap() <= 1.5, "seed {seed}: {:?}", planned.verdict);

        let length = |line: &[Move]| line.iter().map(|step| step.length).sum::<f64>();
        let unsplit: Vec<f64> = original.toolpath.moves.chunk_by(|a, b| a.line == b.line).map(length).collect();
        let written = &planned.program.toolpath;
        for track in written.tracks().into_iter().map(|track| &written.moves[track]) {
            for line in track.chunk_by(|a, b| a.line == b.line) {
                let power = line[0].power[0];
                assert!((least..=most).contains(&power) && power % step == 0.0, "seed {seed}: {power} W");
                let whole = unsplit.iter().any(|whole| (whole - length(line)).abs() < 1e-7);
                assert!(whole || length(line) >= shortest / 1e3, "seed {seed}: a block of {} m", length(line));
            }
            let holds: Vec<&[Move]> = track.chunk_by(|a, b| a.power == b.power).collect();
            for [before, after] in holds.array_windows() {
                let held: f64 = before.iter().map(|step| step.duration).sum();
                assert!((after[0].power[0] - before[0].power[0]).abs() <= slew * held, "seed {seed}");
                changes += 1;
            }
        }
    }
    assert!(changes > 100, "only {changes} changes of power were checked");
}
