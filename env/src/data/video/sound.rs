//! Gives a written video the sound of its source.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::process::{Process, command, url};
use crate::data::signature::SIGNATURE;
use crate::error::DataError;

/// The formats that hold sound beside pictures.
pub(super) const SOUND_FORMATS: &str = "mp4 m4v mov mkv webm nut flv avi ts mts m2ts mpg mpeg ogv wmv asf";

/// Replaces `video` by a copy with so many `seconds` of the sound of `source`, from its second `start` on.
///
/// This takes a second pass, since ffmpeg would otherwise have to guess where the pictures end.
pub(super) fn add_sound(
    video: &Path,
    source: &Path,
    [start, seconds]: [f64; 2],
    stop: &Arc<AtomicBool>,
) -> Result<(), DataError> {
    let failure = |error: std::io::Error| DataError::system(video, error);
    let [video, source]: [std::io::Result<PathBuf>; 2] = [video, source].map(Path::canonicalize);
    let (video, source) = (video.map_err(failure)?, source.map_err(failure)?);
    let folder = tempfile::tempdir_in(video.with_file_name(".")).map_err(failure)?;
    let copy = folder.path().join(video.file_name().unwrap_or_default());

    let cut = format!("-ss {:.6} -t {seconds:.6} -i", start.max(0.0));
    let mut ffmpeg = command("-v error -nostdin -i", url(&video), &cut);
    // Silence stands in for sound that begins late, since some formats cannot delay a stream.
    let streams = "-map 0:v -map 1:a:0 -map_chapters -1 -c:v copy -af aresample=async=1:first_pts=0";
    let options = format!("{streams} -metadata service_provider={SIGNATURE}");
    ffmpeg.arg(url(&source)).args(options.split(' ')).arg(url(&copy));
    match Process::spawn(ffmpeg, false, &video, stop)?.wait()? {
        (true, _) => std::fs::rename(copy, &video).map_err(failure),
        (false, log) => Err(DataError::system(&video, log)),
    }
}
