//! What a run remembers of its data, so that it reads them in the same way later.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::dataset::Split;
use super::legacy;
use super::listing::{find, is_common_image, is_image};
use super::picture::{Picture, PixelRange, Reader};
use crate::error::DataError;
use crate::games::EnvSpec;

/// How a run's data were read. The default is that of a new run, which loading a folder of images fills in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataRecord {
    legacy: bool,
    /// The format of runs whose rules it keeps, unless it is `legacy`.
    #[serde(default = "first_recorded_format")]
    format: u32,
    /// Set if the training images have 16 bits.
    pub(super) range: Option<PixelRange>,
    pub(super) fingerprint: Option<Fingerprint>,
    /// The videos that each [`Split`] has held.
    #[serde(default)]
    pub(super) videos: SplitHashes,
    /// The pretrained weights that they passed through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoder: Option<EncoderRecord>,
    /// The spaces of a game, so that its agent can act without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env: Option<EnvSpec>,
    /// The root of the area of a detector's glance, which the sizes of its training objects gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub glance: Option<usize>,
    /// The median width and height of the training photographs, from which a classifier's views follow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub photo_size: Option<[usize; 2]>,
}

fn first_recorded_format() -> u32 {
    2
}

impl Default for DataRecord {
    fn default() -> Self {
        Self::of_format(crate::format::FORMAT)
    }
}

/// What tells one file of pretrained weights from all others.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncoderRecord {
    /// Its commit, if it came from the hub.
    pub revision: Option<String>,
    /// Its checksum, in hexadecimal.
    pub sha256: String,
}

/// The images of a folder, by hashes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// Of all names and contents.
    pub(super) digest: u64,
    /// The contents that each [`Split`] has held.
    pub(super) contents: SplitHashes,
    /// The file names, without their extensions, that each [`Split`] has held.
    pub(super) names: SplitHashes,
    /// The whole names of the held-out files that are copies of images in another split.
    #[serde(default)]
    pub(super) left_out: BTreeSet<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct SplitHashes(pub(super) [BTreeSet<u64>; 3]);

impl SplitHashes {
    /// The split of each hash. One that is in several splits has none.
    pub(super) fn splits(&self) -> BTreeMap<u64, Split> {
        let count = |hash: &u64| self.0.iter().filter(|split| split.contains(hash)).count();
        let with_split = |split: Split| self.0[split as usize].iter().map(move |&hash| (hash, split));
        Split::ALL.into_iter().flat_map(with_split).filter(|(hash, _)| count(hash) == 1).collect()
    }
}

impl DataRecord {
    /// An empty one, with the preprocessing and the splits of runs that were begun in `format`.
    pub fn of_format(format: u32) -> Self {
        let videos = SplitHashes::default();
        Self {
            legacy: format == 1,
            format,
            range: None,
            fingerprint: None,
            videos,
            encoder: None,
            env: None,
            glance: None,
            photo_size: None,
        }
    }

    /// For a run that was saved without a record, as all of format 1 were.
    pub fn legacy() -> Self {
        Self::of_format(1)
    }

    /// Whether it is that of [`legacy`](Self::legacy).
    pub(crate) fn is_legacy(&self) -> bool {
        self.legacy
    }

    /// The format of runs whose rules it keeps.
    pub fn format(&self) -> u32 {
        if self.legacy { 1 } else { self.format }
    }

    /// What a reader of a score should know about held-out images that repeat others.
    pub fn caveat(&self) -> Option<String> {
        let count = self
            .fingerprint
            .as_ref()
            .map(|fingerprint| fingerprint.left_out.len())
            .filter(|&count| count > 0)?;
        Some(format!(
            "{count} held-out images are copies of training images, and are left out of the scores."
        ))
    }

    /// Whether a run with this record reads the file `path` from its folder.
    pub(crate) fn lists(&self, path: &Path) -> bool {
        match self.format() {
            1 => legacy::is_image(path),
            2 => is_common_image(path),
            _ => is_image(path),
        }
    }

    /// The images below `folder` that this run reads, by name. It is an error if there are none.
    pub(crate) fn find_images(&self, folder: &Path) -> Result<Vec<PathBuf>, DataError> {
        find(folder, self.format() > 2, |path| self.lists(path))
    }

    pub(crate) fn reader(&self) -> Reader {
        Reader { range: self.range, skips_prefixed_exif: self.format() < 3 }
    }

    /// Reads a further image, with the range of 16-bit values that the run was trained on.
    pub fn open_picture(&self, path: &Path) -> Result<Picture, DataError> {
        let image = self.reader().decode(path)?;
        let name = path.display();
        match (PixelRange::of(&image), self.range) {
            (Some(_), _) if self.legacy => {
                tracing::warn!("{name}: {}", legacy::RANGE_WARNING);
                return Ok(Picture(image));
            }
            (Some(own), Some(range)) if !range.contains(own) => {
                tracing::warn!("{name} has {own}, and is clipped to the run's {range}");
            }
            _ => {}
        }
        Ok(Picture::new(image, self.range, path))
    }
}
