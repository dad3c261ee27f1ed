//! Reads and writes video files through pipes to the `ffmpeg` program.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use image::RgbImage;

use super::frame::Frame;
use crate::error::DataError;

/// The largest width or height of a frame.
const MAX_SIDE: u32 = 16_384;
/// The most of ffmpeg's log that an error quotes.
const MAX_LOG_BYTES: u64 = 600;

/// A running ffmpeg or ffprobe that works on `file`. Dropping it kills it.
struct Process {
    child: Child,
    /// Its stderr. An unread pipe would fill up and stall the program.
    log: File,
    file: PathBuf,
}

impl Process {
    /// Runs `program -v error ARGS_BEFORE file ARGS_AFTER`.
    fn spawn(program: &str, args_before: &str, file: &Path, args_after: &str) -> Result<Self, DataError> {
        // Without the prefix, a colon in the name would start a protocol, and a dash an option.
        let mut url = OsString::from("file:");
        url.push(file);
        let log = tempfile::tempfile().map_err(|error| DataError::new(file, error))?;
        let mut command = Command::new(program);
        command.args(["-v", "error"]);
        command.args(args_before.split_whitespace()).arg(url).args(args_after.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = log.try_clone().and_then(|log| command.stderr(log).spawn()).map_err(|error| {
            let cause = format!(
                "a video file needs `{program}`, which cannot start ({error}): install ffmpeg on the PATH"
            );
            DataError::new(file, cause)
        })?;
        Ok(Self { child, log, file: file.to_owned() })
    }

    /// Waits for the exit. Any logged error is a failure, since ffmpeg exits with 0 on a truncated file.
    fn wait(&mut self, context: &str) -> Result<(), DataError> {
        let status = self.child.wait().map_err(|error| self.error(error))?;
        let log = self.read_log().map_err(|error| self.error(error))?;
        if status.success() && log.is_empty() {
            return Ok(());
        }
        Err(self.error(format!("{context} (ffmpeg's {status}): {}", log.trim().replace('\n', "; "))))
    }

    fn read_log(&mut self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.log.rewind()?;
        (&self.log).take(MAX_LOG_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn take_stdout(&mut self) -> BufReader<ChildStdout> {
        BufReader::new(self.child.stdout.take().expect("the output is piped"))
    }

    fn error(&self, cause: impl ToString) -> DataError {
        DataError::new(&self.file, cause)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Reads the frames of a video file.
pub(super) struct Decoder {
    process: Process,
    stdout: BufReader<ChildStdout>,
    frames_read: usize,
}

impl Decoder {
    pub(super) fn start(file: &Path) -> Result<Self, DataError> {
        // With new timestamps, no version of ffmpeg drops or duplicates frames to even out the rate.
        let output = "-map 0:v:0 -vf settb=1,setpts=N -r 1 -pix_fmt rgb24 -c:v ppm -f image2pipe -";
        let mut process = Process::spawn("ffmpeg", "-nostdin -xerror -i", file, output)?;
        let stdout = process.take_stdout();
        Ok(Self { process, stdout, frames_read: 0 })
    }

    pub(super) fn read(&mut self) -> Result<Option<Frame>, DataError> {
        if let Some(image) = read_ppm(&mut self.stdout).map_err(|error| self.process.error(error))? {
            self.frames_read += 1;
            return Ok(Some(Frame(image)));
        }
        match self.frames_read {
            0 => self.process.wait("it is no readable video")?,
            frames => self.process.wait(&format!("it is damaged, and gave {frames} frames"))?,
        }
        Ok(None)
    }
}

/// The next binary PPM image, or `None` if the stream ends first.
///
/// Its header has three lines: `P6`, `WIDTH HEIGHT` and `255`.
fn read_ppm(reader: &mut impl BufRead) -> io::Result<Option<RgbImage>> {
    let header: Vec<String> = reader.lines().take(3).collect::<io::Result<_>>()?;
    let Some((width, height)) = header.get(1).and_then(|line| line.split_once(' ')) else { return Ok(None) };
    let (Ok(width), Ok(height)) = (width.parse(), height.parse()) else { return Ok(None) };
    if u32::max(width, height) > MAX_SIDE {
        return Err(io::Error::other(format!("it is {width}×{height}, and the limit is {MAX_SIDE} a side")));
    }
    let mut image = RgbImage::new(width, height);
    let is_complete = reader.read_exact(&mut image).is_ok();
    Ok(is_complete.then_some(image))
}

/// Frames per second, as a fraction such as `30000/1001`.
pub(super) fn frame_rate(file: &Path) -> Result<String, DataError> {
    let query = "-select_streams v:0 -show_entries stream=r_frame_rate -of default=nw=1:nk=1";
    let mut process = Process::spawn("ffprobe", query, file, "")?;
    let first_line = process.take_stdout().lines().next().and_then(Result::ok);
    first_line.ok_or_else(|| DataError::new(file, "ffprobe finds no frame rate in it"))
}

/// Writes a video file, in the format of its extension.
pub struct VideoWriter(Process);

impl VideoWriter {
    pub(super) fn start(
        file: &Path,
        [width, height]: [usize; 2],
        frame_rate: &str,
    ) -> Result<Self, DataError> {
        let input = format!("-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {frame_rate} -i -");
        // Most players need 4:2:0 chroma, and that needs even sides.
        let output = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p -y";
        Process::spawn("ffmpeg", &format!("{input} {output}"), file, "").map(Self)
    }

    /// Appends a frame.
    pub fn write(&mut self, frame: &Frame) -> Result<(), DataError> {
        match self.0.child.stdin.as_mut().map(|stdin| stdin.write_all(&frame.0)) {
            Some(Ok(())) => Ok(()),
            // ffmpeg has stopped, and its log says why.
            _ => self.finish(),
        }
    }

    /// Completes the file, which is not playable before.
    pub fn finish(&mut self) -> Result<(), DataError> {
        self.0.wait("it cannot be written")
    }
}
