//! The simulated machine around the controller.

use meltmap::process::goal::Limits;
use meltmap::process::{Knot, Schedule, Toolpath};
use meltmap::workflow::replay::{Hold, Playback, play_part, play_track};

use super::fixtures::{image, recipe, two_layers};

/// Each move's mm, s and starting W, to 0.01.
fn rows(toolpath: &Toolpath) -> Vec<[f64; 3]> {
    let rows = toolpath.moves.iter().map(|step| [step.length * 1e3, step.duration, step.power[0]]);
    rows.map(|row| row.map(|value| (value * 100.0).round() / 100.0)).collect()
}

#[test]
fn a_part_played_as_planned_is_the_plan() {
    let plan = two_layers();
    assert_eq!(play_part(&image(Limits::default(), &plan), &plan, &Playback::default()).unwrap(), plan);
}

#[test]
fn an_override_and_a_hold_leave_the_powers_in_their_places() {
    let plan = two_layers();
    let playback = Playback { feed: 0.5, holds: vec![Hold { distance: 0.014, duration: 3.0 }], ..Playback::default() };
    let expected = [
        [5.0, 1.0, 0.0],
        [10.0, 2.0, 400.0],
        [4.0, 0.8, 500.0],
        [0.0, 3.0, 0.0],
        [6.0, 1.2, 500.0],
        [0.0, 2.0, 0.0],
        [10.0, 2.0, 600.0],
        [0.0, 1.0, 300.0],
        [10.0, 2.0, 700.0],
    ];
    assert_eq!(rows(&play_part(&image(Limits::default(), &plan), &plan, &playback).unwrap()), expected);
}

#[test]
fn by_the_clock_an_override_shifts_the_powers() {
    let plan = two_layers();
    let playback = Playback { feed: 0.8, by_clock: true, ..Playback::default() };
    let played = rows(&play_part(&image(Limits::default(), &plan), &plan, &playback).unwrap());
    assert_eq!([played[1][0], played[2][0]], [7.0, 3.0]);
    assert_eq!([played[1][2], played[2][2]], [400.0, 500.0]);
}

#[test]
fn look_ahead_cancels_the_latency_that_the_image_states() {
    let plan = two_layers();
    let late = Playback { latency: Some(0.05), ..Playback::default() };
    let played =
        |latency| rows(&play_part(&image(Limits { latency, ..Limits::default() }, &plan), &plan, &late).unwrap());
    assert_eq!(played(0.05)[1..4], [[0.5, 0.05, 0.0], [9.5, 0.95, 400.0], [10.0, 1.0, 500.0]]);
    assert_eq!(played(0.0)[3..5], [[0.5, 0.05, 400.0], [9.5, 0.95, 500.0]]);
}

#[test]
fn a_track_keeps_its_ramps_steps_and_duration() {
    let knots = [
        [0.0, 900.0, 0.0],
        [0.7, 500.0, 2e-3],
        [0.7, 0.0, 1e-3],
        [1.1, 0.0, 1e-3],
        [1.1, 300.0, 1e-3],
        [20.3, 400.0, 1e-4],
    ];
    let plan = Schedule::new(knots.map(|[time, power, speed]| Knot { time, power, speed }).to_vec()).unwrap();
    let bytes = recipe(Limits::default()).track(&plan).unwrap();
    let played = play_track(&bytes, &plan, &Playback::default()).unwrap();
    assert!(played.duration() >= 20.3 && played.knots().len() <= 6);
    for time in [0.0, 0.3, 0.699, 0.701, 1.101, 9.0, 20.3] {
        assert!((played.at(time).power - plan.at(time).power).abs() < 0.6, "{time}");
        assert!((played.distance(time) - plan.distance(time)).abs() < 1e-12, "{time}");
    }

    // The speed ramps from 0, so a quarter of the first 0.7 mm takes half of its time.
    let held = Playback { holds: vec![Hold { distance: 0.175e-3, duration: 1.0 }], ..Playback::default() };
    let played = play_track(&bytes, &plan, &held).unwrap();
    assert_eq!([0.349, 0.351, 1.349, 1.351].map(|time| (played.at(time).power / 10.0).round()), [70.0, 0.0, 0.0, 70.0]);
}
