//! Reads what a decoding ffmpeg logs of its input, and of each frame that passes its filter `showinfo`.

use std::io::{BufRead, Write};

/// ffmpeg's pixel formats in which cameras may fill only the low bits. In all others, the format says so itself.
const FORMATS_OF_16_BITS: [&str; 6] = ["gray16", "ya16", "rgb48", "bgr48", "rgba64", "gbrp16"];
const HDR_TRANSFERS: [&str; 2] = ["smpte2084", "arib-std-b67"];
const MATRICES: [&str; 5] = ["bt709", "bt2020nc", "bt470bg", "smpte170m", "smpte240m"];
/// ffmpeg gives this time base to streams without a container.
const BARE_TIME_BASE: &str = " 1200k tbn";

/// What is known by the time of a frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct FrameInfo {
    /// In seconds from the start, after ffmpeg has mended jumps of the clock.
    pub(super) time: Option<f64>,
    /// The width and the height.
    pub(super) size: [u32; 2],
    /// The nominal frames a second.
    pub(super) rate: Option<f64>,
    /// The width of a pixel over its height.
    pub(super) pixel_aspect: Option<f64>,
    /// The length that the file states.
    pub(super) seconds: Option<f64>,
    /// Whether the input has no timestamps, so that `time` is made up.
    pub(super) is_bare: bool,
    /// Whether it needs no earlier frame.
    pub(super) is_key: bool,
    pub(super) is_16_bit: bool,
    pub(super) is_hdr: bool,
    /// Whether its colours are YUV, and it does not say by which matrix.
    pub(super) is_untagged: bool,
    /// The matrix that it names.
    pub(super) matrix: Option<&'static str>,
    /// Whether it is in the format that is written: YUV 4:2:0 of eight bits, in the limited range.
    pub(super) is_usual_yuv: bool,
    pub(super) has_sound: bool,
}

#[derive(Default)]
struct Reader {
    info: FrameInfo,
    time_base: Option<f64>,
    is_full_range: bool,
    has_seen_input: bool,
}

/// Calls `on_frame` for each frame of a log with levels. Its errors go to `errors`, without the `secrets`.
pub(super) fn read(
    log: impl BufRead,
    mut errors: impl Write,
    secrets: &[String],
    mut on_frame: impl FnMut(FrameInfo),
) {
    let mut reader = Reader::default();
    for line in log.split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if let Some(level) = ["[error] ", "[fatal] "].into_iter().find(|level| line.contains(level)) {
            writeln!(errors, "{}", without_secrets(&line.replacen(level, "", 1), secrets)).ok();
        }
        reader.take(&line).map(&mut on_frame);
    }
}

pub(super) fn without_secrets(text: &str, secrets: &[String]) -> String {
    secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
}

impl Reader {
    /// Another thread's message may share a line with a frame's, so its fields are looked for anywhere.
    fn take(&mut self, line: &str) -> Option<FrameInfo> {
        if !self.has_seen_input {
            self.take_header(line.strip_prefix("[info] ")?.trim());
            return None;
        }
        if line.contains("config in ") {
            self.time_base = ratio(field(line, "time_base:")?);
            self.info.rate = ratio(field(line, "frame_rate:")?);
            return None;
        }
        field(line, " pts_time:")?;
        let ticks = field(line, " pts:")?.parse::<f64>().ok();
        let format = field(line, " fmt:")?;
        let (width, height) = field(line, " s:")?.split_once('x')?;
        Some(FrameInfo {
            size: [width.parse().ok()?, height.parse().ok()?],
            time: ticks.zip(self.time_base).map(|(ticks, time_base)| ticks * time_base),
            pixel_aspect: field(line, " sar:").and_then(ratio),
            is_key: field(line, " iskey:") == Some("1"),
            is_16_bit: FORMATS_OF_16_BITS.iter().any(|wide| format.starts_with(wide)),
            is_untagged: format.starts_with("yuv") && self.info.matrix.is_none(),
            is_usual_yuv: format == "yuv420p" && !self.is_full_range,
            ..self.info.clone()
        })
    }

    fn take_header(&mut self, line: &str) {
        self.has_seen_input = line == "Stream mapping:";
        if let Some(demuxer) = line.strip_prefix("Input #0, ").and_then(|rest| rest.split(", ").next()) {
            self.info.is_bare = demuxer.ends_with("_pipe") || ["image2", "mpjpeg"].contains(&demuxer);
        } else if line.starts_with("Duration: ") {
            let parts = field(line, "Duration:").unwrap_or_default().split(':').map(str::parse::<f64>);
            self.info.seconds =
                parts.into_iter().try_fold(0.0, |total, part| Some(60.0 * total + part.ok()?));
        } else if line.starts_with("Stream #0") && line.contains(": Audio: ") {
            self.info.has_sound = true;
        } else if line.starts_with("Stream #0")
            && line.contains(": Video: ")
            && !line.contains("(attached pic)")
        {
            self.info.is_bare |= line.contains(BARE_TIME_BASE);
            self.info.is_hdr |= HDR_TRANSFERS.iter().any(|transfer| line.contains(transfer));
            // The matrix comes before the primaries, which have the same names.
            let named = MATRICES.into_iter().filter_map(|matrix| Some((line.find(matrix)?, matrix))).min();
            self.info.matrix = self.info.matrix.or(named.map(|(_, matrix)| matrix));
            self.is_full_range |= line.contains("(pc");
        }
    }
}

/// The word after `name`.
fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.split_once(name)?.1.trim_start().split([' ', ',']).next()
}

/// The value of `30/1`, unless a side is 0.
pub(super) fn ratio(text: &str) -> Option<f64> {
    let (numerator, denominator) = text.split_once('/')?;
    Some(numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?).filter(|ratio| ratio.is_normal())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gives_each_frames_time_and_no_title_passes_for_a_frame() {
        let log = "[info] Input #0, mov,mp4, from 'a.mp4':
[info]     title           : pts: 7 pts_time:7 fmt:gray
[info]   Duration: 01:02:03.50, start: 0.000000, bitrate: N/A
[info]   Stream #0:0[0x1](und): Video: hevc, yuv420p10le(tv, bt2020nc/bt2020/smpte2084), 16x12, 10240 tbn
[info] Stream mapping:
[Parsed_showinfo_0 @ 0x1] [info] config in time_base: 1/10240, frame_rate: 10/1
[hevc @ 0x2] [error] a bad slice
[Parsed_showinfo_0 @ 0x1] [info] n:   0 pts:   5120 pts_time:0.5  pos: 44 fmt:yuv420p10le sar:4/3 s:16x12
[info]   Metadata:n:   1 pts:  NOPTS pts_time:NOPTS  pos: 44 fmt:gray16le sar:0/1 s:16x12";
        let (mut errors, mut frames) = (Vec::new(), Vec::new());
        read(log.as_bytes(), &mut errors, &["bad".to_owned()], |frame| frames.push(frame));
        let stream = FrameInfo {
            size: [16, 12],
            rate: Some(10.0),
            seconds: Some(3723.5),
            is_hdr: true,
            matrix: Some("bt2020nc"),
            ..FrameInfo::default()
        };
        let first = FrameInfo { time: Some(0.5), pixel_aspect: Some(4.0 / 3.0), ..stream.clone() };
        assert_eq!(frames, [first, FrameInfo { is_16_bit: true, ..stream }]);
        assert_eq!(errors, b"[hevc @ 0x2] a *** slice\n");
    }
}
