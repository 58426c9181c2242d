//! A byte stream in which every line, the last too, ends in one line feed.

use std::io::{self, Read};

/// Bytes. A longer line is no table's.
const LONGEST_LINE: usize = 1 << 20;

/// Turns CRLF and CR into LF, so that counting line feeds gives an editor's line numbers.
pub struct Lines<R> {
    source: R,
    previous: u8,
    line_length: usize,
    /// Whether a reader has asked for more after the last line.
    pub exhausted: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self { source, previous: b'\n', line_length: 0, exhausted: false }
    }
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = 0;
        while kept == 0 && !buffer.is_empty() {
            let count = self.source.read(buffer)?;
            if count == 0 {
                self.exhausted = matches!(self.previous, b'\n' | b'\r');
                (buffer[0], self.previous) = (b'\n', b'\n');
                return Ok(usize::from(!self.exhausted));
            }
            let last = buffer[count - 1];
            kept = count;
            if self.previous == b'\r' || buffer[..count].contains(&b'\r') {
                kept = 0;
                for index in 0..count {
                    let byte = buffer[index];
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += usize::from((self.previous, byte) != (b'\r', b'\n'));
                    self.previous = byte;
                }
            }
            self.previous = last;
        }
        let after_last_feed = buffer[..kept].iter().rev().position(|&byte| byte == b'\n');
        self.line_length = after_last_feed.unwrap_or(self.line_length + kept);
        if self.line_length > LONGEST_LINE {
            return Err(io::Error::other("a line is longer than the limit of 1 MB"));
        }
        Ok(kept)
    }
}
