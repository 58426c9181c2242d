//! Why a line cannot be followed, in its author's terms.

use crate::Error;
use crate::formats::program::text::quoted;

/// Why a program with a jump is refused.
pub const NO_JUMPS: &str =
    "loops, jumps and subprograms are not followed; have the post-processor write every move out";

pub fn two_words(letter: u8) -> Error {
    Error::input(format!("the line has two {} words", char::from(letter)))
}

/// For the `part` of a line that nothing has understood.
pub fn unknown(line: &[u8], part: &[u8]) -> Error {
    const JUMPS: [&str; 11] =
        ["sub", "endsub", "call", "while", "endwhile", "repeat", "endrepeat", "do", "if", "goto", "return"];
    let code = line.split(|byte| b";(".contains(byte)).next().unwrap_or(line);
    let jumps = code
        .split(|byte| !byte.is_ascii_alphabetic())
        .any(|word| JUMPS.iter().any(|jump| word.eq_ignore_ascii_case(jump.as_bytes())));
    Error::input(if jumps {
        format!("{}: {NO_JUMPS}", quoted(line))
    } else if part.starts_with(b"(") {
        "a comment opens and never closes".into()
    } else if part.starts_with(b",") {
        format!("{}: numbers in G-code need a decimal point, not a comma", quoted(line))
    } else if part.iter().any(|byte| b"#[".contains(byte)) {
        format!("{}: variables and expressions are not followed; write the number", quoted(line))
    } else {
        format!(
            "{} means nothing on this machine; check the machine's name, or list it under `ignore` in a profile",
            quoted(part)
        )
    })
}
