//! Diffusion along one axis between faces, by the method of images.

use std::f64::consts::PI;

/// Images further than `√(FAR spread)` from the solid add less than e⁻¹⁸ of their peak.
const FAR: f64 = 18.0;
/// Past `EVEN period²` of spread, a row of images is level to `2 exp(-π² EVEN)`, or 4e-8.
const EVEN: f64 = 1.8;

/// The faces that bound one axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    /// None.
    Open,
    /// Two insulated faces, with sources anywhere between them.
    Ends { first: f64, last: f64 },
    /// A face `reach` away on either side of a source at 0, insulated or held at no rise.
    Slab { reach: f64, fixed: bool },
}

/// `height exp(-sharpness (x - centre)²)`.
#[derive(Clone, Copy)]
pub struct Bell {
    pub height: f64,
    pub centre: f64,
    pub sharpness: f64,
}

impl Axis {
    /// Where the solid starts and ends, m. A slab is even, so its half from 0 is enough.
    pub fn bounds(&self) -> [f64; 2] {
        match *self {
            Self::Open => [f64::NEG_INFINITY, f64::INFINITY],
            Self::Ends { first, last } => [first, last],
            Self::Slab { reach, .. } => [0.0, reach],
        }
    }

    /// Visits the bells whose sum is the density, per metre, of a unit of heat that was laid at
    /// `centre` and whose variance would be `spread / 2` in the open.
    #[inline]
    pub fn images(&self, centre: f64, spread: f64, mut visit: impl FnMut(Bell)) {
        let sharpness = 1.0 / spread;
        let height = (sharpness / PI).sqrt();
        // Each row of images is a first centre and a sign, repeated with one period.
        let (period, rows): (f64, &[(f64, f64)]) = match *self {
            Self::Open => return visit(Bell { height, centre, sharpness }),
            Self::Ends { first, last } => (2.0 * (last - first), &[(centre, 1.0), (2.0 * first - centre, 1.0)]),
            Self::Slab { reach, fixed: false } => (2.0 * reach, &[(0.0, 1.0)]),
            Self::Slab { reach, fixed: true } => (4.0 * reach, &[(0.0, 1.0), (2.0 * reach, -1.0)]),
        };
        if spread > EVEN * period * period {
            return visit(Bell { height: rows.iter().map(|row| row.1).sum::<f64>() / period, centre, sharpness: 0.0 });
        }
        let ([low, high], far) = (self.bounds(), (FAR * spread).sqrt());
        for &(first, sign) in rows {
            let mut centre = first + ((low - far - first) / period).ceil() * period;
            while centre <= high + far {
                visit(Bell { height: sign * height, centre, sharpness });
                centre += period;
            }
        }
    }

    /// That density at `place`, and its slope.
    #[inline]
    pub fn density(&self, centre: f64, spread: f64, place: f64) -> [f64; 2] {
        let place = if matches!(self, Self::Slab { .. }) { place.abs() } else { place };
        let mut sum = [0.0; 2];
        self.images(centre, spread, |bell| {
            let offset = place - bell.centre;
            let value =
                if offset == 0.0 { bell.height } else { bell.height * (-bell.sharpness * offset * offset).exp() };
            sum = [sum[0] + value, sum[1] - 2.0 * bell.sharpness * offset * value];
        });
        sum
    }
}
