//! Reads the frames of a video file from `ffmpeg`.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::sync_channel;

use image::{DynamicImage, ImageBuffer, Rgb, RgbImage};

use super::process::{Messages, Process, command, url};
use crate::error::DataError;

/// The largest width or height of a frame.
const MAX_SIDE: u32 = 16_384;

pub(super) struct Decoder {
    process: Process,
    frames: Messages<io::Result<DynamicImage>>,
    frames_read: usize,
}

impl Decoder {
    /// `file` may be a pipe. Frames that differ in size from the first are scaled to it.
    pub(super) fn start(file: &Path, is_16_bit: bool, stop: &Arc<AtomicBool>) -> Result<Self, DataError> {
        // With one rate on both sides, ffmpeg ignores the timestamps, and neither drops nor repeats a frame.
        let input = "-nostdin -r 1 -i";
        let pixel_format = if is_16_bit { "rgb48be" } else { "rgb24" };
        let output = format!("-map 0:V:0 -r 1 -pix_fmt {pixel_format} -c:v ppm -f image2pipe -");
        // To ffmpeg, a name such as /dev/stdin would mean its own input. Only a pipe without a name has no path.
        let mut ffmpeg;
        if let Ok(path) = file.canonicalize() {
            ffmpeg = command("ffmpeg", input, url(&path), &output);
        } else {
            ffmpeg = command("ffmpeg", input, "pipe:0".into(), &output);
            ffmpeg.stdin(File::open(file).map_err(|error| DataError::new(file, error))?);
        }
        let mut process = Process::spawn(ffmpeg, file, stop)?;

        // A channel can be read with a timeout, and a pipe cannot.
        let mut stdout = BufReader::new(process.child.stdout.take().expect("the output is piped"));
        let (sender, frames) = sync_channel(0);
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_ppm(&mut stdout).transpose()).try_for_each(|frame| sender.send(frame))
        });
        Ok(Self { process, frames: frames.into(), frames_read: 0 })
    }

    /// The next frame, or `None` at the end.
    pub(super) fn read(&mut self) -> Result<Option<DynamicImage>, DataError> {
        let file = self.process.file.clone();
        if let Some(frame) = self.process.receive(&mut self.frames)? {
            self.frames_read += 1;
            return frame.map(Some).map_err(|error| DataError::new(&file, error));
        }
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

/// The next binary PPM image, or `None` if the stream ends first.
///
/// Its header has three lines: `P6`, `WIDTH HEIGHT`, and `255` or `65535`.
fn read_ppm(reader: &mut impl BufRead) -> io::Result<Option<DynamicImage>> {
    let header: Vec<String> = reader.lines().take(3).collect::<io::Result<_>>()?;
    let numbers = header.iter().flat_map(|line| line.split(' ')).filter_map(|word| word.parse().ok());
    let [width, height, max_value] = numbers.collect::<Vec<u32>>()[..] else { return Ok(None) };
    if width.max(height) > MAX_SIDE {
        return Err(io::Error::other(format!("it is {width}×{height}, and the limit is {MAX_SIDE} a side")));
    }
    let is_16_bit = max_value > 255;
    let mut bytes = vec![0; (3 * width * height) as usize * if is_16_bit { 2 } else { 1 }];
    if reader.read_exact(&mut bytes).is_err() {
        return Ok(None);
    }
    if !is_16_bit {
        return Ok(RgbImage::from_raw(width, height, bytes).map(Into::into));
    }
    let samples: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair)).collect();
    Ok(ImageBuffer::<Rgb<u16>, _>::from_raw(width, height, samples).map(Into::into))
}
