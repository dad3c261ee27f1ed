//! Fetches a file from the first mirror that has a good copy.

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

const MAX_BYTES: u64 = 64 << 20;

/// Returns the first body of `name` that `check` accepts, or every mirror's failure.
pub(crate) fn fetch(
    mirrors: &[impl AsRef<str>],
    name: &str,
    check: impl Fn(&[u8]) -> Result<(), String>,
) -> Result<Vec<u8>, String> {
    // The platform's roots include the authority of a company's proxy.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(Duration::from_secs(10)))
        .timeout_global(Some(Duration::from_secs(600)))
        .build()
        .into();
    let get = |url: &str| agent.get(url).call()?.body_mut().with_config().limit(MAX_BYTES).read_to_vec();
    let mut failures = Vec::new();
    for mirror in mirrors {
        let url = format!("{}/{name}", mirror.as_ref().trim_end_matches('/'));
        tracing::info!("downloading {url}");
        let body = get(&url).map_err(|error| error.to_string());
        match body.and_then(|body| check(&body).map(|()| body)) {
            Ok(body) => return Ok(body),
            Err(cause) => failures.push(format!("{url}: {cause}")),
        }
    }
    Err(failures.join("; "))
}
