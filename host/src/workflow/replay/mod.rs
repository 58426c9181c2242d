//! The real controller driving the simulator.

mod motion;
mod outcome;
mod playback;
mod player;
mod ramps;
mod shares;

use std::path::Path;

use meltmap_core::schedule::Schedule as Stored;

pub use outcome::Outcome;
pub use playback::{Hold, Playback};
pub use player::{Flags, Player};
pub use shares::correction_shares;

use super::part::Simulation;
use super::track;
use crate::Result;
use crate::formats::image::{self, Source};
use crate::formats::job::{Job, millimetres};
use crate::plan::part::needs;
use crate::process::{Schedule, Toolpath};
use crate::progress::Progress;

/// What the laser emits when an image is played over the motion of `schedule`.
pub fn play_track(image: &[u8], schedule: &Schedule, playback: &Playback) -> Result<Schedule> {
    Ok(Player::new(image, playback)?.track(schedule)?.0)
}

/// What the laser emits when an image is played over the motion and beam gate of `toolpath`.
pub fn play_part(image: &[u8], toolpath: &Toolpath, playback: &Playback) -> Result<Toolpath> {
    Ok(Player::new(image, playback)?.part(toolpath)?.0)
}

/// Plays the image in `file` on the job's machine, and simulates what the laser emits.
pub fn replay(file: &Path, job: &Job, playback: &Playback, progress: &dyn Progress) -> Result<Outcome> {
    let bytes = image::read(file)?;
    let image = image::open(&bytes)?;
    let given = Source::new(job.document.path(), job.document.text().as_bytes());
    if (given.bytes, given.crc32) != (image.job.length, image.job.checksum) {
        progress.note(&format!("note: the image was planned from another job file, {}", image::describe(&bytes)?.job));
    }
    // The job describes the laser, and the image what the plan took it to be.
    let playback = Playback { latency: playback.latency.or(Some(job.limits.latency)), ..playback.clone() };
    let player = Player::new(&bytes, &playback).map_err(|error| error.in_file(file))?;
    if job.is_part() {
        replay_part(player, &image.schedule, file, job, progress)
    } else {
        replay_track(player, &image.schedule, file, job)
    }
}

fn replay_track(player: Player<'_>, stored: &Stored<'_>, file: &Path, job: &Job) -> Result<Outcome> {
    let tolerance_mm = millimetres(job.track_target()?.tolerance);
    let planned = motion::of_track(stored, job.track()?.duration()).map_err(|error| error.in_file(file))?;
    let (emitted, flagged_s) = player.track(&planned)?;
    let score = track::score(job, &emitted)?;
    let row = |(&time, depth): (&f64, &f64)| {
        let knot = emitted.at(time);
        vec![time, emitted.distance(time) * 1e3, knot.power, knot.speed * 1e3, depth * 1e3]
    };
    Ok(Outcome {
        rms_error_mm: score.rms_error * 1e3,
        max_error_mm: score.max_error * 1e3,
        tolerance_mm,
        flagged_s,
        columns: vec!["time_s", "distance_mm", "power_w", "speed_mm_s", "depth_mm"],
        rows: score.times.iter().zip(&score.depths).map(row).collect(),
    })
}

fn replay_part(
    player: Player<'_>,
    stored: &Stored<'_>,
    file: &Path,
    job: &Job,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let (target, program) = (job.part_target()?, job.program(None)?);
    let planned = motion::of_part(stored, &program.toolpath).map_err(|error| error.in_file(file))?;
    let (emitted, flagged_s) = player.part(&planned)?;
    let options = needs(&target);
    let simulation = Simulation::new(&job.setup, &emitted, job.toolpath()?.bead, options, progress)
        .map_err(|error| error.in_file(&program.path))?;
    let score = simulation.score(&target);
    let mut columns = Simulation::COLUMNS.to_vec();
    columns.extend(options.pools.then_some("pool_width_mm"));
    let rows = simulation.rows().map(|(mut row, reading)| {
        row.extend(options.pools.then_some(reading.pool.width * 1e3));
        row
    });
    Ok(Outcome {
        rms_error_mm: score.rms * 1e3,
        max_error_mm: score.largest * 1e3,
        tolerance_mm: millimetres(target.tolerance),
        flagged_s,
        columns,
        rows: rows.collect(),
    })
}
