//! Reads the frames of a video file from `ffmpeg`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{channel, sync_channel};
use std::time::Duration;

use image::{DynamicImage, GrayImage, ImageBuffer, Rgb, RgbImage};

use super::frame::require_side;
use super::log::{self, FrameInfo};
use super::process::{Messages, Process, command, url};
use super::timeline::{OWN_TIMES, SAME_TIME};
use crate::error::DataError;

const LOG_TIMEOUT: Duration = Duration::from_secs(60);

/// How frames are to be decoded.
#[derive(Clone, Copy, Default)]
pub(super) struct Decoding {
    pub(super) is_16_bit: bool,
    /// Whether frames stay in YUV, as [planes](super::planes).
    pub(super) is_planar: bool,
    pub(super) filters: &'static str,
    /// The rate of a stream that states none. Only streams without a container take one.
    pub(super) assumed_rate: Option<u32>,
    pub(super) jump: Option<Jump>,
    /// Whether each frame must come out at once.
    pub(super) is_live: bool,
}

impl Decoding {
    /// The ffmpeg that decodes `input`, with more options for that.
    pub(super) fn command(self, input_options: &str, input: OsString) -> Command {
        let Self { is_16_bit, is_planar, filters, assumed_rate, jump, is_live } = self;
        let [seek, selection, size] = jump.map(Jump::options).unwrap_or_default();
        let rate = assumed_rate.map(|rate| format!("-framerate {rate}")).unwrap_or_default();
        let before =
            format!("-hide_banner -nostats -v repeat+level+info -nostdin {rate} {seek} {input_options} -i");
        let format = match () {
            () if is_planar => "yuv420p -c:v pgmyuv",
            () if is_16_bit => "rgb48be -c:v ppm",
            () => "rgb24 -c:v ppm",
        };
        // No frame is dropped or repeated, and none may then fail for the time that it has.
        // `setts` and the encoder's threads would each hold a live frame back.
        let (renumbering, options) = if is_live {
            ("settb=1,setpts=N,", "-threads 1 -flush_packets 1")
        } else {
            ("", "-bsf:v setts=ts=N")
        };
        let filters = format!("{selection}showinfo=checksum=0,{renumbering}{filters}");
        let after = format!(
            "-an -sn -dn -vf {} -fps_mode passthrough {options} {size} -pix_fmt {format} -f image2pipe -",
            filters.trim_end_matches(',')
        );
        command(&before, input, &after)
    }
}

/// Decoding from a key frame on. It gives that frame, which proves that it came before the target, and then those from the target on.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    /// The second that the container is asked for, unless it is read from its start.
    pub(super) sought: Option<f64>,
    /// The time of the frame that is wanted.
    pub(super) target: f64,
    /// That of the video's first frame, to which all are scaled.
    pub(super) size: [u32; 2],
}

impl Jump {
    /// ffmpeg's options for the input, its first filter, and its options for the output.
    fn options(self) -> [String; 3] {
        let Self { sought, target, size: [width, height] } = self;
        let seek = sought.map(|time| format!("-noaccurate_seek -ss {:.6}", time.max(0.0) + SAME_TIME));
        [
            format!("{OWN_TIMES} {}", seek.unwrap_or_default()),
            format!("select='key*isnan(prev_selected_t)+gt(t,{})',", target - SAME_TIME),
            format!("-s {width}x{height}"),
        ]
    }
}

pub(super) struct Decoder {
    process: Process,
    frames: Messages<io::Result<DynamicImage>>,
    infos: Messages<FrameInfo>,
    frames_read: usize,
}

impl Decoder {
    /// `file` may be a pipe. ffmpeg chooses the stream, and scales frames that differ in size from the first to it.
    pub(super) fn start(file: &Path, decoding: Decoding, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        // To ffmpeg, a name such as /dev/stdin would mean its own input. Only a pipe without a name has no path.
        let path = file.canonicalize().ok();
        let mut ffmpeg = decoding.command("", path.as_deref().map_or("pipe:0".into(), url));
        if path.is_none() {
            ffmpeg.stdin(File::open(file).map_err(|error| DataError::new(file, error))?);
        }
        Self::spawn(ffmpeg, file, Vec::new(), stop)
    }

    /// Runs a [command](Decoding::command). Messages call its input `file`, and show none of the `secrets`.
    pub(super) fn spawn(
        ffmpeg: Command,
        file: &Path,
        secrets: Vec<String>,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, DataError> {
        let mut process = Process::spawn(ffmpeg, true, file, stop)?;

        // A channel can be read with a timeout, and a pipe cannot.
        let mut stdout = BufReader::new(process.child.stdout.take().expect("the output is piped"));
        let (sender, frames) = sync_channel(0);
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_netpbm(&mut stdout).transpose())
                .try_for_each(|frame| sender.send(frame))
        });
        let stderr = BufReader::new(process.child.stderr.take().expect("the log is piped"));
        let errors = process.log.try_clone().map_err(|error| process.failure(error))?;
        let (sender, infos) = channel();
        std::thread::spawn(move || log::read(stderr, errors, &secrets, |info| drop(sender.send(info))));
        Ok(Self { process, frames: frames.into(), infos: infos.into(), frames_read: 0 })
    }

    /// The next frame, or `None` at the end.
    pub(super) fn read(&mut self) -> Result<Option<(DynamicImage, FrameInfo)>, DataError> {
        let file = self.process.file.clone();
        if let Some(frame) = self.process.receive(&mut self.frames)? {
            self.frames_read += 1;
            let frame = frame.map_err(|error| DataError::new(&file, error))?;
            // A frame is logged before it is written.
            let info = self.infos.get_mut().expect("it is never locked").recv_timeout(LOG_TIMEOUT);
            return Ok(Some((
                frame,
                info.map_err(|_| self.process.failure("ffmpeg logged no time for a frame"))?,
            )));
        }
        while self.process.receive(&mut self.infos)?.is_some() {}
        let (succeeded, log) = self.process.wait()?;
        match self.frames_read {
            0 => Err(DataError::new(&file, format!("it is no readable video: {log}"))),
            frames if !succeeded => {
                Err(DataError::new(&file, format!("it is damaged, and gave {frames} frames: {log}")))
            }
            frames => {
                if !log.is_empty() {
                    tracing::warn!("{} gave {frames} frames, and ffmpeg said: {log}", file.display());
                }
                Ok(None)
            }
        }
    }
}

/// The next binary PPM or PGM image, or `None` if the stream ends first.
///
/// Its header has three lines: `P6` or `P5`, `WIDTH HEIGHT`, and `255` or `65535`.
fn read_netpbm(reader: &mut impl BufRead) -> io::Result<Option<DynamicImage>> {
    let header: Vec<String> = reader.lines().take(3).collect::<io::Result<_>>()?;
    let numbers = header.iter().flat_map(|line| line.split(' ')).filter_map(|word| word.parse().ok());
    let [width, height, max_value] = numbers.collect::<Vec<u32>>()[..] else { return Ok(None) };
    require_side([width as usize, height as usize]).map_err(io::Error::other)?;
    let (channels, is_16_bit) = (if header[0] == "P5" { 1 } else { 3 }, max_value > 255);
    let mut bytes = vec![0; (channels * width * height) as usize * if is_16_bit { 2 } else { 1 }];
    if reader.read_exact(&mut bytes).is_err() {
        return Ok(None);
    }
    if channels == 1 {
        return Ok(GrayImage::from_raw(width, height, bytes).map(Into::into));
    }
    if !is_16_bit {
        return Ok(RgbImage::from_raw(width, height, bytes).map(Into::into));
    }
    let samples: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair)).collect();
    Ok(ImageBuffer::<Rgb<u16>, _>::from_raw(width, height, samples).map(Into::into))
}
