//! From a job to a trained network, its held-out scores and its plots.

use std::path::Path;

use rayon::prelude::*;

use crate::field::{Comparison, History, Model, Samples, Training};
use crate::formats::files::{self, Draft};
use crate::formats::histories;
use crate::formats::job::{FieldSettings, Job, Runs};
use crate::formats::network::{self, Scores, Summary};
use crate::progress::Progress;
use crate::{Error, Result, report};

/// Below this R² on the held-out run, the user is warned.
const POOR: f64 = 0.99;

/// A job's runs, ready for training.
pub struct Data {
    /// What is trained on.
    pub samples: Samples,
    /// Their energies.
    pub energies: Vec<f32>,
    /// The held-out history, if the job has histories.
    held_out: Option<History>,
}

impl Data {
    /// Simulates or reads them.
    pub fn gather(job: &Job, settings: &FieldSettings, progress: &dyn Progress) -> Result<Self> {
        let study = &settings.study;
        let (histories, held_out): (Vec<History>, _) = match &settings.runs {
            Runs::Solver { training, .. } => {
                progress.begin("Simulating the training runs", (training.len() * study.instants.len()) as u64);
                let runs: Vec<_> = training.par_iter().map(|&energy| study.history(energy, progress)).collect();
                (runs.into_iter().collect::<Result<_>>().map_err(|error| error.in_file(job.document.path()))?, None)
            }
            Runs::Histories(paths) => {
                let mut histories = histories::read(paths, &study.build, progress)?;
                let inner = |index: &usize| (1..histories.len() - 1).contains(index);
                let Some(index) = histories.iter().position(|run| run.energy == settings.check).filter(inner) else {
                    let (check, found) = (settings.check, histories.iter().map(|run| run.energy).collect::<Vec<_>>());
                    let cause = format!(
                        "check_energy_scale, {check}, must be one of the histories' energies, {found:?}, \
                         with others below and above it to train on"
                    );
                    return Err(job.error("field", "check_energy_scale", cause));
                };
                let held_out = histories.remove(index);
                (histories, Some(held_out))
            }
        };
        let energies = histories.iter().map(|history| history.energy).collect();
        let liquidus = study.setup.material.liquidus as f32;
        let samples = Samples::new(histories, study.build, settings.shape, liquidus, settings.sampling);
        Ok(Self { samples: samples.map_err(|error| error.in_file(job.document.path()))?, energies, held_out })
    }
}

/// Writes the model to `out`, with `.json` and `.html` beside it, and returns the scores.
///
/// Each epoch leaves a checkpoint there too, from which a later call goes on. After `most_epochs` in
/// this call it stops and returns nothing.
pub fn train(job: &Job, out: &Path, most_epochs: Option<usize>, progress: &dyn Progress) -> Result<Option<Summary>> {
    let settings = job.field()?;
    let [scores, plots, checkpoint] = ["json", "html", "checkpoint"].map(|extension| network::beside(out, extension));
    check_outputs(job, &settings, [out, &scores, &plots, &checkpoint])?;
    let earlier = network::read_checkpoint(&checkpoint)?;
    let Data { samples, energies, held_out } = Data::gather(job, &settings, progress)?;

    let (regimen, fingerprint) = (&settings.regimen, samples.fingerprint(&settings.regimen));
    let mut training = Training::new(settings.shape, job.seed);
    match earlier {
        Some((own, earlier)) if own == fingerprint && earlier.fits(settings.shape) => {
            progress.note(&format!("Resuming from {} after epoch {}", checkpoint.display(), earlier.losses.len()));
            training = earlier;
        }
        Some(_) => progress
            .note(&format!("note: {} is of other data or settings, so training starts afresh", checkpoint.display())),
        None => {}
    }
    let first = training.losses.len();
    progress.begin("Training", regimen.epochs.saturating_sub(first) as u64);
    while !training.is_finished(regimen) {
        if Some(training.losses.len() - first) == most_epochs {
            progress.note(&format!("Stopped after epoch {}; run the command again to go on", training.losses.len()));
            return Ok(None);
        }
        training.epoch(&samples, regimen)?;
        network::write_checkpoint(&checkpoint, fingerprint, &training)?;
        progress.advance(1);
    }
    let (model, counts) = (training.model(samples.header), samples.counts);
    drop(samples);

    let comparisons = compare(&model, &settings, held_out, progress)?;
    let names: Vec<&str> = settings.probes.iter().map(|(name, _)| name.as_str()).collect();
    let sweep = comparisons[1..].iter().map(|comparison| Scores::new(comparison, &names)).collect();
    let summary = Summary::new(Scores::new(&comparisons[0], &names), sweep, &training, &energies, counts);
    let drafts = [
        Draft::holding(out, network::to_bytes(&model))?,
        Draft::holding(&scores, summary.to_json())?,
        Draft::holding(&plots, report::field::render(job, &summary, &comparisons[0]))?,
    ];
    drafts.into_iter().try_for_each(Draft::commit)?;
    network::remove_checkpoint(&checkpoint)?;
    warn(&summary.check, progress);
    Ok(Some(summary))
}

/// Finds out before the long work whether its results can be kept.
fn check_outputs(job: &Job, settings: &FieldSettings, outputs: [&Path; 4]) -> Result<()> {
    let tables = if let Runs::Histories(paths) = &settings.runs { &paths[..] } else { &[] };
    for input in tables.iter().map(|path| path.as_path()).chain([job.document.path()]) {
        if outputs.iter().any(|output| files::same_file(input, output)) {
            return Err(Error::input("--out would replace this input").in_file(input));
        }
    }
    if outputs[0].exists() && !outputs[0].is_file() {
        return Err(Error::input("--out must name a file, since others are written beside it").in_file(outputs[0]));
    }
    Draft::new(outputs[0]).map(drop)
}

/// At the check energy, then at those of the sweep.
fn compare(
    model: &Model,
    settings: &FieldSettings,
    held_out: Option<History>,
    progress: &dyn Progress,
) -> Result<Vec<Comparison>> {
    let probes: Vec<_> = settings.probes.iter().map(|(_, place)| *place).collect();
    let Runs::Solver { sweep, .. } = &settings.runs else {
        return Ok(held_out.iter().map(|history| Comparison::of(model, history, &probes)).collect());
    };
    let energies = [&[settings.check], &sweep[..]].concat();
    progress.begin("Checking untrained energies", (energies.len() * settings.study.instants.len()) as u64);
    energies
        .par_iter()
        .with_max_len(1)
        .map(|&energy| settings.study.compare(model, energy, &probes, progress))
        .collect()
}

fn warn(check: &Scores, progress: &dyn Progress) {
    if check.r2_pool_area.is_none() {
        progress.note("warning: nothing melts in the held-out run, so the pool's area has no score");
    }
    if [check.r2_temperature, check.r2_pool_area].into_iter().flatten().any(|r2| r2 < POOR) {
        progress
            .note(&format!("warning: a held-out R² is below {POOR}; look at the plots before you rely on this model"));
    }
}
