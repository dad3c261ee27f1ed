//! Downloads files, checks them, and saves them whole.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

const MAX_BYTES: u64 = 64 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TOTAL_TIMEOUT: Duration = Duration::from_secs(600);

/// Returns the first body of `name` that `verify` accepts, or the failure of every mirror.
pub(super) fn fetch(
    mirrors: &[impl AsRef<str>],
    name: &str,
    verify: impl Fn(&[u8]) -> Result<(), String>,
) -> Result<Vec<u8>, String> {
    let client = http_client();
    let mut failures = Vec::new();
    for mirror in mirrors {
        let url = format!("{}/{name}", mirror.as_ref().trim_end_matches('/'));
        tracing::info!("downloading {url}");
        let cause = match get(&client, &url, MAX_BYTES) {
            Ok(body) => match verify(&body) {
                Ok(()) => return Ok(body),
                Err(cause) => cause,
            },
            Err(error) => error.to_string(),
        };
        failures.push(format!("{url}: {cause}"));
    }
    Err(failures.join("; "))
}

pub(super) fn http_client() -> Agent {
    // It lacks post-quantum key exchange, which public files with pinned checksums do not need.
    #[allow(deprecated)]
    let crypto = rustls::crypto::ring::default_provider();
    // The platform's root certificates include that of a company's proxy.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(crypto))
        .build();
    Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(TOTAL_TIMEOUT))
        .build()
        .into()
}

pub(super) fn get(client: &Agent, url: &str, max_bytes: u64) -> Result<Vec<u8>, ureq::Error> {
    let mut response = client.get(url).call()?;
    response.body_mut().with_config().limit(max_bytes).read_to_vec()
}

pub(super) fn sha256_hex(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub(super) fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
