//! The planned power along every track, by time and by position.
//!
//! Times and distances are integers, so nothing drifts however long the job is.

mod cursor;
mod record;

use serde::{Deserialize, Serialize};

pub use cursor::{Cursor, Outside, Place, Planned};
use record::Words;
pub use record::{Dwell, Segment, Track};

/// A machine that stops this near a planned dwell is in it, µm.
pub const DWELL_REACH_UM: u32 = 50;

/// Arrays of records, as stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule<'a> {
    /// Each [`Track`], in order.
    pub tracks: &'a [u8],
    /// Each [`Segment`], in order.
    pub segments: &'a [u8],
    /// Each [`Dwell`], in order.
    pub dwells: &'a [u8],
    /// For each segment, the share of the speed correction that applies, in 255ths. If it is empty, all does.
    pub corrections: &'a [u8],
}

#[inline]
fn records<const N: usize>(bytes: &[u8]) -> &[Words<N>] {
    bytes.as_chunks().0.as_chunks().0
}

impl<'a> Schedule<'a> {
    /// The tracks, from number 1.
    pub fn tracks(&self) -> impl ExactSizeIterator<Item = Track> + use<'a> {
        records(self.tracks).iter().map(Track::read)
    }

    /// A track's segments, then its end mark.
    pub fn segments(&self, track: &Track) -> impl ExactSizeIterator<Item = Segment> + DoubleEndedIterator + use<'a> {
        let range = track.first as usize..track.end as usize;
        records(self.segments).get(range).unwrap_or_default().iter().map(Segment::read)
    }

    /// The stops with the beam on.
    pub fn dwells(&self) -> impl ExactSizeIterator<Item = Dwell> + use<'a> {
        records(self.dwells).iter().map(Dwell::read)
    }

    /// The nearest dwell within [`DWELL_REACH_UM`] of a position.
    pub fn dwell_near(&self, track: u32, distance_um: u32) -> Option<Dwell> {
        let dwells = records(self.dwells);
        let key = |track: u32, distance_um: u32| u64::from(track) << 32 | u64::from(distance_um);
        let next = dwells.partition_point(|words| {
            let dwell = Dwell::read(words);
            key(dwell.track, dwell.distance_um) < key(track, distance_um)
        });
        let gap =
            |index: usize| dwells.get(index).map_or(u32::MAX, |words| Dwell::read(words).gap_um(track, distance_um));
        let before = next.wrapping_sub(1);
        let nearest = if gap(before) < gap(next) { before } else { next };
        dwells.get(nearest).filter(|_| gap(nearest) <= DWELL_REACH_UM).map(Dwell::read)
    }

    /// Whether the records are whole, finite and in order, and the tracks share out the segments.
    pub(crate) fn is_sound(&self) -> bool {
        let (mut segments, mut time_us) = (0, 0);
        for track in self.tracks() {
            let shaped = track.first == segments && track.end.saturating_sub(track.first) >= 2;
            if !(shaped && track.layer > 0 && track.time_us >= time_us) {
                return false;
            }
            let Some(end_us) = self.end_of_sound_track(&track) else { return false };
            (segments, time_us) = (track.end, end_us);
        }
        segments > 0
            && self.segments.len() as u64 == u64::from(segments) * size_of::<Words<8>>() as u64
            && (self.corrections.is_empty() || self.corrections.len() == segments as usize)
            && self.tracks.len().is_multiple_of(size_of::<Words<5>>())
            && self.dwells.len().is_multiple_of(size_of::<Words<6>>())
            && self.dwells().map(|dwell| (dwell.track, dwell.distance_um)).is_sorted()
            && self.dwells().all(|dwell| self.holds(&dwell))
    }

    fn end_of_sound_track(&self, track: &Track) -> Option<u64> {
        let mut before = None;
        for segment in self.segments(track) {
            let follows = match before {
                None => (segment.time_us, segment.distance_um) == (track.time_us, 0),
                Some((time_us, distance_um)) => {
                    (1..=Segment::LONGEST_US).contains(&segment.time_us.saturating_sub(time_us))
                        && segment.distance_um >= distance_um
                }
            };
            let amounts = [segment.power, segment.speed];
            let usable = amounts.as_flattened().iter().all(|amount| (0.0..f32::INFINITY).contains(amount));
            if !(follows && usable && segment.state.is_finite()) {
                return None;
            }
            before = Some((segment.time_us, segment.distance_um));
        }
        before.map(|(time_us, _)| time_us)
    }

    fn holds(&self, dwell: &Dwell) -> bool {
        let [start, end] = dwell.time_us;
        let track = records(self.tracks).get(dwell.track.wrapping_sub(1) as usize).map(Track::read);
        track.is_some_and(|track| {
            track.time_us <= start
                && start < end
                && self.segments(&track).next_back().is_some_and(|mark| end <= mark.time_us)
        })
    }
}
