//! What a run remembers of its data, so that it reads them in the same way later.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::dataset::Split;
use super::legacy;
use super::listing::is_image;
use super::picture::{EncodedImage, Picture, PixelRange};
use crate::error::DataError;
use crate::games::EnvSpec;

/// How a run's data were read. The default is that of a new run, which loading a folder of images fills in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DataRecord {
    legacy: bool,
    /// Set if the training images have 16 bits.
    pub(super) range: Option<PixelRange>,
    pub(super) fingerprint: Option<Fingerprint>,
    /// The pretrained weights that they passed through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoder: Option<EncoderRecord>,
    /// The spaces of a game, so that its agent can act without it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub env: Option<EnvSpec>,
}

/// What tells one file of pretrained weights from all others.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncoderRecord {
    /// Its commit, if it came from the hub.
    pub revision: Option<String>,
    /// Its checksum, in hexadecimal.
    pub sha256: String,
}

impl fmt::Display for EncoderRecord {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the SHA-256 {}", self.sha256)?;
        self.revision.iter().try_for_each(|revision| write!(formatter, " at the revision {revision}"))
    }
}

/// The images of a folder, by hashes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// Of all names and contents.
    pub(super) digest: u64,
    /// The contents that each [`Split`] has held.
    pub(super) contents: SplitHashes,
    /// Likewise the names, without their extensions.
    pub(super) names: SplitHashes,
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
    /// For a run that was saved without a record. It keeps the preprocessing and the splits of its time.
    pub fn legacy() -> Self {
        Self { legacy: true, ..Self::default() }
    }

    /// Whether it is that of [`legacy`](Self::legacy).
    pub fn is_legacy(&self) -> bool {
        self.legacy
    }

    /// It changes with any name or content in the folder.
    pub(super) fn digest(&self) -> Option<u64> {
        self.fingerprint.as_ref().map(|fingerprint| fingerprint.digest)
    }

    /// Whether a run with this record reads the file `path` from its folder.
    pub(crate) fn lists(&self, path: &Path) -> bool {
        if self.legacy { legacy::is_image(path) } else { is_image(path) }
    }

    /// Reads a further image, with the range of 16-bit values that the run was trained on.
    pub fn open_picture(&self, path: &Path) -> Result<Picture, DataError> {
        let image = EncodedImage::read(path)?.decode()?;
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
