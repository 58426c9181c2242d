//! From a program to the same program with planned powers, read back and verified.

use super::simulation::{Bar, Simulation, as_played};
use crate::Result;
use crate::formats::job::Job;
use crate::formats::program::{Changes, Program};
use crate::plan::part::{Coupon, Kernel, Plan, Problem, Response, Verdict, feed_factors, needs, plan, settled};
use crate::process::goal::Limits;
use crate::progress::Progress;
use crate::thermal::transient::{Part, Site};

/// How often feeds are changed and the part planned again.
const FEED_ROUNDS: usize = 4;
/// The longest dwell that is tried for advice, s.
const LONGEST_ADVISED_DWELL: f64 = 300.0;

/// The power that a part is set up with before it is planned, W. It only sizes the cells.
fn commanded(job: &Job) -> Result<f64> {
    job.space().map(|space| (2.0 * space.power[0] + space.power[1]) / 3.0)
}

/// A job's program as a part at one power. It is refused if the tolerance would apply nowhere.
pub(super) fn checked_part(job: &Job, program: &Program) -> Result<Part> {
    let part = Part::new(&job.setup, &program.at_power(commanded(job)?), job.toolpath()?.bead)
        .map_err(|error| error.in_file(&program.path))?;
    if !settled(&part, job.part_target()?.settle).contains(&true) {
        return Err(job.error(
            "target",
            "settle_mm",
            "the settle zones cover the whole path, so the tolerance would apply nowhere",
        ));
    }
    Ok(part)
}

/// A job and the models that it is planned with.
pub struct Planning<'a> {
    job: &'a Job,
    response: &'a Response,
    kernel: Kernel,
}

/// A program with planned powers.
pub struct Planned {
    /// As it was read back.
    pub program: Program,
    /// Of that program.
    pub simulation: Simulation,
    /// On that simulation.
    pub verdict: Verdict,
    /// Layers that wait, each with its seconds.
    pub dwells: Vec<(u32, f64)>,
    /// Layers whose feeds have changed, each with its factor.
    pub feeds: Vec<(u32, f64)>,
    /// How many times the planner went over the path.
    pub passes: f64,
}

impl<'a> Planning<'a> {
    /// Measures on the coupon how power spreads, at the part's usual speed and a warm base.
    pub fn new(job: &'a Job, part: &Part, coupon: &Coupon, response: &'a Response) -> Result<Self> {
        let [powers, speeds, [cold, hot]] = response.ranges();
        let (speed, warm) = (part.speed_quantile(0.5).unwrap_or(speeds[0]), cold + 0.3 * (hot - cold));
        let power = response.power(job.part_target()?.size, speed, warm).clamp(powers[0], powers[1]);
        Ok(Self { job, response, kernel: coupon.kernel([power, speed, warm])? })
    }

    /// Plans a program, writes it, reads it back and simulates that.
    pub fn plan(&self, original: &Program, progress: &dyn Progress) -> Result<Planned> {
        let (job, space) = (self.job, self.job.space()?);
        let unchanged = Changes { steps: &[], feed_factors: &[], dwells: &[], power: space.power, limits: job.limits };
        let (mut part, mut refed, mut feeds) = (checked_part(job, original)?, None, Vec::<(u32, f64)>::new());
        let (mut passes, mut rounds) = (0.0, 0..FEED_ROUNDS);
        let planned = loop {
            let problem = self.problem(original, &part)?;
            let planned = search(&problem, "planning", progress)?;
            passes += planned.passes;
            let speeds = space.speed.filter(|_| rounds.next().is_some());
            let factors = speeds.map_or(Vec::new(), |speeds| feed_factors(&problem, &planned, speeds));
            if factors.is_empty() {
                break planned;
            }
            for (layer, factor) in factors {
                match feeds.iter_mut().find(|(own, _)| *own == layer) {
                    Some((_, so_far)) => *so_far *= factor,
                    None => feeds.push((layer, factor)),
                }
            }
            feeds.sort_by_key(|&(layer, _)| layer);
            let of_layer = |layer: u32| feeds.iter().find(|(own, _)| *own == layer).map_or(1.0, |&(_, factor)| factor);
            let moves = &original.toolpath.moves;
            let by_track: Vec<f64> =
                original.toolpath.tracks().into_iter().map(|track| of_layer(moves[track.start].layer)).collect();
            let program = refed.insert(original.rewrite(&Changes { feed_factors: &by_track, ..unchanged })?);
            part = checked_part(job, program)?;
        };
        let changes = Changes { steps: &planned.steps, dwells: &planned.dwells, ..unchanged };
        let program = refed.as_ref().unwrap_or(original).rewrite(&changes)?;

        let target = job.part_target()?;
        let played = as_played(&program.toolpath, &job.limits);
        let mut simulation = Simulation::new(&job.setup, &played, part.bead, needs(&target), progress)?;
        // Messages name the lines of the user's own program.
        for site in &mut simulation.part.sites {
            let nearest = part.sites.partition_point(|own| own.distance < site.distance - 1e-6);
            site.line = part.sites[nearest.min(part.sites.len() - 1)].line;
        }
        let mut verdict = Verdict::new(&self.problem(original, &simulation.part)?, &simulation.readings);
        if let Some(shortfall) = verdict.shortfall.as_mut().filter(|shortfall| shortfall.too_hot) {
            shortfall.message += &self.dwell_advice(original, &part, progress)?;
        }
        Ok(Planned { program, simulation, verdict, dwells: planned.dwells, feeds, passes })
    }

    fn problem<'p>(&'p self, program: &Program, part: &'p Part) -> Result<Problem<'p>> {
        let Job { limits, resolution, .. } = *self.job;
        let (target, grid) = (self.job.part_target()?, program.power_grid(self.job.space()?.power, &limits)?);
        let (settled, response, kernel) = (settled(part, target.settle), self.response, &self.kernel);
        let (commanded, power, step) = (commanded(self.job)?, grid.range, grid.step);
        Ok(Problem { part, commanded, target, settled, power, step, limits, resolution, response, kernel })
    }

    /// Plans again with long dwells allowed, and says whether they would do.
    fn dwell_advice(&self, program: &Program, part: &Part, progress: &dyn Progress) -> Result<String> {
        let starts = |pair: &[Site]| pair[0].layer != pair[1].layer && pair[0].track != pair[1].track;
        if !part.sites.windows(2).any(starts) || self.job.limits.max_dwell >= LONGEST_ADVISED_DWELL {
            return Ok(String::new());
        }
        let limits = Limits { max_dwell: LONGEST_ADVISED_DWELL, ..self.job.limits };
        let problem = Problem { limits, ..self.problem(program, part)? };
        let planned = search(&problem, "trying dwells", progress)?;
        let longest = planned.dwells.iter().map(|&(_, seconds)| seconds).fold(0.0, f64::max);
        let still_hot = Verdict::new(&problem, &planned.readings).shortfall.is_some_and(|shortfall| shortfall.too_hot);
        Ok(match (still_hot, (longest * 10.0).ceil() / 10.0) {
            (false, seconds) if seconds > 0.0 => {
                format!(
                    "; a dwell of up to {seconds} s between layers would do: allow it with [limits] max_dwell_s = {seconds}"
                )
            }
            _ => "; waiting between layers would not be enough".into(),
        })
    }
}

fn search(problem: &Problem, stage: &str, progress: &dyn Progress) -> Result<Plan> {
    let mut bar = Bar::begin(stage, problem.part.sites.len(), progress);
    plan(problem, |site| bar.reach(site))
}
