//! An image spelt as text for a programmer or a compiler.

use std::fmt::Write;

use ihex::Record;

use crate::{Error, Result};

/// Intel HEX that places `image` at the address `base`.
pub fn intel_hex(image: &[u8], base: u32) -> Result<String> {
    if u64::from(base) + image.len() as u64 > 1 << 32 {
        let cause = format!("{} bytes at {base:#x} run past the last 32-bit address", image.len());
        return Err(Error::input(cause));
    }
    let mut records = Vec::new();
    let (mut address, mut rest) = (base, image);
    while !rest.is_empty() {
        if address == base || address % 0x1_0000 == 0 {
            records.push(Record::ExtendedLinearAddress((address >> 16) as u16));
        }
        // Lines end on multiples of 16, so none crosses into the next 64 KiB.
        let (line, after) = rest.split_at(rest.len().min(16 - address as usize % 16));
        records.push(Record::Data { offset: address as u16, value: line.to_vec() });
        (address, rest) = (address.wrapping_add(line.len() as u32), after);
    }
    records.push(Record::EndOfFile);
    ihex::create_object_file_representation(&records).map_err(|error| Error::Failed(error.to_string()))
}

/// A C source file that defines `meltmap_image` and `meltmap_image_length`.
pub fn c_array(image: &[u8]) -> Result<String> {
    Ok(format!(
        "{}#include <stddef.h>\n#include <stdint.h>\n\n\
         extern const uint8_t meltmap_image[];\nextern const size_t meltmap_image_length;\n\n\
         const uint8_t meltmap_image[] = {{\n{}}};\nconst size_t meltmap_image_length = sizeof meltmap_image;\n",
        heading(image)?,
        rows(image)
    ))
}

/// A Rust source file that defines `MELTMAP_IMAGE`.
pub fn rust_static(image: &[u8]) -> Result<String> {
    Ok(format!(
        "{}/// A controller image, for `meltmap_core::image::Image::open`.\n\
         pub static MELTMAP_IMAGE: [u8; {}] = [\n{}];\n",
        heading(image)?,
        image.len(),
        rows(image)
    ))
}

/// A comment that names the sources. A name keeps only characters that can do nothing in a comment.
fn heading(image: &[u8]) -> Result<String> {
    let description = super::describe(image)?;
    let mut heading = String::from("// A controller image, written by `meltmap export`.\n");
    for mut source in [Some(description.job), description.program].into_iter().flatten() {
        source.name = source.name.replace(|c: char| !c.is_ascii_alphanumeric() && !" .-_+".contains(c), "_");
        let _ = writeln!(heading, "// From {source}.");
    }
    Ok(heading + "\n")
}

fn rows(image: &[u8]) -> String {
    let mut text = String::with_capacity(image.len() * 7);
    for row in image.chunks(16) {
        text.push_str("   ");
        for byte in row {
            let _ = write!(text, " {byte:#04x},");
        }
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hex_lines_stop_at_a_64_kib_boundary() {
        let expected = ":020000040800F2\n:02FFFE000102FE\n:020000040801F1\n:0100000003FC\n:00000001FF\n";
        assert_eq!(intel_hex(&[1, 2, 3], 0x0800_fffe).unwrap(), expected);
    }

    #[test]
    fn hex_may_end_at_the_last_address_but_not_pass_it() {
        assert!(intel_hex(&[1, 2], 0xffff_fffe).is_ok());
        assert!(intel_hex(&[1, 2, 3], 0xffff_fffe).is_err());
    }
}
