//! Schedule lookup that remembers where it was: constant time in play, a bisection after a jump.

use core::hint::cold_path;

use serde::{Deserialize, Serialize};

use super::{Schedule, Segment, Track, Words, records};

/// A search looks among this many segments first.
const NEAR: usize = 16;

/// How far the job has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// µs from the start of the job at planned speed.
    Time(u64),
    /// A point on the path.
    Position {
        /// Counts beam-ons in the program, from 1.
        track: u32,
        /// µm along the path since that beam-on.
        distance_um: u32,
    },
}

/// The plan at one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Planned {
    /// When the plan gets here, µs.
    pub time_us: u64,
    /// W.
    pub power: f32,
    /// m/s.
    pub speed: f32,
    /// The forward map's third input.
    pub state: f32,
}

/// Why a place has no planned power.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outside {
    /// It is before a track.
    BetweenTracks,
    /// It is after the last track.
    Finished,
}

/// A reader's place in a schedule.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    tracks: &'a [Words<5>],
    all_segments: &'a [Words<8>],
    /// The current track's number, or 0 before the first.
    track: u32,
    /// The current track's segments.
    segments: &'a [Words<8>],
    /// Those from the last one found.
    rest: &'a [Words<8>],
}

impl<'a> Cursor<'a> {
    /// Before the first track.
    pub fn new(schedule: &Schedule<'a>) -> Self {
        let (tracks, all_segments) = (records(schedule.tracks), records(schedule.segments));
        Self { tracks, all_segments, track: 0, segments: &[], rest: &[] }
    }

    /// Moves to a place and reads the plan there. A position passes over dwells, which have no length.
    #[inline(always)]
    pub fn seek(&mut self, place: Place) -> Result<Planned, Outside> {
        self.find(place).ok_or_else(|| self.outside())
    }

    #[inline(always)]
    pub(crate) fn find(&mut self, place: Place) -> Option<Planned> {
        match place {
            Place::Position { track, distance_um } => self.seek_position(track, distance_um),
            Place::Time(time_us) => self.seek_time(time_us),
        }
    }

    /// Why the latest place was not found.
    pub(crate) fn outside(&self) -> Outside {
        if self.track as usize >= self.tracks.len() { Outside::Finished } else { Outside::BetweenTracks }
    }

    /// The layer of the current track, or 0 if there is none.
    pub fn layer(&self) -> u32 {
        self.tracks.get(self.track.wrapping_sub(1) as usize).map_or(0, |words| Track::read(words).layer)
    }

    /// The index of the current segment in the whole schedule.
    #[inline(always)]
    pub(crate) fn segment(&self) -> usize {
        self.rest.as_ptr().addr().wrapping_sub(self.all_segments.as_ptr().addr()) / size_of::<Words<8>>()
    }

    pub(crate) fn is_before_the_job(&self) -> bool {
        self.track == 0
    }

    /// Moves to a time within the current track, in either direction.
    pub(crate) fn find_on_track(&mut self, time_us: u64) -> Option<Planned> {
        self.rest = self.searched(by_time(time_us));
        at_time(self.rest, time_us)
    }

    /// The plan at a later time, but no later than the end of the current track.
    #[inline(always)]
    pub(crate) fn look_ahead(&self, time_us: u64) -> Option<Planned> {
        let time_us = time_us.min(Segment::read(self.rest.last()?).time_us.wrapping_sub(1));
        at_time(self.advanced(by_time(time_us)), time_us)
    }

    #[inline(always)]
    fn seek_position(&mut self, track: u32, distance_um: u32) -> Option<Planned> {
        if track != self.track {
            self.enter(track)?;
        }
        self.rest = self.advanced(move |words| Segment::read(words).distance_um <= distance_um);
        let [from, to] = ends(self.rest)?;
        let past = |distance_um: u32| distance_um.wrapping_sub(from.distance_um) as f32;
        let share = past(distance_um) / past(to.distance_um);
        let elapsed = share * to.time_us.wrapping_sub(from.time_us) as u32 as f32;
        Some(between(&from, &to, share, from.time_us.wrapping_add(u64::from(elapsed as u32))))
    }

    #[inline(always)]
    fn seek_time(&mut self, time_us: u64) -> Option<Planned> {
        let started = move |words: &Words<5>| Track::read(words).time_us <= time_us;
        let next = self.track as usize;
        if self.tracks.get(next).is_some_and(started) {
            match self.tracks.get(next + 1) {
                Some(after) if started(after) => self.enter(count(self.tracks, started) as u32)?,
                _ => self.enter(self.track.wrapping_add(1))?,
            }
        } else if next != 0 && self.segments.first().is_none_or(|first| Segment::read(first).time_us > time_us) {
            self.enter(count(self.tracks, started) as u32)?;
        }
        self.rest = self.advanced(by_time(time_us));
        at_time(self.rest, time_us)
    }

    /// Goes to the start of a track. `None` if there is no such track.
    #[inline(always)]
    fn enter(&mut self, number: u32) -> Option<()> {
        self.track = number;
        let track = self.tracks.get(number.wrapping_sub(1) as usize).map(Track::read);
        let Some(segments) = track.and_then(|track| self.all_segments.get(track.first as usize..track.end as usize))
        else {
            cold_path();
            (self.segments, self.rest) = (&[], &[]);
            return None;
        };
        (self.segments, self.rest) = (segments, segments);
        Some(())
    }

    /// The track's segments from the last that is reached. Play moves on by one, or by two past a dwell.
    #[inline(always)]
    fn advanced(&self, reached: impl Fn(&Words<8>) -> bool) -> &'a [Words<8>] {
        match self.rest {
            [first, second, ..] if !reached(second) && reached(first) => self.rest,
            [_, rest @ ..] if rest.first().is_some_and(&reached) => match rest {
                [_, later @ ..] if later.first().is_some_and(&reached) => match later {
                    [_, next, ..] if reached(next) => self.searched(reached),
                    _ => later,
                },
                _ => rest,
            },
            [last] if reached(last) => self.rest,
            _ => self.searched(reached),
        }
    }

    /// The same wherever it is, by bisection: of the segments near the current one, if that will do.
    #[cold]
    #[inline(never)]
    fn searched(&self, reached: impl Fn(&Words<8>) -> bool) -> &'a [Words<8>] {
        let (mut from, mut among) = (self.segments, self.segments);
        if from.len() > 2 * NEAR {
            let near = from.get(from.len().saturating_sub(self.rest.len() + NEAR / 2)..).unwrap_or_default();
            if !near.get(NEAR).is_some_and(&reached) && near.first().is_some_and(&reached) {
                (from, among) = (near, near.get(..NEAR).unwrap_or(near));
            }
        }
        from.get(among.partition_point(reached).wrapping_sub(1)..).unwrap_or_default()
    }
}

#[inline(always)]
fn by_time(time_us: u64) -> impl Fn(&Words<8>) -> bool {
    move |words| Segment::read(words).time_us <= time_us
}

#[cold]
#[inline(never)]
fn count(tracks: &[Words<5>], started: impl Fn(&Words<5>) -> bool) -> usize {
    tracks.partition_point(started)
}

#[inline(always)]
fn ends(segments: &[Words<8>]) -> Option<[Segment; 2]> {
    let [from, to] = segments.first_chunk()?;
    Some([Segment::read(from), Segment::read(to)])
}

#[inline(always)]
fn at_time(segments: &[Words<8>], time_us: u64) -> Option<Planned> {
    let [from, to] = ends(segments)?;
    let past = |time_us: u64| time_us.wrapping_sub(from.time_us) as u32 as f32;
    Some(between(&from, &to, past(time_us) / past(to.time_us), time_us))
}

#[inline(always)]
fn between(from: &Segment, to: &Segment, share: f32, time_us: u64) -> Planned {
    let mix = |[start, end]: [f32; 2]| start + share * (end - start);
    Planned { time_us, power: mix(from.power), speed: mix(from.speed), state: mix([from.state, to.state]) }
}
