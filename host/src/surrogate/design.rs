//! Where to run first.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// `count` points of which one falls in each of `count` equal slices of every range.
///
/// Coordinates are then swapped between points wherever that spreads them out, by the sum of
/// inverse distances to the eighth power.
pub fn latin_hypercube(count: usize, ranges: &[[f64; 2]], seed: u64) -> Vec<Vec<f64>> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut points = vec![Vec::with_capacity(ranges.len()); count];
    for _ in ranges {
        let mut slices: Vec<_> = (0..count).collect();
        slices.shuffle(&mut random);
        for (point, slice) in points.iter_mut().zip(slices) {
            point.push((slice as f64 + random.random::<f64>()) / count as f64);
        }
    }
    let free: Vec<_> = (0..ranges.len()).filter(|&axis| ranges[axis][0] < ranges[axis][1]).collect();
    if count > 2 && free.len() > 1 {
        spread(&mut points, &free, &mut random);
    }
    points.iter().map(|point| place(point, ranges)).collect()
}

/// The first `count` points of a scrambled Sobol' sequence over `ranges`.
pub fn sobol(count: usize, ranges: &[[f64; 2]], seed: u64) -> Vec<Vec<f64>> {
    let unit = |index: u32| -> Vec<f64> {
        (0..ranges.len() as u32).map(|axis| sobol_burley::sample(index, axis, seed as u32).into()).collect()
    };
    (0..count as u32).map(|index| place(&unit(index), ranges)).collect()
}

fn place(unit: &[f64], ranges: &[[f64; 2]]) -> Vec<f64> {
    unit.iter().zip(ranges).map(|(share, [low, high])| low + share * (high - low)).collect()
}

fn spread(points: &mut [Vec<f64>], axes: &[usize], random: &mut ChaCha8Rng) {
    const MOST_SWAPS: usize = 2000;
    let crowding = |points: &[Vec<f64>], own: usize| -> f64 {
        let square = |other: usize| axes.iter().map(|&x| (points[own][x] - points[other][x]).powi(2)).sum::<f64>();
        (0..points.len()).filter(|&other| other != own).map(|other| square(other).powi(-4)).sum()
    };
    for _ in 0..MOST_SWAPS.min(30 * points.len()) {
        let [a, b] = [(); 2].map(|()| random.random_range(0..points.len()));
        let axis = axes[random.random_range(0..axes.len())];
        let swap = |points: &mut [Vec<f64>]| (points[a][axis], points[b][axis]) = (points[b][axis], points[a][axis]);
        let before = crowding(points, a) + crowding(points, b);
        swap(points);
        if crowding(points, a) + crowding(points, b) > before {
            swap(points);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_slice_has_one_point_and_none_are_close() {
        let points = latin_hypercube(40, &[[0.0, 40.0], [100.0, 140.0], [7.0, 7.0]], 3);
        for (axis, start) in [(0, 0), (1, 100)] {
            let mut slices: Vec<_> = points.iter().map(|point| point[axis] as usize - start).collect();
            slices.sort_unstable();
            assert!(slices.into_iter().eq(0..40));
        }
        for (index, a) in points.iter().enumerate() {
            assert_eq!(a[2], 7.0);
            assert!(points[..index].iter().all(|b| (a[0] - b[0]).hypot(a[1] - b[1]) > 3.0));
        }
        assert_ne!(points, latin_hypercube(40, &[[0.0, 40.0], [100.0, 140.0], [7.0, 7.0]], 4));
    }
}
