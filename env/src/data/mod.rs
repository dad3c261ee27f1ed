//! Data sets, and the readers of pictures and videos.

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
pub use dataset::{Labelled, Split};
pub use digits::{DigitScenes, Layout, Puzzle};
pub use labels::{END, MAX_DIGITS, Question, likeliest};
pub use picture::Picture;
pub(crate) use picture::decode_all;
