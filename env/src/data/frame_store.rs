//! Keeps decoded pictures in a temporary file, so that each is decoded once and none stays in memory.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::picture::{Picture, Reader};
use super::video::Frame;
use crate::error::DataError;

/// Pictures that come later are decoded each time.
const MAX_BYTES: u64 = 8 << 30;

pub(crate) struct FrameStore {
    /// Each picture is [shrunk](Frame::shrunk) to this.
    max_side: f64,
    /// It is `None` once the disk has failed.
    file: Mutex<Option<FrameFile>>,
}

struct FrameFile {
    file: File,
    /// Where each picture's pixels start, and its width and height.
    places: HashMap<PathBuf, (u64, [usize; 2])>,
}

impl FrameStore {
    pub(crate) fn new(max_side: f64) -> Self {
        let file = tempfile::tempfile().inspect_err(warn).ok();
        Self { max_side, file: Mutex::new(file.map(|file| FrameFile { file, places: HashMap::new() })) }
    }

    /// The shrunk picture of `path`, which `reader` decodes unless it is kept.
    pub(crate) fn open(&self, path: &Path, reader: Reader) -> Result<Frame, DataError> {
        match self.with_file(|file| file.read(path)).flatten() {
            Some(frame) => Ok(frame),
            None => Ok(self.keep(path, reader.open(path)?)),
        }
    }

    pub(crate) fn keep(&self, path: &Path, picture: Picture) -> Frame {
        let frame = picture.into_frame().shrunk(self.max_side).into_owned();
        self.with_file(|file| file.write(path, &frame));
        frame
    }

    /// A failure frees the whole file, since checkpoints may need the disk.
    fn with_file<T>(&self, work: impl FnOnce(&mut FrameFile) -> io::Result<T>) -> Option<T> {
        let mut file = self.file.lock().expect("no holder of the lock panics");
        work(file.as_mut()?).inspect_err(warn).inspect_err(|_| *file = None).ok()
    }
}

fn warn(error: &io::Error) {
    let folder = std::env::temp_dir();
    tracing::warn!("{} cannot keep decoded pictures, which slows training: {error}", folder.display());
}

impl FrameFile {
    fn read(&mut self, path: &Path) -> io::Result<Option<Frame>> {
        let Some(&(start, [width, height])) = self.places.get(path) else { return Ok(None) };
        let mut pixels = vec![0; 3 * width * height];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut pixels)?;
        Ok(Frame::from_rgb8(width, height, pixels).ok())
    }

    fn write(&mut self, path: &Path, frame: &Frame) -> io::Result<()> {
        let start = self.file.seek(SeekFrom::End(0))?;
        if start + frame.as_rgb8().len() as u64 <= MAX_BYTES {
            self.file.write_all(frame.as_rgb8())?;
            self.places.insert(path.to_owned(), (start, frame.size()));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_picture_is_shrunk_and_needs_its_file_no_more() {
        let folder = tempfile::tempdir().unwrap();
        let (store, reader) = (FrameStore::new(4.0), Reader { range: None, skips_prefixed_exif: false });
        let files = [(16, 4, 50), (3, 2, 200)].map(|(width, height, level)| {
            let file = folder.path().join(format!("{level}.png"));
            image::GrayImage::from_pixel(width, height, [level].into()).save(&file).unwrap();
            store.open(&file, reader).unwrap();
            file
        });
        drop(folder);
        let [large, small] = files.map(|file| store.open(&file, reader).unwrap());
        assert_eq!((large.size(), large.as_rgb8()), ([8, 2], &[50; 48][..]));
        assert_eq!((small.size(), small.as_rgb8()), ([3, 2], &[200; 18][..]));
    }
}
