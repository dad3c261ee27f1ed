//! Video files, by way of pipes to and from the `ffmpeg` program.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use image::RgbImage;

use super::Frame;
use crate::error::{DataError, fault};

const MAX_SIDE: u32 = 16_384;

/// A running ffmpeg or ffprobe that works on `file`. Dropping it ends it.
struct Tool {
    child: Child,
    /// A pipe that nobody reads would fill up and stall the program.
    log: File,
    file: PathBuf,
}

impl Tool {
    /// The file's name goes between `before` and `after`.
    fn start(program: &str, before: &str, file: &Path, after: &str) -> Result<Self, DataError> {
        // Without the prefix, a name with a colon would be read as a protocol, and one with a dash as an option.
        let mut name = OsString::from("file:");
        name.push(file);
        let log = tempfile::tempfile().map_err(|error| fault(file, error))?;
        let mut command = Command::new(program);
        command
            .args(["-v", "error"])
            .args(before.split_whitespace())
            .arg(name)
            .args(after.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let child = log.try_clone().and_then(|log| command.stderr(log).spawn()).map_err(|error| {
            fault(
                file,
                format!(
                    "a video file needs `{program}`, which cannot start ({error}): install ffmpeg on the PATH"
                ),
            )
        })?;
        Ok(Self { child, log, file: file.to_owned() })
    }

    /// Waits for its end. Any complaint is a failure, since ffmpeg exits with 0 from a file that was cut short.
    fn finish(&mut self, failure: &str) -> Result<(), DataError> {
        let mut log = Vec::new();
        let read = |status| {
            self.log.rewind().and_then(|()| (&self.log).take(600).read_to_end(&mut log)).and(Ok(status))
        };
        let status = self.child.wait().and_then(read).map_err(|error| fault(&self.file, error))?;
        if status.success() && log.is_empty() {
            return Ok(());
        }
        let log = String::from_utf8_lossy(&log);
        Err(fault(&self.file, format!("{failure} (ffmpeg's {status}): {}", log.trim().replace('\n', "; "))))
    }

    fn output(&mut self) -> BufReader<ChildStdout> {
        BufReader::new(self.child.stdout.take().expect("the output is piped"))
    }
}

impl Drop for Tool {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

pub(super) struct Decoder {
    tool: Tool,
    pipe: BufReader<ChildStdout>,
    frames: usize,
}

impl Decoder {
    pub(super) fn start(file: &Path) -> Result<Self, DataError> {
        // New time stamps keep every version of ffmpeg from dropping or doubling frames to even out the rate.
        let output = "-map 0:v:0 -vf settb=1,setpts=N -r 1 -pix_fmt rgb24 -c:v ppm -f image2pipe -";
        let mut tool = Tool::start("ffmpeg", "-nostdin -xerror -i", file, output)?;
        Ok(Self { pipe: tool.output(), tool, frames: 0 })
    }

    pub(super) fn read(&mut self) -> Result<Option<Frame>, DataError> {
        let image = self.picture().map_err(|error| fault(&self.tool.file, error))?;
        match (&image, self.frames) {
            (Some(_), _) => self.frames += 1,
            (None, 0) => self.tool.finish("it is no readable video")?,
            (None, frames) => self.tool.finish(&format!("it is damaged, and gave {frames} frames"))?,
        }
        Ok(image.map(Frame))
    }

    /// A PPM picture has three lines, the second with its size, and then its bytes.
    fn picture(&mut self) -> io::Result<Option<RgbImage>> {
        let header: Vec<String> = (&mut self.pipe).lines().take(3).collect::<io::Result<_>>()?;
        let size = |line: &String| line.split_once(' ').and_then(|(x, y)| x.parse().ok().zip(y.parse().ok()));
        let Some((width, height)) = header.get(1).and_then(size) else { return Ok(None) };
        if u32::max(width, height) > MAX_SIDE {
            return Err(io::Error::other(format!(
                "it is {width}×{height}, and the limit is {MAX_SIDE} a side"
            )));
        }
        let mut image = RgbImage::new(width, height);
        Ok(self.pipe.read_exact(&mut image).is_ok().then_some(image))
    }
}

/// The frames in a second, as a fraction.
pub(super) fn rate(file: &Path) -> Result<String, DataError> {
    let query = "-select_streams v:0 -show_entries stream=r_frame_rate -of default=nw=1:nk=1";
    let mut tool = Tool::start("ffprobe", query, file, "")?;
    let rate = tool.output().lines().next().and_then(Result::ok);
    rate.ok_or_else(|| fault(file, "ffprobe finds no frame rate in it"))
}

/// Writes a video file, in the format that its name asks for.
pub struct VideoWriter(Tool);

impl VideoWriter {
    pub(super) fn start(file: &Path, [width, height]: [usize; 2], rate: &str) -> Result<Self, DataError> {
        let input = format!("-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {rate} -i -");
        // Most players need 4:2:0, and that needs even sides.
        let output = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p -y";
        Tool::start("ffmpeg", &format!("{input} {output}"), file, "").map(Self)
    }

    /// Adds a frame.
    pub fn write(&mut self, frame: &Frame) -> Result<(), DataError> {
        match self.0.child.stdin.as_mut().map(|pipe| pipe.write_all(&frame.0)) {
            Some(Ok(())) => Ok(()),
            _ => self.finish(),
        }
    }

    /// Closes the file, which cannot be played before.
    pub fn finish(&mut self) -> Result<(), DataError> {
        self.0.finish("it cannot be written")
    }
}
