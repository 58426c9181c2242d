//! The reference jobs, from `run` to the firmware.

use meltmap::formats::{image, model};
use meltmap::surrogate::design::latin_hypercube;
use meltmap_core::posterior::Posterior;

use super::budgets::{Call, is_within};
use super::cross::TARGETS;
use super::emulated::count_feedforward_commands;
use crate::workspace::Workspace;

#[test]
#[ignore = "needs QEMU and the bare-metal targets"]
fn the_reference_track_runs_on_the_firmware_with_the_trainers_map() {
    let workspace = Workspace::new();
    workspace.write("job.toml", workspace.succeed("init track"));
    workspace.succeed("run job.toml --out out");
    let bytes = image::read(&workspace.path("out/controller.bin")).unwrap();
    let real_time = image::real_time(&bytes).unwrap();
    println!("{}", image::describe(&bytes).unwrap());
    assert!(real_time.len() < 32_000);
    assert_eq!(count_feedforward_commands(&real_time), 10_000);

    let (model, image) = (model::read(&workspace.path("out/model.bin")).unwrap(), image::open(&bytes).unwrap());
    let (table, posterior) = (image.table.unwrap(), Posterior::open(image.posterior).unwrap());
    // The standard deviation dips at the training points, so they are tried too.
    let trained =
        model.dataset().levels.iter().flat_map(|level| &level.rows).map(|row| [&row.inputs[..], &[4.0]].concat());
    let points: Vec<_> = latin_hypercube(20_000, model.ranges(), 1).into_iter().chain(trained).collect();
    let (mut scratch, mut worst) = (vec![0; posterior.scratch_length()], [0.0_f64; 3]);
    for (point, trainer) in points.iter().zip(model.predict(model.output_index("depth_mm").unwrap(), &points.concat()))
    {
        let exact = posterior.estimate(point, &mut scratch).unwrap();
        let estimate = table.estimate([point[0], point[1] / 1e3, point[2]].map(|input| input as f32));
        let [mean, sd] = [estimate.mean, estimate.sd].map(|size| f64::from(size) * 1e3);
        assert!((exact.sd..=1.5 * exact.sd + 1e-3).contains(&sd), "{point:?}");
        let errors = [exact.mean - trainer.mean, exact.sd / trainer.sd - 1.0, mean - exact.mean];
        worst = [0, 1, 2].map(|index| worst[index].max(errors[index].abs()));
    }
    println!(
        "exact mean within {:.1e} mm and its deviation within a share {:.1e}; table within {:.1e} mm",
        worst[0], worst[1], worst[2]
    );
    assert!(worst[0] <= 1e-5 && worst[1] <= 0.01 && worst[2] <= table.bounds.mean.min(1e-6) as f64 * 1e3);

    let calls: Vec<_> = points[..24].iter().map(|point| Call::Exact([point[0], point[1], point[2]])).collect();
    let name = format!("exact posterior, {} rows", posterior.rows);
    assert_eq!(TARGETS.map(|target| is_within([700_000, 1024], &name, target, &bytes, &calls)), [true; 3]);
}

#[test]
#[ignore = "plans the reference wall"]
fn under_a_feed_override_the_wall_errs_by_a_third_of_what_the_clock_gives() {
    let workspace = Workspace::new();
    workspace.write("job.toml", workspace.succeed("init wall"));
    workspace.succeed("run job.toml --out out");
    let rms = |options: &str| {
        let json = workspace.succeed(&format!("replay out/controller.bin --job job.toml --json {options}"));
        serde_json::from_str::<serde_json::Value>(&json).unwrap()["rms_error_mm"].as_f64().unwrap()
    };
    for percent in [80, 120] {
        let [followed, by_clock] = ["", "--by-clock"].map(|option| rms(&format!("--feed-percent {percent} {option}")));
        println!("the wall at {percent}% feed: {followed:.4} mm RMS, and {by_clock:.4} mm by the clock");
        assert!(3.0 * followed <= by_clock && followed < 0.02);
    }
}
