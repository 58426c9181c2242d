//! Joins a controller's commands into few ramps, so that simulating them costs no more than the plan.

use std::ops::Range;

/// Ticks over which the power is linear.
#[derive(Debug, PartialEq)]
pub struct Ramp {
    pub ticks: Range<usize>,
    /// W at the start of the first tick and the end of the last.
    pub power: [f64; 2],
}

/// Ramps through powers that lie within `tolerance` of a line. They keep the energy, and never join off to on.
pub fn join(powers: &[f64], tolerance: f64) -> Vec<Ramp> {
    let mut ramps = Vec::new();
    let mut start = 0;
    while let Some(&first) = powers.get(start) {
        // The slopes, per tick, of the lines from the first power that pass near all later ones.
        let mut slopes = [f64::MIN, f64::MAX];
        let mut count = 1;
        for &power in &powers[start + 1..] {
            let slope_to = |power: f64| (power - first) / count as f64;
            let narrowed = [slopes[0].max(slope_to(power - tolerance)), slopes[1].min(slope_to(power + tolerance))];
            if (power > 0.0) != (first > 0.0) || !(narrowed[0]..=narrowed[1]).contains(&slope_to(power)) {
                break;
            }
            (slopes, count) = (narrowed, count + 1);
        }
        ramps.push(Ramp { ticks: start..start + count, power: [first, powers[start + count - 1]] });
        start += count;
    }
    ramps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_steps_and_joins_lines() {
        let ramps = join(&[0.0, 400.0, 400.0, 400.0, 300.0, 290.0, 280.04, 270.0], 0.1);
        let expected = [(0..1, [0.0; 2]), (1..4, [400.0; 2]), (4..8, [300.0, 270.0])];
        assert_eq!(ramps, expected.map(|(ticks, power)| Ramp { ticks, power }));
    }
}
