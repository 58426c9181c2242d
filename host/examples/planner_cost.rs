//! What planning a part costs in simulations of it, with its forward map and with a fixed gain.
//!
//! `cargo run --release --example planner_cost -- JOB...`

use std::path::Path;
use std::time::Instant;

use meltmap::formats::cache::Cache;
use meltmap::formats::job::Job;
use meltmap::plan::part::{Response, needs};
use meltmap::progress::Silent;
use meltmap::thermal::transient::Part;
use meltmap::workflow::part::{Forward, Planning, Simulation};
use meltmap::workflow::track;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    for path in std::env::args().skip(1) {
        let job = Job::read(Path::new(&path))?;
        let (program, bead, target) = (job.program(None)?, job.toolpath()?.bead, job.part_target()?);
        let part = || Part::new(&job.setup, &program.toolpath, bead);
        let forward = Forward::new(&job, &part()?)?;
        let learnt = forward.response(&forward.train(&track::Forward::options(&job), &Cache::none(), &Silent)?);

        // The fixed gain is the map's own, at the usual speed on a warm base, so it is a well-tuned one.
        let [_, _, [cold, hot]] = learnt.ranges();
        let (speed, warm) = (part()?.speed_quantile(0.5).unwrap_or(0.0), cold + 0.3 * (hot - cold));
        let [low, usual, high] = [0.9, 1.0, 1.1].map(|share| learnt.power(share * target.size, speed, warm));
        let size = |power: f64| target.size * (1.0 + 0.2 * (power - usual) / (high - low));
        let fixed = Response::new(learnt.ranges(), |points| points.iter().map(|point| size(point[0])).collect());

        for (name, response) in [("forward map", &learnt), ("fixed gain", &fixed)] {
            let began = Instant::now();
            let planned = Planning::new(&job, &part()?, &forward.coupon, response)?.plan(&program, &Silent)?;
            let (planning, began) = (began.elapsed(), Instant::now());
            Simulation::new(&job.setup, &planned.program.toolpath, bead, needs(&target), &Silent)?;
            let (cost, score) = (planning.div_duration_f64(began.elapsed()), planned.verdict.score);
            println!(
                "{path}, {name}: {:.2} passes; with verification, the time of {cost:.1} simulations; \
                 RMS {:.4} mm, at most {:.4} mm",
                planned.passes,
                1e3 * score.rms,
                1e3 * score.largest
            );
        }
    }
    Ok(())
}
