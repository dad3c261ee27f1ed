//! Downloads files, checks them, and saves them whole.

use std::io::{self, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::http::Client;

const MAX_BYTES: u64 = 64 << 20;

/// Returns the first body of `name` that `verify` accepts, or the failure of every mirror.
pub(super) fn fetch(
    mirrors: &[impl AsRef<str>],
    name: &str,
    verify: impl Fn(&[u8]) -> Result<(), String>,
) -> Result<Vec<u8>, String> {
    let mut failures = Vec::new();
    for mirror in mirrors {
        let url = format!("{}/{name}", mirror.as_ref().trim_end_matches('/'));
        tracing::info!("downloading {url}");
        let cause = match Client::default().get(&url, MAX_BYTES) {
            Ok(body) => match verify(&body) {
                Ok(()) => return Ok(body),
                Err(cause) => cause,
            },
            Err(cause) => cause,
        };
        failures.push(format!("{url}: {cause}"));
    }
    Err(failures.join("; "))
}

pub(super) fn sha256_hex(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub(super) fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    // A temporary file is private by default, and several users may share a cache.
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
