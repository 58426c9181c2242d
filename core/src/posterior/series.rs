//! Interpolation between the instants of a series.

use nalgebra::{Matrix4x2, Vector2, Vector3, Vector4};

/// How the instants around one time share in the value there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Blend {
    /// Four instants in order. Past the series' ends they repeat the end, and have no weight.
    pub instants: [usize; 4],
    /// Weights of the mean: a cubic through the middle two, whose slope is continuous.
    pub cubic: Vector4<f64>,
    /// Weights of the variance: a line through the middle two, which cannot go negative.
    pub linear: Vector4<f64>,
}

impl Blend {
    /// The blend at `time` of `count` ascending instants. Outside them, the nearest one holds.
    pub fn at(time: f64, count: usize, instant: impl Fn(usize) -> f64) -> Self {
        if count < 2 {
            return Self { instants: [0; 4], cubic: Vector4::y(), linear: Vector4::y() };
        }
        let (mut before, mut after) = (0, count - 1);
        while after - before > 1 {
            let middle = before + (after - before) / 2;
            if instant(middle) <= time { before = middle } else { after = middle }
        }
        let instants = [before.saturating_sub(1), before, after, (after + 1).min(count - 1)];
        let [t0, t1, t2, t3] = instants.map(instant);
        let time = time.max(t1).min(t2);
        let share = (time - t1) / (t2 - t1);
        let linear = Vector4::new(0.0, 1.0 - share, share, 0.0);
        // The cubic fades from the parabola through the first three into that through the last three.
        let early = (before > 0).then(|| parabola(time, [t0, t1, t2]).insert_row(3, 0.0));
        let late = (after + 1 < count).then(|| parabola(time, [t1, t2, t3]).insert_row(0, 0.0));
        let cubic = match (early, late) {
            (Some(early), Some(late)) => Matrix4x2::from_columns(&[early, late]) * Vector2::new(1.0 - share, share),
            (one, other) => one.or(other).unwrap_or(linear),
        };
        Self { instants, cubic, linear }
    }
}

/// Lagrange's weights at `t`.
fn parabola(t: f64, [a, b, c]: [f64; 3]) -> Vector3<f64> {
    let weight = |own: f64, one: f64, other: f64| (t - one) * (t - other) / ((own - one) * (own - other));
    Vector3::new(weight(a, b, c), weight(b, a, c), weight(c, a, b))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIMES: [f64; 6] = [1.0, 1.5, 2.5, 4.0, 6.5, 10.0];

    fn interpolate(function: fn(f64) -> f64, time: f64) -> f64 {
        let blend = Blend::at(time, TIMES.len(), |index| TIMES[index]);
        blend.cubic.dot(&Vector4::from(blend.instants.map(|index| function(TIMES[index]))))
    }

    #[test]
    fn a_parabola_is_reproduced_and_the_ends_hold() {
        let function = |t: f64| 2.0 - t + 0.3 * t * t;
        for step in 0..120 {
            let time = 0.1 * f64::from(step);
            assert!((interpolate(function, time) - function(time.clamp(1.0, 10.0))).abs() < 1e-12);
        }
    }

    #[test]
    fn the_slope_is_continuous_at_the_instants() {
        for time in &TIMES[1..5] {
            let [before, at, after] = [-1e-6, 0.0, 1e-6].map(|step| interpolate(libm::log, time + step));
            assert!(((after - at) / (at - before) - 1.0).abs() < 1e-4);
        }
    }
}
