//! Finished simulations, kept on disk so that a later job need not repeat them.
//!
//! Each is a file named for the digest of its key, which holds the whole key, the result and a
//! checksum. An entry that is damaged, or that another build of the program wrote, is not used.

use std::collections::HashSet;
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::files::{self, MEGABYTE};
use super::summary::digest;
use crate::{Error, Result};

/// The cache's name within an output folder.
pub const FOLDER: &str = ".meltmap-cache";
/// Of an entry's layout.
const VERSION: u32 = 1;

/// Results by key. Any thread, and any number of processes, may use one at a time.
#[derive(Debug, Default)]
pub struct Cache {
    folder: Option<PathBuf>,
    build: String,
    reused: AtomicUsize,
    written: Mutex<HashSet<PathBuf>>,
}

impl Cache {
    /// The cache of an output folder. Nothing is created before the first result.
    pub fn in_folder(folder: &Path) -> Self {
        // The solver's code decides a result as much as its input does.
        let program = std::env::current_exe().and_then(|path| path.metadata()).ok();
        let stamp = program.map(|program| (program.len(), program.modified().ok()));
        let build = format!("{VERSION} {} {stamp:?}", env!("CARGO_PKG_VERSION"));
        Self { folder: Some(folder.join(FOLDER)), build, ..Self::default() }
    }

    /// The cache of the folder that `file` is to be written in.
    pub fn beside(file: &Path) -> Self {
        match file.parent() {
            // A device or a pipe has no folder of the user's.
            Some(folder) if file.is_file() || !file.exists() => Self::in_folder(folder),
            _ => Self::none(),
        }
    }

    /// A cache that keeps nothing.
    pub fn none() -> Self {
        Self::default()
    }

    /// The kept result for `key`, or else that of `compute`, which is then kept. The key's `Debug`
    /// form must show everything that the result depends on.
    pub fn get_or<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Debug,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(folder) = &self.folder else { return compute() };
        let key = format!("{} {key:?}\n", self.build);
        let path = folder.join(digest(key.as_bytes()));
        if let Some(result) = files::read(&path, 1000 * MEGABYTE).ok().and_then(|entry| decode(&entry, &key)) {
            let repeated = self.written.lock().is_ok_and(|written| written.contains(&path));
            self.reused.fetch_add((!repeated).into(), Ordering::Relaxed);
            return Ok(result);
        }
        let result = compute()?;
        let entry = encode(&result, &key)?;
        files::create_folder(folder)?;
        files::write(&path, entry)?;
        if let Ok(mut written) = self.written.lock() {
            written.insert(path);
        }
        Ok(result)
    }

    /// How many results an earlier job has saved this one.
    pub fn reused(&self) -> usize {
        self.reused.load(Ordering::Relaxed)
    }
}

fn encode(result: &impl Serialize, key: &str) -> Result<Vec<u8>> {
    let body = postcard::to_stdvec(result).map_err(|error| Error::Failed(error.to_string()))?;
    Ok([key.as_bytes(), digest(&body).as_bytes(), &body].concat())
}

fn decode<T: DeserializeOwned>(entry: &[u8], key: &str) -> Option<T> {
    let (checksum, body) = entry.strip_prefix(key.as_bytes())?.split_at_checked(16)?;
    (checksum == digest(body).as_bytes()).then(|| postcard::from_bytes(body).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reuses_only_an_intact_entry_with_the_same_key() {
        let folder = tempfile::tempdir().unwrap();
        let get = |key: f64, value: f64| Cache::in_folder(folder.path()).get_or(key, || Ok(value)).unwrap();
        assert_eq!([get(1.0, 5.0), get(1.0, 6.0)], [5.0, 5.0]);
        let path = folder.path().join(FOLDER).read_dir().unwrap().next().unwrap().unwrap().path();
        let mut entry = std::fs::read(&path).unwrap();
        *entry.last_mut().unwrap() ^= 1;
        std::fs::write(&path, entry).unwrap();
        assert_eq!([get(1.0, 7.0), get(1.0_f64.next_up(), 8.0)], [7.0, 8.0]);
    }

    #[test]
    fn an_entry_has_these_bytes() {
        // The CRC-64/XZ of "123456789" is its published check value.
        assert_eq!(encode(b"123456789", "key\n").unwrap(), b"key\n995dc9bbdf1939fa123456789");
    }
}
