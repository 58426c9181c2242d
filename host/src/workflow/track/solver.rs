//! The high-fidelity solver behind a cache.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Result;
use crate::formats::cache::Cache;
use crate::formats::job::Job;
use crate::plan::track::{Problem, Score};
use crate::process::{Pool, Schedule, Setup};
use crate::progress::Progress;
use crate::thermal::transient::simulate_track;

/// Simulates tracks, repeating none that its cache holds, and counts them.
pub struct Solver {
    cache: Cache,
    runs: AtomicUsize,
}

impl Solver {
    /// A solver that keeps its results in `cache`.
    pub fn new(cache: Cache) -> Self {
        Self { cache, runs: AtomicUsize::new(0) }
    }

    /// The pool at each of `times`, for a track that starts `start` metres from the block's end.
    pub fn pools(&self, setup: &Setup, start: f64, schedule: &Schedule, times: &[f64]) -> Result<Vec<Pool>> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        let stored: Vec<([f64; 3], [bool; 3])> =
            self.cache.get_or(("track", setup, start, schedule.knots(), times), || {
                let pools = simulate_track(setup, start, schedule, times, 1.0)?;
                Ok(pools.iter().map(|pool| (pool.sizes(), pool.limited)).collect())
            })?;
        Ok(stored.into_iter().map(|([depth, width, length], limited)| Pool { depth, width, length, limited }).collect())
    }

    /// The depths of [`Solver::pools`], m.
    pub fn depths(&self, setup: &Setup, start: f64, schedule: &Schedule, times: &[f64]) -> Result<Vec<f64>> {
        Ok(self.pools(setup, start, schedule, times)?.iter().map(|pool| pool.depth).collect())
    }

    /// How many runs have been asked for, from the cache or not.
    pub fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
    }

    /// Tells the user what the cache has saved, if anything.
    pub fn note_reuse(&self, progress: &dyn Progress) {
        if self.cache.reused() > 0 {
            progress.note(&format!(
                "reused {} of {} high-fidelity runs from the cache",
                self.cache.reused(),
                self.runs()
            ));
        }
    }
}

/// What a job asks of the planner.
pub fn problem(job: &Job) -> Result<Problem> {
    let (target, space) = (job.track_target()?, job.space()?);
    let speed = target.speed.map(|speed| [speed; 2]).or(space.speed).expect("a track's space has speeds");
    Ok(Problem { target, duration: job.track()?.duration(), power: space.power, speed, limits: job.limits })
}

/// Simulates `schedule` in high fidelity and scores its depth against the job's target.
pub fn score(job: &Job, schedule: &Schedule) -> Result<Score> {
    // A feed override makes the track end sooner or later than the job says.
    let mut problem = Problem { duration: schedule.duration(), ..problem(job)? };
    problem.target.settle = problem.target.settle.min(problem.duration);
    job.check_travel(schedule.distance(problem.duration))?;
    let times = problem.check_times();
    let depths = Solver::new(Cache::none()).depths(&job.setup, job.track()?.start, schedule, &times)?;
    Ok(Score::new(&problem.target, times, depths))
}
