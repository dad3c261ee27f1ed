//! Image data sets, and the readers of image and video files.

mod augment;
mod dataset;
mod digits;
mod download;
pub mod folder;
mod labels;
pub(crate) mod listing;
pub mod mnist;
mod picture;
pub mod svhn;
pub mod video;

pub use augment::Augment;
pub use dataset::{Dataset, Sample, Split};
pub use digits::{DigitConfig, DigitScenes, DigitTask};
pub use labels::{END, LabelSpace, MAX_DIGITS, argmax};
pub use picture::Picture;
pub(crate) use picture::decode_all;
