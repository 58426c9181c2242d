//! The power that gives the planned pool at another speed.

use super::{COORDINATE_BITS, Table};
use crate::bound;

const WHOLE: f32 = (1 << COORDINATE_BITS) as f32;

impl Table<'_> {
    /// Solves `mean(P, actual_speed, state) = mean(power, speed, state)` for `P`, W.
    ///
    /// The answer stays between constant power and constant energy per length, whatever the map
    /// says: conduction puts it there, so a flaw in the map cannot ask for more.
    #[inline(never)]
    pub fn power_at_speed(&self, power: f32, speed: f32, state: f32, actual_speed: f32) -> f32 {
        let [powers, speeds, states] = &self.axes;
        let (planned, state) = (powers.coordinate(power), states.coordinate(state));
        let [target, ..] = self.mean.parabola([planned, speeds.coordinate(speed), state]);
        let in_proportion = powers.coordinate(power * (actual_speed / speed));
        let middle = (planned + in_proportion) / 2;
        let [value, slope, curvature] = self.mean.parabola([middle, speeds.coordinate(actual_speed), state]);
        // One step of Halley's method from the middle of the bracket. Its bend may at most double the step.
        let miss = target - value;
        let gain = slope + bound(0.5 * curvature * miss / slope, -0.5 * slope, slope);
        let cells = if gain > 0.0 { miss / gain } else { return power };
        let root = middle as f32 + cells * (WHOLE / f32::from(self.mean.cells[0]));
        let root = (root as u32).min(planned.max(in_proportion)).max(planned.min(in_proportion));
        power + (powers.input(root) - powers.input(planned))
    }
}
