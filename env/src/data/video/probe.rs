//! Asks `ffprobe` about a video file.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::process::{Process, command, url};
use crate::error::DataError;

/// ffmpeg's pixel formats in which cameras may fill only the low bits. In all others, the format says so itself.
const FORMATS_OF_16_BITS: [&str; 6] = ["gray16", "ya16", "rgb48", "bgr48", "rgba64", "gbrp16"];

/// How frames are to be shown.
pub(super) struct Playback {
    /// So many frames in so many seconds, such as 30,000 in 1,001.
    pub(super) frame_rate: [f64; 2],
    /// The width of a pixel over its height.
    pub(super) pixel_aspect: String,
}

impl Default for Playback {
    fn default() -> Self {
        Self { frame_rate: [30.0, 1.0], pixel_aspect: "1".to_owned() }
    }
}

/// ffprobe's lines of `key=value`.
struct Entries(String);

impl Entries {
    fn query(file: &Path, entries: &str, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        if !file.is_file() {
            return Err(DataError::new(file, "a pipe's frame rate cannot be read: save the video as a file"));
        }
        let path = file.canonicalize().map_err(|error| DataError::new(file, error))?;
        let query = format!("-select_streams V:0 -show_entries {entries} -of default=nw=1");
        Process::spawn(command("ffprobe", &query, url(&path), ""), file, stop)?.output().map(Self)
    }

    fn all<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.lines().filter_map(move |line| line.strip_prefix(key)?.strip_prefix('='))
    }

    /// Both sides of a value such as `30/1` or `4:3`, unless it is unknown.
    fn ratio(&self, key: &str) -> Option<[f64; 2]> {
        let (numerator, denominator) = self.all(key).next()?.split_once(['/', ':'])?;
        Some([numerator.parse().ok()?, denominator.parse().ok()?]).filter(|sides| !sides.contains(&0.0))
    }
}

/// A file that cannot be probed is taken to have 8 bits. The decoder then says what is wrong with it.
pub(super) fn is_16_bit(file: &Path, stop: &Arc<AtomicBool>) -> bool {
    let is_wide = |format: &str| FORMATS_OF_16_BITS.iter().any(|wide| format.starts_with(wide));
    Entries::query(file, "stream=pix_fmt", stop).is_ok_and(|entries| entries.all("pix_fmt").any(is_wide))
}

/// What its stated duration and rate come to.
pub(super) fn likely_length(file: &Path) -> Option<usize> {
    let entries = Entries::query(file, "stream=avg_frame_rate:format=duration", &Arc::default()).ok()?;
    let [frames, seconds] = entries.ratio("avg_frame_rate")?;
    Some((entries.all("duration").next()?.parse::<f64>().ok()? * frames / seconds) as usize)
}

/// What gives the decoded frames the length and the shape of `file`.
pub(super) fn playback(file: &Path, stop: &Arc<AtomicBool>) -> Result<Playback, DataError> {
    let query = "stream=r_frame_rate,sample_aspect_ratio:stream_side_data=rotation\
                 :packet=pts_time,flags";
    let entries = Entries::query(file, query, stop)?;

    let [frames, seconds] = entries
        .ratio("r_frame_rate")
        .ok_or_else(|| DataError::new(file, "ffprobe finds no frame rate in it"))?;
    // Timestamps are rounded, so the nominal rate stands unless it would be off by half a frame in all.
    let is_variable = |(count, length): &(f64, f64)| (length * frames / seconds - count).abs() > 0.5;
    let shown = count_and_span(&entries).map(|(count, span)| (count, span + seconds / frames));
    let (frames, seconds) = shown.filter(is_variable).unwrap_or((frames, seconds));

    let mut pixel = entries.ratio("sample_aspect_ratio").unwrap_or([1.0; 2]);
    // The decoder turns a phone's video upright.
    if entries.all("rotation").any(|degrees| ["90", "-90", "270", "-270"].contains(&degrees)) {
        pixel.reverse();
    }
    Ok(Playback { frame_rate: [frames, seconds], pixel_aspect: format!("{}/{}", pixel[0], pixel[1]) })
}

/// The number of frames that are shown, and the seconds from the first to the last. `None` if one has no time.
///
/// The durations that a file states can follow the order of decoding, and be far off.
fn count_and_span(entries: &Entries) -> Option<(f64, f64)> {
    // A cut by stream copy keeps the frames before it, marked as discarded.
    let shown = entries.all("pts_time").zip(entries.all("flags")).filter(|(_, flags)| !flags.contains('D'));
    let times: Vec<f64> = shown.map(|(time, _)| time.parse().ok()).collect::<Option<_>>()?;
    let first = times.iter().copied().reduce(f64::min)?;
    let last = times.iter().copied().reduce(f64::max)?;
    Some((times.len() as f64, last - first))
}
