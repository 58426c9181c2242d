//! The wrapping of every stored image: magic, version, length, body, CRC-32.

use core::fmt;

/// Bytes before the body: the magic, then the version and the body's length as little-endian `u32`.
pub const HEADER_BYTES: usize = 12;
/// Bytes that the envelope adds to a body.
pub const OVERHEAD_BYTES: usize = HEADER_BYTES + 4;

/// A microcontroller checks an image once, so it spares the flash that a table takes.
#[cfg(target_os = "none")]
type Crc = crc::Crc<u32, crc::NoTable>;
#[cfg(not(target_os = "none"))]
type Crc = crc::Crc<u32, crc::Table<16>>;

static CRC_32: Crc = Crc::new(&crc::CRC_32_ISO_HDLC);

/// The CRC-32 of zip, PNG and Ethernet.
pub fn checksum(bytes: &[u8]) -> u32 {
    CRC_32.checksum(bytes)
}

/// Why bytes were refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// They do not begin with the magic.
    Magic,
    /// They have this other version.
    Version(u32),
    /// They end before their stated length.
    Truncated,
    /// They do not match their CRC.
    Checksum,
    /// The CRC matches, but the contents break the format's rules.
    Malformed,
}

impl Error {
    /// In words, for firmware that does no formatting.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Magic => "it does not begin with the format's magic bytes",
            Self::Version(_) => "this release cannot read its format version",
            Self::Truncated => "it is shorter than its header says",
            Self::Checksum => "its CRC does not match, so it is damaged",
            Self::Malformed => "its contents break the format's rules",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(found) => write!(out, "it has format version {found}, which this release cannot read"),
            _ => out.write_str(self.reason()),
        }
    }
}

impl core::error::Error for Error {}

/// One version of one format.
#[derive(Clone, Copy, Debug)]
pub struct Envelope {
    /// The first four bytes.
    pub magic: [u8; 4],
    /// Any other version is refused.
    pub version: u32,
}

impl Envelope {
    /// Checks the envelope and returns its body. Whatever follows the CRC, such as erased flash, is ignored.
    pub fn open<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], Error> {
        if bytes.iter().zip(self.magic).any(|(found, expected)| *found != expected) {
            return Err(Error::Magic);
        }
        let word = |at: usize| {
            let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or(Error::Truncated)?;
            Ok(u32::from_le_bytes(*word))
        };
        let version = word(4)?;
        if version != self.version {
            return Err(Error::Version(version));
        }
        let end = (word(8)? as usize).saturating_add(HEADER_BYTES);
        if word(end)? != checksum(bytes.get(..end).ok_or(Error::Truncated)?) {
            return Err(Error::Checksum);
        }
        bytes.get(HEADER_BYTES..end).ok_or(Error::Truncated)
    }

    /// The bytes of `body`, which is under 4 GiB, in its envelope.
    pub fn seal<'a>(&self, body: &'a [u8]) -> impl Iterator<Item = u8> + use<'a> {
        let header = [self.magic, self.version.to_le_bytes(), (body.len() as u32).to_le_bytes()];
        let mut digest = CRC_32.digest();
        digest.update(header.as_flattened());
        digest.update(body);
        header.into_iter().flatten().chain(body.iter().copied()).chain(digest.finalize().to_le_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: Envelope = Envelope { magic: *b"TEST", version: 2 };
    // The CRC is from Python's zlib.crc32.
    const SEALED: &[u8] = b"TEST\x02\0\0\0\x03\0\0\0abc\x6a\x1a\xf0\x3e";

    #[test]
    fn seals_to_literal_bytes_and_opens_in_erased_flash() {
        assert!(FORMAT.seal(b"abc").eq(SEALED.iter().copied()));
        assert_eq!(FORMAT.open(&[SEALED, &[0xff; 9]].concat()), Ok(&b"abc"[..]));
    }

    #[test]
    fn says_what_is_wrong() {
        assert_eq!(FORMAT.open(&[0xff; 32]), Err(Error::Magic));
        assert_eq!(Envelope { version: 1, ..FORMAT }.open(SEALED), Err(Error::Version(2)));
        assert_eq!(FORMAT.open(&SEALED[..18]), Err(Error::Truncated));
        assert_eq!(FORMAT.open(b"TEST\x02\0\0\0\xff\xff\xff\xff"), Err(Error::Truncated));
        assert_eq!(FORMAT.open(&[&SEALED[..12], b"abd", &SEALED[15..]].concat()), Err(Error::Checksum));
    }
}
