//! Videos, read one frame at a time: folders of images, OTB and VOT sequences, and files through ffmpeg.

mod crop;
mod ffmpeg;
mod frame;
mod sequence;

use std::path::{Path, PathBuf};

use crate::error::DataError;
pub use crop::Crop;
use ffmpeg::Decoder;
pub use ffmpeg::VideoWriter;
pub use frame::Frame;

/// The frame rate that is assumed for a folder of images.
const FOLDER_FRAME_RATE: &str = "30";

enum Source {
    /// The files that are still unread.
    Images(std::vec::IntoIter<PathBuf>),
    File(Decoder),
}

/// A reader of frames, which are all of one size.
pub struct Video {
    path: PathBuf,
    source: Source,
    /// `[width, height]`, once a frame has been read.
    frame_size: Option<[usize; 2]>,
    ground_truth_files: Vec<PathBuf>,
}

impl Video {
    /// Opens a video file, or a folder of PNG or JPEG files in the order of the numbers in their names.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        let is_folder = path.metadata().map_err(|error| DataError::new(path, error))?.is_dir();
        let source = if is_folder {
            Source::Images(sequence::frame_files(path)?.into_iter())
        } else {
            Source::File(Decoder::start(path)?)
        };
        let ground_truth_files = if is_folder { sequence::ground_truth_files(path)? } else { Vec::new() };
        Ok(Self { path: path.to_owned(), source, frame_size: None, ground_truth_files })
    }

    /// The sequence's ground-truth files. Some sequences of OTB have two.
    pub fn truths(&self) -> &[PathBuf] {
        &self.ground_truth_files
    }

    /// The files of the unread frames. A video file has none.
    pub fn pictures(&self) -> &[PathBuf] {
        match &self.source {
            Source::Images(files) => files.as_slice(),
            Source::File(_) => &[],
        }
    }

    /// Starts writing a video file with frames of `[width, height]`, at this video's frame rate.
    pub fn writer(&self, file: &Path, size: [usize; 2]) -> Result<VideoWriter, DataError> {
        match self.source {
            Source::Images(_) => VideoWriter::start(file, size, FOLDER_FRAME_RATE),
            Source::File(_) => VideoWriter::start(file, size, &ffmpeg::frame_rate(&self.path)?),
        }
    }

    /// The next frame, or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Frame>, DataError> {
        let (frame, file) = match &mut self.source {
            Source::Images(files) => {
                let Some(file) = files.next() else { return Ok(None) };
                (Frame::open(&file)?, file)
            }
            Source::File(decoder) => {
                let Some(frame) = decoder.read()? else { return Ok(None) };
                (frame, self.path.clone())
            }
        };
        let [width, height] = frame.size();
        let [first_width, first_height] = *self.frame_size.get_or_insert([width, height]);
        if width != first_width || height != first_height {
            let cause = format!("it is {width}×{height}, and the first frame {first_width}×{first_height}");
            return Err(DataError::new(&file, cause));
        }
        Ok(Some(frame))
    }
}
