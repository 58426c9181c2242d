//! Legs as the records of core's schedule.

use meltmap_core::schedule::{Dwell, Schedule, Segment, Track};

use super::course::{Leg, millionths};
use crate::{Error, Result};

/// Lookup by position takes time as linear in distance, so a segment's speed changes by at most this share.
const MOST_SPEED_CHANGE: f64 = 0.05;
/// s, about 116 days.
const LONGEST_JOB: f64 = 1e7;

/// The arrays of a schedule.
#[derive(Default)]
pub struct Records {
    tracks: Vec<u8>,
    segments: Vec<u8>,
    dwells: Vec<u8>,
    corrections: Vec<u8>,
}

impl Records {
    pub fn new(legs: &[Leg]) -> Result<Self> {
        let duration: f64 = legs.iter().map(|leg| leg.duration).sum();
        if !(0.0..=LONGEST_JOB).contains(&duration) {
            return Err(Error::input(format!("the job lasts {duration} s, but an image's limit is {LONGEST_JOB} s")));
        }
        let mut records = Self::default();
        let (mut time, mut number, mut first, mut last_us) = (0.0, 0, 0, 0);
        for run in legs.chunk_by(|a, b| a.gate == b.gate) {
            if run[0].gate {
                number += 1;
                let (segments, corrections): (Vec<_>, Vec<_>) = segments(run, time, last_us)?.into_iter().unzip();
                records.corrections.extend(corrections);
                let end = first + segments.len() as u32;
                let track = Track { time_us: segments[0].time_us, first, end, layer: run[0].layer };
                records.tracks.extend(track.words().as_flattened());
                records.segments.extend(segments.iter().flat_map(Segment::words).flatten());
                records.dwells.extend(dwells(number, &segments).flat_map(|dwell| dwell.words()).flatten());
                (first, last_us) = (end, segments[segments.len() - 1].time_us);
            }
            time = run.iter().fold(time, |time, leg| time + leg.duration);
        }
        if number == 0 {
            return Err(Error::input("the beam is never on, so there is nothing for a controller to play"));
        }
        if records.corrections.iter().all(|&share| share == u8::MAX) {
            records.corrections.clear();
        }
        Ok(records)
    }

    pub fn schedule(&self) -> Schedule<'_> {
        Schedule {
            tracks: &self.tracks,
            segments: &self.segments,
            dwells: &self.dwells,
            corrections: &self.corrections,
        }
    }
}

/// The segments and end mark of a track that starts at `time`, and no earlier than `earliest_us`.
/// Each comes with its share of the speed correction, in 255ths.
fn segments(legs: &[Leg], mut time: f64, earliest_us: u64) -> Result<Vec<(Segment, u8)>> {
    let mut distance = 0.0;
    let record = |time: f64, distance: f64, state: f64| -> Result<Segment> {
        let distance_um = u32::try_from(millionths(distance))
            .map_err(|_| Error::input("a track is longer than an image's limit of 4,294 m from beam-on to beam-off"))?;
        let time_us = millionths(time).max(earliest_us);
        Ok(Segment { time_us, distance_um, state: state as f32, ..Segment::default() })
    };
    let mut segments: Vec<(Segment, u8)> = Vec::new();
    for leg in legs {
        let correction = (255.0 * leg.correction).round() as u8;
        for piece in pieces(leg) {
            let narrow = |ends: [f64; 2]| ends.map(|value| value as f32);
            let start = record(time, distance, piece.state[0])?;
            let segment = Segment { power: narrow(piece.power), speed: narrow(piece.speed), ..start };
            (time, distance) = (time + piece.duration, distance + piece.length);
            match segments.last_mut() {
                // The last one rounded to no time at all.
                Some((last, share)) if last.time_us == segment.time_us => {
                    (*last, *share) = (Segment { distance_um: last.distance_um, ..segment }, correction);
                }
                Some((last, share))
                    if *share == correction
                        && continues(last, &segment)
                        && millionths(time) - last.time_us < Segment::LONGEST_US => {}
                _ => segments.push((segment, correction)),
            }
        }
    }
    let mut mark = record(time, distance, legs[legs.len() - 1].state[1])?;
    if segments.len() > 1 {
        segments.pop_if(|(last, _)| last.time_us == mark.time_us);
    }
    mark.time_us = mark.time_us.max(segments[0].0.time_us + 1);
    segments.push((mark, u8::MAX));
    Ok(segments)
}

fn pieces(leg: &Leg) -> impl Iterator<Item = Leg> {
    let [start, end] = leg.speed;
    let for_time = leg.duration * 1e6 / (Segment::LONGEST_US - 2) as f64;
    let for_speed = (end - start).abs() / (MOST_SPEED_CHANGE * start.max(end));
    let count = for_time.max(for_speed).max(1.0).ceil();
    (0..count as u32).map(move |index| leg.piece(f64::from(index) / count, f64::from(index + 1) / count))
}

/// Whether `next` only carries on a steady segment, as the pieces of an arc do.
fn continues(last: &Segment, next: &Segment) -> bool {
    let steady = [last.power[0]; 2];
    (last.power, next.power, next.state) == (steady, steady, last.state)
        && [last.speed[1], next.speed[0], next.speed[1]]
            .iter()
            .all(|speed| (speed - last.speed[0]).abs() <= 1e-6 * speed)
}

/// Each run of segments that stand still.
fn dwells(track: u32, segments: &[Segment]) -> impl Iterator<Item = Dwell> {
    let mut dwells: Vec<Dwell> = Vec::new();
    for [from, to] in segments.array_windows().filter(|[from, _]| from.speed == [0.0; 2]) {
        match dwells.last_mut() {
            Some(last) if last.distance_um == from.distance_um => last.time_us[1] = to.time_us,
            _ => dwells.push(Dwell { track, distance_um: from.distance_um, time_us: [from.time_us, to.time_us] }),
        }
    }
    dwells.into_iter()
}
