//! Reading users' files, and writing ours whole or not at all.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{bad_input, require};

/// Reads UTF-8 text of at most `limit_mib` MiB, without its byte-order mark.
pub(crate) fn read_text(path: &Path, limit_mib: u64) -> Result<String> {
    let mut bytes = Vec::new();
    let size = File::open(path).and_then(|file| file.take((limit_mib << 20) + 1).read_to_end(&mut bytes));
    let size = size.map_err(|error| bad_input!("{}: {error}", path.display()))?;
    require!(size as u64 <= limit_mib << 20, "{}: larger than the limit of {limit_mib} MiB", path.display());
    let text = String::from_utf8(bytes)
        .map_err(|error| bad_input!("{}: save it as UTF-8 ({error})", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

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

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, serde_json::to_string_pretty(value)? + "\n")
}
