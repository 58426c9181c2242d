//! Schedule lookup that remembers where it was: constant time in play, a binary search after a jump.

use serde::{Deserialize, Serialize};

use super::{Schedule, Segment, Track, Words, records};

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
    /// The current track's segments, and the index among them of the last one found.
    segments: &'a [Words<8>],
    hint: usize,
}

impl<'a> Cursor<'a> {
    /// Before the first track.
    pub fn new(schedule: &Schedule<'a>) -> Self {
        let (tracks, all_segments) = (records(schedule.tracks), records(schedule.segments));
        Self { tracks, all_segments, track: 0, segments: &[], hint: 0 }
    }

    /// Moves to a place and reads the plan there. A position passes over dwells, which have no length.
    pub fn seek(&mut self, place: Place) -> Result<Planned, Outside> {
        let planned = match place {
            Place::Position { track, distance_um } => {
                if track != self.track {
                    self.enter(track);
                }
                self.at_distance(distance_um)
            }
            Place::Time(time_us) => {
                self.enter_by_time(time_us);
                self.at_time(time_us)
            }
        };
        planned.ok_or(if self.track as usize >= self.tracks.len() { Outside::Finished } else { Outside::BetweenTracks })
    }

    /// The layer of the current track, or 0 if there is none.
    pub fn layer(&self) -> u32 {
        self.tracks.get(self.track.wrapping_sub(1) as usize).map_or(0, |words| Track::read(words).layer)
    }

    pub(crate) fn is_before_the_job(&self) -> bool {
        self.track == 0
    }

    /// Reads the plan at a time, but no later than the end of the track that `other` is on.
    pub(crate) fn seek_on_track_of(&mut self, other: &Self, time_us: u64) -> Option<Planned> {
        if self.track != other.track {
            *self = *other;
        }
        let last_us = Segment::read(self.segments.last()?).time_us.saturating_sub(1);
        self.at_time(time_us.min(last_us))
    }

    #[inline(always)]
    fn enter(&mut self, number: u32) {
        let track = self.tracks.get(number.wrapping_sub(1) as usize).map(Track::read);
        let segments = track.and_then(|track| self.all_segments.get(track.first as usize..track.end as usize));
        (self.track, self.segments, self.hint) = (number, segments.unwrap_or_default(), 0);
    }

    #[inline(always)]
    fn enter_by_time(&mut self, time_us: u64) {
        let started = |words: &Words<5>| Track::read(words).time_us <= time_us;
        let next = self.track as usize;
        if self.tracks.get(next).is_some_and(started) {
            if !self.tracks.get(next + 1).is_some_and(started) {
                return self.enter(self.track.wrapping_add(1));
            }
        } else if next == 0 || self.tracks.get(next - 1).is_some_and(started) {
            return;
        }
        self.enter(self.tracks.partition_point(started) as u32);
    }

    #[inline(always)]
    fn at_distance(&mut self, distance_um: u32) -> Option<Planned> {
        let [from, to] = self.find(|segment| segment.distance_um <= distance_um)?;
        let past = |distance_um: u32| distance_um.wrapping_sub(from.distance_um) as f32;
        let share = past(distance_um) / past(to.distance_um);
        let elapsed = share * to.time_us.wrapping_sub(from.time_us) as u32 as f32;
        Some(between(&from, &to, share, from.time_us.wrapping_add(u64::from(elapsed as u32))))
    }

    #[inline(always)]
    fn at_time(&mut self, time_us: u64) -> Option<Planned> {
        let [from, to] = self.find(|segment| segment.time_us <= time_us)?;
        let past = |time_us: u64| time_us.wrapping_sub(from.time_us) as u32 as f32;
        Some(between(&from, &to, past(time_us) / past(to.time_us), time_us))
    }

    /// The last segment of the track that has been reached, and the record after it.
    #[inline(always)]
    fn find(&mut self, reached: impl Fn(Segment) -> bool) -> Option<[Segment; 2]> {
        let reached = |words: &Words<8>| reached(Segment::read(words));
        let (from, to) = match self.segments.get(self.hint..)? {
            [from, to, ..] if !reached(to) && reached(from) => (from, to),
            [_, from, to, ..] if reached(from) && !reached(to) => {
                self.hint += 1;
                (from, to)
            }
            _ if reached(self.segments.last()?) => return None,
            _ => {
                self.hint = self.segments.partition_point(reached).checked_sub(1)?;
                let [from, to] = self.segments.get(self.hint..)?.first_chunk()?;
                (from, to)
            }
        };
        Some([Segment::read(from), Segment::read(to)])
    }
}

#[inline(always)]
fn between(from: &Segment, to: &Segment, share: f32, time_us: u64) -> Planned {
    let mix = |[start, end]: [f32; 2]| start + share * (end - start);
    Planned { time_us, power: mix(from.power), speed: mix(from.speed), state: mix([from.state, to.state]) }
}
