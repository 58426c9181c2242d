//! How well the forward map predicts runs that it has not seen.

use std::f64::consts::SQRT_2;

use super::page::Section;
use super::plot::{Chart, span};
use super::wording::Quantity;
use crate::surrogate::{HeldOut, Model};

/// Standard deviations from the middle of a 95% interval to its end.
const Z95: f64 = 1.959_963_984_540_054;

pub fn section(model: &Model) -> Option<Section> {
    let mut charts = Vec::new();
    let mut text =
        "Each run of the top fidelity is predicted from all the others, with the same hyperparameters.".to_owned();
    let mut coverage = Chart::new("Coverage", "Stated interval (%)", "Held-out values inside it (%)");
    for (index, output) in model.dataset().outputs.iter().enumerate() {
        let (validation, quantity) = (model.leave_one_out(index), Quantity::of(&output.name));
        let rows = &validation.rows;
        if rows.is_empty() {
            continue;
        }
        let (title, rmse, inside) = (quantity.title(), quantity.amount(validation.rmse), 100.0 * validation.coverage);
        text += &format!(" {title}: RMSE {rmse}, with {inside:.0}% of {} values inside the 95% interval.", rows.len());
        let ends = span(rows.iter().map(|row| row.observed));
        let parity =
            Chart::new(format!("{title}, held out"), quantity.with_unit("Observed"), quantity.with_unit("Predicted"))
                .dashed("", ends.map(|end| [end; 2]))
                .intervals(
                    "Mean and 95% interval",
                    rows.iter().map(|row| [row.observed, row.prediction.low, row.prediction.high]),
                )
                .points("Mean and 95% interval", rows.iter().map(|row| [row.observed, row.prediction.mean]));
        charts.push(parity);

        let mut levels: Vec<f64> = rows.iter().map(narrowest_interval).collect();
        levels.sort_by(f64::total_cmp);
        let inside = |level: f64| 100.0 * levels.partition_point(|&needed| needed <= level) as f64 / rows.len() as f64;
        coverage = coverage.line(&title, (0..100).map(f64::from).map(|level| [level, inside(level)]));
    }
    charts.first()?;
    charts.push(coverage.dashed("Ideal", [[0.0; 2], [100.0; 2]]));
    Some(Section { title: "Held-out runs", text, slider: None, charts })
}

/// The probability, in percent, of the narrowest central interval that holds the observed value.
fn narrowest_interval(row: &HeldOut) -> f64 {
    let miss = row.observed - row.prediction.mean;
    let reach = if miss > 0.0 { row.prediction.high } else { row.prediction.low } - row.prediction.mean;
    if miss == 0.0 { 0.0 } else { 100.0 * libm::erf(Z95 * (miss / reach).abs() / SQRT_2) }
}
