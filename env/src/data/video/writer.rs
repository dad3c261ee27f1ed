//! Writes frames to a video file through `ffmpeg`.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::mpsc::{Sender, channel};

use image::RgbImage;

use super::frame::Frame;
use super::probe::Playback;
use super::process::{Messages, Process, command, url};
use crate::error::DataError;

/// Writes a video file, in the format of its extension.
pub struct VideoWriter {
    process: Process,
    /// To the thread that feeds ffmpeg, until the file is finished.
    frames: Option<Sender<RgbImage>>,
    /// A message for each frame that ffmpeg has taken.
    receipts: Messages<()>,
}

impl VideoWriter {
    /// Starts writing frames of `[width, height]`, so many a second.
    pub fn create(file: &Path, size: [usize; 2], frame_rate: f64) -> Result<Self, DataError> {
        let playback = Playback { frame_rate: [frame_rate, 1.0], ..Playback::default() };
        Self::start(file, size, &playback, &Arc::default())
    }

    /// A trial with two frames finds a format that cannot work, before `file` is touched.
    pub(super) fn start(
        file: &Path,
        size: [usize; 2],
        playback: &Playback,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, DataError> {
        let folder = tempfile::tempdir().map_err(|error| DataError::system(file, error))?;
        let scratch = folder.path().join(file.file_name().unwrap_or_default());
        let mut trial = Self::spawn(file, &scratch, size, playback, stop)?;
        for _ in 0..2 {
            trial.send(RgbImage::new(size[0] as u32, size[1] as u32))?;
        }
        if let Some(log) = trial.close()? {
            return Err(DataError::new(file, format!("it cannot be written in this format: {log}")));
        }
        Self::spawn(file, file, size, playback, stop)
    }

    /// Errors name `file`, and the frames go to `target`.
    fn spawn(
        file: &Path,
        target: &Path,
        [width, height]: [usize; 2],
        Playback { frame_rate: [count, seconds], pixel_aspect }: &Playback,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, DataError> {
        let input = format!("-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {count}/{seconds} -i -");
        // Most players need 4:2:0 chroma, and that needs even sides.
        let filters = format!("pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p,setsar={pixel_aspect}:max=10000");
        let mut ffmpeg = command("ffmpeg", &format!("{input} -vf {filters} -y"), url(target), "");
        ffmpeg.stdin(Stdio::piped());
        let mut process = Process::spawn(ffmpeg, file, stop)?;

        // A channel can be read with a timeout, and a pipe cannot be written with one.
        let mut stdin = process.child.stdin.take().expect("the input is piped");
        let (frames, queue) = channel::<RgbImage>();
        let (sender, receipts) = channel();
        std::thread::spawn(move || {
            queue.iter().map_while(|image| stdin.write_all(&image).ok()).try_for_each(|()| sender.send(()))
        });
        Ok(Self { process, frames: Some(frames), receipts: receipts.into() })
    }

    /// Appends a frame.
    pub fn write(&mut self, frame: &Frame) -> Result<(), DataError> {
        // If ffmpeg has ended, its log says why.
        if self.send(frame.0.clone())? { Ok(()) } else { self.finish() }
    }

    /// Completes the file, which is not playable before.
    pub fn finish(&mut self) -> Result<(), DataError> {
        self.close()?.map_or(Ok(()), |log| Err(self.process.failure(format!("it cannot be written: {log}"))))
    }

    /// Whether ffmpeg took `image`.
    fn send(&mut self, image: RgbImage) -> Result<bool, DataError> {
        let is_open = self.frames.as_ref().is_some_and(|frames| frames.send(image).is_ok());
        Ok(is_open && self.process.receive(&mut self.receipts)?.is_some())
    }

    /// ffmpeg's log, if it failed. Some versions exit with 0 although the end of the file was not written.
    fn close(&mut self) -> Result<Option<String>, DataError> {
        self.frames = None;
        let (succeeded, log) = self.process.wait()?;
        Ok((!succeeded || !log.is_empty()).then_some(log))
    }
}
