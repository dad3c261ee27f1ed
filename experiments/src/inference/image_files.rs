//! Works through many image files, of which some may be unreadable.

use std::path::PathBuf;

use anyhow::Result;
use foveate_env::DataError;
use foveate_env::data::find_images;
use rayon::prelude::*;
use serde::Serialize;

use crate::error::bad_input;

/// The most unreadable files that an error lists.
const MAX_LISTED: usize = 20;

/// The most files that are worked on at once.
const CHUNK: usize = 32;

/// What came of many images.
#[derive(Debug)]
#[non_exhaustive]
pub struct ImageResults<T> {
    /// Each readable file, in order, with its result.
    pub results: Vec<(PathBuf, T)>,
    /// The other files, and folders without an image.
    pub failed: Vec<UnreadableImage>,
}

/// A file that gave no result.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UnreadableImage {
    /// The file or folder.
    pub file: PathBuf,
    /// The error, which names it.
    pub cause: String,
}

impl<T> ImageResults<T> {
    /// An error that names the unreadable files, if there are any.
    pub fn error(&self) -> Option<anyhow::Error> {
        let count = self.failed.len();
        let list: String =
            self.failed.iter().take(MAX_LISTED).map(|file| format!("\n  {}", file.cause)).collect();
        (count > 0)
            .then(|| bad_input!("{count} of {} images cannot be read:{list}", count + self.results.len()))
    }
}

/// The files that a user named, with each folder replaced by the images below it.
pub(super) struct ImageFiles {
    pub(super) files: Vec<PathBuf>,
    failed: Vec<UnreadableImage>,
}

impl ImageFiles {
    pub(super) fn list(paths: &[PathBuf]) -> Self {
        let mut files = Vec::new();
        let mut failed = Vec::new();
        for path in paths {
            match path.is_dir().then(|| find_images(path)) {
                None => files.push(path.clone()),
                Some(Ok(found)) => files.extend(found),
                Some(Err(error)) => {
                    failed.push(UnreadableImage { file: path.clone(), cause: error.to_string() })
                }
            }
        }
        Self { files, failed }
    }

    /// Calls `work` in parallel, with each file and its index. Only an error that is not about that file ends it.
    pub(super) fn map<T: Send>(
        self,
        work: impl Fn(&PathBuf, usize) -> Result<T> + Sync,
    ) -> Result<ImageResults<T>> {
        let Self { files, mut failed } = self;
        let mut results = Vec::new();
        for (chunk, first) in files.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            let work = |(offset, file)| work(file, first + offset);
            let outcomes: Vec<Result<T>> = chunk.par_iter().enumerate().map(work).collect();
            for (file, outcome) in chunk.iter().cloned().zip(outcomes) {
                match outcome {
                    Ok(result) => results.push((file, result)),
                    Err(error) => {
                        let cause = error.downcast::<DataError>()?.to_string();
                        failed.push(UnreadableImage { file, cause });
                    }
                }
            }
        }
        Ok(ImageResults { results, failed })
    }
}
