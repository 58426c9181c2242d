//! Settle zones: where a part's tolerance is waived.

use crate::thermal::transient::Part;

/// Headings whose dot product is under this differ by more than 120°.
const REVERSED: f64 = -0.5;
/// Settled power more sites away than this is not beside a place.
const FARTHEST: usize = 400;

/// For each site, whether it is at least `settle` metres from every beam-on, beam-off and reversal.
pub fn settled(part: &Part, settle: f64) -> Vec<bool> {
    let mut flags = Vec::with_capacity(part.sites.len());
    for sites in part.sites.chunk_by(|a, b| a.track == b.track) {
        let [start, end] = part.route.track_distances(sites[0].track);
        let mut events = [[start; 2]].into_iter().chain(reversals(part, sites[0].track)).chain([[end; 2]]).peekable();
        for site in sites {
            while events.next_if(|[_, last]| last + settle <= site.distance).is_some() {}
            flags.push(events.peek().is_none_or(|[first, _]| first - settle >= site.distance));
        }
    }
    flags
}

/// The stretches of a track, by distance, in which it turns back within two bead widths. They come in order.
pub(super) fn reversals(part: &Part, track: usize) -> Vec<[f64; 2]> {
    let route = &part.route;
    let reach = 2.0 * part.bead.map_or(4.0 * part.setup.beam.sigma(), |bead| bead.width);
    let headed = |index| Some((route.heading(index)?, [0.0, 1.0].map(|end| route.progress(index, end)[1])));
    let mut legs: Vec<([f64; 2], [f64; 2])> = Vec::new();
    for (heading, span) in route.track(track).filter_map(headed) {
        // Pieces of a line or of a gentle arc are one leg, which bounds the work for each turn.
        match legs.last_mut().filter(|(last, _)| dot(*last, heading) > 0.9999) {
            Some((_, last)) => last[1] = span[1],
            None => legs.push((heading, span)),
        }
    }
    let mut turns: Vec<[f64; 2]> = Vec::new();
    for (index, &(before, [_, leaves])) in legs.iter().enumerate() {
        let mut near = legs[index + 1..].iter().take_while(|(_, span)| span[0] - leaves <= reach);
        let Some((_, [arrives, _])) = near.find(|(after, _)| dot(before, *after) < REVERSED) else { continue };
        match turns.last_mut().filter(|last| last[1] >= leaves) {
            Some(last) => last[1] = last[1].max(*arrives),
            None => turns.push([leaves, *arrives]),
        }
    }
    turns
}

fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

/// The settled sites beside an unsettled one, nearest first: a few on its own track, if that has any.
pub fn beside(part: &Part, settled: &[bool], site: usize) -> Vec<usize> {
    let side = |direction: isize| {
        let places = (1..).map_while(move |steps| site.checked_add_signed(direction * steps));
        let own = places
            .take_while(|&other| part.sites.get(other).is_some_and(|other| other.track == part.sites[site].track));
        own.take(FARTHEST)
            .skip_while(|&other| !settled[other])
            .take_while(|&other| settled[other])
            .take(3)
            .collect::<Vec<_>>()
    };
    let sides = [side(-1), side(1)].into_iter().filter(|sites| !sites.is_empty());
    sides.min_by_key(|sites| sites[0].abs_diff(site)).unwrap_or_default()
}
