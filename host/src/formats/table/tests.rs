use std::io::Cursor;
use std::path::Path;

use super::*;
use crate::Result;

const POINTS: [Column; 2] = [Column::required("power_w"), Column::required("speed_mm_s")];

fn parse(bytes: impl Into<Vec<u8>>, columns: &[Column]) -> Result<Table> {
    Reader::new(Cursor::new(bytes.into()), Path::new("t.csv"), columns)?.collect(100_000)
}

#[test]
fn everyday_forms_give_the_same_rows() {
    let clean = "power_w,speed_mm_s\n1300,0.5\n400,1.125\n";
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let forms = [
        clean,
        "\u{feff}power_w,speed_mm_s\r\n1300,0.5\r\n400,1.125",
        "power_w,speed_mm_s\r1300,0.5\r400,1.125\r",
        "Trial 4; March\n;\nPower (kW);Speed [mm/min];\n1,3;30;\n;;\n0,4;67,5;\n",
        "note\tSPEED_MM_S\t power_w \n\"a\nb\"\t0,5\t1 300\nc\t1,125\t400\n",
        "Power;Speed;Note\n[kW];[mm/min];-\n1,3;30\n0,4;67,5\n",
        "power_w,speed_mm_s\nW,mm/s\n1300,0.5\n400,1.125\n",
        "of,power_w,speed_mm_s\nmean,1300,0.5\nmean,400,1.125\n",
        "# power_w,speed_mm_s\n\"1,300.0\", .5\n# checked\n4e2,1.125\n",
        "power_w,speed_mm_s\n1300,0.5\npower_w,speed_mm_s\n400,1.125\n",
    ];
    for form in forms.map(Vec::from).into_iter().chain([utf16]) {
        let shown = String::from_utf8_lossy(&form).into_owned();
        assert_eq!(parse(form, &POINTS).expect(&shown).rows, [[1300.0, 0.5], [400.0, 1.125]], "{shown}");
    }
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (table, message) in [
        (
            "title\r\n\r\npower_w,speed_mm_s\r\n\r\n1,2\r\n\r\n1,fast",
            "t.csv:7: column `speed_mm_s`: `fast` is not a number",
        ),
        ("power_w,speed_mm_s\n1,nan\n", "t.csv:2: column `speed_mm_s`: `nan` is not a finite number"),
        ("power_w,speed_mm_s\n1,\n", "t.csv:2: column `speed_mm_s`: the cell is blank"),
        ("power_w,speed_mm_s\n300,1,5\n", "t.csv:2: this row has 3 cells"),
        ("power_w;speed_mm_s\n1.300;0,5\n", "t.csv:2: column `power_w`: `1.300` could mean 1300 or 1.300"),
        ("power_w\tspeed_mm_s\n1,300\t2\n", "t.csv:2: column `power_w`: `1,300` could mean 1300 or 1.300"),
        ("power_w,speed_mm_s\nW,mm/min\n1,2\n", "t.csv:2: column `power_w`: `W` is not a number"),
        ("run,power_w,speed_mm_s\nA,1,2\nB,1,2\nTotal,2,4\n", "t.csv:4: this row, `Total`, sums up the others"),
        ("power_w,speed\n1,2\n", "t.csv:1: column `speed` has no unit"),
        ("power_w,sped_mm_s\n1,2\n", "t.csv:1: there is no column speed_mm_s; the nearest is `sped_mm_s`"),
        ("power_w,power_w,speed_mm_s\n1,2,3\n", "t.csv:1: columns 1 (`power_w`) and 2 (`power_w`) both give"),
        ("power_w,speed_mm_s,note\n1,2,\"open\n3,4,b\n", "t.csv:2: a quote opens"),
        ("power_w,speed_mm_s\n", "t.csv: the table has no rows"),
        ("", "t.csv: the table is empty"),
    ] {
        let error = parse(table, &POINTS).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn blanks_and_absent_columns_are_nan_on_request() {
    let columns = [Column::required("a").with_blanks(), Column::optional("b"), Column::required("c")];
    let table = parse("c,a\n1,\n2,3\n", &columns).unwrap();
    assert_eq!(format!("{:?}", table.rows), "[[NaN, NaN, 1.0], [3.0, NaN, 2.0]]");
    assert_eq!((table.present, table.lines), (vec![true, false, true], vec![2, 3]));
}

#[test]
fn writes_short_numbers_and_keeps_names_as_text() {
    let mut writer = Writer::new(Vec::new(), Path::new("t.csv"), ["=cmd()", "a,b", "c", "d"]);
    writer.row(&[0.1 + 0.2, 400.0, f64::NAN, -1.0 / 3e3]).unwrap();
    assert_eq!(writer.finish().unwrap(), b"'=cmd(),\"a,b\",c,d\n0.3,400,,-0.0003333333333\n");
}

#[test]
fn a_long_exact_table_reads_back_to_the_same_bits() {
    let rows: Vec<Vec<f64>> = (1..20_000).map(|i| vec![f64::from(i).sqrt(), 1.5_f64.powi(i % 900 - 450)]).collect();
    let mut writer = Writer::new(Vec::new(), Path::new("t.csv"), ["power_w", "speed_mm_s"]).exact();
    rows.iter().for_each(|row| writer.row(row).unwrap());
    let table = parse(String::from_utf8(writer.finish().unwrap()).unwrap().replace('\n', "\r\n"), &POINTS).unwrap();
    assert!(table.rows == rows && table.lines.into_iter().eq(2..=20_000));
}

#[test]
fn quick_printing_agrees_with_the_standard_library() {
    let powers = (-4..9).flat_map(|power| [1.0, 1.0 + 1e-15, 9.999_999_999_99, 2.5].map(|by| by * 10_f64.powi(power)));
    let values: Vec<f64> = powers.chain((0..50_000).map(|step| -1.1e-4 * 1.000_59_f64.powi(step))).collect();
    let mut writer = Writer::new(Vec::new(), Path::new("t.csv"), ["x"]);
    values.iter().for_each(|value| writer.row(&[*value]).unwrap());
    let text = String::from_utf8(writer.finish().unwrap()).unwrap();
    for (line, value) in text.lines().skip(1).zip(values) {
        assert_eq!(line, round_to_digits(value, 10).to_string());
    }
}
