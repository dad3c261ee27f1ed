//! The interface of a data set of labelled images.

use std::path::{Path, PathBuf};

use super::augment::Augment;
use super::collage::Collage;
use super::labels::LabelSpace;
use super::listing::file_name;
use crate::error::DataError;
use crate::geometry::FrameShape;
use crate::rng::{KeyedRng, Purpose};

/// A split of a data set. No image is in two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    /// For training. Only this split is augmented.
    Train,
    /// For selecting weights and hyperparameters.
    Validation,
    /// For the reported score.
    Test,
}

impl Split {
    /// In the order of their discriminants.
    pub const ALL: [Self; 3] = [Self::Train, Self::Validation, Self::Test];

    /// The split that a folder is named after.
    pub(crate) fn of_folder(path: &Path) -> Option<Self> {
        match file_name(path).to_lowercase().as_str() {
            "train" | "training" => Some(Self::Train),
            "val" | "valid" | "validation" => Some(Self::Validation),
            "test" | "testing" => Some(Self::Test),
            _ => None,
        }
    }

    /// The one of `folders` that is named for it. Two are an error.
    pub(crate) fn folder_among(self, folders: &[PathBuf]) -> Result<Option<&PathBuf>, DataError> {
        let mut named = folders.iter().filter(|folder| Self::of_folder(folder) == Some(self));
        match (named.next(), named.next()) {
            (Some(first), Some(second)) => {
                Err(DataError::new(second, format!("{} holds the same split", first.display())))
            }
            (only, _) => Ok(only),
        }
    }

    /// How much of `augment` this split gets: all of it for training, and none otherwise.
    pub(super) fn augmentation(self, augment: Augment) -> Augment {
        if self == Self::Train { augment } else { Augment::default() }
    }

    /// The purpose that keys the random streams of this split's samples.
    pub fn purpose(self) -> Purpose {
        match self {
            Self::Train => Purpose::Train,
            Self::Validation => Purpose::Validation,
            Self::Test => Purpose::Test,
        }
    }
}

/// One labelled image.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample<T = f32> {
    /// `[C, H, W]`, in the data set's [shape](Dataset::shape).
    pub pixels: Vec<T>,
    /// A sequence of symbols of the data set's [`LabelSpace`]. A class is a sequence of one.
    pub label: Vec<usize>,
}

impl<T> Sample<T> {
    /// An image with its label.
    pub fn new(pixels: Vec<T>, label: Vec<usize>) -> Self {
        Self { pixels, label }
    }
}

/// An indexed data set of labelled images, all of one shape.
pub trait Dataset: Send + Sync {
    /// The shape of every image.
    fn shape(&self) -> FrameShape;

    /// The possible labels.
    fn labels(&self) -> LabelSpace;

    /// The number of samples in `split`.
    fn len(&self, split: Split) -> usize;

    /// Sample `index` of `split`. All randomness must come from `rng`, or resuming is not exact.
    ///
    /// # Panics
    /// It may, unless `index` is below [`len`](Self::len).
    fn get(&self, split: Split, index: usize, rng: &mut KeyedRng) -> Result<Sample, DataError>;

    /// A sample in bytes, which reach a GPU sooner, if every value of the data set is a byte over 255.
    fn get_bytes(&self, _split: Split, _index: usize, _rng: &mut KeyedRng) -> Option<Sample<u8>> {
        None
    }

    /// How its training images are pasted together, if they are. A GPU then does that itself.
    fn collage(&self) -> Option<&dyn Collage> {
        None
    }

    /// What a user knows that sample by, such as its file.
    fn name(&self, _split: Split, _index: usize) -> Option<String> {
        None
    }
}
