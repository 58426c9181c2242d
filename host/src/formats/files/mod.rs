//! Reading files under a size limit, and writing them whole or not at all.

mod draft;
mod unnamed;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub use draft::Draft;

use crate::{Error, Result};

/// Bytes in a megabyte, for size limits.
pub const MEGABYTE: u64 = 1_000_000;

/// Opens a file that the user named.
pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| unreadable(path, &error))
}

/// The error for input that the system will not give us.
pub fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::input(format!("cannot read it: {error}")).in_file(path)
}

/// The whole of a file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = open(path)?;
    // A pipe has no length, so the limit is checked again after reading.
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.reserve_exact(length as usize + 1);
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    }
    if length.max(bytes.len() as u64) > limit {
        let megabytes = limit as f64 / MEGABYTE as f64;
        return Err(Error::input(format!("it is larger than the limit of {megabytes} MB")).in_file(path));
    }
    Ok(bytes)
}

/// The text of a file of at most `limit` bytes: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path, limit)?).0.into_owned())
}

/// Replaces a file with `bytes`. Readers see the old file or the new one, never a part.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |out| out.write_all(bytes.as_ref()))
}

/// Like [`write()`], for contents that `fill` streams.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut Draft) -> io::Result<()>) -> Result<()> {
    let mut draft = Draft::new(path)?;
    fill(&mut draft).map_err(|source| unwritable(path, source))?;
    draft.commit()
}

/// Makes a folder, and any above it that are missing.
pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(|source| unwritable(path, source))
}

/// Renames a file, replacing any that has the new name.
pub fn rename(from: &Path, to: &Path) -> Result<()> {
    std::fs::rename(from, to).map_err(|source| unwritable(to, source))
}

/// Whether two paths lead to one existing file, so that writing one would replace the other.
pub fn same_file(first: &Path, second: &Path) -> bool {
    matches!((first.canonicalize(), second.canonicalize()), (Ok(first), Ok(second)) if first == second)
}

/// The error for output that the system will not take.
pub fn unwritable(path: &Path, source: io::Error) -> Error {
    Error::Write { file: path.to_owned(), source }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("plan");
        write(&path, "old").unwrap();
        let error = write_with(&path, |out| out.write_all(b"new").and(Err(io::ErrorKind::StorageFull.into())));
        assert_eq!(error.unwrap_err().exit_status(), 1);
        assert_eq!(read(&path, 3).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
        assert!(read(&path, 2).unwrap_err().to_string().contains("larger than the limit"));
    }

    #[test]
    fn a_new_file_has_ordinary_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let [ours, plain] = ["ours", "plain"].map(|name| folder.path().join(name));
        write(&ours, "").unwrap();
        std::fs::write(&plain, "").unwrap();
        assert_eq!(ours.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
    }
}
