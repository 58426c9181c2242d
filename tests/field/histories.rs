//! Training on another solver's tables.

use super::{bytes, job, json, r2};
use crate::workspace::{Workspace, column};

const HEADER: &str = "energy_scale,x_mm,z_mm,time_s,temperature_k\n";

/// A hot spot that follows the first pass, from x = 8 mm at 7 mm/s, and fades after it.
fn spot(energy: f64, x: f64, z: f64, time: f64) -> f64 {
    let (lit, dark) = (time.min(6.0 / 7.0), (time - 6.0 / 7.0).max(0.0));
    let distance_squared = (x - 8.0 + 7.0 * lit).powi(2) + (z - 0.5).powi(2);
    (500.0 + 2000.0 * energy * (-dark).exp() / (1.0 + distance_squared / 2.0)).round()
}

fn rows(energy: f64) -> Vec<[f64; 5]> {
    let places = || {
        (0..13).flat_map(|column| (0..5).map(move |row| [2.0 + 0.5 * f64::from(column), 0.5 - 0.5 * f64::from(row)]))
    };
    let instant = |step: i32| {
        places().map(move |[x, z]| [energy, x, z, f64::from(step) / 64.0, spot(energy, x, z, f64::from(step) / 64.0)])
    };
    (0..100).flat_map(instant).collect()
}

fn table(rows: &[[f64; 5]]) -> String {
    rows.iter().fold(HEADER.into(), |table, row| table + &row.map(|cell| cell.to_string()).join(",") + "\n")
}

fn job_for(files: &str, samples: u32) -> String {
    let text = job(&["layers = 1", &format!("samples_per_epoch = {samples}")]);
    let (start, end) = (text.find("energy_scales").unwrap(), text.find("[field.network]").unwrap());
    format!("{}histories = {files}\n{}", &text[..start], &text[end..])
}

#[test]
fn a_closed_form_is_learnt_at_an_energy_in_no_table() {
    let folder = Workspace::new();
    folder.write("runs.csv", table(&[0.8, 0.9, 1.0, 1.2].map(rows).concat()));
    folder.write("job.toml", job_for("\"runs.csv\"", 150_000));
    // Before the front passes, 1.8 mm ahead of the beam, the layer's 13 points miss 185 instants in all.
    folder.fail(
        "field train job.toml --out field.bin",
        0,
        &["runs.csv: 740 of 26000 rows are of points not yet deposited"],
    );
    let scores = json(&folder, "field.bin.json");
    assert_eq!(scores["trained_energy_scales"].to_string(), "[0.8,0.9,1.2]");
    assert!(
        scores["r2_temperature"].as_f64().unwrap() > 0.999 && scores["r2_pool_area"].as_f64().unwrap() > 0.98,
        "{scores}"
    );

    let unseen: Vec<_> = rows(1.07).into_iter().filter(|row| row[2] <= 0.0).collect();
    folder.write("points.csv", table(&unseen));
    let predicted = column(&folder.succeed("predict field.bin --points points.csv"), "temperature_k");
    assert!(r2(&unseen.iter().map(|row| row[4]).collect::<Vec<_>>(), &predicted) > 0.999);
    // The tables stop short of the section's bottom, so that is outside the trained range.
    folder.write("points.csv", table(&[[1.0, 5.0, -2.5, 1.0, 0.0]]));
    assert_eq!(column(&folder.succeed("predict field.bin --points points.csv"), "outside_range"), [1.0]);
}

#[test]
fn the_order_files_and_units_of_rows_change_nothing() {
    let folder = Workspace::new();
    let mut all = [0.8, 1.0, 1.2].map(rows).concat();
    folder.write("runs.csv", table(&all));
    folder.write("job.toml", job_for("[\"runs.csv\"]", 1000));
    folder.succeed("field train job.toml --out plain");

    all.reverse();
    let line = |&[energy, x, z, time, kelvin]: &[f64; 5]| {
        format!("{kelvin};{};{x};{};{energy}\r\n", time * 1e3, z * 1e3).replace('.', ",")
    };
    for (name, rows) in [("a.csv", &all[..9000]), ("b.csv", &all[8000..])] {
        let header = "Temperature (K);Time (ms);x_mm;z_um;energy_scale\r\n;0;2;500;1\r\n";
        folder.write(name, header.to_owned() + &rows.iter().map(line).collect::<String>());
    }
    folder.write("job.toml", job_for("[\"a.csv\", \"b.csv\"]", 1000));
    folder.succeed("field train job.toml --out other");
    assert!(bytes(&folder, "plain") == bytes(&folder, "other"));
}

#[test]
fn tables_that_do_not_fit_the_job_are_refused() {
    let folder = Workspace::new();
    folder.write("job.toml", job_for("\"runs.csv\"", 1000));
    for (rows, phrase) in [
        ("1,5,0,1,900\n1,12,0,1,900", "runs.csv:3: x = 12 mm, z = 0 mm is outside the job's section"),
        ("1,5,0,3,900", "runs.csv:2: time_s is 3, but the job's build runs from 0 to 2.857"),
        ("1,5,0,1,25", "runs.csv:2: temperature_k is 25"),
        ("900,5,0,1,900", "runs.csv:2: energy_scale is 900"),
        ("1,2,0.5,0,900", "runs.csv: the table has no temperature of a deposited point"),
        ("1,5,0,1,900", "check_energy_scale, 1, must be one of the histories' energies, [1.0], with others"),
        ("0.9,5,0,1,900\n1,5,0,1,900\n1.1,5,0,1,900", "every temperature is 900.0 K"),
        ("0.9,5,0,1,800\n1,5,0,1,900\n1.1,5,0,1,990", "too few to keep some for validation"),
    ] {
        folder.write("runs.csv", format!("{HEADER}{rows}\n"));
        folder.fail("field train job.toml --out field.bin", 2, &[phrase]);
    }
    folder.fail("field train job.toml --out runs.csv", 2, &["runs.csv: --out would replace this input"]);
}
