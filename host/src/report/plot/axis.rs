//! Ranges, round numbers for ticks, and the way from a value to a place on the page.

/// What the caller asks of an axis.
#[derive(Clone, Debug)]
pub struct Axis {
    pub label: String,
    pub fixed: Option<[f64; 2]>,
    pub logarithmic: bool,
    /// Whether it counts something, so that ticks are whole.
    pub whole: bool,
}

impl Axis {
    pub fn new(label: String) -> Self {
        Self { label, fixed: None, logarithmic: false, whole: false }
    }

    /// The value, or its logarithm.
    pub fn straighten(&self, value: f64) -> f64 {
        if self.logarithmic { libm::log10(value) } else { value }
    }

    /// Lays the axis between two places. Unless it is fixed, it spans `straightened` values and a `margin`.
    pub fn scale(&self, straightened: [f64; 2], margin: f64, ends: [f64; 2]) -> Scale<'_> {
        let [low, high] = opened(self.fixed.map_or(straightened, |range| range.map(|end| self.straighten(end))));
        let margin = if self.fixed.is_some() { 0.0 } else { margin * (high - low) };
        Scale { axis: self, range: [low - margin, high + margin], ends }
    }
}

/// An axis as it is drawn.
pub struct Scale<'a> {
    axis: &'a Axis,
    /// Straightened.
    range: [f64; 2],
    pub ends: [f64; 2],
}

impl Scale<'_> {
    pub fn place(&self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.range, self.ends);
        start + (self.axis.straighten(value) - low) / (high - low) * (end - start)
    }

    pub fn units_per_pixel(&self) -> f64 {
        (self.range[1] - self.range[0]) / (self.ends[1] - self.ends[0]).abs()
    }

    /// Widens the range about its middle.
    pub fn set_units_per_pixel(&mut self, units: f64) {
        let (middle, half) = ((self.range[0] + self.range[1]) / 2.0, units * (self.ends[1] - self.ends[0]).abs() / 2.0);
        self.range = [middle - half, middle + half];
    }

    /// Round values at least `spacing` pixels apart, each with its text.
    pub fn ticks(&self, spacing: f64) -> Vec<(f64, String)> {
        let least = self.units_per_pixel() * spacing;
        if !self.axis.logarithmic {
            return multiples(self.range, round_step(if self.axis.whole { least.max(1.0) } else { least }));
        }
        let [low, high] = self.range.map(libm::exp10);
        if high < 5.0 * low {
            return multiples([low, high], round_step(high - high / libm::exp10(least)));
        }
        let factors: &[f64] = if least < 0.3 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades = (self.range[0].floor() as i32..=self.range[1] as i32).step_by(least.ceil().max(1.0) as usize);
        let values = decades.flat_map(|decade| factors.iter().map(move |factor| factor * 10_f64.powi(decade)));
        let inside = values.filter(|value| (low * 0.999..=high * 1.001).contains(value));
        inside.map(|value| (value, text(value, value))).collect()
    }
}

/// A range that is not empty: the same one, if it was not.
pub fn opened([low, high]: [f64; 2]) -> [f64; 2] {
    if !(low.is_finite() && high.is_finite() && low <= high) {
        return [0.0, 1.0];
    }
    let half = if low == 0.0 { 1.0 } else { 0.1 * low.abs() };
    if high - low > 1e-6 * low.abs().max(1e-20) { [low, high] } else { [low - half, high + half] }
}

/// The least of 1, 2 or 5 times a power of ten that is `least` or more.
pub fn round_step(least: f64) -> f64 {
    let decade = 10_f64.powi(libm::log10(least).floor() as i32);
    decade * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= least * (1.0 - 1e-9)).unwrap_or(10.0)
}

/// The multiples of `step` in a range, each with its text.
pub fn multiples([low, high]: [f64; 2], step: f64) -> Vec<(f64, String)> {
    let counts = (low / step - 1e-6).ceil() as i64..=(high / step + 1e-6).floor() as i64;
    counts.map(|count| count as f64 * step).map(|value| (value, text(value, step))).collect()
}

/// With the digits that tell multiples of `step` apart.
fn text(value: f64, step: f64) -> String {
    let decade = |of: f64| (libm::log10(of.abs()) + 1e-9).floor() as i32;
    let text = if value == 0.0 {
        "0".into()
    } else if (-4..6).contains(&decade(value)) {
        format!("{value:.*}", (-decade(step)).max(0) as usize)
    } else {
        format!("{value:.*e}", (decade(value) - decade(step)).max(0) as usize)
    };
    text.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(range: [f64; 2], logarithmic: bool) -> String {
        let axis = Axis { label: String::new(), fixed: Some(range), logarithmic, whole: false };
        let ticks = axis.scale([0.0; 2], 0.0, [0.0, 300.0]).ticks(50.0);
        ticks.into_iter().map(|(_, text)| text).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_distinct() {
        assert_eq!(ticks([300.0, 1300.0], false), "400 600 800 1000 1200");
        assert_eq!(ticks([0.985, 1.015], false), "0.985 0.990 0.995 1.000 1.005 1.010 1.015");
        assert_eq!(ticks([-0.3, 0.3], false), "−0.3 −0.2 −0.1 0 0.1 0.2 0.3");
        assert_eq!(ticks([8.0, 8.0], false), "7.5 8.0 8.5");
        assert_eq!(ticks([1e-6, 1e-2], true), "1e−6 1e−5 0.0001 0.001 0.01");
        assert_eq!(ticks([5.0, 100.0], true), "5 10 20 50 100");
    }
}
