//! Writes frames to a video file through `ffmpeg`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Sender, channel};

use super::frame::Frame;
use super::matroska;
use super::process::{Messages, Process, command, url};
use super::sound::{SOUND_FORMATS, add_sound};
use crate::data::listing::{has_extension, is_image};
use crate::data::signature::{SIGNATURE, sign};
use crate::error::DataError;

/// Formats that can give each frame any time. In the others, ffmpeg repeats or drops frames to keep an even rate.
const TIMED_FORMATS: &str = "mp4 m4v mov mkv webm nut flv";
/// Formats for which ffmpeg takes x264.
const H264_FORMATS: &str = "mp4 m4v mov mkv";
/// A frame whose time is not after the last one's comes this many seconds later, which every format can tell apart.
const MIN_STEP: f64 = 0.002;
/// Players take a video of this height to be BT.709, and a smaller one to be BT.601, if it does not say.
const HD_HEIGHT: usize = 720;

/// How frames are to be shown.
pub(super) struct Playback {
    /// The nominal frames a second.
    pub(super) rate: f64,
    /// The width of a pixel over its height.
    pub(super) pixel_aspect: f64,
    /// Frames of a video that names no colour matrix go back as they came, so that a player guesses alike for both.
    pub(super) is_untagged: bool,
    /// Whether frames come in YUV 4:2:0, and the matrix that they then have.
    pub(super) is_planar: bool,
    pub(super) matrix: Option<&'static str>,
    /// Whether it is drawn on to be checked, so that speed counts for more than the last decibel.
    pub(super) is_preview: bool,
    /// The file whose sound goes with the frames' times.
    pub(super) sound: Option<PathBuf>,
}

impl Playback {
    pub(super) fn at(rate: f64) -> Self {
        Self {
            rate,
            pixel_aspect: 1.0,
            is_untagged: false,
            is_planar: false,
            matrix: None,
            is_preview: false,
            sound: None,
        }
    }

    /// ffmpeg's options for `file`.
    fn options(&self, file: &Path, height: usize) -> String {
        let matrix = if height < HD_HEIGHT { "smpte170m" } else { "bt709" };
        let (conversion, tag) = match self.matrix.filter(|_| self.is_planar) {
            Some(own) => (format!("setparams=colorspace={own},"), format!("-colorspace {own}")),
            None if self.is_untagged || is_image(file) => Default::default(),
            None => (format!("scale=out_color_matrix={matrix},"), format!("-colorspace {matrix}")),
        };
        let timing = match has_extension(file, TIMED_FORMATS) {
            true => "-fps_mode passthrough -enc_time_base 1/60000",
            false if is_image(file) && !has_extension(file, "gif apng webp") => {
                "-fps_mode passthrough -bsf:v setts=ts=N"
            }
            false => "",
        };
        // Most players need 4:2:0 chroma, and that needs even sides.
        let filters = format!(
            "pad=ceil(iw/2)*2:ceil(ih/2)*2,{conversion}format=yuv420p,setsar={}:max=10000",
            self.pixel_aspect
        );
        let preset =
            if self.is_preview && has_extension(file, H264_FORMATS) { "-preset veryfast" } else { "" };
        format!(
            "-vf {filters} {tag} {timing} {preset} -metadata comment={SIGNATURE} -metadata service_provider={SIGNATURE}"
        )
    }
}

/// Writes a video file, in the format of its extension.
pub struct VideoWriter {
    process: Process,
    /// To the thread that feeds ffmpeg, until the file is finished.
    parts: Option<Sender<Vec<u8>>>,
    /// A message for each part that ffmpeg has taken.
    receipts: Messages<()>,
    rate: f64,
    /// The time that the first frame was given, and the last one's in the file.
    times: Option<[f64; 2]>,
    sound: Option<PathBuf>,
}

impl VideoWriter {
    /// Starts writing frames of `[width, height]`, so many a second.
    pub fn create(file: &Path, size: [usize; 2], frame_rate: f64) -> Result<Self, DataError> {
        Self::start(file, size, Playback::at(frame_rate), &Arc::default())
    }

    /// A trial with two frames finds a format that cannot work, before `file` is touched.
    pub(super) fn start(
        file: &Path,
        size: [usize; 2],
        playback: Playback,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, DataError> {
        let folder = tempfile::tempdir().map_err(|error| DataError::system(file, error))?;
        let scratch = folder.path().join(file.file_name().unwrap_or_default());
        let mut trial = Self::spawn(file, &scratch, size, &playback, stop)?;
        let blank = vec![0; 3 * size[0] * size[1] / if playback.is_planar { 2 } else { 1 }];
        for number in [0.0, 1.0] {
            trial.send(matroska::frame(&blank, number / playback.rate))?;
        }
        if let Some(log) = trial.close()? {
            return Err(DataError::new(file, format!("it cannot be written in this format: {log}")));
        }
        let writer = Self::spawn(file, file, size, &playback, stop)?;
        Ok(Self { sound: playback.sound.filter(|_| has_extension(file, SOUND_FORMATS)), ..writer })
    }

    /// Errors name `file`, and the frames go to `target`.
    fn spawn(
        file: &Path,
        target: &Path,
        size: [usize; 2],
        playback: &Playback,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, DataError> {
        let options = format!("-v error -f matroska -i - {} -y", playback.options(file, size[1]));
        let mut ffmpeg = command(&options, url(target), "");
        ffmpeg.stdin(Stdio::piped());
        let mut process = Process::spawn(ffmpeg, false, file, stop)?;

        // A channel can be read with a timeout, and a pipe cannot be written with one.
        let mut stdin = process.child.stdin.take().expect("the input is piped");
        let (parts, queue) = channel::<Vec<u8>>();
        let (sender, receipts) = channel();
        std::thread::spawn(move || {
            queue.iter().map_while(|part| stdin.write_all(&part).ok()).try_for_each(|()| sender.send(()))
        });
        let mut writer = Self {
            process,
            parts: Some(parts),
            receipts: receipts.into(),
            rate: playback.rate,
            times: None,
            sound: None,
        };
        writer.send(matroska::header(size, playback.rate, playback.is_planar))?;
        Ok(writer)
    }

    /// Appends a frame, at the nominal rate.
    pub fn write(&mut self, frame: &Frame) -> Result<(), DataError> {
        self.write_at(frame, None)
    }

    /// Appends a frame that is shown at a `time` in seconds, if that is known. The file begins with the first frame.
    pub fn write_at(&mut self, frame: &Frame, time: Option<f64>) -> Result<(), DataError> {
        self.write_pixels(frame.as_rgb8(), time)
    }

    pub(super) fn write_pixels(&mut self, pixels: &[u8], time: Option<f64>) -> Result<(), DataError> {
        let [origin, now] = match self.times {
            None => [time.unwrap_or(0.0), 0.0],
            Some([origin, last]) => {
                [origin, time.map_or(last + 1.0 / self.rate, |time| (time - origin).max(last + MIN_STEP))]
            }
        };
        self.times = Some([origin, now]);
        // If ffmpeg has ended, its log says why.
        if self.send(matroska::frame(pixels, now))? { Ok(()) } else { self.finish() }
    }

    /// Completes the file, which is not playable before.
    pub fn finish(&mut self) -> Result<(), DataError> {
        let cause = self.close()?.or_else(|| {
            self.add_sound();
            sign(&self.process.file).err().map(|error| error.to_string())
        });
        cause.map_or(Ok(()), |cause| Err(self.process.failure(format!("it cannot be written: {cause}"))))
    }

    /// A video without its sound is still of use, so a failure only warns.
    fn add_sound(&mut self) {
        let Process { file, stop, .. } = &self.process;
        if let Some((source, [origin, last])) = self.sound.take().zip(self.times).filter(|_| file.is_file())
            && let Err(error) = add_sound(file, &source, [origin, last + 1.0 / self.rate], stop)
        {
            tracing::warn!("the video has no sound: {error}");
        }
    }

    /// Whether ffmpeg took `part`.
    fn send(&mut self, part: Vec<u8>) -> Result<bool, DataError> {
        let is_open = self.parts.as_ref().is_some_and(|parts| parts.send(part).is_ok());
        Ok(is_open && self.process.receive(&mut self.receipts)?.is_some())
    }

    /// ffmpeg's log, if it failed. Some versions exit with 0 although the end of the file was not written.
    fn close(&mut self) -> Result<Option<String>, DataError> {
        self.parts = None;
        let (succeeded, log) = self.process.wait()?;
        Ok((!succeeded || !log.is_empty()).then_some(log))
    }
}
