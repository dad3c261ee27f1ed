//! Where a live source is, and what of that may be shown.

use std::path::{Path, PathBuf};

use crate::data::video::log::without_secrets;

/// The schemes of the streams whose protocols ffmpeg speaks.
const STREAM_SCHEMES: [&str; 8] = ["rtsp", "rtsps", "rtmp", "rtmps", "rtp", "srt", "tcp", "udp"];

#[derive(Clone)]
pub(in crate::data::video) enum Address {
    Stdin,
    /// A device of Video4Linux.
    Camera(PathBuf),
    Http(String),
    /// A scheme and a whole URL.
    Stream(&'static str, String),
}

impl Address {
    /// `None` for a file or a folder. A URL with another scheme is an error.
    pub(in crate::data::video) fn of(path: &Path) -> Option<Result<Self, String>> {
        let text = path.to_str()?;
        if text == "-" {
            return Some(Ok(Self::Stdin));
        }
        if let Ok(place) = path.canonicalize() {
            return place.to_str()?.starts_with("/dev/video").then_some(Ok(Self::Camera(place)));
        }
        let (scheme, rest) = text.split_once("://")?;
        let scheme = scheme.to_lowercase();
        let url = format!("{scheme}://{rest}");
        Some(match STREAM_SCHEMES.into_iter().find(|&known| known == scheme) {
            Some(known) => Ok(Self::Stream(known, url)),
            None if scheme == "http" || scheme == "https" => Ok(Self::Http(url)),
            None => Err(format!("its scheme is none of http, https, {}", STREAM_SCHEMES.join(", "))),
        })
    }

    /// What messages call the source at `path`.
    pub(in crate::data::video) fn name(path: &Path) -> PathBuf {
        let text = path.to_string_lossy();
        if text == "-" { "stdin".into() } else { without_secrets(&text, &secrets_in(&text)).into() }
    }

    pub(super) fn secrets(&self) -> Vec<String> {
        match self {
            Self::Http(url) | Self::Stream(_, url) => secrets_in(url),
            Self::Stdin | Self::Camera(_) => Vec::new(),
        }
    }
}

/// A URL's user with the password, and its query, where some cameras take those. A password may hold any letter.
fn secrets_in(url: &str) -> Vec<String> {
    let Some((_, rest)) = url.split_once("://") else { return Vec::new() };
    let parts = [rest.rsplit_once('@').map(|(user, _)| user), rest.split_once('?').map(|(_, query)| query)];
    let mut secrets =
        Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty()).map(str::to_owned));
    // If the two overlap, either may be what it seems.
    if rest.find('?').zip(rest.rfind('@')).is_some_and(|(query, user)| query < user) {
        secrets.insert(0, rest.to_owned());
    }
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_no_password() {
        for (url, name) in [
            ("rtsp://admin:p@/ss@cam:554/main", "rtsp://***@cam:554/main"),
            ("http://cam/video.cgi?user=a&pwd=b", "http://cam/video.cgi?***"),
            ("http://cam/video?pwd=a@b", "http://***"),
            ("http://cam/video", "http://cam/video"),
        ] {
            assert_eq!(Address::name(url.as_ref()), Path::new(name));
        }
    }
}
