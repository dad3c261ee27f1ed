//! Keeps the passes beside the prompts, so that a correction tracks only its own span.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use foveate_env::data::video::Video;

use super::sweep::Passes;
use crate::files;
use crate::inference::tracker::Tracker;

pub(super) struct Cache {
    /// Prompts from a pipe have none.
    file: Option<PathBuf>,
    /// Stands for all that a pass depends on beside its origin.
    fingerprint: u64,
}

impl Cache {
    pub(super) fn new(prompts: &Path, tracker: &Tracker, video: &Video) -> Self {
        let mut hasher = DefaultHasher::new();
        (buildid::build_id(), tracker.fingerprint, tracker.setup.device().to_string()).hash(&mut hasher);
        let is_folder = !video.pictures().is_empty();
        for file in video.pictures().iter().map(PathBuf::as_path).chain((!is_folder).then(|| video.path())) {
            (file.canonicalize().ok(), files::stamp(file)).hash(&mut hasher);
        }
        let prompts = prompts.canonicalize().ok().filter(|prompts| prompts.is_file());
        Self {
            file: prompts.map(|prompts| prompts.with_added_extension("cache")),
            fingerprint: hasher.finish(),
        }
    }

    /// Those forwards and those backwards. A file that is stale or damaged gives none.
    pub(super) fn load(&self) -> [Passes; 2] {
        let read = || {
            let mut reader = BufReader::new(File::open(self.file.as_ref()?).ok()?);
            let fingerprint: u64 = ciborium::from_reader(&mut reader).ok()?;
            (fingerprint == self.fingerprint).then(|| ciborium::from_reader(reader).ok())?
        };
        read().unwrap_or_default()
    }

    /// The results do not depend on it, so a failure only warns.
    pub(super) fn save(&self, passes: [&Passes; 2]) {
        let Some(file) = &self.file else { return };
        let write = || {
            let mut bytes = Vec::new();
            ciborium::into_writer(&self.fingerprint, &mut bytes)?;
            ciborium::into_writer(&passes, &mut bytes)?;
            files::write(file, bytes)
        };
        write().unwrap_or_else(|error| tracing::warn!("the next run will track all again: {error:#}"));
    }
}
