//! Stands between ffmpeg and an RTSP server, since ffmpeg would follow a redirect to any address.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use rustls::{ClientConfig, ClientConnection, StreamOwned};
use rustls_platform_verifier::BuilderVerifierExt;
use ureq::http::uri::Authority;

use crate::data::http::{CONNECT_TIMEOUT, crypto};

const RTSP_PORT: u16 = 554;
const RTSPS_PORT: u16 = 322;
/// One thread serves both directions, as TLS needs. A request waits this long for a silent server.
const POLL: Duration = Duration::from_millis(2);

/// Connects to the server of `url`, and returns a local URL that leads there once. Messages call it `name`.
pub(super) fn open(url: &str, name: &Path) -> io::Result<String> {
    let (scheme, rest) = url.split_once("://").expect("a stream has a scheme");
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (user, server) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let server: Authority = server.parse().map_err(io::Error::other)?;
    let (host, is_secure) = (server.host().trim_matches(['[', ']']), scheme == "rtsps");
    let port = server.port_u16().unwrap_or(if is_secure { RTSPS_PORT } else { RTSP_PORT });

    let socket = TcpStream::connect((host, port))?;
    socket.set_nodelay(true)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let local_url = format!("rtsp://{user}{}{path}", listener.local_addr()?);
    socket.set_read_timeout(Some(CONNECT_TIMEOUT))?;
    let tls = is_secure.then(|| handshake(host, &socket)).transpose()?;
    socket.set_read_timeout(Some(POLL))?;
    let name = name.to_owned();
    std::thread::spawn(move || match tls {
        Some(tls) => relay(&listener, StreamOwned::new(tls, socket), &name),
        None => relay(&listener, socket, &name),
    });
    Ok(local_url)
}

fn handshake(host: &str, mut socket: &TcpStream) -> io::Result<ClientConnection> {
    let config = ClientConfig::builder_with_provider(crypto())
        .with_safe_default_protocol_versions()
        .and_then(BuilderVerifierExt::with_platform_verifier)
        .map_err(io::Error::other)?;
    let host = host.to_owned().try_into().map_err(io::Error::other)?;
    let mut tls =
        ClientConnection::new(config.with_no_client_auth().into(), host).map_err(io::Error::other)?;
    tls.complete_io(&mut socket)?;
    Ok(tls)
}

/// Passes bytes both ways, until either side hangs up or the server redirects.
fn relay(listener: &TcpListener, mut server: impl Read + Write, name: &Path) -> io::Result<()> {
    let (mut ffmpeg, _) = listener.accept()?;
    ffmpeg.set_nodelay(true)?;
    let (mut buffer, mut line, mut is_playing) = (vec![0; 1 << 16], Vec::new(), false);
    loop {
        ffmpeg.set_nonblocking(true)?;
        let request = read_ready(&mut ffmpeg, &mut buffer)?;
        ffmpeg.set_nonblocking(false)?;
        // ffmpeg follows a redirect only while it sets the stream up.
        is_playing |= request.starts_with(b"PLAY ");
        server.write_all(request)?;

        let reply = read_ready(&mut server, &mut buffer)?;
        if !is_playing && redirects(reply, &mut line) {
            tracing::warn!("{} redirects: give the address that it leads to", name.display());
            return Ok(());
        }
        ffmpeg.write_all(reply)?;
    }
}

/// The bytes that have come, which may be none. The end of the stream is an error.
fn read_ready<'a>(stream: &mut impl Read, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    match stream.read(buffer) {
        Ok(0) => Err(ErrorKind::UnexpectedEof.into()),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => Ok(&[]),
        result => Ok(&buffer[..result?]),
    }
}

/// Whether `bytes` end a status line of the class 3xx. `line` holds the line that is under way.
fn redirects(bytes: &[u8], line: &mut Vec<u8>) -> bool {
    bytes.split_inclusive(|&byte| byte == b'\n').any(|piece| {
        line.extend(piece);
        if !piece.ends_with(b"\n") {
            return false;
        }
        let text = String::from_utf8_lossy(&std::mem::take(line)).into_owned();
        // A reply may follow a body that ends in the middle of a line.
        let mut statuses = text.split("RTSP/").skip(1).filter_map(|rest| rest.split_whitespace().nth(1));
        statuses.any(|status| matches!(status.parse(), Ok(300..400)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_is_found_however_it_is_cut() {
        let usual = "RTSP/1.0 200 OK\r\nCSeq: 302\r\n\r\ns=RTSP/RTP stream 3\r\na=control:*";
        for (text, expected) in [(usual.to_owned(), false), (format!("{usual}RTSP/1.0 302 Moved\r\n"), true)]
        {
            for size in 1..text.len() {
                let mut line = Vec::new();
                assert_eq!(text.as_bytes().chunks(size).any(|bytes| redirects(bytes, &mut line)), expected);
            }
        }
    }
}
