//! The doubt that a few rows leave about the top level's hyperparameters.
//!
//! The best-fitting ones claim too much. Others are drawn from their posterior, and the intervals are widened towards
//! holding 95% of what those predict. One factor carries this to core, where an ensemble would be too slow.

use std::slice;

use faer::{ColRef, Mat};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::covariance::{self, Embedding, Sites};
use super::design::sobol;
use super::kernel::{Layer, prior_variance};
use super::likelihood::Likelihood;
use super::linear;
use super::normal::{self, Z95};
use super::observations::{Belief, Sample};
use super::parameters::{Parameter, Slot};
use crate::{Error, Result};

/// Beyond this many top-level rows the doubt adds little, and costs much to find.
const MOST_ROWS: usize = 100;
/// How many points the intervals are compared at.
const PROBES: usize = 48;
/// The broad priors overstate the doubt once rows are left over to check the trend, so the factor is raised to this.
/// Trials on the test problems chose it.
const TEMPERING: f64 = 0.88;

/// The factor, 1 or more, on the top level's standard deviation. `parameters` are those of its layer.
pub fn widening(all: &Sample, layers: &[Layer], parameters: &[Parameter], random: &mut ChaCha8Rng) -> Result<f64> {
    let (top, inputs) = (layers.len() - 1, all.sites.inputs);
    let rows = all.alone(top, usize::MAX);
    let count = rows.values.len();
    if !(1..=MOST_ROWS).contains(&count) {
        return Ok(1.0);
    }
    let points = sobol(PROBES, &vec![[0.0, 1.0]; inputs], random.random()).concat();
    let below = all.belief_below(layers, top, [&rows.sites.points[..], &points].concat())?;
    let evidence = Evidence { rows, probes: Sites { inputs, points, levels: vec![0; PROBES] }, below };
    let factor = evidence.widening(&layers[top], parameters, random)?.max(1.0);
    Ok(if count > layers[top].axes().len() + 2 { factor.powf(TEMPERING) } else { factor })
}

/// One level's rows, the probes, and what the levels below say of both.
struct Evidence {
    rows: Sample,
    probes: Sites,
    /// At the rows, then the probes.
    below: Option<Belief>,
}

impl Evidence {
    /// The factor at which the intervals of `best` hold 95% of the draws' predictions.
    fn widening(mut self, best: &Layer, parameters: &[Parameter], random: &mut ChaCha8Rng) -> Result<f64> {
        let claims = self.predict(best)?;
        // ρ is integrated out: as a normal about 1 it adds τ² m mᵀ to what comes from below.
        let is_fitted = parameters.iter().any(|own| own.slot == Slot::Rho);
        let tau = if is_fitted { (best.rho - 1.0).abs().max(1.0) } else { 0.0 };
        if let Some(Belief { mean, covariance }) = &mut self.below {
            let mean = ColRef::from_slice(mean);
            *covariance = best.rho.powi(2) * &*covariance + tau * tau * mean * mean.transpose();
        }
        let free: Vec<_> = parameters.iter().map(|own| own.alone()).filter(|own| own.slot != Slot::Rho).collect();
        let mut misses = Vec::new();
        // A draw whose covariance rounding leaves singular is passed over.
        for own in
            self.draws(Layer { rho: 1.0, ..best.clone() }, &free, random).iter().flat_map(|own| self.predict(own))
        {
            for ((mean, sd), (claim, claimed_sd)) in own.into_iter().zip(&claims) {
                misses.push((mean + sd * normal::draw(random) - claim).abs() / claimed_sd);
            }
        }
        misses.sort_by(f64::total_cmp);
        let miss = misses.get(misses.len() * 95 / 100);
        Ok(miss.ok_or_else(|| Error::Failed("no draw gave a covariance that could be factored".into()))? / Z95)
    }

    /// A Metropolis chain that moves one coordinate at a time, by steps of many sizes. Each round starts hot, so that
    /// the chain can leave a narrow mode, and gives draws once it has cooled.
    fn draws(&self, mut layer: Layer, parameters: &[Parameter], random: &mut ChaCha8Rng) -> Vec<Layer> {
        const SWEEPS: u32 = 32;
        let below = self.below.as_ref().map(|below| below.head(self.rows.values.len()));
        let mut likelihood = Likelihood::new(&self.rows, below.as_ref());
        let mut nlml = likelihood.value(slice::from_ref(&layer)).unwrap_or(f64::INFINITY);
        let (mut draws, rounds) = (Vec::new(), (64 / parameters.len()).clamp(1, 4));
        for sweep in (0..rounds).flat_map(|_| 0..SWEEPS) {
            let temperature = (2.5 - 3.0 * f64::from(sweep) / f64::from(SWEEPS)).max(1.0);
            for parameter in parameters {
                let from = parameter.get(slice::from_mut(&mut layer));
                let to = from + 3.0 * parameter.width() * 0.1f64.powf(random.random()) * normal::draw(random);
                let room = parameter.cost(from).0 - parameter.cost(to).0 - random.random::<f64>().ln();
                if (parameter.bounds[0]..=parameter.bounds[1]).contains(&to) {
                    parameter.set(slice::from_mut(&mut layer), to);
                    match likelihood.value(slice::from_ref(&layer)) {
                        Some(value) if value < nlml + temperature * room => nlml = value,
                        _ => parameter.set(slice::from_mut(&mut layer), from),
                    }
                }
            }
            if 8 * sweep >= 5 * SWEEPS {
                draws.push(layer.clone());
            }
        }
        draws
    }

    /// The mean and standard deviation at each probe.
    fn predict(&self, layer: &Layer) -> Result<Vec<(f64, f64)>> {
        let layer = &layer.with_ripple();
        let (layers, count) = (slice::from_ref(layer), self.rows.values.len());
        let mut factor = covariance::observed(layers, &self.rows.sites);
        let [rows, probes] = [&self.rows.sites, &self.probes].map(|sites| Embedding::new(layers, sites));
        let mut cross: Mat<f64> = covariance::between(layers, &rows, &probes);
        let (mut means, mut variances) = (vec![0.0; count + PROBES], vec![0.0; count + PROBES]);
        if let Some(Belief { mean, covariance }) = &self.below {
            factor += layer.rho.powi(2) * covariance.get(..count, ..count);
            cross += layer.rho.powi(2) * covariance.get(..count, count..);
            means = mean.iter().map(|mean| layer.rho * mean).collect();
            variances = covariance.diagonal().column_vector().iter().map(|own| layer.rho.powi(2) * own).collect();
        }
        linear::factor(factor.as_mut())?;
        let mut residuals = Mat::from_fn(count, 1, |row, _| self.rows.values[row] - means[row]);
        linear::whiten(factor.as_ref(), residuals.as_mut());
        linear::whiten(factor.as_ref(), cross.as_mut());
        let at = |probe: usize| {
            let whitened = cross.col_as_slice(probe);
            let prior = prior_variance(layers, 0, self.probes.point(probe)) + variances[count + probe];
            let variance = (prior - linear::dot(whitened, whitened)).max(layer.nugget());
            (means[count + probe] + linear::dot(whitened, residuals.col_as_slice(0)), variance.sqrt())
        };
        Ok((0..PROBES).map(at).collect())
    }
}
