//! A file that appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{unnamed, unwritable};
use crate::Result;

/// A buffered file that takes its name on [`Draft::commit`], and vanishes if it is dropped first.
pub struct Draft {
    out: BufWriter<File>,
    place: Place,
    path: PathBuf,
}

/// Where a draft's bytes go.
enum Place {
    /// Straight to a device or a pipe, which must not be replaced.
    Stream,
    /// To a file with no name, of which even a killed process leaves nothing.
    Unnamed,
    /// To a hidden file, where the system has no unnamed ones.
    Hidden(TempPath),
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
            return Ok(Self { out: BufWriter::new(File::create(path)?), place: Place::Stream, path: path.to_owned() });
        }
        let path = if path.is_symlink() && existing.is_some() { path.canonicalize()? } else { path.to_owned() };
        let (file, place) = match unnamed::create(folder_of(&path)) {
            Ok(file) => (file, Place::Unnamed),
            Err(_) => hidden(&path, |name| File::create_new(name)).map(|(file, name)| (file, Place::Hidden(name)))?,
        };
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { out: BufWriter::with_capacity(1 << 16, file), place, path })
    }

    /// Puts the finished file in place.
    pub fn commit(self) -> Result<()> {
        let Self { mut out, place, path } = self;
        let finish = || {
            out.flush()?;
            let file = out.get_ref();
            let temporary = match place {
                Place::Stream => return Ok(()),
                Place::Unnamed => file.sync_data().and_then(|()| hidden(&path, |name| unnamed::link(file, name)))?.1,
                Place::Hidden(name) => file.sync_data().map(|()| name)?,
            };
            drop(out);
            Ok(temporary.persist(&path)?)
        };
        finish().map_err(|source| unwritable(&path, source))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Has `make` make a file under a new name beside `path`. `tempfile_in` would make it private to its owner.
fn hidden<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".draft-").make_in(folder_of(path), make)?.into_parts())
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
