//! What more runs of either fidelity do for the map of the depth at 10 s.

use meltmap::Result;
use meltmap::progress::Silent;
use meltmap::report::plot::Chart;
use meltmap::surrogate::Model;

use crate::bench::{Approach, Bench, END, mean, rms};
use crate::output::Output;

const COLUMNS: &str = "low_fidelity_runs,high_fidelity_runs,rmse_mm,total_sigma_mm,coverage,share_within_0.025_mm";

/// How one size of design predicts the tests, over all the designs.
struct Accuracy {
    counts: [usize; 2],
    /// The mean of the designs' RMSE, mm.
    rmse: f64,
    /// The mean of the designs' sum of standard deviations over the tests, mm.
    total_sigma: f64,
    coverage: f64,
    /// Every absolute error, mm.
    errors: Vec<f64>,
}

impl Accuracy {
    fn measure(bench: &Bench, approach: Approach, counts: [usize; 2]) -> Result<Self> {
        let designs = bench.over_designs(|seed| {
            let model = Model::fit(bench.dataset(approach, counts, END, seed)?, &approach.options(seed), &Silent)?;
            let points: Vec<f64> = bench.tests().iter().flat_map(|test| test.inputs.clone()).collect();
            Ok(model
                .predict(0, &points)
                .into_iter()
                .zip(bench.tests().iter().map(|test| test.outputs[END]))
                .collect::<Vec<_>>())
        })?;
        let all = || designs.iter().flatten();
        Ok(Self {
            counts,
            rmse: mean(designs.iter().map(|tests| rms(tests.iter().map(|(predicted, truth)| predicted.mean - truth)))),
            total_sigma: all().map(|(predicted, _)| predicted.sd).sum::<f64>() / designs.len() as f64,
            coverage: mean(all().map(|(predicted, truth)| (predicted.low..=predicted.high).contains(truth).into())),
            errors: all().map(|(predicted, truth)| (predicted.mean - truth).abs()).collect(),
        })
    }

    fn share_within(&self, error: f64) -> f64 {
        mean(self.errors.iter().map(|own| (*own <= error).into()))
    }

    fn row(&self) -> [f64; 6] {
        let [low, high] = self.counts.map(|count| count as f64);
        [low, high, self.rmse, self.total_sigma, self.coverage, self.share_within(0.025)]
    }

    /// The outline of the histogram, with three bins a decade. The first takes all that is smaller.
    fn histogram(&self) -> impl Iterator<Item = [f64; 2]> {
        (-18..0).flat_map(|bin| {
            let [from, to] = [bin, bin + 1].map(|edge| 10f64.powf(f64::from(edge) / 3.0));
            let share = self.share_within(to) - if bin == -18 { 0.0 } else { self.share_within(from) };
            [[from, share], [to, share]]
        })
    }
}

pub fn low(bench: &Bench, out: &Output) -> Result<()> {
    let series = [5, 10, 20].map(|high| (format!("{high} high"), (0..=6).map(|ratio| [ratio * high, high]).collect()));
    study(bench, out, "adding-low", "Low-fidelity runs for each of high fidelity", |[low, high]| low / high, &series)
}

pub fn high(bench: &Bench, out: &Output) -> Result<()> {
    let series = [("80 low".into(), [20, 40, 60, 80].map(|high| [80, high]).to_vec())];
    study(bench, out, "adding-high", "High-fidelity runs", |[_, high]| high, &series)
}

/// Plots each named series of counts against `place`.
fn study(
    bench: &Bench,
    out: &Output,
    name: &str,
    label: &str,
    place: fn([usize; 2]) -> usize,
    series: &[(String, Vec<[usize; 2]>)],
) -> Result<()> {
    let mut rmse = Chart::new("Error of the depth at 10 s", label, "Mean RMSE (mm)").log_y();
    let mut sigma = Chart::new("Uncertainty over 100 test points", label, "Total σ (mm)").log_y();
    for (approach, suffix) in Approach::BOTH.into_iter().zip(["paper", "defaults"]) {
        let title = format!("Histogram of errors: {}", approach.name());
        let (mut histogram, mut rows) = (Chart::new(title, "Absolute error (mm)", "Share").log_x(), Vec::new());
        for (legend, counts) in series {
            let results: Vec<_> =
                counts.iter().map(|&own| Accuracy::measure(bench, approach, own)).collect::<Result<_>>()?;
            let legend = format!("{legend}, {}", approach.name());
            rmse = rmse.line(&legend, results.iter().map(|own| [place(own.counts) as f64, own.rmse]));
            sigma = sigma.line(&legend, results.iter().map(|own| [place(own.counts) as f64, own.total_sigma]));
            // Of several series, the ends of each are as much as one plot can show.
            for own in results.iter().step_by(if series.len() > 1 { results.len() - 1 } else { 1 }) {
                histogram = histogram.line(&format!("{} low, {} high", own.counts[0], own.counts[1]), own.histogram());
            }
            rows.extend(results.iter().map(Accuracy::row));
        }
        out.table(&format!("{name}-{suffix}"), COLUMNS, &rows)?;
        out.plot(&format!("{name}-errors-{suffix}"), &histogram)?;
    }
    out.plot(&format!("{name}-rmse"), &rmse)?;
    out.plot(&format!("{name}-sigma"), &sigma)
}
