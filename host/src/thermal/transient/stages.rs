//! Long stable explicit steps: the second-order Runge-Kutta-Legendre method of Meyer, Balsara and
//! Aslam (2014). `s` stages cover `(s² + s - 2) / 4` of forward Euler's longest steps.
//!
//! The recurrence runs on a weighted sum `W` of past potentials and not on the energy, so that stage
//! `j` is `E₀ + Δt ∇²Wⱼ + elapsed · supply + tilted · tilt`. The last `W` is the step's mean potential:
//! every face's flux follows from it, and energy is conserved to rounding.

/// `Wⱼ = last · Wⱼ₋₁ + before · Wⱼ₋₂ + newest · uⱼ₋₁ + first · u₀`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stage {
    pub last: f32,
    pub before: f32,
    pub newest: f32,
    pub first: f32,
    /// What `W` is for a potential of 1: the share of the step that the stage has reached.
    pub elapsed: f32,
    /// What `W` is for a potential that rises from -½ to ½ over the step.
    pub tilted: f32,
}

/// The share of the stability interval that is used. At its very end nothing is damped.
const SAFETY: f64 = 0.97;

/// How many of forward Euler's longest steps `count` stages cover.
pub fn reach(count: usize) -> f64 {
    SAFETY * (count * count + count - 2) as f64 / 4.0
}

/// The fewest stages for a step `ratio` times forward Euler's longest.
pub fn stages(ratio: f64) -> Vec<Stage> {
    let count = (((9.0 + 16.0 * ratio / SAFETY).sqrt() - 1.0) / 2.0 - 1e-9).ceil().max(2.0) as usize;
    let unit = 4.0 / (count * count + count - 2) as f64;
    let b = |j: usize| if j < 2 { 1.0 / 3.0 } else { (j * j + j - 2) as f64 / (2 * j * (j + 1)) as f64 };
    let (mut elapsed, mut tilted) = ([0.0; 2], [0.0; 2]);
    let stage = |j: usize| {
        let (last, before, newest, first) = if j == 1 {
            (0.0, 0.0, 0.0, unit / 3.0)
        } else {
            let last = (2 * j - 1) as f64 / j as f64 * b(j) / b(j - 1);
            (last, -((j - 1) as f64) / j as f64 * b(j) / b(j - 2), last * unit, (b(j - 1) - 1.0) * last * unit)
        };
        tilted = [last * tilted[0] + before * tilted[1] + newest * (elapsed[0] - 0.5) - 0.5 * first, tilted[0]];
        elapsed = [last * elapsed[0] + before * elapsed[1] + newest + first, elapsed[0]];
        let [last, before, newest, first, elapsed, tilted] =
            [last, before, newest, first, elapsed[0], tilted[0]].map(|value| value as f32);
        Stage { last, before, newest, first, elapsed, tilted }
    };
    (1..=count).map(stage).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One step of `y' = z y` from 1.
    fn amplification(stages: &[Stage], z: f32) -> f32 {
        let (mut y, mut w) = (1.0, [0.0; 2]);
        for stage in stages {
            w = [stage.last * w[0] + stage.before * w[1] + stage.newest * y + stage.first, w[0]];
            y = 1.0 + z * w[0];
        }
        y
    }

    #[test]
    fn is_second_order_and_stable_over_its_reach() {
        for ratio in [0.5, 2.0, 7.0, 44.0, 300.0] {
            let stages = stages(ratio);
            assert!(reach(stages.len()) >= ratio && (stages.len() == 2 || reach(stages.len() - 1) < ratio));
            assert!((amplification(&stages, -0.05) - (-0.05f32).exp()).abs() < 0.05f32.powi(3) / 4.0);
            assert!((1..=200).all(|i| amplification(&stages, -(ratio as f32) * i as f32 / 100.0).abs() < 1.0));
            let end = stages[stages.len() - 1];
            assert!((end.elapsed - 1.0).abs() < 1e-6 && end.tilted.abs() < 1e-6);
        }
    }
}
