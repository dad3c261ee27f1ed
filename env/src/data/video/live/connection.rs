//! Starts decoding a live source, with no delay for probing.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::address::Address;
use super::relay;
use crate::data::http::open_stream;
use crate::data::video::decoder::{Decoder, Decoding};
use crate::data::video::log::without_secrets;
use crate::error::DataError;

/// ffmpeg would read five seconds before its first frame, and each of its threads would hold a frame back.
const AT_ONCE: &str = "-analyzeduration 1 -fpsprobesize 0 -thread_type slice";
/// A stream may be a playlist, whose entries must not be opened.
const FROM_PIPE: &str = "-protocol_whitelist pipe";
/// Over UDP, the server would say where the frames come from.
const FROM_RELAY: &str = "-protocol_whitelist tcp -rtsp_transport tcp";
const TRANSPORTS: &str = "tcp,udp,rtp,tls";

pub(super) struct Connection {
    pub(super) decoder: Decoder,
    /// Whether it is a whole file, which waits for its reader and has an end.
    pub(super) is_recording: bool,
}

impl Connection {
    /// Messages call it `name`. Once `give_up` is set, it waits no longer for a silent source.
    pub(super) fn open(address: &Address, name: &Path, give_up: &Arc<AtomicBool>) -> Result<Self, DataError> {
        let secrets = address.secrets();
        let refusal = |cause: String| DataError::new(name, without_secrets(&cause, &secrets));
        let (mut stdin, mut is_recording) = (Stdio::null(), false);
        let (options, input) = match address {
            Address::Stdin => {
                (stdin, is_recording) = (Stdio::inherit(), Path::new("/dev/stdin").is_file());
                (FROM_PIPE.to_owned(), "pipe:0".into())
            }
            Address::Camera(device) => ("-f v4l2".to_owned(), device.into()),
            // ffmpeg would follow a redirect to another address.
            Address::Http(url) => {
                let (body, length) = open_stream(url).map_err(refusal)?;
                (stdin, is_recording) =
                    (piped(body).map_err(|error| DataError::system(name, error))?, length.is_some());
                (FROM_PIPE.to_owned(), "pipe:0".into())
            }
            Address::Stream("rtsp" | "rtsps", url) => {
                let local_url = relay::open(url, name).map_err(|error| refusal(error.to_string()))?;
                (FROM_RELAY.to_owned(), local_url.into())
            }
            Address::Stream(scheme, url) => {
                (format!("-protocol_whitelist {scheme},{TRANSPORTS}"), url.into())
            }
        };
        let mut ffmpeg =
            Decoding { is_live: true, ..Decoding::default() }.command(&format!("{AT_ONCE} {options}"), input);
        ffmpeg.stdin(stdin);
        Ok(Self { decoder: Decoder::spawn(ffmpeg, name, secrets, give_up)?, is_recording })
    }
}

/// An input that gives what `body` does, and ends when that ends or breaks.
fn piped(mut body: impl Read + Send + 'static) -> std::io::Result<Stdio> {
    let (reader, mut writer) = std::io::pipe()?;
    std::thread::spawn(move || std::io::copy(&mut body, &mut writer));
    Ok(reader.into())
}
