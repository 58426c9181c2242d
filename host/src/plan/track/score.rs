//! How well a simulated depth holds its target.

use crate::process::goal::TrackTarget;

/// A depth over time, and its error from the settling time on.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// Rising, s. They start before the settling time.
    pub times: Vec<f64>,
    /// At each time, m.
    pub depths: Vec<f64>,
    /// The root of the mean over time of the squared error, m.
    pub rms_error: f64,
    /// The largest error of either sign, m.
    pub max_error: f64,
    /// The index of the time with that error.
    pub worst: usize,
}

impl Score {
    /// Scores `depths`. The last of `times` is at or after the settling time.
    pub fn new(target: &TrackTarget, times: Vec<f64>, depths: Vec<f64>) -> Self {
        let first = times.partition_point(|&time| time < target.settle).min(times.len() - 1);
        let error = |index: usize| (depths[index] - target.depth).abs();
        let worst = (first..times.len()).max_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or(first);
        let trapezoid = |i: usize| (error(i - 1).powi(2) + error(i).powi(2)) / 2.0 * (times[i] - times[i - 1]);
        let integral: f64 = (first + 1..times.len()).map(trapezoid).sum();
        let span = times[times.len() - 1] - times[first];
        let rms_error = if span > 0.0 { (integral / span).sqrt() } else { error(worst) };
        Self { rms_error, max_error: error(worst), worst, times, depths }
    }
}
