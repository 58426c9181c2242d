//! The main job: from a `[track]` job to a verified schedule and its controller image.

use std::path::Path;

use super::given::{self, DEPTH, Given};
use super::verdict::{Effort, Verdict};
use super::{Forward, Solver, search, solver};
use crate::Result;
use crate::formats::image::{Map, Recipe, Source};
use crate::formats::job::Job;
use crate::formats::program::lsr;
use crate::formats::{model, schedule};
use crate::plan::track::{Picks, Problem, Score, correct};
use crate::process::Schedule;
use crate::progress::Progress;
use crate::report;
use crate::surrogate::Model;
use crate::thermal::analytic::Analytic;
use crate::workflow::folder::{Folder, Outputs, VECTORS};
use crate::workflow::replay::{Playback, play_track};

/// The high-fidelity runs for the search and the correction together, unless the job says otherwise.
const DEFAULT_BUDGET: usize = 24;
/// The search leaves this many of them to the correction, without which no plan holds.
const RESERVED: usize = 12;
/// The plan is also simulated with the absorptivity times these.
const ABSORPTIVITY_FACTORS: [f64; 2] = [0.95, 1.05];

/// Plans a `[track]` job into the folder `out`, from the model in `model_file` or from one that it trains.
pub fn run(job: &Job, model_file: Option<&Path>, out: &Path, progress: &dyn Progress) -> Result<()> {
    let problem = solver::problem(job)?;
    let inputs: Vec<&Path> = [job.document.path()].into_iter().chain(model_file).collect();
    let folder = Folder::open(out, &inputs)?;
    let solver = Solver::new(folder.cache());
    let (given, given_bytes) = model_file.map(|file| given::read(file, job, &problem, &solver)).transpose()?.unzip();
    let (map, calibration) = match given {
        Some(Given::Map(model)) => (Some(*model), None),
        Some(Given::Calibration(applied)) => (None, Some(*applied)),
        None => (None, None),
    };
    for (label, value) in calibration.iter().flat_map(|applied| &applied.facts) {
        progress.note(&format!("{label}: {value}"));
    }
    let job = calibration.as_ref().map_or(job, |applied| &applied.job);
    let (budget, start) = (job.design.optimisation_runs.unwrap_or(DEFAULT_BUDGET), job.track()?.start);

    let mut effort = Effort::default();
    let (model, known) = match map {
        Some(model) => given::within_model(&problem, &model).map(|known| (model, known))?,
        None => learn(job, &problem, &solver, budget.saturating_sub(RESERVED), &mut effort, progress)?,
    };
    let depth = |power, speed, time| given::predict(&model, power, speed, time).mean / 1e3;
    let picks = Picks::new(&known, &depth);

    let source = Source::new(job.document.path(), job.document.text().as_bytes());
    let recipe = Recipe { power: problem.power, limits: job.limits, job: source, program: None, map: None };
    let played = |image: &[u8], schedule: &Schedule| play_track(image, schedule, &Playback::default());
    let left = budget - effort.search;
    progress.begin("correcting for the schedule's history", left as u64 + 1);
    let simulate = |schedule: &Schedule, times: &[f64]| {
        progress.advance(1);
        solver.depths(&job.setup, start, &played(&recipe.track(schedule)?, schedule)?, times)
    };
    let mut corrected =
        correct(&problem, &Analytic::block(&job.setup, start), picks.schedule(&problem)?, left, simulate)?;
    effort.correction = corrected.runs;

    // What is verified is the image that will be written, at times that the correction has not seen.
    let planned = corrected.best.schedule.clone();
    let table =
        (corrected.best.score.max_error <= problem.target.tolerance).then(|| Map::compile(&model, DEPTH, progress));
    let image = Recipe { map: table.transpose()?.as_ref(), ..recipe }.track(&planned)?;
    let (emitted, times) = (played(&image, &planned)?, problem.verification_times());
    progress.begin("verifying", 1 + ABSORPTIVITY_FACTORS.len() as u64);
    let verify = |factor: f64| -> Result<Score> {
        let mut setup = job.setup.clone();
        setup.beam.absorptivity *= factor;
        let depths = solver.depths(&setup, start, &emitted, &times)?;
        progress.advance(1);
        Ok(Score::new(&problem.target, times.clone(), depths))
    };
    let verified = verify(1.0)?;
    let sensitivity =
        ABSORPTIVITY_FACTORS.iter().map(|&factor| Ok((factor, verify(factor)?))).collect::<Result<_>>()?;
    // A miss in either simulation of the plan is a miss.
    let seen = std::mem::replace(&mut corrected.best.score, verified);
    if seen.max_error > problem.target.tolerance.max(corrected.best.score.max_error) {
        corrected.best.score = seen;
    }
    effort.total = solver.runs();
    solver.note_reuse(progress);

    let calibration = calibration.as_ref();
    let verdict = Verdict { job, problem, model: &model, picks, corrected, sensitivity, effort, calibration };
    let (summary, warnings) = (verdict.summary()?, verdict.warnings());
    warnings.iter().for_each(|warning| progress.note(&format!("warning: {warning}")));
    folder.publish(Outputs {
        report: report::render(&verdict.report(&summary, &image, warnings)),
        summary,
        model: given_bytes.unwrap_or_else(|| model::to_bytes(&model)),
        schedule: schedule::encode(&planned),
        image,
        programs: vec![(VECTORS.into(), lsr::from_schedule(&planned, [start, 0.0, 0.0], &job.setup.beam).into_bytes())],
    })
}

/// The forward map, sharpened by at most `budget` further runs, and the problem at the speed that they chose.
fn learn(
    job: &Job,
    problem: &Problem,
    solver: &Solver,
    budget: usize,
    effort: &mut Effort,
    progress: &dyn Progress,
) -> Result<(Model, Problem)> {
    let (forward, options) = (Forward::new(job, solver)?, Forward::options(job));
    let mut dataset = forward.design(options.seed, progress)?;
    effort.design = solver.runs();
    let speed = search::sharpen(
        &forward,
        problem,
        &mut dataset,
        &search_times(job, problem, &forward)?,
        budget,
        &options,
        progress,
    )?;
    effort.search = solver.runs() - effort.design;
    Ok((forward.fit(dataset, &options, progress)?, Problem { speed: [speed; 2], ..*problem }))
}

/// The map's first instant from the settling time on, and its later reporting instants.
fn search_times(job: &Job, problem: &Problem, forward: &Forward) -> Result<Vec<f64>> {
    let reporting = &job.track()?.times;
    let settled = forward.instants.iter().copied().filter(|&time| time >= problem.target.settle);
    Ok(settled
        .enumerate()
        .filter(|(index, time)| *index == 0 || reporting.contains(time))
        .map(|(_, time)| time)
        .collect())
}
