//! The image's bytes, and its map against the trainer's.

use meltmap::formats::image::{self, Map, Recipe, Source};
use meltmap::process::goal::Limits;
use meltmap::progress::Silent;
use meltmap::surrogate::design::latin_hypercube;
use meltmap_core::table::{Axis, Bounds, Spline, Table};

use super::fixtures::{self, recipe, toolpath};

fn bytes(hex: &str) -> Vec<u8> {
    let digits: String = hex.lines().flat_map(|line| line.split('#').next().unwrap().split_whitespace()).collect();
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

/// The worked example of the format's page.
fn documented() -> Vec<u8> {
    let page = include_str!("../../docs/image-format.md");
    bytes(page.split("```hex").nth(1).unwrap().split("```").next().unwrap())
}

#[test]
fn the_documented_example_is_what_is_written() {
    let limits = Limits { slew: Some(2000.0), latency: 0.002, power_step: Some(0.5), ..Limits::default() };
    let recipe = Recipe { program: Some(Source::new("parts/a.nc", b"M3")), ..recipe(limits) };
    let path = toolpath(&[(1, 10.0, 1.0, 400.0), (1, 0.0, 0.5, 200.0)]);
    assert_eq!(recipe.part(&path, &[300.0, 600.0]).unwrap(), documented());
}

#[test]
fn a_table_has_the_documented_layout() {
    let axis = |low| Axis { low, high: 4.0, warp: [0.5, 0.25] };
    let spline = |cells, coefficients| Spline { cells, offset: -1.0, scale: 2.0, coefficients };
    let table = Table {
        axes: [0.0, 1.0, 2.0].map(axis),
        mean: spline([1, 2, 3], &[1, 2]),
        variance: spline([4, 5, 6], &[]),
        bounds: Bounds { mean: 1.0, sd: 2.0, least_size: 4.0 },
    };
    let expected = "00000000 00008040 0000003f 0000803e  0000803f 00008040 0000003f 0000803e
        00000040 00008040 0000003f 0000803e  010203 000080bf 00000040 02 0102  040506 000080bf 00000040 00
        0000803f 00000040 00008040";
    assert_eq!(postcard::to_stdvec(&table).unwrap(), bytes(expected));
}

#[test]
fn describes_where_it_came_from_and_its_flash_use() {
    let description = image::describe(&documented()).unwrap();
    assert!(description.to_string().contains(r#""job.toml", 9 bytes, CRC-32 cbf43926"#));
    assert_eq!((description.beam_on_mm, description.total_s, description.dwells), (10.0, 1.5, 1));
    let sizes: Vec<_> = description.sections.iter().map(|section| section.bytes).collect();
    assert_eq!(sizes, [documented().len() - 140, 140, 0, 0]);
    let longer = image::describe(&[documented(), vec![0]].concat()).unwrap_err();
    assert!(longer.to_string().contains("1 bytes follow its end"));
}

#[test]
fn a_name_stays_inside_its_comment() {
    let job = Source::new("a\n#error ??\\\r\u{202e}", b"");
    let bytes = Recipe { job, ..recipe(Limits::default()) }.part(&fixtures::two_layers(), &[]).unwrap();
    for text in [image::text::c_array(&bytes), image::text::rust_static(&bytes)] {
        assert_eq!(text.unwrap().lines().nth(1).unwrap(), r#"// From "a__error _____", 0 bytes, CRC-32 00000000."#);
    }
}

#[test]
fn the_table_keeps_its_stated_bounds_against_the_model() {
    let ramp = |point| (fixtures::depth(point) - 0.3).max(0.0);
    let root = |point| (fixtures::depth(point) - 0.3).max(0.0).sqrt();
    for size in [fixtures::depth, ramp, root] {
        let model = fixtures::model(size);
        let map = Map::compile(&model, "size_mm", &Silent).unwrap();
        let table = map.table();
        assert!(table.bounds.mean <= 1e-6 && table.bounds.sd <= 1e-6, "{:?}", table.bounds);
        let points = latin_hypercube(500, model.ranges(), 2);
        for (point, exact) in points.iter().zip(model.predict(0, &points.concat())) {
            let estimate = table.estimate([point[0], point[1] * 1e-3, point[2]].map(|input| input as f32));
            let [mean, sd] = [exact.mean, exact.sd].map(|size| (size * 1e-3) as f32);
            if mean >= table.bounds.least_size {
                assert!((estimate.mean - mean).abs() <= table.bounds.mean, "{point:?}");
                assert!((sd..=1.5 * sd + table.bounds.sd).contains(&estimate.sd), "{point:?}");
            }
        }
    }
}
