//! Reading users' files, and writing ours whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use foveate_env::data::read_text;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::bad_input;

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path, 256)?).map_err(|error| bad_input!("{}: {error}", path.display()))
}

pub(crate) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_parts(path, &[bytes.as_ref()])
}

/// Replaces `path` in one rename, so that a kill or a full disk leaves the old file.
pub(crate) fn write_parts(path: &Path, parts: &[&[u8]]) -> Result<()> {
    // A fixed name lets the next write replace what a kill left.
    let partial = path.with_added_extension("partial");
    let attempt = || -> std::io::Result<()> {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut file = File::create(&partial)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.sync_all()?;
        fs::rename(&partial, path)
    };
    attempt()
        .inspect_err(|_| drop(fs::remove_file(&partial)))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Writes one of many files in a new folder, where no older one needs guarding.
pub(crate) fn write_new(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fs::write(with_folder(path)?, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// The first of `STEM`, `STEM-2`, … that does not exist, each with this `ending`.
pub fn unused_name(stem: &Path, ending: &str) -> PathBuf {
    let numbered = |number| {
        let mut name = stem.as_os_str().to_owned();
        name.push(if number == 1 { ending.to_owned() } else { format!("-{number}{ending}") });
        PathBuf::from(name)
    };
    (1..).map(numbered).find(|path| !path.exists()).expect("the names are endless")
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, serde_json::to_string_pretty(value)? + "\n")
}

/// Makes the folder of a file that is about to be opened.
pub(crate) fn with_folder(file: &Path) -> Result<&Path> {
    fs::create_dir_all(file.parent().unwrap_or(file))
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}

/// The size of a file and the time of its last change, which tell that it has been written since.
pub(crate) fn stamp(file: &Path) -> Option<(u64, SystemTime)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// Locks `folder`. The system frees the lock when its process ends, however it ends.
pub(crate) fn lock(folder: &Path) -> Result<File> {
    let path = folder.join(".lock");
    let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(bad_input!("{} is in use: another process holds its lock", folder.display()))
        }
        Err(TryLockError::Error(error)) => Err(error).context(format!("cannot lock {}", path.display())),
    }
}
