//! The predecessor of [`Dataset`]. An `Arc<dyn Labelled>` is a `Dataset`.

use std::sync::Arc;

use crate::data::folder::ImageFolder;
use crate::data::svhn::Svhn;
use crate::data::{Dataset, DigitScenes, Sample};
pub use crate::data::{END, LabelSpace as Question, MAX_DIGITS, Split};
use crate::error::DataError;
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

#[deprecated(note = "use `data::argmax`")]
pub fn likeliest(values: &[f32]) -> usize {
    crate::data::argmax(values)
}

#[deprecated(note = "use `data::Dataset`")]
pub trait Labelled: Send + Sync {
    /// The shape of every image.
    fn shape(&self) -> FrameShape;

    /// The possible labels.
    fn question(&self) -> Question;

    /// The number of samples in `split`.
    fn count(&self, split: Split) -> usize;

    /// Writes a sample's image to `pixels`, which are 0, and returns its label.
    fn paint(&self, split: Split, index: usize, rng: &mut KeyedRng, pixels: &mut [f32]) -> Vec<usize>;
}

impl Dataset for Arc<dyn Labelled> {
    fn shape(&self) -> FrameShape {
        Labelled::shape(self.as_ref())
    }

    fn labels(&self) -> Question {
        self.question()
    }

    fn len(&self, split: Split) -> usize {
        self.count(split)
    }

    fn get(&self, split: Split, index: usize, rng: &mut KeyedRng) -> Result<Sample, DataError> {
        let mut pixels = vec![0.0; Dataset::shape(self).values()];
        let label = self.paint(split, index, rng, &mut pixels);
        Ok(Sample::new(pixels, label))
    }
}

// A blanket implementation would have nowhere to put the error of `Dataset::get`.
macro_rules! impl_labelled_for_dataset {
    ($dataset:ty) => {
        impl Labelled for $dataset {
            fn shape(&self) -> FrameShape {
                Dataset::shape(self)
            }

            fn question(&self) -> Question {
                self.labels()
            }

            fn count(&self, split: Split) -> usize {
                self.len(split)
            }

            fn paint(
                &self,
                split: Split,
                index: usize,
                rng: &mut KeyedRng,
                pixels: &mut [f32],
            ) -> Vec<usize> {
                self.write_sample(split, index, rng, pixels)
            }
        }
    };
}

impl_labelled_for_dataset!(DigitScenes);
impl_labelled_for_dataset!(ImageFolder);
impl_labelled_for_dataset!(Svhn);
