//! Works through many image files, of which some may be unreadable.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use foveate_env::DataError;
use foveate_env::data::find_images;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::error::bad_input;
use crate::train::StopFlag;

/// The most unreadable files that an error lists.
const MAX_LISTED: usize = 20;

/// The most files that are worked on at once.
const CHUNK: usize = 32;

/// What came of many images.
#[derive(Debug)]
pub struct ImageResults<T> {
    /// Each readable file, in order, with its result.
    pub results: Vec<(PathBuf, T)>,
    /// The files that cannot be read, and folders without an image.
    pub failed: Vec<UnreadableImage>,
    /// What went wrong that was no fault of an image, such as a stop or a full disk.
    pub(crate) mishap: Option<String>,
}

/// A file that gave no result.
#[derive(Clone, Debug, Serialize)]
pub struct UnreadableImage {
    /// The file or folder.
    #[serde(serialize_with = "as_text")]
    pub file: PathBuf,
    /// The error, which names it.
    pub cause: String,
}

/// JSON holds only text, and a file's name may be any bytes.
pub(super) fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl<T> ImageResults<T> {
    /// An error that gives the mishap or names the unreadable files, if there are any.
    pub fn error(&self) -> Option<anyhow::Error> {
        if let Some(mishap) = &self.mishap {
            return Some(anyhow!("{mishap}"));
        }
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

    /// Calls `work` in parallel, with each file and its index, and hands the results to `take` in order.
    ///
    /// A stop or a failure of `take` ends it, and keeps the results so far.
    pub(super) fn map<T: Send>(
        self,
        stop: &StopFlag,
        work: impl Fn(&PathBuf, usize) -> Result<T> + Sync,
        mut take: impl FnMut(&T) -> Result<()>,
    ) -> Result<ImageResults<T>> {
        let Self { files, failed } = self;
        let mut all = ImageResults { results: Vec::new(), failed, mishap: None };
        for (chunk, first) in files.chunks(CHUNK).zip((0..).step_by(CHUNK)) {
            let work = |(offset, file)| work(file, first + offset);
            let outcomes: Vec<Result<T>> = chunk.par_iter().enumerate().map(work).collect();
            let earlier = all.results.len();
            for (file, outcome) in chunk.iter().cloned().zip(outcomes) {
                match outcome {
                    Ok(result) => all.results.push((file, result)),
                    Err(error) => {
                        let cause = error.downcast::<DataError>()?.to_string();
                        all.failed.push(UnreadableImage { file, cause });
                    }
                }
            }
            let taken = all.results[earlier..].iter().try_for_each(|(_, result)| take(result));
            if let Err(error) = taken.and_then(|()| Ok(stop.check()?)) {
                all.mishap =
                    Some(format!("{error:#}, after {} of {} images", first + chunk.len(), files.len()));
                break;
            }
        }
        Ok(all)
    }
}
