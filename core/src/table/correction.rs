//! The power that gives the planned pool at another speed.

use super::Table;
use crate::bound;

impl Table<'_> {
    /// Solves `mean(P, actual_speed, state) = mean(power, speed, state)` for `P`, W.
    ///
    /// The answer stays between constant power and constant energy per length, whatever the map
    /// says: conduction puts it there, so a flaw in the map cannot ask for more.
    pub fn power_at_speed(&self, [power, speed, state]: [f32; 3], actual_speed: f32) -> f32 {
        let [powers, speeds, states] = &self.axes;
        let state = states.coordinate(state);
        let start = bound(power, powers.low, powers.high);
        let target = self.mean_at(start, speeds.coordinate(speed), state);
        let actual = speeds.coordinate(actual_speed);
        let trial = |power: f32| (power, self.mean_at(power, actual, state) - target);
        let near = trial(start);
        let far = trial(bound(start + power * (actual_speed / speed - 1.0), powers.low, powers.high));
        // Two steps of false position leave under 0.1% of the power at a change of speed of 20%.
        let root = if (near.1 < 0.0) != (far.1 < 0.0) {
            let middle = trial(crossing(near, far));
            crossing(middle, if (middle.1 < 0.0) == (near.1 < 0.0) { far } else { near })
        } else if far.1.abs() < near.1.abs() {
            far.0
        } else {
            start
        };
        power + (root - start)
    }

    #[inline(never)]
    fn mean_at(&self, power: f32, speed: u32, state: u32) -> f32 {
        self.mean.value([self.axes[0].coordinate(power), speed, state])
    }
}

/// Where the line through two points, on opposite sides of zero, crosses it.
#[inline(always)]
fn crossing((x0, y0): (f32, f32), (x1, y1): (f32, f32)) -> f32 {
    x0 + (x1 - x0) * (y0 / (y0 - y1))
}
