//! Reading files under a size limit, and writing them whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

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

/// A buffered file that takes its name on [`Draft::commit`], and vanishes if it is dropped first.
pub struct Draft {
    out: BufWriter<File>,
    /// Absent for a device or a pipe, which must not be replaced.
    temporary: Option<TempPath>,
    path: PathBuf,
}

impl Draft {
    /// Starts a file that will replace `path`, or what `path` links to.
    pub fn new(path: &Path) -> Result<Self> {
        Self::start(path).map_err(|source| unwritable(path, source))
    }

    /// A draft that holds `bytes` on the disk. Make several, then commit them all, and a full disk
    /// replaces none.
    pub fn holding(path: &Path, bytes: impl AsRef<[u8]>) -> Result<Self> {
        let mut draft = Self::new(path)?;
        draft.write_all(bytes.as_ref()).and_then(|()| draft.flush()).map_err(|source| unwritable(path, source))?;
        Ok(draft)
    }

    fn start(path: &Path) -> io::Result<Self> {
        let existing = path.metadata().ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Self { out: BufWriter::new(File::create(path)?), temporary: None, path: path.to_owned() });
        }
        let path = if path.is_symlink() && existing.is_some() { path.canonicalize()? } else { path.to_owned() };
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // `tempfile_in` would make it private to its owner.
        let made = tempfile::Builder::new().prefix(".draft-").make_in(folder, |name| File::create_new(name))?;
        let (file, temporary) = made.into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { out: BufWriter::with_capacity(1 << 16, file), temporary: Some(temporary), path })
    }

    /// Puts the finished file in place.
    pub fn commit(self) -> Result<()> {
        let Self { mut out, temporary, path } = self;
        let finish = || {
            out.flush()?;
            let Some(temporary) = temporary else { return Ok(()) };
            out.get_ref().sync_data()?;
            drop(out);
            Ok(temporary.persist(&path)?)
        };
        finish().map_err(|source| unwritable(&path, source))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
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
