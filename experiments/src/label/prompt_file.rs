//! The prompts' file, which takes each edit at once. Another program may change it meanwhile.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use foveate_env::geometry::BBox;
use serde::Deserialize;

use crate::files;
use crate::inference::Prompts;

/// Applying one twice is as applying it once, so the page may send it again.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum Edit {
    /// Gives a box, or without one says that the object is absent.
    Key {
        id: u32,
        frame: usize,
        #[serde(rename = "box")]
        bbox: Option<BBox>,
    },
    /// Takes a key back. An object goes with its last.
    Erase {
        id: u32,
        frame: usize,
    },
    Label {
        id: u32,
        label: String,
    },
}

pub(super) struct PromptFile {
    pub(super) path: PathBuf,
    /// The video's frames, and their size.
    length: usize,
    size: [usize; 2],
    pub(super) prompts: Prompts,
    /// It rises whenever the prompts change.
    pub(super) revision: u64,
    stamp: Option<(u64, SystemTime)>,
}

impl PromptFile {
    /// A file that is not there is made, which shows that it can be written.
    pub(super) fn open(path: &Path, length: usize, size: [usize; 2]) -> Result<Self> {
        let mut file = Self {
            path: path.to_owned(),
            length,
            size,
            prompts: Prompts::default(),
            revision: 0,
            stamp: None,
        };
        file.refresh()?;
        Ok(file)
    }

    /// Reads the file again if it has changed, and writes it again if it is gone.
    pub(super) fn refresh(&mut self) -> Result<()> {
        if !self.path.exists() {
            files::write(&self.path, self.prompts.to_csv()?)?;
        }
        let stamp = files::stamp(&self.path);
        if stamp != self.stamp {
            self.prompts = Prompts::read(&self.path, self.length, self.size)?;
            (self.stamp, self.revision) = (stamp, self.revision + 1);
        }
        Ok(())
    }

    /// Applies all `edits` or none. They are on the disk when it returns.
    pub(super) fn apply(&mut self, edits: Vec<Edit>) -> Result<()> {
        let mut prompts = self.prompts.clone();
        for edit in edits {
            let (Edit::Key { id, .. } | Edit::Erase { id, .. } | Edit::Label { id, .. }) = edit;
            let object = prompts.0.entry(id).or_default();
            match edit {
                Edit::Key { frame, bbox, .. } => object.set_key(frame, bbox, self.length, self.size)?,
                Edit::Erase { frame, .. } => drop(object.keys.remove(&frame)),
                Edit::Label { label, .. } => object.set_label(&label)?,
            }
        }
        prompts.0.retain(|_, object| !object.keys.is_empty());
        prompts.require_room(self.length)?;
        self.keep_what_is_not_ours()?;
        files::write(&self.path, prompts.to_csv()?)?;
        // The file rounds the boxes, and the command must get the same tracks from it.
        self.stamp = None;
        self.refresh()
    }

    /// Copies a file that someone else has written, since it may have more than prompts, such as a column of notes.
    fn keep_what_is_not_ours(&self) -> Result<()> {
        let bytes = std::fs::read(&self.path)?;
        if bytes.is_empty() || bytes == self.prompts.to_csv()? {
            return Ok(());
        }
        files::write(&files::unused_name(&self.path.with_added_extension("original"), ""), bytes)
    }
}
