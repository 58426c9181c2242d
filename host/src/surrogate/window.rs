//! Ranges that outputs should lie in, and the chance that they do.

use meltmap_core::posterior::Link;

use super::acquisition::log_chance_within;
use super::description::rounded;
use super::model::Model;
use crate::Error;

/// A range that an output should lie in. Either end may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// The output's index.
    pub output: usize,
    /// Its least and greatest value.
    pub range: [f64; 2],
}

impl Model {
    /// For each point, the logarithm of the chance that its outputs, taken as independent, lie in all the windows.
    pub(super) fn log_chances(&self, windows: &[Window], points: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; points.len() / self.ranges().len()];
        for window in windows {
            let range = latent_range(self.link(window.output), window.range);
            for (sum, (mean, sd)) in sums.iter_mut().zip(self.predict_latent(window.output, points)) {
                *sum += log_chance_within(mean, sd, range);
            }
        }
        sums
    }

    /// For each point, the logarithm of its chance of the target, less a cost for aiming off its middle.
    ///
    /// Chance alone would stop short of the target, nearer the last run, where the doubt is less.
    pub(super) fn target_scores(&self, target: &Window, points: &[f64]) -> Vec<f64> {
        const AIM: f64 = 20.0;
        let (link, [low, high]) = (self.link(target.output), target.range);
        let score = |(mean, sd): (f64, f64)| {
            let miss = (link.output(mean) - 0.5 * (low + high)) / link.sd(mean, sd).hypot(0.5 * (high - low));
            log_chance_within(mean, sd, latent_range(link, target.range)) - AIM * (miss * miss).ln_1p()
        };
        self.predict_latent(target.output, points).into_iter().map(score).collect()
    }

    /// Says how far the outputs are from their windows at the best point.
    pub(super) fn out_of_reach(&self, windows: &[Window], nearest: &[f64]) -> Error {
        let place: Vec<_> =
            self.input_names().iter().zip(nearest).map(|(name, x)| format!("{name} {}", rounded(*x, 5))).collect();
        let found = |&Window { output, range: [low, high] }: &Window| {
            let (name, at) = (&self.dataset().outputs[output].name, self.predict(output, nearest)[0]);
            let [mean, sd, low, high] =
                [(at.mean, 5), (at.sd, 2), (low, 6), (high, 6)].map(|(x, digits)| rounded(x, digits));
            format!("{name} is {mean} ± {sd} and must be from {low} to {high}")
        };
        let found: Vec<_> = windows.iter().map(found).collect();
        Error::Unreachable(format!("at the nearest point, {}: {}", place.join(", "), found.join("; ")))
    }
}

/// The values of the process for which the output lies in `range`.
fn latent_range(link: Link, [low, high]: [f64; 2]) -> [f64; 2] {
    match link {
        Link::Identity => [low, high],
        _ if high < 0.0 => [f64::NEG_INFINITY; 2],
        _ if low <= 0.0 => [f64::NEG_INFINITY, link.latent(high)],
        _ => [link.latent(low), link.latent(high)],
    }
}
