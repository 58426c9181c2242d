//! Any bytes as a table: finite numbers, or a refusal as bad input.
#![no_main]

use std::io::Cursor;
use std::path::Path;

use meltmap::formats::table::{Column, Reader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let columns = ["power_w", "speed_mm_s"].map(Column::required);
    let read = Reader::new(Cursor::new(bytes.to_vec()), Path::new("table.csv"), &columns);
    match read.and_then(|reader| reader.collect(10_000)) {
        Ok(table) => assert!(table.rows.iter().flatten().all(|value| value.is_finite())),
        Err(error) => assert_eq!(error.exit_status(), 2, "{error}"),
    }
});
