//! Pools at the reporting instants, as a table.

use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::formats::job::Job;
use crate::formats::schedule;
use crate::formats::table::{Column, Reader, Writer};
use crate::process::{Pool, Profile, Schedule};
use crate::progress::Progress;
use crate::thermal::analytic::Analytic;
use crate::thermal::transient::simulate_track;
use crate::{Error, Result};

const COLUMNS: [&str; 7] = ["power_w", "speed_mm_s", "time_s", "depth_mm", "width_mm", "length_mm", "touches_boundary"];
const MOST_POINTS: usize = 20_000_000;
/// W and m/s: far beyond any laser or scanner, and far within what the arithmetic can hold.
const MOST: [f64; 2] = [1e7, 1e3];

/// Which model to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fidelity {
    /// The Eagar-Tsai half-space.
    Low,
    /// The analytic model of the job's own block, which is a job's cheap level.
    Block,
    /// The transient solver.
    High,
}

/// What to simulate.
#[derive(Clone, Debug, PartialEq)]
pub enum Runs {
    /// One power and one speed.
    Steady {
        /// W.
        power: f64,
        /// m/s.
        speed: f64,
    },
    /// A steady run for each row of a table.
    Points {
        /// It has the columns `power_w` and `speed_mm_s`.
        file: PathBuf,
        /// Take only one of several consecutive shares of the rows: its index from 0, and their count.
        share: Option<[usize; 2]>,
    },
    /// The schedule in a file.
    Schedule(PathBuf),
}

/// Writes a row to `out` for each run and reporting instant. All input is checked before any row.
pub fn simulate(
    job: &Job,
    fidelity: Fidelity,
    runs: Runs,
    refine: f64,
    out: &mut dyn Write,
    progress: &dyn Progress,
) -> Result<()> {
    let track = job.track()?;
    let analytic = match fidelity {
        Fidelity::Low => Some(Analytic::half_space(&job.setup)),
        Fidelity::Block => Some(Analytic::block(&job.setup, track.start)),
        Fidelity::High => None,
    };
    if analytic.is_some() && refine != 1.0 {
        return Err(Error::input("--refine needs --fidelity high, as the analytic models have no cells"));
    }
    if analytic.is_some() && matches!(job.setup.beam.profile, Profile::TopHat { .. }) {
        progress.note("note: at this fidelity the top-hat beam is taken as the Gaussian of equal D4σ diameter");
    }
    let pools = |schedule: &Schedule| match &analytic {
        Some(model) => model.pools(schedule, &track.times),
        None => simulate_track(&job.setup, track.start, schedule, &track.times, refine),
    };
    // A half-space has no end to run off.
    let overrun = |travel: f64| job.overrun(travel).filter(|_| fidelity != Fidelity::Low);
    let refusal = |power, speed| refusal(power, speed).or_else(|| overrun(speed * track.duration()));

    let mut table = Writer::new(out, Path::new("standard output"), COLUMNS);
    let mut write = |schedule: &Schedule, pools: &[Pool]| {
        track.times.iter().zip(pools).try_for_each(|(&time, pool)| {
            let (knot, [depth, width, length]) = (schedule.at(time), pool.sizes().map(|size| size * 1e3));
            table.row(&[knot.power, knot.speed * 1e3, time, depth, width, length, pool.touches_boundary().into()])
        })
    };
    let points = match runs {
        Runs::Steady { power, speed } => {
            if let Some(cause) = self::refusal(power, speed) {
                return Err(Error::input(cause));
            }
            if fidelity != Fidelity::Low {
                job.check_travel(speed * track.duration())?;
            }
            vec![[power, speed]]
        }
        Runs::Points { file, share } => read_points(&file, share, refusal)?,
        Runs::Schedule(file) => {
            let schedule = schedule::read_lasting(&file, track.duration())?;
            let excess = schedule.knots().iter().find_map(|knot| self::refusal(knot.power, knot.speed));
            if let Some(cause) = excess.or_else(|| overrun(schedule.distance(track.duration()))) {
                return Err(Error::input(cause).in_file(file));
            }
            write(&schedule, &pools(&schedule)?)?;
            Vec::new()
        }
    };

    progress.begin("simulating", points.len() as u64);
    let batch = if analytic.is_some() { 1 + 20_000 / track.times.len() } else { 16 * rayon::current_num_threads() };
    for points in points.chunks(batch) {
        let run = |&[power, speed]: &[f64; 2]| {
            let schedule = Schedule::constant(power, speed, track.duration())?;
            let pools = pools(&schedule)?;
            progress.advance(1);
            Ok((schedule, pools))
        };
        for result in points.par_iter().map(run).collect::<Vec<Result<_>>>() {
            result.and_then(|(schedule, pools)| write(&schedule, &pools))?;
        }
    }
    table.finish().map(drop)
}

/// Why a power, W, and a speed, m/s, cannot be simulated, if they cannot.
fn refusal(power: f64, speed: f64) -> Option<String> {
    let quantities = [("power", power, MOST[0], "W"), ("speed", speed * 1e3, MOST[1] * 1e3, "mm/s")];
    let (name, value, most, unit) =
        quantities.into_iter().find(|(_, value, most, _)| !(0.0..=*most).contains(value))?;
    Some(format!("the {name} is {value} {unit}, but it must be from 0 to {most}"))
}

fn read_points(
    file: &Path,
    share: Option<[usize; 2]>,
    refusal: impl Fn(f64, f64) -> Option<String>,
) -> Result<Vec<[f64; 2]>> {
    let [index, count] = share.unwrap_or([0, 1]);
    if index >= count {
        return Err(Error::input(format!("there is no share {index} of {count}: shares count from 0")));
    }
    let mut reader = Reader::open(file, &["power_w", "speed_mm_s"].map(Column::required))?;
    let mut points = Vec::new();
    while let Some(row) = reader.next_row()? {
        let [power, speed] = [row[0], row[1] / 1e3];
        let too_many = || (points.len() == MOST_POINTS).then(|| format!("the limit is {MOST_POINTS} rows"));
        if let Some(cause) = refusal(power, speed).or_else(too_many) {
            return Err(reader.error(cause));
        }
        points.push([power, speed]);
    }
    let [first, last] = [index, index + 1].map(|share| (points.len() as u128 * share as u128 / count as u128) as usize);
    points.truncate(last);
    points.drain(..first);
    Ok(points)
}
