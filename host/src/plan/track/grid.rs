//! When a schedule has its knots, and when its depth is checked.

use super::Problem;

impl Problem {
    /// The times of a schedule's knots, s. They crowd at the start, where heat builds up as
    /// `√t`, and at the end, where the block may end too.
    pub fn knot_times(&self) -> Vec<f64> {
        let (settle, duration) = (self.target.settle, self.duration);
        // With a slew limit, a track starts from its least power, so it needs knots for that ramp.
        let ramp: &[f64] = if self.limits.slew.is_some() { &[0.025, 0.1, 0.25] } else { &[] };
        let mut times: Vec<f64> =
            [&[0.0], ramp, &[0.5, 0.75, 0.9]].concat().iter().map(|share| tidy(share * settle)).collect();
        let passing = self.target.depth / self.speed[1];
        let mut time = settle;
        while time < duration {
            times.push(time);
            let step = (0.15 * time).min(duration / 30.0).min(0.3 * (duration - time) + passing / 2.0);
            let step = step.max(1e-5 * duration);
            time = if time + 1.5 * step > duration { duration } else { tidy(time + step).max(time + step / 2.0) };
        }
        times.push(duration);
        times
    }

    /// The times at which depth is checked, s: each knot and four between every two, from a
    /// quarter of the settling time.
    pub fn check_times(&self) -> Vec<f64> {
        self.between_knots(&[0.0, 0.2, 0.4, 0.6, 0.8])
    }

    /// The times at which the finished plan is verified, s: each knot, and others than [`Problem::check_times`].
    pub fn verification_times(&self) -> Vec<f64> {
        self.between_knots(&[0.0, 0.1, 0.3, 0.5, 0.7, 0.9])
    }

    fn between_knots(&self, shares: &[f64]) -> Vec<f64> {
        let knots = self.knot_times();
        let between = |&[from, to]: &[f64; 2]| shares.iter().map(move |share| from + share * (to - from));
        let times = knots.array_windows().flat_map(between).chain([self.duration]);
        times.filter(|&time| time >= self.target.settle / 4.0).collect()
    }
}

/// The nearest number of four significant digits.
pub fn tidy(value: f64) -> f64 {
    format!("{value:.3e}").parse().unwrap_or(value)
}
