//! Reads the frames of a folder, a file, a pipe or a live source.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::decoder::Decoding;
use super::file::VideoFile;
use super::frame::{self, Frame};
use super::live::{Address, Feed};
use super::log::FrameInfo;
use super::timeline::Timeline;
use super::writer::{Playback, VideoWriter};
use super::{mp4, order, planes, sequence};
use crate::data::picture::{Picture, PixelRange};
use crate::error::DataError;
use crate::geometry::BBox;

const ONLY_ONCE: &str = "a stream can be read only once: save the video to a file";

enum Source {
    Images(Arc<[PathBuf]>),
    File(Box<VideoFile>),
    Live(Feed),
}

/// A reader of frames, which are all of one size.
pub struct Video {
    path: PathBuf,
    source: Source,
    /// Set if its frames have 16 bits.
    range: Option<PixelRange>,
    /// `[width, height]`, once a frame has been read.
    frame_size: Option<[usize; 2]>,
    /// The index of the next frame.
    position: usize,
    time: Option<f64>,
    ground_truth_files: Vec<PathBuf>,
    stop: Arc<AtomicBool>,
}

impl Video {
    /// Opens a video file, a pipe, or a folder of images in the order of the numbers in their names.
    ///
    /// A URL, a camera's device and `-` for stdin are live sources.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        Self::open_for(path, 0, Arc::default())
    }

    /// Opens a video, and prepares a [seek](Self::seek) to the frame with the index `wanted`.
    ///
    /// Like its [writer](Self::writer), it waits for no hung ffmpeg once `stop` is set.
    pub fn open_for(path: &Path, wanted: usize, stop: Arc<AtomicBool>) -> Result<Self, DataError> {
        if let Some(address) = Address::of(path) {
            let name = Address::name(path);
            let feed = Feed::open(address.map_err(|cause| DataError::new(&name, cause))?, &name, &stop)?;
            return Ok(Self::new(name, Source::Live(feed), stop));
        }
        let is_folder = path.metadata().map_err(|error| DataError::new(path, error))?.is_dir();
        let (source, range) = if is_folder {
            let files = sequence::frame_files(path)?;
            order::require_one_series(&files).map_err(|cause| DataError::new(path, cause))?;
            let range = sequence::range_of_images(&files);
            (Source::Images(files.into()), range)
        } else {
            let file = VideoFile::open(path, wanted, &stop)?;
            let range = file.range;
            (Source::File(Box::new(file)), range)
        };
        if let Some(range) = range {
            tracing::info!("{}: reading {range}", path.display());
        }
        let ground_truth_files = if is_folder { sequence::ground_truth_files(path)? } else { Vec::new() };
        Ok(Self { range, ground_truth_files, ..Self::new(path.to_owned(), source, stop) })
    }

    fn new(path: PathBuf, source: Source, stop: Arc<AtomicBool>) -> Self {
        let ground_truth_files = Vec::new();
        Self {
            path,
            source,
            range: None,
            frame_size: None,
            position: 0,
            time: None,
            ground_truth_files,
            stop,
        }
    }

    /// Another reader of the same video, at its first frame. A pipe or a live source gives an error.
    pub fn reopen(&self) -> Result<Self, DataError> {
        self.reopen_by(VideoFile::reopen)
    }

    pub(super) fn reopen_by(
        &self,
        reopen: fn(&VideoFile) -> Result<VideoFile, DataError>,
    ) -> Result<Self, DataError> {
        let source = match &self.source {
            Source::Images(files) => Source::Images(files.clone()),
            Source::File(file) => Source::File(Box::new(reopen(file)?)),
            Source::Live(_) => return Err(DataError::new(&self.path, ONLY_ONCE)),
        };
        let fresh = Self::new(self.path.clone(), source, self.stop.clone());
        Ok(Self {
            range: self.range,
            frame_size: self.frame_size,
            ground_truth_files: self.ground_truth_files.clone(),
            ..fresh
        })
    }

    /// About how many frames the video at `path` has. A pipe's length is not known.
    pub fn likely_length(path: &Path) -> Option<usize> {
        if !path.is_file() {
            return Some(sequence::frame_files(path).ok()?.len());
        }
        mp4::timeline(path).map(|timeline| timeline.length()).or_else(|| {
            let first = VideoFile::start(path, Decoding::default(), &Arc::default()).ok()?.first;
            Some((first.seconds? * first.rate?) as usize)
        })
    }

    /// The times of all its frames. A pipe gives an error.
    pub fn timeline(&mut self) -> Result<Arc<Timeline>, DataError> {
        match &mut self.source {
            Source::Images(files) => {
                let times = (0..files.len()).map(|index| Some(index as f64 / Timeline::USUAL_RATE));
                Ok(Arc::new(Timeline::of_times(times.collect())))
            }
            Source::File(file) => file.timeline(),
            Source::Live(_) => Err(DataError::new(&self.path, ONLY_ONCE)),
        }
    }

    /// The width and the height of its frames, once one has been read.
    pub fn frame_size(&self) -> Option<[usize; 2]> {
        self.frame_size
    }

    /// What it was opened from, without any password.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The sequence's ground-truth files. Some sequences of OTB have two.
    pub fn truths(&self) -> &[PathBuf] {
        &self.ground_truth_files
    }

    /// The files of its frames. A video file has none.
    pub fn pictures(&self) -> &[PathBuf] {
        match &self.source {
            Source::Images(files) => files,
            Source::File(_) | Source::Live(_) => &[],
        }
    }

    /// Starts writing a video file with frames of `[width, height]`, which plays like this video and has its sound.
    pub fn writer(&self, file: &Path, size: [usize; 2]) -> Result<VideoWriter, DataError> {
        let playback = Playback { pixel_aspect: self.pixel_aspect(), is_preview: true, ..self.playback() };
        VideoWriter::start(file, size, playback, &self.stop)
    }

    /// As [`writer`](Self::writer), for a finished clip with square pixels.
    pub(super) fn clip_writer(&self, file: &Path, size: [usize; 2]) -> Result<VideoWriter, DataError> {
        VideoWriter::start(file, size, self.playback(), &self.stop)
    }

    fn playback(&self) -> Playback {
        let mut playback = Playback::at(Timeline::USUAL_RATE);
        let first = self.first_info();
        playback.rate = first.rate.unwrap_or(playback.rate);
        (playback.is_untagged, playback.matrix) = (first.is_untagged, first.matrix);
        playback.is_planar = matches!(&self.source, Source::File(file) if file.is_planar());
        playback.sound =
            (first.has_sound && self.path.is_file() && self.is_file()).then(|| self.path.clone());
        playback
    }

    /// The width of a pixel over its height, as it is shown.
    pub fn pixel_aspect(&self) -> f64 {
        self.first_info().pixel_aspect.unwrap_or(1.0)
    }

    /// Whether it goes on without its reader, who then gets the latest frame and misses those before it.
    pub fn drops_frames(&self) -> bool {
        matches!(&self.source, Source::Live(feed) if feed.drops_frames())
    }

    /// The number of the frame that was read last, counted from 1. Dropped frames count too.
    pub fn number(&self) -> usize {
        self.position
    }

    /// The seconds at which ffmpeg shows the frame that was read last, unless the stream does not say.
    ///
    /// A folder counts as 30 frames a second.
    pub fn time(&self) -> Option<f64> {
        self.time
    }

    /// Makes the frame with this `index`, counted from 0, the next. It is the one that reading from the start gives.
    pub fn seek(&mut self, index: usize) -> Result<(), DataError> {
        if let Source::File(file) = &mut self.source {
            file.seek(index)?;
        } else if let Source::Live(_) = self.source {
            while self.position < index && self.read()?.is_some() {}
            return Ok(());
        } else if self.frame_size.is_none() && index > 0 {
            // The first frame says what size all must have.
            self.read()?;
        }
        self.position = index;
        Ok(())
    }

    /// The frame with this `index`, counted from 0. It is an error if there is none.
    pub fn read_at(&mut self, index: usize) -> Result<Frame, DataError> {
        self.seek(index)?;
        self.read()?.ok_or_else(|| self.no_frame(index))
    }

    /// The next frame, or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Frame>, DataError> {
        let (picture, file) = match &mut self.source {
            Source::Images(files) => {
                let Some(file) = files.get(self.position).cloned() else { return Ok(None) };
                self.time = Some(self.position as f64 / Timeline::USUAL_RATE);
                (Picture::open_in(&file, self.range)?, file)
            }
            Source::File(file) => {
                let Some((image, time)) = file.read()? else { return Ok(None) };
                self.time = time;
                (Picture::new(image, self.range, &self.path), self.path.clone())
            }
            Source::Live(feed) => {
                let Some((image, index, time)) = feed.read()? else { return Ok(None) };
                (self.position, self.time) = (index, Some(time));
                (Picture::new(image, None, &self.path), self.path.clone())
            }
        };
        self.position += 1;
        let [width, height] = picture.size();
        frame::require_side([width, height]).map_err(|cause| DataError::new(&file, cause))?;
        let [first_width, first_height] = *self.frame_size.get_or_insert([width, height]);
        if width != first_width || height != first_height {
            let cause = format!("it is {width}×{height}, and the first frame {first_width}×{first_height}");
            return Err(DataError::new(&file, cause));
        }
        Ok(Some(Frame::from_image(picture.0)))
    }

    /// The pixels of a `view` of the frame with this `index` at an even `size`, as its [writer](Self::writer) takes them.
    pub(super) fn read_view(
        &mut self,
        index: usize,
        view: BBox,
        size: [usize; 2],
    ) -> Result<Vec<u8>, DataError> {
        match &mut self.source {
            Source::File(file) if file.is_planar() => {
                file.seek(index)?;
                let (image, time) = file.read()?.ok_or_else(|| self.no_frame(index))?;
                (self.position, self.time) = (index + 1, time);
                Ok(planes::sharp_crop(&image.into_luma8(), view, size))
            }
            _ => Ok(self.read_at(index)?.sharp_crop(view, size).0.into_raw()),
        }
    }

    fn no_frame(&self, index: usize) -> DataError {
        DataError::new(&self.path, format!("it has no frame {}", index + 1))
    }

    fn first_info(&self) -> FrameInfo {
        match &self.source {
            Source::Images(_) => FrameInfo::default(),
            Source::File(file) => file.first.clone(),
            Source::Live(feed) => feed.first(),
        }
    }

    pub(super) fn is_file(&self) -> bool {
        matches!(self.source, Source::File(_))
    }
}
