//! Fields for ParaView: a `.vtu` file of boxes for each time, and a `.pvd` that lists them.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use base64::prelude::*;
use rustc_hash::FxHashMap;

use super::files;
use crate::Result;

/// VTK's code for the cell, and its corners in order, with a bit for the high end of each axis.
const HEXAHEDRON: u8 = 12;
const CORNERS: [usize; 8] = [0, 1, 3, 2, 4, 5, 7, 6];

/// A folder of fields over time.
pub struct Series {
    folder: PathBuf,
    times: Vec<f64>,
}

impl Series {
    /// Makes the folder if it is missing.
    pub fn create(folder: &Path) -> Result<Self> {
        files::create_folder(folder)?;
        Ok(Self { folder: folder.to_owned(), times: Vec::new() })
    }

    /// Writes the field at `time`: boxes by their lowest and highest corners in metres, and named
    /// values for each. The file is in millimetres, as a program is.
    pub fn add(&mut self, time: f64, boxes: &[[[f64; 3]; 2]], values: &[(&'static str, Vec<f32>)]) -> Result<()> {
        files::write(&self.folder.join(file_name(self.times.len())), unstructured_grid(boxes, values))?;
        self.times.push(time);
        Ok(())
    }

    /// Writes `field.pvd`, which ParaView opens.
    pub fn finish(self) -> Result<()> {
        let entry = |(index, time)| format!("<DataSet timestep=\"{time}\" file=\"{}\"/>\n", file_name(index));
        let entries: String = self.times.iter().enumerate().map(entry).collect();
        files::write(&self.folder.join("field.pvd"), document("Collection", &entries))
    }
}

fn file_name(index: usize) -> String {
    format!("field-{index:04}.vtu")
}

fn unstructured_grid(boxes: &[[[f64; 3]; 2]], values: &[(&str, Vec<f32>)]) -> String {
    let (mut indices, mut points, mut corners) = (FxHashMap::default(), Vec::new(), Vec::new());
    for ends in boxes {
        for corner in CORNERS {
            let point = [0, 1, 2].map(|axis| (1e3 * ends[corner >> axis & 1][axis]) as f32);
            let next = indices.len() as u32;
            let index = *indices.entry(point.map(f32::to_bits)).or_insert(next);
            points.extend(point.into_iter().filter(|_| index == next).flat_map(f32::to_le_bytes));
            corners.extend(index.to_le_bytes());
        }
    }
    let offsets = (1..=boxes.len() as u32).flat_map(|count| (8 * count).to_le_bytes());
    let mut piece =
        format!("<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n<Points>\n", indices.len(), boxes.len());
    piece += &array("points", "Float32", 3, points);
    piece += "</Points>\n<Cells>\n";
    piece += &array("connectivity", "UInt32", 1, corners);
    piece += &array("offsets", "UInt32", 1, offsets.collect());
    piece += &array("types", "UInt8", 1, vec![HEXAHEDRON; boxes.len()]);
    let _ = writeln!(piece, "</Cells>\n<CellData Scalars=\"{}\">", values.first().map_or("", |field| field.0));
    for (name, field) in values {
        piece += &array(name, "Float32", 1, field.iter().flat_map(|value| value.to_le_bytes()).collect());
    }
    document("UnstructuredGrid", &(piece + "</CellData>\n</Piece>\n"))
}

/// Binary data are their length and then themselves, in base 64.
fn array(name: &str, kind: &str, components: usize, bytes: Vec<u8>) -> String {
    let data = BASE64_STANDARD.encode([&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat());
    format!(
        "<DataArray Name=\"{name}\" type=\"{kind}\" NumberOfComponents=\"{components}\" format=\"binary\">{data}</DataArray>\n"
    )
}

fn document(kind: &str, body: &str) -> String {
    let attributes = "version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\"";
    format!("<?xml version=\"1.0\"?>\n<VTKFile type=\"{kind}\" {attributes}>\n<{kind}>\n{body}</{kind}>\n</VTKFile>\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_share_corners_and_data_follow_their_length() {
        let boxes = [[[0.0; 3], [1e-3; 3]], [[1e-3, 0.0, 0.0], [2e-3, 1e-3, 1e-3]]];
        let file = unstructured_grid(&boxes, &[("temperature_k", vec![1.0, -2.0])]);
        assert!(file.contains("NumberOfPoints=\"12\" NumberOfCells=\"2\""), "{file}");
        // 08 00 00 00 00 00 00 00, 00 00 80 3f, 00 00 00 c0.
        assert!(file.contains(">CAAAAAAAAAAAAIA/AAAAwA==<"), "{file}");
    }
}
