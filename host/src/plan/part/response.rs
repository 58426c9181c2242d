//! A forward map turned round: the power that gives a size, at a speed and a temperature ahead.

use super::coupon::Conditions;

/// Nodes in power, in speed and in temperature.
const NODES: [usize; 3] = [32, 5, 9];

/// A forward map on a grid, since the planner inverts it thousands of times.
#[derive(Clone, Debug)]
pub struct Response {
    ranges: [[f64; 2]; 3],
    /// In equal ratios, W.
    powers: Vec<f64>,
    /// For each speed and temperature, the size at each power, m. It never falls.
    curves: Vec<Vec<f64>>,
}

impl Response {
    /// `sizes` gives the size, m, at each of some conditions within `ranges`.
    pub fn new(ranges: [[f64; 2]; 3], sizes: impl FnOnce(&[Conditions]) -> Vec<f64>) -> Self {
        let share = |axis: usize, node: usize| node as f64 / (NODES[axis] - 1) as f64;
        let even = |axis: usize, node: usize| ranges[axis][0] + share(axis, node) * (ranges[axis][1] - ranges[axis][0]);
        let [least, most] = [ranges[0][0].max(0.01 * ranges[0][1]), ranges[0][1]];
        let powers: Vec<f64> = (0..NODES[0]).map(|node| least * (most / least).powf(share(0, node))).collect();
        let bases = (0..NODES[1]).flat_map(|speed| (0..NODES[2]).map(move |heat| [even(1, speed), even(2, heat)]));
        let points: Vec<_> =
            bases.flat_map(|[speed, heat]| powers.iter().map(move |&power| [power, speed, heat])).collect();
        let rising = |highest: &mut f64, size: &f64| {
            *highest = highest.max(*size);
            Some(*highest)
        };
        let curves = sizes(&points).chunks(NODES[0]).map(|sizes| sizes.iter().scan(0.0, rising).collect()).collect();
        Self { ranges, powers, curves }
    }

    /// The conditions that the map covers.
    pub fn ranges(&self) -> [[f64; 2]; 3] {
        self.ranges
    }

    /// W. Beyond the map's speeds and temperatures the nearest holds, and beyond its powers, size goes
    /// in proportion. The planner takes only steps from it, and simulates each.
    pub fn power(&self, size: f64, speed: f64, temperature: f64) -> f64 {
        let [speeds, heats] = [(1, speed), (2, temperature)].map(|(axis, value)| {
            let [low, high] = self.ranges[axis];
            let share = if high > low { ((value - low) / (high - low)).clamp(0.0, 1.0) } else { 0.0 };
            let place = share * (NODES[axis] - 1) as f64;
            let node = (place as usize).min(NODES[axis] - 2);
            [(node, 1.0 + node as f64 - place), (node + 1, place - node as f64)]
        });
        let corners =
            speeds.into_iter().flat_map(|speed| heats.map(|heat| (speed.0 * NODES[2] + heat.0, speed.1 * heat.1)));
        corners.map(|(curve, weight)| weight * self.invert(&self.curves[curve], size)).sum()
    }

    fn invert(&self, curve: &[f64], size: f64) -> f64 {
        let last = NODES[0] - 1;
        match curve.partition_point(|&reached| reached <= size) {
            0 => self.powers[0] * (0.5 + 0.5 * size / curve[0]),
            above if above > last => {
                self.powers[last] * (1.0 + (size - curve[last]) / (size + curve[last]).max(1e-12) * 2.0)
            }
            above => {
                let share = (size - curve[above - 1]) / (curve[above] - curve[above - 1]);
                self.powers[above - 1] + share * (self.powers[above] - self.powers[above - 1])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverts_a_map_and_keeps_rising_beyond_it() {
        let size = |[power, speed, heat]: Conditions| (power + heat - 500.0 * speed - 400.0).max(0.0);
        let response = Response::new([[100.0, 1000.0], [1.0, 2.0], [300.0, 900.0]], |points| {
            points.iter().copied().map(size).collect()
        });
        assert!((response.power(200.0, 1.2, 700.0) - 500.0).abs() < 1e-9);
        let powers: Vec<f64> = (0..50).map(|step| response.power(50.0 * f64::from(step), 1.0, 900.0)).collect();
        assert!(powers.is_sorted_by(|a, b| a < b) && powers[0] > 0.0, "{powers:?}");
    }
}
