//! How near a network comes to a run that it was not trained on.

use super::model::{Model, Thermometer};
use super::samples::{History, Sample};

/// Samples at or above this share of the liquidus, in kelvin, are hot.
const HOT: f32 = 0.8;

/// Running sums over pairs of a true and a predicted value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Errors {
    /// Of pairs.
    pub count: u64,
    /// The largest error of either sign.
    pub worst: f64,
    /// The first true value. The others are summed from it, so that their variance loses no digits.
    origin: f64,
    sum: f64,
    squares: f64,
    error_squares: f64,
}

impl Errors {
    /// Of rows of a time, the truth and the prediction.
    pub fn of(rows: &[[f64; 3]]) -> Self {
        let mut errors = Self::default();
        rows.iter().for_each(|&[_, truth, prediction]| errors.add(truth, prediction));
        errors
    }

    /// Counts one pair.
    pub fn add(&mut self, truth: f64, prediction: f64) {
        if self.count == 0 {
            self.origin = truth;
        }
        self.count += 1;
        self.sum += truth - self.origin;
        self.squares += (truth - self.origin).powi(2);
        self.error_squares += (prediction - truth).powi(2);
        self.worst = self.worst.max((prediction - truth).abs());
    }

    /// `1 - Σ(prediction - truth)² / Σ(truth - mean)²`, unless the truth never varies.
    pub fn r2(&self) -> Option<f64> {
        let spread = self.squares - self.sum * self.sum / self.count as f64;
        (spread > 0.0).then(|| 1.0 - self.error_squares / spread)
    }

    /// The root mean square error, unless there are no pairs.
    pub fn rms(&self) -> Option<f64> {
        (self.count > 0).then(|| (self.error_squares / self.count as f64).sqrt())
    }
}

/// A run set against a network. Each row is a time, the run's value and the network's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    /// The run's input energy over the nominal one.
    pub energy: f32,
    /// Over its fixed points, K.
    pub overall: Errors,
    /// Over those that are hot in the run.
    pub hot: Errors,
    /// Over its scattered points, which lie between the fixed ones and mostly near the beam.
    pub scattered: Errors,
    /// The fixed point nearest to each probe, and its rows.
    pub probes: Vec<([f32; 2], Vec<[f64; 3]>)>,
    /// The melt pool's area, m². It is empty for a stored history, which has only its points.
    pub pool_area: Vec<[f64; 3]>,
    /// How many fixed points are molten: the paper's measure of the pool.
    pub molten_points: Vec<[f64; 3]>,
}

impl Comparison {
    /// Before the first instant of a run with these fixed `points`.
    pub(super) fn new(energy: f32, probes: &[[f32; 2]], points: impl Iterator<Item = [f32; 2]> + Clone) -> Self {
        let nearest = |probe: &[f32; 2]| {
            let distance = |point: &[f32; 2]| (point[0] - probe[0]).powi(2) + (point[1] - probe[1]).powi(2);
            points.clone().min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        let probes = probes.iter().filter_map(nearest).map(|point| (point, Vec::new())).collect();
        Self { energy, probes, ..Self::default() }
    }

    /// Of a stored history.
    pub fn of(model: &Model, history: &History, probes: &[[f32; 2]]) -> Self {
        let mut comparison = Self::new(history.energy, probes, history.samples.iter().map(|sample| sample.place));
        let mut thermometer = model.thermometer();
        history.instants().for_each(|samples| comparison.add(&mut thermometer, samples));
        comparison
    }

    /// Counts the fixed points of one instant.
    pub(super) fn add(&mut self, thermometer: &mut Thermometer, samples: &[Sample]) {
        let Some(time) = samples.first().map(|sample| f64::from(sample.time)) else { return };
        let (liquidus, mut molten) = (thermometer.header().liquidus, [time, 0.0, 0.0]);
        for (sample, &predicted) in samples.iter().zip(self.predict(thermometer, samples)) {
            let [truth, prediction] = [sample.temperature, predicted].map(f64::from);
            self.overall.add(truth, prediction);
            if sample.temperature >= HOT * liquidus {
                self.hot.add(truth, prediction);
            }
            molten[1] += f64::from(sample.temperature >= liquidus);
            molten[2] += f64::from(predicted >= liquidus);
            for (_, rows) in self.probes.iter_mut().filter(|(place, _)| *place == sample.place) {
                rows.push([time, truth, prediction]);
            }
        }
        self.molten_points.push(molten);
    }

    /// Counts the scattered points of one instant.
    pub(super) fn add_scattered(&mut self, thermometer: &mut Thermometer, samples: &[Sample]) {
        for (sample, &predicted) in samples.iter().zip(self.predict(thermometer, samples)) {
            self.scattered.add(sample.temperature.into(), predicted.into());
        }
    }

    fn predict<'a>(&self, thermometer: &'a mut Thermometer, samples: &[Sample]) -> &'a [f32] {
        thermometer.read(&samples.iter().map(|sample| sample.query(self.energy)).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_match_a_case_worked_by_hand() {
        // The truth's squares about its mean sum to 14, and the errors' to 5.
        let errors = Errors::of(&[[0.0, 1e9 + 1.0, 1e9 + 2.0], [1.0, 1e9 + 2.0, 1e9], [2.0, 1e9 + 6.0, 1e9 + 6.0]]);
        assert_eq!(
            (errors.r2(), errors.rms(), errors.worst),
            (Some(1.0 - 5.0 / 14.0), Some((5.0_f64 / 3.0).sqrt()), 2.0)
        );
        assert_eq!(Errors::of(&[[0.0, 7.0, 7.0], [1.0, 7.0, 8.0]]).r2(), None);
        assert_eq!((Errors::default().r2(), Errors::default().rms()), (None, None));
    }
}
