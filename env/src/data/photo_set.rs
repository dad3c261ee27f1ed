//! The interface of a data set whose images keep their own sizes, and are read when they are needed.

use super::dataset::Split;
use super::video::Frame;
use crate::error::DataError;
use crate::geometry::BBox;

/// An indexed data set of images of any size, each of one class.
pub trait PhotoSet: Send + Sync {
    /// The names of the classes.
    fn classes(&self) -> Vec<String>;

    /// The class of each image of `split`.
    fn labels(&self, split: Split) -> Vec<usize>;

    /// Image `index` of `split`. It is the same each time.
    ///
    /// # Panics
    /// It may, unless `index` is below the number of [`labels`](Self::labels).
    fn image(&self, split: Split, index: usize) -> Result<Frame, DataError>;

    /// Where that image shows its class, if that is known, in shares of its width and height. They teach the gaze.
    fn boxes(&self, _split: Split, _index: usize) -> Vec<BBox> {
        Vec::new()
    }

    /// What a user knows that image by, such as its file.
    fn name(&self, _split: Split, _index: usize) -> Option<String> {
        None
    }
}
