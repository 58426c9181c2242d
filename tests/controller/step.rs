//! Each rule of the control step.

use meltmap::formats::image::Recipe;
use meltmap::process::goal::Limits;
use meltmap_core::controller::{Controller, Input, Output, Settings, Start, Status};
use meltmap_core::image::Image;
use meltmap_core::schedule::Place;

use super::fixtures::{MAP, image, mapped_image, moving, recipe, toolpath, two_layers};

/// A controller and its clock.
struct Rig<'a>(Controller<'a>, u64);

impl<'a> Rig<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self::with(bytes, Settings::with_ceiling(2000.0))
    }

    fn with(bytes: &'a [u8], settings: Settings) -> Self {
        Self(Controller::new(&Image::open(bytes).unwrap(), settings).unwrap(), 1 << 40)
    }

    /// Steps 1 ms later, with a reading that `change` may spoil.
    fn changed(&mut self, track: u32, distance_mm: f64, speed_mm_s: f32, change: impl Fn(&mut Input)) -> Output {
        self.1 += 1000;
        let mut input = moving(self.1, track, distance_mm, speed_mm_s);
        change(&mut input);
        self.0.step(self.1, &input)
    }

    fn step(&mut self, track: u32, distance_mm: f64, speed_mm_s: f32) -> Output {
        self.changed(track, distance_mm, speed_mm_s, |_| ())
    }

    fn at_time(&mut self, time_us: u64) -> (f32, Status) {
        let output = self.changed(0, 0.0, 0.0, |input| (input.place, input.speed) = (Place::Time(time_us), None));
        (output.power, output.status)
    }
}

fn plain() -> Vec<u8> {
    image(Limits::default(), &two_layers())
}

#[test]
fn follows_position_in_any_order() {
    let bytes = plain();
    let mut rig = Rig::new(&bytes);
    for (track, distance, power, status) in [
        (2, 19.999, 700.0, Status::Playing),
        (1, 0.0, 400.0, Status::Playing),
        (1, 10.0, 500.0, Status::Playing),
        (1, 9.999, 400.0, Status::Playing),
        (1, 20.0, 0.0, Status::BetweenTracks),
        (0, 0.0, 0.0, Status::BetweenTracks),
        (2, 10.0, 700.0, Status::Playing),
        (2, 20.0, 0.0, Status::Finished),
        (u32::MAX, 0.0, 0.0, Status::Finished),
    ] {
        let output = rig.step(track, distance, 8.0);
        assert_eq!((output.power, output.status), (power, status), "track {track} at {distance} mm");
    }
}

#[test]
fn follows_time_in_any_order() {
    let bytes = plain();
    let mut rig = Rig::new(&bytes);
    assert_eq!(rig.at_time(499_999), (0.0, Status::BetweenTracks));
    assert_eq!(rig.at_time(6_000_000), (300.0, Status::Dwelling));
    assert_eq!(rig.at_time(500_000), (400.0, Status::Playing));
    assert_eq!(rig.at_time(2_500_000), (0.0, Status::BetweenTracks));
    assert_eq!(rig.at_time(7_499_999), (700.0, Status::Playing));
    assert_eq!(rig.at_time(u64::MAX), (0.0, Status::Finished));
    assert_eq!(rig.at_time(0), (0.0, Status::BetweenTracks));
}

#[test]
fn each_fault_turns_the_beam_off_at_once_despite_slew() {
    let bytes = image(Limits { slew: Some(10_000.0), ..Limits::default() }, &two_layers());
    type Fault = fn(&mut Input);
    let faults: [(Fault, Status); 10] = [
        (|input| input.gate = false, Status::GateLow),
        (|input| input.hold = true, Status::Held),
        (|input| input.speed = Some(f32::NAN), Status::BadInput),
        (|input| input.speed = Some(f32::INFINITY), Status::BadInput),
        (|input| input.speed = Some(-0.01), Status::BadInput),
        (|input| input.speed = None, Status::BadInput),
        (|input| input.trim = f32::NAN, Status::BadInput),
        (|input| input.sampled_us -= 10_001, Status::StaleInput),
        (|input| input.sampled_us += 1, Status::StaleInput),
        (|input| input.place = Place::Position { track: 1, distance_um: 20_000 }, Status::BetweenTracks),
    ];
    let mut rig = Rig::with(&bytes, Settings { most_trim: 50.0, ..Settings::with_ceiling(2000.0) });
    rig.changed(1, 5.0, 10.0, |input| input.gate = false);
    for (fault, status) in faults {
        // It comes on at the planned power, and then a trim moves it by 10 W a step.
        assert_eq!(rig.step(1, 5.0, 10.0).power, 400.0);
        for step in 1..=3 {
            let output = rig.changed(1, 5.0, 10.0, |input| input.trim = 40.0);
            assert!((output.power - (400.0 + 10.0 * step as f32)).abs() < 1e-3 && output.limited, "{output:?}");
        }
        assert_eq!(rig.changed(1, 5.0, 10.0, fault), Output::off(status));
    }
    rig.1 -= 2000;
    assert_eq!(rig.step(1, 5.0, 10.0), Output::off(Status::StaleInput));
    assert_eq!(Controller::default().step(0, &moving(0, 1, 5.0, 10.0)), Output::off(Status::BadImage));
}

#[test]
fn an_unplanned_standstill_is_a_hold_after_10_ms() {
    let bytes = plain();
    let mut rig = Rig::new(&bytes);
    assert_eq!(rig.step(1, 0.0, 0.0).status, Status::Held);
    rig.step(1, 5.0, 10.0);
    let powers: Vec<_> = (0..12).map(|_| rig.step(1, 5.0, 0.4).power).collect();
    assert_eq!(powers, [[400.0; 9].as_slice(), &[0.0; 3]].concat());
    assert_eq!(rig.step(1, 5.0, 1.0).power, 400.0);
}

#[test]
fn a_dwell_is_played_once_by_time_and_waits_through_a_hold() {
    let bytes = plain();
    for stop_mm in [9.97, 10.0, 10.03] {
        let mut rig = Rig::new(&bytes);
        rig.step(2, 9.9, 10.0);
        let steps = (0..3000).map(|step| rig.changed(2, stop_mm, 0.0, |input| input.hold = (200..700).contains(&step)));
        let dwelt: Vec<_> = steps.filter(|output| output.status == Status::Dwelling).collect();
        assert_eq!(dwelt.len(), 1000);
        assert!(dwelt.iter().all(|output| output.power == 300.0));
        assert_eq!(rig.step(2, stop_mm, 0.0).power, 0.0);
        assert_eq!(rig.step(2, 10.05, 10.0).power, 700.0);
    }
    assert_eq!(Rig::new(&bytes).step(2, 10.06, 0.0).status, Status::Held);
}

#[test]
fn look_ahead_scales_with_speed_and_stops_at_the_end_of_a_track() {
    let path = toolpath(&[(1, 10.0, 1.0, 400.0), (1, 10.0, 1.0, 500.0), (1, 1.0, 0.0, 0.0), (2, 9.0, 1.0, 900.0)]);
    let bytes = image(Limits { latency: 0.1, ..Limits::default() }, &path);
    let mut rig = Rig::new(&bytes);
    let powers = [(8.99, 10.0), (9.01, 10.0), (9.49, 5.0), (9.51, 5.0), (19.99, 10.0)];
    assert_eq!(powers.map(|(at, speed)| rig.step(1, at, speed).power), [400.0, 500.0, 400.0, 500.0, 500.0]);
    assert_eq!([899_999, 900_000, 1_999_999].map(|time_us| rig.at_time(time_us).0), [400.0, 500.0, 500.0]);
    assert_eq!(rig.changed(1, 8.96, 10.0, |input| input.sampled_us -= 5000).power, 500.0);
}

#[test]
fn trim_is_bounded_and_no_image_raises_the_ceiling() {
    let bytes = image(Limits { power_step: Some(20.0), ..Limits::default() }, &two_layers());
    let mut rig = Rig::with(&bytes, Settings { most_trim: 45.0, ..Settings::with_ceiling(650.0) });
    for (track, trim, power, limited) in
        [(1, 12.0, 520.0, false), (1, 1e9, 540.0, true), (1, -1e9, 460.0, true), (2, 0.0, 640.0, true)]
    {
        let output = rig.changed(track, 15.0, 10.0, |input| input.trim = trim);
        assert_eq!((output.power, output.limited), (power, limited), "trim {trim}");
    }
    for ceiling in [99.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(Controller::new(&Image::open(&bytes).unwrap(), Settings::with_ceiling(ceiling)).is_none());
    }
}

#[test]
fn the_map_corrects_for_speed_and_flags_what_it_was_not_taught() {
    let bytes = mapped_image(Limits::default());
    let mut rig = Rig::new(&bytes);
    assert_eq!(rig.step(1, 15.0, 10.0).power, 500.0);
    for (speed, power, outside) in [(8.0, 450.0, false), (12.0, 550.0, false), (20.0, 625.0, true), (2.0, 375.0, true)]
    {
        let output = rig.step(1, 15.0, speed);
        assert!((output.power / power - 1.0).abs() < 0.01 && output.outside_range == outside, "{speed}: {output:?}");
    }
    let bytes = plain();
    assert_eq!([10.1, 10.3].map(|speed| Rig::new(&bytes).step(1, 15.0, speed).outside_range), [false, true]);
}

#[test]
fn a_long_pause_or_a_restart_flags_cooling_for_the_rest_of_the_layer() {
    let bytes = plain();
    let mut rig = Rig::new(&bytes);
    assert!(!rig.step(1, 0.0, 10.0).cooled);
    let mut pause = |steps| {
        (0..steps).for_each(|_| _ = rig.changed(1, 0.0, 0.0, |input| input.hold = true));
        rig.step(1, 0.0, 10.0).cooled
    };
    assert_eq!([pause(450), pause(550)], [false, true]);
    assert!(rig.step(1, 19.99, 10.0).cooled);
    // The planned gap is no loss.
    (0..2000).for_each(|_| _ = rig.changed(1, 20.0, 0.0, |input| input.gate = false));
    assert!(!rig.step(2, 0.0, 10.0).cooled);

    assert_eq!([2, 3].map(|layer| rig.0.restart(layer)), [Some(Start { time_us: 4_500_000, track: 2 }), None]);
    assert!(rig.step(2, 0.0, 10.0).cooled);
    rig.0.restart(1);
    assert!(!rig.step(1, 0.0, 10.0).cooled);
}

#[test]
fn a_step_lands_on_its_microsecond_and_micrometre_after_a_day_and_a_kilometre() {
    let mut rows: Vec<_> = (0..100_000).map(|index| (1, 10.1, 0.87, 400.0 + f64::from(index % 2))).collect();
    rows.extend([(1, 50_000.0, 5000.0, 500.0), (1, 1.0, 0.1, 600.0)]);
    let bytes = image(Limits::default(), &toolpath(&rows));
    let mut rig = Rig::new(&bytes);
    assert_eq!([1_009_999.999, 1_010_000.0].map(|at| rig.step(1, at, 10.0).power), [401.0, 500.0]);
    assert_eq!([1_059_999.999, 1_060_000.0].map(|at| rig.step(1, at, 10.0).power), [500.0, 600.0]);
    assert_eq!([91_999_999_999, 92_000_000_000].map(|time_us| rig.at_time(time_us).0), [500.0, 600.0]);
}

#[test]
fn a_second_part_gets_its_dwell_and_has_not_cooled() {
    let bytes = plain();
    let mut rig = Rig::new(&bytes);
    for _ in 0..2 {
        assert!(!rig.step(1, 0.0, 10.0).cooled);
        assert_eq!((0..1500).filter(|_| rig.step(2, 10.0, 0.0).status == Status::Dwelling).count(), 1000);
        assert!((0..9000).all(|_| rig.step(2, 20.0, 0.0).status == Status::Finished));
    }
}

#[test]
fn each_move_gets_its_own_share_of_the_speed_correction() {
    let (recipe, shares) =
        (Recipe { map: Some(&MAP), ..recipe(Limits::default()) }, [0.0, 0.0, 0.4, 0.0, 1.0, 0.0, 0.2]);
    let bytes = recipe.part_with_shares(&two_layers(), &[500.0; 7], &shares).unwrap();
    let mut rig = Rig::new(&bytes);
    // The whole correction for 12 mm/s is a tenth of the power.
    let powers = [(1, 5.0), (1, 15.0), (2, 5.0), (2, 15.0)].map(|(track, at)| rig.step(track, at, 12.0).power.round());
    assert_eq!(powers, [400.0, 520.0, 660.0, 714.0]);
}
