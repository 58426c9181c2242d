//! `meltmap export`.

use std::path::PathBuf;

use crate::progress::Progress;
use crate::workflow::export::{self, Fitting, Spelling};
use crate::{Error, Result};

/// Write a verified plan in the form that a machine takes
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  meltmap export out --format ihex --base 0x08020000 --flash-budget 32K --out plan.hex"
)]
pub struct Arguments {
    /// A folder that `run` or `plan` wrote
    #[arg(value_name = "DIR")]
    plan: PathBuf,
    /// What to write
    #[arg(long, ignore_case = true)]
    format: Format,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// For ihex, the flash address of the image's first byte, such as 0x08020000
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    base: Option<u32>,
    /// Leave out the exact posterior, which the control step does not read
    #[arg(long)]
    real_time: bool,
    /// The most that the image may take, such as 30000 or 32K (K is 1,024 and M is 1,024 K)
    #[arg(long, value_name = "BYTES", value_parser = size)]
    flash_budget: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The controller image
    Bin,
    /// The image as Intel HEX
    Ihex,
    /// The image as a C array
    C,
    /// The image as a Rust static
    Rust,
    /// Netfabb laser vectors
    Lsr,
}

fn address(text: &str) -> std::result::Result<u32, &'static str> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if text.len() > 1 && text.starts_with('0') => return Err("write 0x before a hexadecimal address"),
        None => text.parse().ok(),
    }
    .ok_or("it must be a 32-bit address, in decimal or with 0x before it")
}

fn size(text: &str) -> std::result::Result<usize, &'static str> {
    let text = text.to_ascii_uppercase();
    let number = text.trim_end_matches(['K', 'M', 'I', 'B']);
    let unit = match &text[number.len()..] {
        "" | "B" => Some(1),
        "K" | "KB" | "KIB" => Some(1 << 10),
        "M" | "MB" | "MIB" => Some(1 << 20),
        _ => None,
    };
    let plain = address(&text).ok().map(|bytes| bytes as usize);
    plain
        .or_else(|| (address(number).ok()? as usize).checked_mul(unit?))
        .ok_or("it must be a whole number of bytes, K or M")
}

impl Arguments {
    pub fn execute(self, progress: &dyn Progress) -> Result<()> {
        let fitting = Fitting { real_time: self.real_time, flash_budget: self.flash_budget };
        let spelling = match (self.format, self.base) {
            (Format::Ihex, Some(base)) => Spelling::IntelHex { base },
            // Address 0 would overwrite the vector table of most boards.
            (Format::Ihex, None) => return Err(Error::input("ihex needs --base, the image's address in flash")),
            (_, Some(_)) => return Err(Error::input("--base is for --format ihex alone")),
            (Format::Bin, None) => Spelling::Binary,
            (Format::C, None) => Spelling::C,
            (Format::Rust, None) => Spelling::Rust,
            (Format::Lsr, None) if fitting == Fitting::default() => return export::vectors(&self.plan, &self.out),
            (Format::Lsr, None) => return Err(Error::input("--real-time and --flash-budget are for images, not lsr")),
        };
        export::image(&self.plan, spelling, fitting, &self.out, progress)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_and_sizes_are_read_as_engineers_write_them() {
        assert_eq!(["0x0802_0000", "0X8020000", "134348800"].map(address), [Ok(0x0802_0000); 3]);
        assert!(["08020000", "8020000h", "0x100000000", "-1", ""].map(address).iter().all(|found| found.is_err()));
        assert_eq!(["32768", "32K", "32 kB", "32KiB", "0x8000"].map(size), [Ok(32_768); 5]);
        assert_eq!(["1M", "0x1B"].map(size), [Ok(1 << 20), Ok(27)]);
        assert!(["1.5K", "K", "32G"].map(size).iter().all(|found| found.is_err()));
    }
}
