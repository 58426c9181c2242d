//! The motion that an image was planned for. A plan may change feeds and add dwells, so the job alone does not say.

use meltmap_core::schedule::{self, Segment};

use crate::formats::job::millimetres;
use crate::formats::table::round_to_digits;
use crate::process::{Knot, Move, Schedule, Toolpath};
use crate::{Error, Result};

/// Speeds within this share of each other differ by rounding alone.
const SAME_SPEED: f64 = 1e-5;
/// An image's distances are rounded to this, m, and its times to this, s.
const GRAIN: f64 = 1e-6;

/// The speeds of a straight track that lasts `duration` seconds.
pub fn of_track(stored: &schedule::Schedule<'_>, duration: f64) -> Result<Schedule> {
    let segments: Vec<Segment> = stored.tracks().flat_map(|track| stored.segments(&track)).collect();
    let end = segments.last().map_or(0.0, |mark| mark.time_us as f64 / 1e6);
    if stored.tracks().len() != 1 || segments[0].time_us != 0 || (end - duration).abs() > GRAIN {
        return Err(mismatch(format!(
            "the job is one track from 0 to {duration} s, but it is not, and ends at {end} s"
        )));
    }
    let knots = segments.array_windows().flat_map(|[from, to]| {
        [from, to].into_iter().zip(from.speed).map(|(at, speed)| Knot {
            time: at.time_us as f64 / 1e6,
            power: 0.0,
            speed: round_to_digits(speed.into(), 6),
        })
    });
    Schedule::new(knots.collect())
}

/// The path of `program` at the image's speeds, with the image's waits between tracks.
pub fn of_part(stored: &schedule::Schedule<'_>, program: &Toolpath) -> Result<Toolpath> {
    let tracks = program.tracks();
    if tracks.len() != stored.tracks().len() {
        let counts = (stored.tracks().len(), tracks.len());
        return Err(mismatch(format!("it has {} tracks, but the job's program has {}", counts.0, counts.1)));
    }
    let (mut moves, mut done, mut end_us) = (Vec::new(), 0, 0);
    for (number, (range, track)) in (1..).zip(tracks.into_iter().zip(stored.tracks())) {
        let (gap, own) = (&program.moves[done..range.start], &program.moves[range.clone()]);
        let segments: Vec<Segment> = stored.segments(&track).collect();
        let mark = segments[segments.len() - 1];
        let [planned, length] = [f64::from(mark.distance_um) / 1e6, own.iter().map(|step| step.length).sum()];
        if (planned - length).abs() > 10.0 * GRAIN + 1e-4 * length {
            let [planned, length] = [planned, length].map(millimetres);
            return Err(mismatch(format!("its track {number} is {planned} mm long, but the program's is {length} mm")));
        }
        moves.extend(gap);
        let wait = (track.time_us - end_us) as f64 / 1e6 - gap.iter().map(|step| step.duration).sum::<f64>();
        if wait > 2.0 * GRAIN {
            let layer = moves.last().map_or(1, |step: &Move| step.layer);
            moves.push(Move { duration: wait, power: [0.0; 2], layer, ..own[0].piece(0.0, 0.0) });
        }
        retime(own, &segments, &mut moves);
        (done, end_us) = (range.end, mark.time_us);
    }
    moves.extend(&program.moves[done..]);
    Ok(Toolpath { moves })
}

/// Adds one track's moves to `out`, cut where the segments' speed changes.
fn retime(moves: &[Move], segments: &[Segment], out: &mut Vec<Move>) {
    let same = |a: f64, b: f64| (a - b).abs() <= SAME_SPEED * b;
    let moving = segments.iter().filter(|segment| segment.speed[0] > 0.0);
    let mut changes: Vec<[f64; 2]> =
        moving.map(|segment| [f64::from(segment.distance_um) / 1e6, segment.speed[0].into()]).collect();
    changes.dedup_by(|later, earlier| same(later[1], earlier[1]));
    let (mut changes, mut speed, mut distance) = (changes.into_iter().peekable(), None, 0.0);
    for step in moves {
        let mut start = 0.0;
        while start < 1.0 {
            while let Some([_, next]) = changes.next_if(|[at, _]| *at <= distance + start * step.length + GRAIN) {
                speed = Some(next);
            }
            let within = changes.peek().filter(|[at, _]| *at < distance + step.length - GRAIN);
            let end = within.map_or(1.0, |[at, _]| (at - distance) / step.length);
            let piece = step.piece(start, end);
            let changed = speed.filter(|&speed| piece.length > 0.0 && !same(piece.length / piece.duration, speed));
            out.push(Move { duration: changed.map_or(piece.duration, |speed| piece.length / speed), ..piece });
            start = end;
        }
        distance += step.length;
    }
}

fn mismatch(cause: String) -> Error {
    Error::input(format!("this image was not planned for the job: {cause}"))
}
