//! What a run at a point is worth, and where that is greatest.

use super::design::sobol;
use super::normal::{below, density};

/// The expected improvement on `best_miss` of the miss `|f - target|`, where `f` is normal.
///
/// With `D = -|target - mean|` and `ψ(z) = z Φ(z) + φ(z)` it is
/// `sd [ψ((D + b)/sd) - 2 ψ(D/sd) + ψ((D - b)/sd)]`. The value is modelled and not the miss, which
/// has a kink at the answer.
pub fn expected_improvement(mean: f64, sd: f64, target: f64, best_miss: f64) -> f64 {
    let gap = -(target - mean).abs();
    if sd <= 0.0 {
        return (gap + best_miss).max(0.0);
    }
    let psi = |step: f64| (gap + step) * below((gap + step) / sd) + sd * density((gap + step) / sd);
    (psi(best_miss) - 2.0 * psi(0.0) + psi(-best_miss)).max(0.0)
}

/// The logarithm of the chance that a normal value lies in a range, whose ends may be infinite.
/// It keeps its slope far into the tails, where the chance itself underflows.
pub fn log_chance_within(mean: f64, sd: f64, [low, high]: [f64; 2]) -> f64 {
    if high == f64::NEG_INFINITY {
        return f64::NEG_INFINITY;
    }
    let [from, to] = [low, high].map(|end| (end - mean) / sd.max(1e-100));
    let (far, near) = if from > 0.0 { (-to, -from) } else { (from, to) };
    if near < -30.0 { -0.5 * near * near - 10.0 } else { (below(near) - below(far)).max(1e-199).ln() }
}

/// GP-MI, the mutual-information rule of Contal, Perchet and Vayatis: `μ + √α (√(s² + γ) - √γ)`.
///
/// `γ` sums the variances at its past picks, so it explores less as it goes.
#[derive(Clone, Copy, Debug, Default)]
pub struct MutualInformation {
    gathered: f64,
}

impl MutualInformation {
    /// The score of a point whose objective has this mean and standard deviation.
    pub fn score(&self, mean: f64, sd: f64) -> f64 {
        let alpha = f64::ln(2.0 / 1e-6);
        mean + alpha.sqrt() * ((sd * sd + self.gathered).sqrt() - self.gathered.sqrt())
    }

    /// Records a pick.
    pub fn record(&mut self, sd: f64) {
        self.gathered += sd * sd;
    }
}

/// The point in `bounds` with the highest score: the best of a Sobol' sequence, and then of ever
/// smaller boxes around the best. `score` takes point after point.
pub fn maximise(bounds: &[[f64; 2]], seed: u64, score: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let free = bounds.iter().filter(|[low, high]| low < high).count().max(1);
    let (first, later) = ((256 * free).min(2048), (32 * free).min(256));
    let mut candidates = sobol(first, bounds, seed);
    let mut reach = 2.0 * (first as f64).powf(-1.0 / free as f64);
    let mut best = Vec::new();
    for round in 1.. {
        let scores = score(&candidates.concat());
        best = candidates.swap_remove((0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0));
        if reach < 1e-6 {
            break;
        }
        let near = |(x, [low, high]): (&f64, &[f64; 2])| [x - reach * (high - low), x + reach * (high - low)];
        candidates = sobol(later, &best.iter().zip(bounds).map(near).collect::<Vec<_>>(), seed.wrapping_add(round));
        for point in &mut candidates {
            point.iter_mut().zip(bounds).for_each(|(x, [low, high])| *x = x.clamp(*low, *high));
        }
        candidates.push(best.clone());
        reach *= 0.6;
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expected_improvement_matches_its_integral() {
        assert!((expected_improvement(0.3, 0.2, 0.5, 0.1) - 0.012_094_481_997_7).abs() < 1e-13);
        let gain = |z: f64| (0.4 - (1.1 + 0.3 * z - 1.0f64).abs()).max(0.0) * density(z);
        let integral: f64 = (-80_000..80_000).map(|step| 1e-4 * gain(1e-4 * f64::from(step))).sum();
        assert!((expected_improvement(1.1, 0.3, 1.0, 0.4) - integral).abs() < 1e-8);
        assert!((expected_improvement(1.1, 0.0, 1.0, 0.4) - 0.3).abs() < 1e-15);
    }

    #[test]
    fn the_chance_of_a_range_falls_all_the_way_out() {
        assert!((log_chance_within(0.0, 1.0, [-1.0, 1.0]).exp() - 0.682_689_492_137).abs() < 1e-11);
        let chances: Vec<_> =
            (0..100).map(|mean| log_chance_within(f64::from(-mean), 1.0, [0.5, f64::INFINITY])).collect();
        assert!(chances.is_sorted_by(|a, b| a > b));
    }

    #[test]
    fn mutual_information_explores_less_as_it_goes() {
        let mut rule = MutualInformation::default();
        assert!((rule.score(1.0, 0.5) - (1.0 + 0.5 * 3.809_023)).abs() < 1e-6);
        rule.record(1.2);
        assert!((rule.score(1.0, 0.5) - (1.0 + 0.1 * 3.809_023)).abs() < 1e-6);
    }

    #[test]
    fn the_peak_is_found_inside_and_on_a_bound() {
        let score = |points: &[f64]| points.chunks(3).map(|x| x[1] - (x[0] - 0.123).powi(2)).collect();
        let best = maximise(&[[0.0, 1.0], [2.0, 3.0], [5.0, 5.0]], 1, score);
        assert!((best[0] - 0.123).abs() < 1e-4 && best[1..] == [3.0, 5.0], "{best:?}");
    }
}
