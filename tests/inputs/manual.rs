//! The code blocks of the manual.

use std::path::Path;

/// A fenced block: the words after its opening fence, and its lines.
pub struct Block {
    pub language: String,
    pub name: String,
    pub text: String,
}

pub fn blocks(page: &Path) -> Vec<Block> {
    let text = format!("\n{}", std::fs::read_to_string(page).unwrap());
    let block = |fenced: &str| {
        let (opening, text) = fenced.split_once('\n').unwrap();
        let (language, name) = opening.split_once(' ').unwrap_or((opening, ""));
        Block { language: language.into(), name: name.into(), text: format!("{text}\n") }
    };
    text.split("\n```").skip(1).step_by(2).map(block).collect()
}

/// The file that a page of docs/ shows under this name.
pub fn file(page: &str, name: &str) -> Option<String> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page);
    blocks(&page).into_iter().find(|block| block.name == name).map(|block| block.text)
}
