//! One output's values as the fit sees them: inputs from 0 to 1, and outputs standardised.

use std::collections::HashSet;
use std::ops::Range;

use faer::Mat;
use meltmap_core::posterior::Link;
use meltmap_core::posterior::kernel::unit;

use super::covariance::{self, Embedding, Sites};
use super::dataset::{Dataset, Level, Noise};
use super::fit::Method;
use super::kernel::Layer;
use super::linear;
use crate::{Error, Result};

/// Values at sites.
pub struct Sample {
    pub sites: Sites,
    pub values: Vec<f64>,
}

/// A joint normal distribution.
pub struct Belief {
    pub mean: Vec<f64>,
    pub covariance: Mat<f64>,
}

impl Belief {
    /// That of its first `count` values.
    pub fn head(&self, count: usize) -> Self {
        Self { mean: self.mean[..count].to_vec(), covariance: self.covariance.get(..count, ..count).to_owned() }
    }
}

impl Sample {
    /// Some of its rows, in the order given.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { sites: self.sites.select(rows), values: rows.iter().map(|&row| self.values[row]).collect() }
    }

    /// The first `most_rows` of each of `levels`.
    pub fn head(&self, levels: Range<usize>, most_rows: usize) -> Self {
        let rows = |level| (0..self.values.len()).filter(move |&row| self.sites.levels[row] == level).take(most_rows);
        self.select(&levels.flat_map(rows).collect::<Vec<_>>())
    }

    /// The first `most_rows` of one level, as if it were the lowest.
    pub fn alone(&self, level: usize, most_rows: usize) -> Self {
        let mut own = self.head(level..level + 1, most_rows);
        own.sites.levels.fill(0);
        own
    }

    /// What the levels beneath `level`, if there are any, say of the highest of them at `points`.
    pub fn belief_below(&self, layers: &[Layer], level: usize, points: Vec<f64>) -> Result<Option<Belief>> {
        let Some(below) = level.checked_sub(1) else { return Ok(None) };
        let (inputs, rows) = (self.sites.inputs, self.head(0..level, usize::MAX));
        rows.belief(&layers[..level], &Sites { inputs, levels: vec![below; points.len() / inputs], points }).map(Some)
    }

    /// The posterior of the true values at `sites`.
    pub fn belief(&self, layers: &[Layer], sites: &Sites) -> Result<Belief> {
        let mut factor = covariance::observed(layers, &self.sites);
        linear::factor(factor.as_mut())?;
        let asked = Embedding::new(layers, sites);
        let mut cross = covariance::between(layers, &Embedding::new(layers, &self.sites), &asked);
        let alpha = linear::solve(factor.as_ref(), &self.values);
        let mean = (0..sites.len()).map(|site| linear::dot(cross.col_as_slice(site), &alpha)).collect();
        linear::whiten(factor.as_ref(), cross.as_mut());
        Ok(Belief { mean, covariance: covariance::within(layers, &asked) - cross.transpose() * &cross })
    }
}

/// The rows that have a value of one output, sorted by level.
pub struct Observations {
    pub link: Link,
    pub sites: Sites,
    /// Each one's place in [`Dataset::rows`].
    pub rows: Vec<usize>,
    pub instants: Vec<Snapshot>,
}

/// The rows' values at one instant.
pub struct Snapshot {
    /// `(latent - centre) / scale` by each row's level, or NaN.
    pub values: Vec<f64>,
    /// The rows whose size is 0, so that their value is only an upper bound.
    pub bounded: Vec<bool>,
    pub centres: Vec<f64>,
    /// All are 0 if the output is constant.
    pub scales: Vec<f64>,
}

impl Observations {
    pub fn new(dataset: &Dataset, output: usize, link: Link, method: Method) -> Result<Self> {
        let (ranges, count, name) = (dataset.ranges(), dataset.instants(), &dataset.outputs[output].name);
        let mut sites = Sites { inputs: ranges.len(), ..Sites::default() };
        let (mut rows, mut latent, mut seen) = (Vec::new(), vec![Vec::new(); count], HashSet::new());
        for (index, (level, row)) in dataset.rows().enumerate() {
            let values = &row.outputs[output * count..][..count];
            // A row that is listed twice is one run, and no evidence that there is no noise.
            let bits: Vec<_> = row.inputs.iter().chain(values).map(|value| value.to_bits()).collect();
            if values.iter().any(|value| !value.is_nan()) && seen.insert((level, bits)) {
                rows.push(index);
                sites.levels.push(level);
                sites.points.extend(row.inputs.iter().zip(&ranges).map(|(value, range)| unit(*value, *range)));
                latent.iter_mut().zip(values).for_each(|(column, value)| column.push(link.latent(*value)));
            }
        }
        let lowest = sites.levels.partition_point(|&level| level == 0);
        if let Some(instant) = latent.iter().position(|column| present(&column[..lowest]).count() < 2) {
            let when =
                dataset.series.as_ref().map(|series| format!(" at {} {}", series.name, series.instants[instant]));
            let (level, when) = (&dataset.levels[0].name, when.unwrap_or_default());
            return Err(Error::input(format!("{level} needs at least 2 different rows with a value of {name}{when}")));
        }
        let starts: Vec<_> = (0..=dataset.levels.len()).map(|l| sites.levels.partition_point(|&own| own < l)).collect();
        let is_own = |level: &Level| !matches!(level.noise, Noise::Remainder(_));
        let units = relative_units(&latent[count - 1], &starts).into_iter().zip(&dataset.levels);
        let units: Vec<_> = units.map(|(unit, level)| is_own(level).then_some(unit)).collect();
        let snapshot = |values: Vec<f64>| Snapshot::new(values, &starts, &units, link, method);
        Ok(Self { link, sites, rows, instants: latent.into_iter().map(snapshot).collect() })
    }

    /// The standardised size of a relative change of 1 in a level's mean value, at the last instant.
    pub fn relative_size(&self, level: usize) -> f64 {
        let (last, own) = (&self.instants[self.instants.len() - 1], self.sample(self.instants.len() - 1));
        let (own, scale) = (own.alone(level, usize::MAX).values, last.scales[level]);
        let mean = last.centres[level] + scale * own.iter().sum::<f64>() / own.len().max(1) as f64;
        match self.link {
            _ if scale == 0.0 => 0.0,
            Link::Exponential => 1.0 / scale,
            Link::Root => 2.0 * mean.abs() / scale,
            Link::Identity | Link::Ramp => mean.abs() / scale,
        }
    }

    /// The rows whose value at an instant is known exactly.
    pub fn sample(&self, instant: usize) -> Sample {
        let Snapshot { values, bounded, .. } = &self.instants[instant];
        let rows: Vec<_> = (0..values.len()).filter(|&row| !values[row].is_nan() && !bounded[row]).collect();
        Sample { sites: self.sites.select(&rows), values: rows.iter().map(|&row| values[row]).collect() }
    }
}

impl Snapshot {
    /// `starts` has the first row of each level, and then the count of rows. A level without a unit is
    /// standardised as the one below it.
    fn new(mut values: Vec<f64>, starts: &[usize], units: &[Option<f64>], link: Link, method: Method) -> Self {
        let is_size = matches!(link, Link::Ramp | Link::Root);
        let bounded = values.iter().map(|value| is_size && *value == 0.0).collect();
        let (pooled_mean, pooled_sd) = moments(&values);
        let lowest_sd = moments(&values[..starts[1]]).1;
        let scale = if lowest_sd > 0.0 { lowest_sd } else { pooled_sd };
        let (mut centres, mut scales): (Vec<f64>, Vec<f64>) = Default::default();
        for (rows, unit) in starts.windows(2).zip(units) {
            let own = &mut values[rows[0]..rows[1]];
            let centre = match method {
                Method::MaximumLikelihood if units.iter().flatten().all(|unit| *unit == 1.0) => pooled_mean,
                _ if unit.is_none() || present(own).next().is_none() => centres[centres.len() - 1],
                _ => moments(own).0,
            };
            let scale = unit.map_or_else(|| scales[scales.len() - 1], |unit| unit * scale);
            own.iter_mut().for_each(|value| *value = (*value - centre) / if scale > 0.0 { scale } else { 1.0 });
            centres.push(centre);
            scales.push(scale);
        }
        Self { values, bounded, centres, scales }
    }
}

/// The size of each level's values beside the lowest's. It is 1 unless they are plainly in other
/// units, since a few rows say little about a level's spread.
fn relative_units(values: &[f64], starts: &[usize]) -> Vec<f64> {
    const PLAINLY: f64 = 5.0;
    let (base_mean, base_sd) = moments(&values[..starts[1]]);
    let unit = |rows: &[usize]| {
        let (mean, sd) = moments(&values[rows[0]..rows[1]]);
        let (spread, size) = (sd / base_sd, mean.hypot(sd) / base_mean.hypot(base_sd));
        match spread {
            _ if !(sd > 0.0 && base_sd > 0.0) => 1.0,
            _ if spread > PLAINLY => spread,
            // A few rows may all fall where the output happens to be small.
            _ if spread.max(size) * (1.0 + 16.0 / (rows[1] - rows[0]) as f64) < 1.0 / PLAINLY => spread.max(size),
            _ => 1.0,
        }
    };
    starts.windows(2).map(unit).collect()
}

fn present(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().copied().filter(|value| !value.is_nan())
}

/// The mean and standard deviation of the values that are present. Equal values give exactly 0.
fn moments(values: &[f64]) -> (f64, f64) {
    let (count, first) = (present(values).count() as f64, present(values).next().unwrap_or(f64::NAN));
    let mean = first + present(values).map(|value| value - first).sum::<f64>() / count;
    (mean, (present(values).map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}
