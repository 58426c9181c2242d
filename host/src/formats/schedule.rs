//! `schedule.csv`: power and speed over time.

use std::path::Path;

use super::files;
use super::table::{self, Column, Writer, round_to_digits};
use crate::process::{Knot, Schedule};
use crate::{Error, Result};

const MOST_ROWS: usize = 5_000_000;

/// Reads a schedule. Time and speed govern, so a column of distances is not needed.
pub fn read(path: &Path) -> Result<Schedule> {
    let table = table::read(path, &["time_s", "power_w", "speed_mm_s"].map(Column::required), MOST_ROWS)?;
    let knots = table.rows.iter().map(|row| Knot { time: row[0], power: row[1], speed: row[2] / 1e3 });
    Schedule::new(knots.collect()).map_err(|error| match error {
        Error::Input { line: Some(knot), cause, .. } => table.error(knot - 1, cause),
        other => other.in_file(path),
    })
}

/// Reads a schedule that must last for a track of `duration` seconds.
pub fn read_lasting(path: &Path, duration: f64) -> Result<Schedule> {
    let schedule = read(path)?;
    let end = schedule.duration();
    if end < duration * (1.0 - 1e-9) {
        return Err(
            Error::input(format!("the schedule ends at {end} s, but the track lasts {duration} s")).in_file(path)
        );
    }
    Ok(schedule)
}

/// The file's contents. Times and powers read back to the same bits, and speeds to 14 digits.
pub fn encode(schedule: &Schedule) -> Vec<u8> {
    let names = ["time_s", "distance_mm", "power_w", "speed_mm_s"];
    let mut writer = Writer::new(Vec::new(), Path::new("schedule.csv"), names).exact();
    let rows = schedule.knots().iter().try_for_each(|knot| {
        let distance = round_to_digits(schedule.distance(knot.time) * 1e3, 11);
        writer.row(&[knot.time, distance, knot.power, round_to_digits(knot.speed * 1e3, 14)])
    });
    rows.and_then(|()| writer.finish()).expect("memory takes every write")
}

/// Writes a schedule.
pub fn write(path: &Path, schedule: &Schedule) -> Result<()> {
    files::write(path, encode(schedule))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_its_text_through_a_round_trip_and_names_bad_lines() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s.csv");
        let text = "time_s,distance_mm,power_w,speed_mm_s\n0,0,900.5,0.7\n2,2,600,1.3\n2,2,500,1\n3,3,500,1\n";
        files::write(&path, text).unwrap();
        assert_eq!(encode(&read(&path).unwrap()), text.as_bytes());
        assert!(read_lasting(&path, 4.0).unwrap_err().to_string().ends_with("ends at 3 s, but the track lasts 4 s"));
        files::write(&path, "time_s,power_w,speed_mm_s\n0,1,1\n\n2,1,1\n1,1,1\n").unwrap();
        assert!(read(&path).unwrap_err().to_string().ends_with("s.csv:5: time goes backwards"));
    }
}
