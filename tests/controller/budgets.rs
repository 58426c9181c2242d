//! What core costs on each target, and that it gives the host's bits there.

#[path = "../../firmware-example/examples/measure/calls.rs"]
mod calls;

use meltmap::formats::image::{self, Recipe};
use meltmap::process::Toolpath;
use meltmap::process::goal::Limits;
use meltmap::workflow::replay::{Hold, Playback, Player};
use meltmap_core::controller::{Input, Output, Status};
use meltmap_core::schedule::Place;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::cross::{M4F, TARGETS, Target};
use super::fixtures::{MAP, moving, recipe, toolpath};
use crate::workspace::Workspace;
pub use calls::Call;
use calls::{Cost, Meter, Subject};

/// The host has no counter.
struct Free;

impl Meter for Free {
    fn measure<T>(&mut self, call: impl FnOnce() -> T) -> (T, Cost) {
        (call(), [0; 2])
    }
}

/// Tracks of 0.5 mm moves at 10 mm/s, with a dwell in each.
fn part(tracks: u32, moves: u32) -> Toolpath {
    let row = |layer, index| match index {
        0 => (layer, 1.0, 0.02, 0.0),
        5 => (layer, 0.0, 0.05, 300.0),
        _ => (layer, 0.5, 0.05, f64::from(200 + index * 37 % 700)),
    };
    toolpath(&(1..=tracks).flat_map(|layer| (0..=moves).map(move |index| row(layer, index))).collect::<Vec<_>>())
}

/// With every limit in force.
fn image_of(part: &Toolpath) -> Vec<u8> {
    let limits = Limits { slew: Some(5000.0), latency: 0.06, power_step: Some(2.0), ..Limits::default() };
    let states: Vec<f64> = (0..part.moves.len()).map(|index| 300.0 + (index * 53 % 600) as f64).collect();
    Recipe { map: Some(&MAP), ..recipe(limits) }.part_with_shares(part, &states, &vec![0.9; states.len()]).unwrap()
}

/// The readings of the first 60 moves, by position at two feeds and with a hold, and then by time.
fn readings(image: &[u8], part: &Toolpath) -> Vec<(u64, Input)> {
    let start = Toolpath { moves: part.moves[..60].to_vec() };
    let mut readings = Vec::new();
    for (run, (feed, by_clock)) in (0..).zip([(0.8, false), (1.2, false), (1.0, true)]) {
        let holds = vec![Hold { distance: 4e-3, duration: 0.03 }];
        let playback = Playback { feed, holds, period: Some(0.009), by_clock, ..Playback::default() };
        let record = |clock_us: u64, input: &Input| {
            let clock_us = clock_us + (run << 33);
            readings.push((clock_us, Input { sampled_us: clock_us - clock_us % 100, trim: 7.0, ..*input }));
            Output::off(Status::Playing)
        };
        Player::new(image, &playback).unwrap().through(record).part(&start).unwrap();
    }
    readings
}

/// Steps that each land anywhere in the part, moving or still.
fn jumps(part: &Toolpath) -> Vec<Call> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (tracks, duration_us) = (part.layers(), (part.duration() * 1e6) as u64);
    let jump = |index: u64| {
        let anywhere = random.random_range(0.0..part.beam_on_length() * 1e3 / f64::from(tracks));
        let distance_mm = if index.is_multiple_of(5) { 2.0 } else { anywhere };
        let speed = if index % 7 < 2 { 0.0 } else { random.random_range(3.0..20.0) };
        let mut input = moving(1000 * index, random.random_range(1..=tracks), distance_mm, speed);
        if index.is_multiple_of(3) {
            input.place = Place::Time(random.random_range(0..duration_us));
        }
        Call::Step(1000 * index, input)
    };
    (0..1000).map(jump).collect()
}

fn points(count: usize) -> Vec<[f64; 3]> {
    let points = meltmap::surrogate::design::latin_hypercube(count, &[[50.0, 1050.0], [4.0, 16.0], [250.0, 950.0]], 1);
    points.iter().map(|point| [point[0], point[1], point[2]]).collect()
}

/// The worst cost of `calls`, each of whose answers must have the host's bits.
fn worst_cost(target: Target, image: &[u8], calls: &[Call]) -> Cost {
    let folder = Workspace::new();
    let padded = |call| {
        let mut bytes = [0; 64];
        postcard::to_slice(call, &mut bytes).unwrap();
        bytes
    };
    folder.write("calls", calls.iter().flat_map(padded).collect::<Vec<u8>>());
    folder.write("image.hex", image::text::intel_hex(image, target.image_address).unwrap());
    let options = "-serial none -device loader,file=image.hex";
    assert!(target.emulate(&target.example("measure"), options, &folder.path("")).0.wait().unwrap().success());
    let answers = std::fs::read(folder.path("answers")).unwrap();
    let (mut rest, mut host, mut worst) = (&answers[..], Subject::new(image), [0; 2]);
    for call in calls {
        let ((bits, cost), after): (([u64; 4], Cost), _) = postcard::take_from_bytes(rest).unwrap();
        assert_eq!(bits, host.answer(*call, &mut Free).unwrap().0, "{call:?} on {}", target.triple);
        (rest, worst) = (after, [worst[0].max(cost[0]), worst[1].max(cost[1])]);
    }
    worst
}

/// Prints a cost, and says whether it is within its budget, which only the Cortex-M4F has.
pub fn is_within(budget: Cost, name: &str, target: Target, image: &[u8], calls: &[Call]) -> bool {
    let [instructions, stack] = worst_cost(target, image, calls);
    println!("{:<30}{name:<44}{instructions:>8} instructions{stack:>6} bytes of stack", target.triple);
    instructions > 20 && (target.triple != M4F.triple || instructions <= budget[0] && stack < budget[1])
}

#[test]
#[ignore = "needs QEMU and the bare-metal targets"]
fn the_real_time_path_keeps_its_budgets_and_the_hosts_bits() {
    let estimates: Vec<_> = points(1000)
        .iter()
        .map(|[power, speed, state]| [*power, speed * 1e-3, *state].map(|x| x as f32))
        .map(Call::Estimate)
        .collect();
    let mut kept = true;
    let sizes = TARGETS.map(|target| (target, 150, 20)).into_iter().chain([(M4F, 1000, 25), (M4F, 1, 30_000)]);
    for (target, tracks, moves) in sizes {
        let part = part(tracks, moves);
        let image = image::real_time(&image_of(&part)).unwrap();
        let readings = readings(&image, &part);
        let steps: Vec<_> = readings.iter().map(|&(clock_us, input)| Call::Step(clock_us, input)).collect();
        // One run by position and one by time, since going back to the start is a jump.
        let places = |by_time: bool| -> Vec<Call> {
            let run = readings.iter().filter(|(clock_us, _)| clock_us >> 33 == if by_time { 2 } else { 0 });
            run.map(|(_, input)| Call::Seek(input.place)).collect()
        };
        for (name, budget, calls) in [
            ("table", 400, &estimates),
            ("lookup by position", 100, &places(false)),
            ("lookup by time", 100, &places(true)),
            ("step", 1200, &steps),
            ("step after a jump", 1200, &jumps(&part)),
        ] {
            kept &= is_within([budget, 512], &format!("{name}, {tracks} × {moves} segments"), target, &image, calls);
        }
    }
    assert!(kept, "a cost above is over its budget");
}

#[test]
#[ignore = "needs QEMU and the bare-metal targets"]
fn the_virtual_thermocouple_keeps_its_budget_and_the_hosts_bits() {
    let image = include_bytes!("../data/field/network-1.bin");
    // In the substrate and the first nine layers, from the tenth on.
    let places = meltmap::surrogate::design::latin_hypercube(
        50,
        &[[0.8, 1.2], [0.005, 0.025], [-0.008, 0.0045], [161.0, 642.0]],
        1,
    );
    let calls: Vec<_> =
        places.iter().map(|place| Call::Temperature([0, 1, 2, 3].map(|input| place[input] as f32))).collect();
    let kept = TARGETS.map(|target| is_within([33_000, 2600], "temperature network", target, image, &calls));
    assert_eq!(kept, [true; 3], "the cost above is over its budget");
}
