//! The stages of a step: check the input, find the place, look ahead, correct for speed, limit.

use super::limiter::Limiter;
use super::{Input, Output, Settings, Start, Status};
use crate::bound;
use crate::image::Image;
use crate::schedule::{Cursor, DWELL_REACH_UM, Dwell, Outside, Place, Planned, Schedule};
use crate::table::Table;

/// Below this share of the planned speed the machine stands still.
const STILL_SHARE: f32 = 0.05;
/// Below this speed, m/s, the machine or the plan stands still.
const STILL_SPEED: f32 = 1e-5;
/// A speed within this share of the plan's differs by rounding alone.
const SAME_SPEED: f32 = 1e-5;
/// Without a map, a speed that differs by this share from the plan's is flagged.
const UNCORRECTED_SPEED: f32 = 0.02;

#[derive(Clone, Debug)]
pub(super) struct Player<'a> {
    schedule: Schedule<'a>,
    table: Option<Table<'a>>,
    settings: Settings,
    latency_us: f32,
    limiter: Limiter,
    here: Cursor<'a>,
    past: Past,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Motion {
    Moving,
    /// Standing still as planned.
    Dwelling,
    /// Standing still where the plan moves.
    Stalled,
}

/// What earlier steps left behind.
#[derive(Clone, Copy, Debug, Default)]
struct Past {
    clock_us: Option<u64>,
    /// How much longer a standstill is borne, µs.
    patience_us: u32,
    /// The dwell that the machine is at. Its start moves on as it is played.
    dwell: Option<Dwell>,
    dwelling: bool,
    /// The clock less the place in time when the beam was last on, modulo 2⁶⁴.
    lag_us: Option<u64>,
    /// The layer that is flagged as cooled, or 0.
    cooled_layer: u32,
}

impl<'a> Player<'a> {
    pub(super) fn new(image: &Image<'a>, settings: Settings) -> Option<Self> {
        let limiter = Limiter::new(&image.limits, settings.ceiling)?;
        (settings.ceiling.is_finite() && (0.0..f32::INFINITY).contains(&settings.most_trim)).then_some(Self {
            schedule: image.schedule,
            table: image.table,
            settings,
            latency_us: image.limits.latency_us as f32,
            limiter,
            here: Cursor::new(&image.schedule),
            past: Past::default(),
        })
    }

    pub(super) fn restart(&mut self, layer: u32) -> Option<Start> {
        let (index, track) = self.schedule.tracks().enumerate().find(|(_, track)| track.layer == layer)?;
        self.past = Past::default();
        self.limiter.turn_off();
        Some(Start { time_us: track.time_us, track: (index as u32).wrapping_add(1) })
    }

    pub(super) fn step(&mut self, clock_us: u64, input: &Input) -> Output {
        let output = self.command(clock_us, input).unwrap_or_else(Output::off);
        self.past.dwelling = output.status == Status::Dwelling;
        if !matches!(output.status, Status::Playing | Status::Dwelling) {
            self.limiter.turn_off();
        }
        output
    }

    fn command(&mut self, clock_us: u64, input: &Input) -> Result<Output, Status> {
        let before_us = self.past.clock_us.replace(clock_us).unwrap_or(clock_us);
        let elapsed_us = clock_us.checked_sub(before_us).ok_or(Status::StaleInput)?.min(u32::MAX.into()) as u32;
        let age_us = self.check(clock_us, input)?;
        let Some((here, motion)) = self.locate(input, elapsed_us) else { return Err(self.leave_track()) };
        let lag_us = clock_us.wrapping_sub(here.time_us);
        let layer = self.here.layer();
        let cooled = layer == self.past.cooled_layer || self.has_cooled(lag_us, &here);
        if let Some(status) = self.interruption(input, motion, elapsed_us) {
            return Ok(Output { cooled, ..Output::off(status) });
        }
        self.past.lag_us = Some(lag_us);
        self.past.cooled_layer = if cooled { layer } else { 0 };
        let status = if motion == Motion::Dwelling { Status::Dwelling } else { Status::Playing };
        if motion == Motion::Stalled {
            // One bad reading of the speed must not notch the bead, so the last command stands.
            let (power, _) = self.limiter.apply(self.limiter.level(), 0);
            return Ok(Output { power, status, cooled, outside_range: true, limited: false });
        }

        let feed = input.speed.filter(|_| here.speed > STILL_SPEED).map_or(1.0, |speed| speed / here.speed);
        // The plan's time runs at the feed when position drives it.
        let pace = if matches!(input.place, Place::Time(_)) { 1.0 } else { feed };
        let lead_us = ((self.latency_us + age_us as f32) * pace) as u32;
        let target_us = here.time_us.wrapping_add(lead_us.into());
        let Some(ahead) = self.here.look_ahead(target_us) else { return Err(Status::BadImage) };
        if ahead.power <= 0.0 {
            self.limiter.turn_off();
            return Ok(Output { cooled, ..Output::off(status) });
        }
        let (corrected, outside_range) = self.correct(&ahead, feed);
        let trim = bound(input.trim, -self.settings.most_trim, self.settings.most_trim);
        // A caller that skips steps does not bank slew.
        let (power, limited) = self.limiter.apply(corrected + trim, elapsed_us.min(self.settings.stale_us));
        Ok(Output { power, status, cooled, outside_range, limited: limited || trim != input.trim })
    }

    /// The reading's age, µs, if it is fit to use.
    fn check(&self, clock_us: u64, input: &Input) -> Result<u32, Status> {
        let speed_is_fit = match input.speed {
            // Finite and not negative. Adding 0 clears the sign of -0.
            Some(speed) => (speed + 0.0).to_bits() < f32::INFINITY.to_bits(),
            None => matches!(input.place, Place::Time(_)),
        };
        if !(speed_is_fit && input.trim.is_finite()) {
            return Err(Status::BadInput);
        }
        let age_us = clock_us.checked_sub(input.sampled_us).filter(|&age_us| age_us <= self.settings.stale_us.into());
        age_us.map(|age_us| age_us as u32).ok_or(Status::StaleInput)
    }

    /// The plan where the machine is, and how the machine moves there.
    #[inline(always)]
    fn locate(&mut self, input: &Input, elapsed_us: u32) -> Option<(Planned, Motion)> {
        let found = self.here.find(input.place);
        let planned_speed = found.map_or(0.0, |planned| planned.speed);
        let still = input.speed.is_some_and(|speed| speed <= STILL_SPEED + STILL_SHARE * planned_speed);
        match input.place {
            Place::Time(_) if planned_speed <= STILL_SPEED => return Some((found?, Motion::Dwelling)),
            Place::Time(_) => {}
            Place::Position { track, distance_um } => {
                self.past.dwell.take_if(|dwell| dwell.gap_um(track, distance_um) > 2 * DWELL_REACH_UM);
                if still && let Some(planned) = self.play_dwell(track, distance_um, elapsed_us) {
                    return Some((planned, Motion::Dwelling));
                }
            }
        }
        Some((found?, if still { Motion::Stalled } else { Motion::Moving }))
    }

    /// Why the beam is off at a place that is on no track.
    fn leave_track(&mut self) -> Status {
        let outside = self.here.outside();
        self.past.patience_us = 0;
        if outside == Outside::Finished || self.here.is_before_the_job() {
            // Whatever is played next is another part.
            (self.past.lag_us, self.past.cooled_layer) = (None, 0);
        }
        outside.into()
    }

    /// Why the beam is off on a track, if it is.
    #[inline(always)]
    fn interruption(&mut self, input: &Input, motion: Motion, elapsed_us: u32) -> Option<Status> {
        if !input.gate || input.hold {
            self.past.patience_us = 0;
            return Some(if input.gate { Status::Held } else { Status::GateLow });
        }
        if motion != Motion::Stalled {
            self.past.patience_us = self.settings.stall_us;
            return None;
        }
        self.past.patience_us = self.past.patience_us.saturating_sub(elapsed_us);
        (self.past.patience_us == 0 || !self.limiter.is_on()).then_some(Status::Held)
    }

    /// The plan within the dwell at a position, unless there is none or it is over.
    #[inline(never)]
    fn play_dwell(&mut self, track: u32, distance_um: u32, elapsed_us: u32) -> Option<Planned> {
        let mut dwell = self.schedule.dwell_near(track, distance_um)?;
        let [start, end] = dwell.time_us;
        let played_us = if self.past.dwelling { elapsed_us } else { 0 };
        let begun = self.past.dwell.filter(|begun| begun.time_us[1] == end);
        let time_us = begun.map_or(start, |begun| begun.time_us[0].saturating_add(played_us.into()).min(end));
        dwell.time_us[0] = time_us;
        self.past.dwell = Some(dwell);
        if time_us < end { self.here.find_on_track(time_us) } else { None }
    }

    fn has_cooled(&self, lag_us: u64, here: &Planned) -> bool {
        if self.limiter.is_on() {
            return false;
        }
        let lost_us = match self.past.lag_us {
            Some(before_us) => lag_us.wrapping_sub(before_us),
            // With no history, whatever the plan has built by now has had time to cool.
            None => here.time_us.wrapping_sub(self.schedule.tracks().next().map_or(0, |first| first.time_us)),
        };
        lost_us as i64 > self.settings.cooling_us.into()
    }

    /// The power for the actual feed, and whether the map was asked about something that it does not know.
    #[inline(always)]
    fn correct(&self, ahead: &Planned, feed: f32) -> (f32, bool) {
        let Planned { power, speed, state, .. } = *ahead;
        let change = (feed - 1.0).abs();
        let Some(table) = &self.table else { return (power, change > UNCORRECTED_SPEED) };
        if change <= SAME_SPEED || speed <= STILL_SPEED {
            return (power, !table.contains([power, speed, state]));
        }
        let whole = table.power_at_speed(power, speed, state, speed * feed);
        let share = self.schedule.corrections.get(self.here.segment());
        let power = power + f32::from(share.copied().unwrap_or(u8::MAX)) / 255.0 * (whole - power);
        (power, !table.contains([power, speed * feed, state]))
    }
}
