//! SVG path data that is no longer than the picture needs.

use std::fmt::Write;

type Point = [f64; 2];

/// Pixels. A point is dropped if the line passes this near it anyway.
const TOLERANCE: f64 = 0.1;
/// Pixels. A dense series keeps its first, lowest, highest and last point in each column this wide.
const COLUMN: f64 = 0.5;
/// Pixels. Browsers misdraw paths that run much further off the page.
const FARTHEST: f64 = 1e5;

/// Lines through points in pixels, broken wherever one is not finite.
pub fn lines(points: &[Point]) -> String {
    let mut data = String::new();
    let runs = points.split(|point| !point.iter().all(|value| value.is_finite()));
    for run in runs.filter(|run| !run.is_empty()) {
        for (index, point) in simplified(&thinned(run)).into_iter().enumerate() {
            let [x, y] = point.map(short);
            let _ = write!(data, "{}{x} {y}", if index == 0 { 'M' } else { ' ' });
        }
        // A round cap makes a dot of a line with no length.
        data += if run.len() == 1 { "h0" } else { "" };
    }
    data
}

/// A closed outline through the points that are finite.
pub fn outline(points: &[Point]) -> String {
    let finite: Vec<_> = points.iter().copied().filter(|point| point.iter().all(|value| value.is_finite())).collect();
    if finite.is_empty() { String::new() } else { lines(&finite) + "z" }
}

/// To a tenth of a pixel.
pub fn short(pixels: f64) -> f64 {
    (pixels.clamp(-FARTHEST, FARTHEST) * 10.0).round() / 10.0 + 0.0
}

fn thinned(run: &[Point]) -> Vec<Point> {
    let mut kept = Vec::new();
    for column in run.chunk_by(|a, b| (a[0] / COLUMN).floor() == (b[0] / COLUMN).floor()) {
        let by_height = |a: &usize, b: &usize| column[*a][1].total_cmp(&column[*b][1]);
        let [lowest, highest] = [(0..column.len()).min_by(by_height), (0..column.len()).max_by(by_height)];
        let mut chosen = vec![0, lowest.unwrap_or(0), highest.unwrap_or(0), column.len() - 1];
        chosen.sort_unstable();
        chosen.dedup();
        kept.extend(chosen.into_iter().map(|index| column[index]));
    }
    kept
}

/// Douglas and Peucker's method, on pieces short enough to keep its time linear.
fn simplified(points: &[Point]) -> Vec<Point> {
    const PIECE: usize = 256;
    let last = points.len() - 1;
    let mut pending: Vec<_> = (0..last).step_by(PIECE).rev().map(|from| (from, last.min(from + PIECE))).collect();
    let mut kept = vec![points[0]];
    while let Some((from, to)) = pending.pop() {
        let strays = (from + 1..to).map(|index| (distance(points[index], points[from], points[to]), index));
        match strays.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((distance, index)) if distance > TOLERANCE => pending.extend([(index, to), (from, index)]),
            _ => kept.push(points[to]),
        }
    }
    kept
}

/// From a point to a segment.
fn distance(point: Point, from: Point, to: Point) -> f64 {
    let [[x, y], [dx, dy]] = [point, to].map(|end| [end[0] - from[0], end[1] - from[1]]);
    let share = ((x * dx + y * dy) / (dx * dx + dy * dy).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    ((x - share * dx).powi(2) + (y - share * dy).powi(2)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_breaks_the_line_and_a_straight_run_keeps_its_ends() {
        let points = [[0.0, 0.0], [1.0, 1.0], [2.04, 2.0], [f64::NAN, 0.0], [5.0, 1.0]];
        assert_eq!(lines(&points), "M0 0 2 2M5 1h0");
    }

    #[test]
    fn a_dense_series_is_short_and_keeps_its_one_spike() {
        let height = |index| if index == 123_456 { 77.0 } else { f64::from(index % 3) };
        let data = lines(&(0..400_000).map(|index| [f64::from(index) / 1e3, height(index)]).collect::<Vec<_>>());
        assert!(data.len() < 30_000 && data.contains("123.5 77"), "{}", data.len());
    }
}
