//! The posterior's coefficients, read in place, and their evaluation. `docs/surrogate.md` gives their bytes.
//!
//! With `k` the prior covariance of a point with the rows, the mean is `kᵀα` and the variance is
//! `prior - |L⁻¹k|²`. That difference can be 1e-12 of the prior, which `f32` loses altogether.

use serde::{Deserialize, Serialize};

use super::fixed::{self, COORDINATE_BITS, SHARE_BITS, Word};
use super::{Blend, Link, is_within, kernel};

/// One output of a trained model. Each field of bytes is an array of 8-byte little-endian words.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Posterior<'a> {
    /// How the output follows from the process.
    pub link: Link,
    /// The count of training rows.
    pub rows: u16,
    /// For each value of a point, its least and greatest in training as `f64`.
    pub ranges: &'a [u8],
    /// A [`Process`] for each level, one after another.
    pub processes: &'a [u8],
    /// For each instant of the point's last value: `f64` time, centre, and scales of the mean and the standard
    /// deviation; the count of rows that inform its variance; and a share for each row, its weight in the mean.
    pub instants: &'a [u8],
    /// For each row `i` of `L⁻¹`: an exponent, then `i + 1` shares which are multiplied by 2 to that power.
    pub whitening: &'a [u8],
}

/// One level's part of the covariance: `gain × (offset + slope u·u′ + p(s) exp(-s))`, where `u` are levers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process<'a> {
    /// The coefficients of `p` as shares, from the constant up.
    pub polynomial: [i64; 5],
    /// A share.
    pub offset: i64,
    /// A share.
    pub slope: i64,
    /// What it adds to a point's prior variance, as shares: a constant, and the multiple of `u·u`.
    pub prior: [i64; 2],
    /// For each input that it depends on: its index, then `f64` bend and stretch.
    pub axes: &'a [u8],
    /// For each row: its gain as a share, its coordinate on each axis, and its lever on each as a share.
    pub sites: &'a [u8],
}

/// An output at one point, in the model's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The best estimate.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    /// Whether the point lies outside the trained ranges.
    pub outside: bool,
}

/// Words before an instant's weights.
const INSTANT_HEAD: usize = 5;

impl<'a> Posterior<'a> {
    /// The posterior in `bytes`, unless their lengths disagree with one another.
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        let (posterior, []) = postcard::take_from_bytes::<Self>(bytes).ok()? else { return None };
        let rows = u64::from(posterior.rows);
        let mut rest = posterior.processes;
        while !rest.is_empty() {
            let (axes, sites);
            (Process { axes, sites, .. }, rest) = postcard::take_from_bytes(rest).ok()?;
            if !axes.len().is_multiple_of(24) || sites.len() as u64 != rows * (8 + axes.len() as u64 / 3 * 2) {
                return None;
            }
        }
        let sound = posterior.inputs() > 0
            && posterior.ranges.len().is_multiple_of(16)
            && posterior.instant(0).is_some()
            && posterior.instants.len().checked_rem(8 * posterior.instant_words()) == Some(0)
            && posterior.whitening.len() as u64 == 4 * rows * (rows + 3);
        sound.then_some(posterior)
    }

    /// How many values a point has.
    pub fn inputs(&self) -> usize {
        self.ranges.len() / 16
    }

    /// The least length of the buffer that [`Posterior::estimate`] needs.
    pub fn scratch_length(&self) -> usize {
        usize::from(self.rows) + 2 * self.inputs()
    }

    /// The output at `point`. There is none if the point has the wrong length or is not finite, if `scratch` is too
    /// short, or if the coefficients make no sense. Time grows as the square of the rows.
    pub fn estimate(&self, point: &[f64], scratch: &mut [i64]) -> Option<Estimate> {
        if point.len() != self.inputs() || !point.iter().all(|value| value.is_finite()) {
            return None;
        }
        let (covariances, spare) = scratch.get_mut(..self.scratch_length())?.split_at_mut_checked(self.rows.into())?;
        let prior = self.covary(point, covariances, spare)?;

        let count = words(self.instants).len().checked_div(self.instant_words())?;
        let time = |index| self.instant(index).map_or(f64::NAN, |([time, ..], _)| f64::from_le_bytes(*time));
        let Blend { instants, cubic, linear } = Blend::at(*point.last()?, count, time);
        let mut known = [0; 4];
        for (known, instant) in known.iter_mut().zip(instants) {
            let ([.., count], _) = self.instant(instant)?;
            *known = u64::from_le_bytes(*count);
        }
        let (mut mean, mut variance) = (0.0, 0.0);
        let shares = cubic.iter().zip(&linear).zip(self.unexplained(prior, covariances, known)?);
        for (instant, ((cubic, linear), left)) in instants.into_iter().zip(shares) {
            let (head, weights) = self.instant(instant)?;
            let [_, centre, scale, sd_scale, _] = head.map(f64::from_le_bytes);
            let sum = fixed::dot(weights, covariances) >> SHARE_BITS;
            mean += cubic * (centre + scale * fixed::to_float(sum as i64, SHARE_BITS));
            variance += linear * sd_scale * sd_scale * fixed::to_float(left.max(0), SHARE_BITS);
        }
        let outside = point.iter().enumerate().any(|(index, x)| self.range(index).is_none_or(|r| !is_within(*x, r)));
        let (mean, sd) = (self.link.output(mean), self.link.sd(mean, libm::sqrt(variance)));
        (mean.is_finite() && sd.is_finite()).then_some(Estimate { mean, sd, outside })
    }

    /// Finds `k` and returns the point's prior variance, all as shares.
    fn covary(&self, point: &[f64], covariances: &mut [i64], spare: &mut [i64]) -> Option<i64> {
        covariances.fill(0);
        let (mut rest, mut prior) = (self.processes, 0_i64);
        while !rest.is_empty() {
            let process: Process<'_>;
            (process, rest) = postcard::take_from_bytes(rest).ok()?;
            let axes = words(process.axes).as_chunks().0;
            let (coordinates, levers) = spare.get_mut(..2 * axes.len())?.split_at_mut_checked(axes.len())?;
            prior = prior.wrapping_add(process.prior[0]);
            for ((coordinate, lever), [input, bend, stretch]) in coordinates.iter_mut().zip(&mut *levers).zip(axes) {
                let input = u64::from_le_bytes(*input) as usize;
                let x = kernel::unit(*point.get(input)?, self.range(input)?);
                let warped = f64::from_le_bytes(*stretch) * kernel::warp(x, f64::from_le_bytes(*bend));
                *coordinate = fixed::from_float(warped, COORDINATE_BITS);
                let own = fixed::from_float(kernel::lever(x), SHARE_BITS);
                prior = prior.wrapping_add(fixed::times(fixed::times(own, own), process.prior[1]));
                *lever = fixed::times(own, process.slope);
            }
            let mut sites = words(process.sites);
            for covariance in covariances.iter_mut() {
                let (gain, site) = sites.split_off(..2 * axes.len() + 1)?.split_first()?;
                let (gain, (site, site_levers)) = (i64::from_le_bytes(*gain), site.split_at_checked(axes.len())?);
                if gain != 0 {
                    let trend = process.offset.wrapping_add((fixed::dot(site_levers, levers) >> SHARE_BITS) as i64);
                    let own = fixed::correlation(&process.polynomial, site, coordinates).wrapping_add(trend);
                    *covariance = covariance.wrapping_add(fixed::times(own, gain));
                }
            }
        }
        Some(prior)
    }

    /// What is left of the prior variance by each of these counts of first rows.
    fn unexplained(&self, prior: i64, covariances: &[i64], counts: [u64; 4]) -> Option<[i64; 4]> {
        let (mut lefts, mut rest) = ([prior; 4], words(self.whitening));
        for row in 0..covariances.len() {
            let (exponent, shares) = rest.split_off(..row + 2)?.split_first()?;
            let shift = SHARE_BITS.wrapping_sub(u64::from_le_bytes(*exponent) as u32);
            let whitened = fixed::dot(shares, covariances).wrapping_shr(shift) as i64;
            let explained = fixed::times(whitened, whitened);
            for (left, _) in lefts.iter_mut().zip(counts).filter(|(_, count)| (row as u64) < *count) {
                *left = left.wrapping_sub(explained);
            }
        }
        Some(lefts)
    }

    fn range(&self, input: usize) -> Option<[f64; 2]> {
        Some(words(self.ranges).as_chunks().0.get(input)?.map(f64::from_le_bytes))
    }

    fn instant_words(&self) -> usize {
        INSTANT_HEAD + usize::from(self.rows)
    }

    fn instant(&self, index: usize) -> Option<(&'a [Word; INSTANT_HEAD], &'a [Word])> {
        let from = words(self.instants).get(index.checked_mul(self.instant_words())?..)?;
        from.get(..self.instant_words())?.split_first_chunk()
    }
}

fn words(bytes: &[u8]) -> &[Word] {
    bytes.as_chunks().0
}
