//! Videos, read a frame at a time: folders of pictures, OTB and VOT sequences, and files through ffmpeg.

mod ffmpeg;
mod frame;

use std::path::{Path, PathBuf};

pub use ffmpeg::VideoWriter;
pub use frame::{Crop, Frame};

use super::listing::{entries, is_hidden, is_picture, name};
use crate::error::{DataError, fault};
use ffmpeg::Decoder;

/// Where OTB and VOT keep a sequence's frames, if not beside its boxes.
const FRAME_FOLDERS: [&str; 3] = ["img", "color", "img1"];
/// The rate that a folder of pictures is taken to have.
const FOLDER_RATE: &str = "30";

enum Source {
    Pictures(std::vec::IntoIter<PathBuf>),
    File(Decoder),
}

/// The frames of a video, which are all of one size.
pub struct Video {
    path: PathBuf,
    source: Source,
    size: Option<[usize; 2]>,
    truths: Vec<PathBuf>,
}

impl Video {
    /// Opens a folder of PNG or JPEG files, in the order of the numbers in their names, or a file.
    pub fn open(path: &Path) -> Result<Self, DataError> {
        let is_folder = path.metadata().map_err(|error| fault(path, error))?.is_dir();
        let (source, truths) = if is_folder {
            (Source::Pictures(pictures(path)?.into_iter()), truths(path)?)
        } else {
            (Source::File(Decoder::start(path)?), Vec::new())
        };
        Ok(Self { path: path.to_owned(), source, size: None, truths })
    }

    /// The sequence's files of true boxes. OTB gives some sequences two.
    pub fn truths(&self) -> &[PathBuf] {
        &self.truths
    }

    /// The files of the frames that are left, or none for a video file.
    pub fn pictures(&self) -> &[PathBuf] {
        match &self.source {
            Source::Pictures(files) => files.as_slice(),
            Source::File(_) => &[],
        }
    }

    /// Starts a video file of frames of `size`, at this one's rate.
    pub fn record(&self, file: &Path, size: [usize; 2]) -> Result<VideoWriter, DataError> {
        match self.source {
            Source::Pictures(_) => VideoWriter::start(file, size, FOLDER_RATE),
            Source::File(_) => VideoWriter::start(file, size, &ffmpeg::rate(&self.path)?),
        }
    }

    /// The next frame, unless the video has ended.
    pub fn read(&mut self) -> Result<Option<Frame>, DataError> {
        let (frame, file) = match &mut self.source {
            Source::Pictures(files) => {
                let Some(file) = files.next() else { return Ok(None) };
                (Frame::open(&file)?, file)
            }
            Source::File(decoder) => {
                let Some(frame) = decoder.read()? else { return Ok(None) };
                (frame, self.path.clone())
            }
        };
        let ([width, height], first) = (frame.size(), *self.size.get_or_insert(frame.size()));
        if [width, height] != first {
            return Err(fault(
                &file,
                format!("it is {width}×{height}, and the first frame {}×{}", first[0], first[1]),
            ));
        }
        Ok(Some(frame))
    }
}

fn is_frame_folder(path: &Path) -> bool {
    path.is_dir() && FRAME_FOLDERS.contains(&name(path).to_lowercase().as_str())
}

fn pictures(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let inner = entries(folder)?.into_iter().find(|path| is_frame_folder(path));
    let folder = inner.as_deref().unwrap_or(folder);
    let mut files =
        Vec::from_iter(entries(folder)?.into_iter().filter(|path| is_picture(path) && !is_hidden(path)));
    files.sort_by_cached_key(|file| by_number(&name(file)));
    if files.is_empty() { Err(fault(folder, "it holds no PNG or JPEG frame")) } else { Ok(files) }
}

/// A key under which `frame9` comes before `Frame10`.
fn by_number(name: &str) -> Vec<Vec<u8>> {
    let name = name.to_lowercase();
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = |run: &[u8]| [&b"00000000000000000000"[run.len().min(20)..], run].concat();
    runs.map(|run| if run[0].is_ascii_digit() { padded(run) } else { run.to_vec() }).collect()
}

fn truths(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    let sequence = if is_frame_folder(folder) { folder.join("..") } else { folder.to_owned() };
    let is_truth = |path: &PathBuf| {
        let name = name(path).to_lowercase();
        // OTB's Human4 has an empty file for a first object that it lacks.
        name.starts_with("groundtruth")
            && name.ends_with(".txt")
            && path.metadata().is_ok_and(|file| file.len() > 0)
    };
    Ok(entries(&sequence)?.into_iter().filter(is_truth).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_go_by_their_numbers() {
        let mut names = ["Frame10.png", "frame9.jpg", "frame011.png", "frame1.png"];
        names.sort_by_key(|name| by_number(name));
        assert_eq!(names, ["frame1.png", "frame9.jpg", "Frame10.png", "frame011.png"]);
    }
}
