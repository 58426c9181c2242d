//! What the page says and draws.

use meltmap::report::plot::{Chart, Colours, Grid};

use super::samples::{self, MARKUP};

#[track_caller]
fn assert_in_order(page: &str, phrases: &[&str]) {
    phrases.iter().fold(page, |rest, phrase| rest.split_once(phrase).unwrap_or_else(|| panic!("no {phrase:?}")).1);
}

#[test]
fn a_track_opens_with_the_verdict_of_its_summary() {
    let (page, summary) = samples::track();
    let shown = page.split_once("<dt>Largest error</dt><dd>").unwrap().1.split_once(" mm").unwrap().0;
    let largest = summary["verified"]["max_error_mm"].as_f64().unwrap();
    assert!((shown.parse::<f64>().unwrap() / largest - 1.0).abs() < 0.05, "{shown} is not {largest}");
    let verdict = ["<h1>Target met", "1 mm ± 0.01 mm deep", "inside the tolerance", "CMSX-4", "absorptivity 0.35"];
    let sections = ["Forward map", "Depth: uncertainty", "Depth of 1 mm", "Coverage", "Replayed depth", "flash"];
    assert_in_order(&page, &[&verdict[..], &sections].concat());
    assert!(!page.contains("NaN") && !page.contains("<img"));
}

#[test]
fn a_missed_target_says_by_how_much_and_names_stay_text() {
    let page = samples::tube(3, 120);
    let verdict = ["<h1>Target not met", "0.09 mm outside the tolerance", "layer 2 is too deep", "No controller image"];
    assert_in_order(&page, &[&verdict[..], &["0.177 mm", "Original program", "<output>layer 2</output>"]].concat());
    assert!(!page.contains("<img") && !page.contains("<b>") && !page.contains("NaN"));
    assert_eq!(page.matches("onerror=alert(1)").count(), 7);
    assert!(!Chart::new(MARKUP, MARKUP, MARKUP).line(MARKUP, [[0.0; 2]]).svg().contains("<img"));
}

#[test]
fn a_large_part_makes_a_small_page_that_keeps_its_worst_layer() {
    let page = samples::tube(300, 500);
    assert!(page.len() < 4_000_000, "{} bytes", page.len());
    assert_in_order(&page, &["Of 300 layers, 100 are shown", "<output>layer 2</output>"]);
}

#[test]
fn marks_stand_at_their_ticks() {
    let grid = Grid::sample([0.0, 1000.0], [0.0, 3.0], 11, |x, _| x / 500.0);
    let chart = Chart::new("", "", "").colours(Colours::values("", [0.0, 2.0])).map(grid.clone());
    let svg = chart.contour("", grid, 1.2).points("", [[400.0, 2.0]]).svg();
    let tick = |text: &str, coordinate: &str| {
        let element = svg[..svg.find(&format!(">{text}</text>")).unwrap()].rsplit_once('<').unwrap().1;
        element.split_once(&format!(" {coordinate}=\"")).unwrap().1.split_once('"').unwrap().0.to_owned()
    };
    assert!(svg.contains(&format!("M{} 112h0", tick("400", "x"))), "{svg}");
    let contour = svg.split("<path d=\"").find(|path| path.contains("stroke-width=\"1.7\"")).unwrap();
    assert!(contour.starts_with(&format!("M{} ", tick("600", "x"))), "{contour}");
}
