//! Downloads a file from the first mirror that has it intact.

use std::sync::Arc;
use std::time::Duration;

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
        let cause = match get(&client, &url) {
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

fn http_client() -> Agent {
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

fn get(client: &Agent, url: &str) -> Result<Vec<u8>, ureq::Error> {
    let mut response = client.get(url).call()?;
    response.body_mut().with_config().limit(MAX_BYTES).read_to_vec()
}
