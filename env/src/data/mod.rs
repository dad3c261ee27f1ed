//! Image data sets, and the readers of image and video files.

mod augment;
pub mod box_files;
mod collage;
mod dataset;
mod digits;
mod download;
pub mod folder;
mod http;
mod hub;
pub(crate) mod image_set;
mod labels;
mod legacy;
pub(crate) mod listing;
mod masked_photos;
mod megapixel;
pub mod mnist;
mod photo_set;
mod picture;
mod record;
pub mod signature;
pub mod svhn;
mod text;
pub mod video;

pub use augment::Augment;
pub use collage::{Collage, Patch};
pub use dataset::{Dataset, Sample, Split};
pub use digits::{DigitConfig, DigitScenes, DigitTask};
pub use hub::{Hub, Snapshot};
pub use labels::{END, LabelSpace, MAX_DIGITS, argmax};
pub use listing::{find_images, has_extension, is_image, is_picture};
pub use masked_photos::MaskedPhotos;
pub use megapixel::MegapixelMnist;
pub use photo_set::PhotoSet;
pub use picture::Picture;
pub use record::{DataRecord, EncoderRecord};
pub use text::read_text;
