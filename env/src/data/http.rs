//! HTTP requests with the proxies, retries and redirects of Hugging Face's own client.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::http::{Method, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TOTAL_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_REDIRECTS: usize = 10;
/// The statuses of a server that is busy, and the seconds to wait each time unless it says how long.
const BUSY: [u16; 5] = [429, 500, 502, 503, 504];
const WAITS: [u64; 5] = [1, 2, 4, 8, 8];
const MAX_WAIT: u64 = 300;

#[derive(Default)]
pub(super) struct Client {
    /// It goes to the server that is asked, and to none that this one redirects to.
    pub(super) token: Option<String>,
}

impl Client {
    pub(super) fn get(&self, url: &str, max_bytes: u64) -> Result<Vec<u8>, String> {
        let mut response = self.follow(Method::GET, url, |_| false)?;
        response.body_mut().with_config().limit(max_bytes).read_to_vec().map_err(|error| error.to_string())
    }

    /// The first response that is no redirect, or that `is_enough`.
    pub(super) fn follow(
        &self,
        method: Method,
        url: &str,
        is_enough: impl Fn(&Response<Body>) -> bool,
    ) -> Result<Response<Body>, String> {
        let parse = |url: &str| url.parse::<Uri>().map_err(|error| error.to_string());
        let origin = |uri: &Uri| {
            format!(
                "{}://{}",
                uri.scheme_str().unwrap_or_default(),
                uri.authority().map_or("", |host| host.as_str())
            )
        };
        let mut uri = parse(url)?;
        let home = origin(&uri);
        for _ in 0..MAX_REDIRECTS {
            let response = send(&method, &uri, self.token.as_deref().filter(|_| origin(&uri) == home))?;
            match header(&response, "location").filter(|_| response.status().is_redirection()) {
                Some(_) if is_enough(&response) => return Ok(response),
                Some(path) if path.starts_with('/') => uri = parse(&(origin(&uri) + path))?,
                Some(url) => uri = parse(url)?,
                None if response.status().is_success() => return Ok(response),
                None => return Err(format!("http status: {}", response.status())),
            }
        }
        Err("too many redirects".to_owned())
    }
}

/// The body of `url` as it comes, and its length if that is stated. No redirect is followed.
pub(super) fn open_stream(url: &str) -> Result<(impl Read + Send + use<>, Option<u64>), String> {
    let uri = url.parse::<Uri>().map_err(|error| error.to_string())?;
    let mut request = agent(proxy_for(&uri, |name| std::env::var(name).ok())?).get(&uri);
    // ureq would send the password with its percent signs.
    if let Some((user, _)) = uri.authority().and_then(|authority| authority.as_str().rsplit_once('@')) {
        let credentials = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(user)));
        request = request.header("authorization", format!("Basic {credentials}"));
    }
    let response = request.config().timeout_global(None).build().call().map_err(|error| error.to_string())?;
    match response.status() {
        status if status.is_redirection() => {
            Err(format!("http status: {status}; give the address that it leads to"))
        }
        status if !status.is_success() => Err(format!("http status: {status}")),
        _ => {
            let length = response.body().content_length();
            Ok((response.into_body().into_reader(), length))
        }
    }
}

pub(super) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// One request, which is repeated while the server is busy.
fn send(method: &Method, uri: &Uri, token: Option<&str>) -> Result<Response<Body>, String> {
    let agent = agent(proxy_for(uri, |name| std::env::var(name).ok())?);
    let mut waits = WAITS.into_iter();
    loop {
        let request = Request::builder().method(method).uri(uri);
        let request = token
            .iter()
            .fold(request, |request, token| request.header("authorization", format!("Bearer {token}")));
        let request = request.body(()).map_err(|error| error.to_string())?;
        let response = agent.run(request).map_err(|error| error.to_string())?;
        let Some(usual) = waits.next().filter(|_| BUSY.contains(&response.status().as_u16())) else {
            return Ok(response);
        };
        let asked = header(&response, "retry-after").and_then(|seconds| seconds.parse().ok());
        let seconds = asked.unwrap_or(usual).min(MAX_WAIT);
        tracing::info!("the server answers {}, so it is asked again in {seconds} s", response.status());
        std::thread::sleep(Duration::from_secs(seconds));
    }
}

/// The proxy of the URL's scheme, or else `all_proxy`. ureq would take them the other way round.
fn proxy_for(uri: &Uri, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, String> {
    let setting = |kind: &str| {
        let name = format!("{kind}_proxy");
        variable(&name).or(variable(&name.to_uppercase())).filter(|value| !value.is_empty())
    };
    let host = uri.host().unwrap_or_default().to_lowercase();
    let is_exempt = |entry: &str| {
        let domain = entry.trim().trim_start_matches(['*', '.']).to_lowercase();
        let is_named = host == domain || uri.authority().is_some_and(|authority| *authority == *domain);
        entry.trim() == "*" || (!domain.is_empty() && (is_named || host.ends_with(&format!(".{domain}"))))
    };
    let address = uri.scheme_str().and_then(setting).or(setting("all"));
    match address.filter(|_| !setting("no").unwrap_or_default().split(',').any(is_exempt)) {
        Some(address) if address.starts_with("socks") => {
            Err("the proxy is a SOCKS proxy: set `https_proxy` to an HTTP proxy".to_owned())
        }
        address => address
            .map(|address| Proxy::new(&address).map_err(|error| format!("the proxy: {error}")))
            .transpose(),
    }
}

/// ring lacks post-quantum key exchange, which neither cameras nor public files with pinned checksums need.
#[allow(deprecated)]
pub(super) fn crypto() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn agent(proxy: Option<Proxy>) -> Agent {
    // The platform's root certificates include that of a company's proxy.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(crypto())
        .build();
    Agent::config_builder()
        .tls_config(tls)
        .proxy(proxy)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(TOTAL_TIMEOUT))
        .build()
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scheme_has_its_own_proxy_and_none_is_bypassed() {
        let proxy = |url: &str, settings: &[(&str, &str)]| {
            let variable = |name: &str| Some(settings.iter().find(|(known, _)| *known == name)?.1.to_owned());
            proxy_for(&url.parse().unwrap(), variable).map(|proxy| proxy.map(|proxy| proxy.port()))
        };
        let both = [
            ("all_proxy", "socks5://a.test:1"),
            ("HTTPS_PROXY", "http://b.test:2"),
            ("no_proxy", "own.test, x"),
        ];
        assert_eq!(proxy("https://hub.test/a", &both), Ok(Some(2)));
        assert_eq!(proxy("https://hub.own.test/a", &both), Ok(None));
        assert!(proxy("http://hub.test/a", &both).unwrap_err().contains("SOCKS"));
        assert_eq!(proxy("http://hub.test/a", &both[1..]), Ok(None));
    }
}
