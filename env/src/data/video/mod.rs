//! Videos, read one frame at a time: folders of images, OTB and VOT sequences, and files through ffmpeg.

mod crop;
mod decoder;
mod drawing;
mod frame;
mod labelled;
mod order;
mod probe;
mod process;
mod resample;
pub(crate) mod sequence;
mod source;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::listing::has_extension;
use super::picture::{Picture, PixelRange};
use crate::error::DataError;
pub use crop::Crop;
use decoder::Decoder;
pub use frame::Frame;
pub use labelled::{LabelledVideo, VideoSet};
use probe::Playback;
pub use source::ClipSource;
pub use writer::VideoWriter;

enum Source {
    /// The files that are still unread.
    Images(std::vec::IntoIter<PathBuf>),
    File(Decoder),
}

/// A reader of frames, which are all of one size.
pub struct Video {
    path: PathBuf,
    source: Source,
    /// Set if its frames have 16 bits.
    range: Option<PixelRange>,
    /// `[width, height]`, once a frame has been read.
    frame_size: Option<[usize; 2]>,
    ground_truth_files: Vec<PathBuf>,
    stop: Arc<AtomicBool>,
}

impl Video {
    /// Opens a video file, a pipe, or a folder of images in the order of the numbers in their names.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        Self::open_with_stop(path, Arc::default())
    }

    /// The same, but once `stop` is set, neither it nor its [writer](Self::writer) waits for a hung ffmpeg.
    pub fn open_with_stop(path: &Path, stop: Arc<AtomicBool>) -> Result<Self, DataError> {
        let is_folder = path.metadata().map_err(|error| DataError::new(path, error))?.is_dir();
        let (source, range) = if is_folder {
            let files = sequence::frame_files(path)?;
            let range = sequence::range_of_images(&files);
            (Source::Images(files.into_iter()), range)
        } else {
            if has_extension(path, &["tif", "tiff"]) {
                tracing::warn!(
                    "{}: only the first page of a TIFF is read; save a stack as a folder of images",
                    path.display()
                );
            }
            let range = range_of_file(path, &stop)?;
            (Source::File(Decoder::start(path, range.is_some(), &stop)?), range)
        };
        if let Some(range) = range {
            tracing::info!("{}: reading {range}", path.display());
        }
        let ground_truth_files = if is_folder { sequence::ground_truth_files(path)? } else { Vec::new() };
        Ok(Self { path: path.to_owned(), source, range, frame_size: None, ground_truth_files, stop })
    }

    /// About how many frames the video at `path` has, without decoding any. A pipe's length is not known.
    pub fn likely_length(path: &Path) -> Option<usize> {
        if path.is_dir() { Some(sequence::frame_files(path).ok()?.len()) } else { probe::likely_length(path) }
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

    /// Starts writing a video file with frames of `[width, height]`, at this video's mean frame rate.
    pub fn writer(&self, file: &Path, size: [usize; 2]) -> Result<VideoWriter, DataError> {
        VideoWriter::start(file, size, &self.playback()?, &self.stop)
    }

    /// The mean number of frames a second. A folder counts as 30, and that of a pipe is not known.
    pub fn frame_rate(&self) -> Result<Option<f64>, DataError> {
        if !(self.path.is_file() || self.path.is_dir()) {
            return Ok(None);
        }
        let [frames, seconds] = self.playback()?.frame_rate;
        Ok(Some(frames / seconds))
    }

    fn playback(&self) -> Result<Playback, DataError> {
        match self.source {
            Source::Images(_) => Ok(Playback::default()),
            Source::File(_) => probe::playback(&self.path, &self.stop),
        }
    }

    /// The next frame, or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Frame>, DataError> {
        let (picture, file) = match &mut self.source {
            Source::Images(files) => {
                let Some(file) = files.next() else { return Ok(None) };
                (Picture::open_in(&file, self.range)?, file)
            }
            Source::File(decoder) => {
                let Some(image) = decoder.read()? else { return Ok(None) };
                (Picture::new(image, self.range, &self.path), self.path.clone())
            }
        };
        let [width, height] = picture.size();
        let [first_width, first_height] = *self.frame_size.get_or_insert([width, height]);
        if width != first_width || height != first_height {
            let cause = format!("it is {width}×{height}, and the first frame {first_width}×{first_height}");
            return Err(DataError::new(&file, cause));
        }
        Ok(Some(Frame::from_image(picture.0)))
    }
}

/// It takes a pass over a 16-bit file. Damage is reported when the next pass meets it.
fn range_of_file(file: &Path, stop: &Arc<AtomicBool>) -> Result<Option<PixelRange>, DataError> {
    if !probe::is_16_bit(file, stop) {
        return Ok(None);
    }
    let mut decoder = Decoder::start(file, true, stop)?;
    let frames = std::iter::from_fn(|| decoder.read().ok()?).take_while(|_| !stop.load(Ordering::Relaxed));
    Ok(PixelRange::choose(frames.filter_map(|image| PixelRange::of(&image))))
}
