//! Videos: folders of images, OTB and VOT sequences, and files and streams through ffmpeg.

mod crop;
mod decoder;
mod drawing;
mod file;
mod frame;
mod glance;
mod labelled;
mod lettering;
mod live;
mod log;
mod matroska;
mod order;
mod patch;
mod process;
mod reader;
mod resample;
mod scrubber;
pub(crate) mod sequence;
mod sound;
mod source;
mod timeline;
mod video_set;
mod writer;

pub use crop::Crop;
pub use frame::Frame;
pub use glance::{CameraMotion, Glance};
pub use labelled::LabelledVideo;
pub use patch::{Patch, PatchMatch};
pub use reader::Video;
pub use scrubber::Scrubber;
pub use source::ClipSource;
pub use timeline::Timeline;
pub use video_set::VideoSet;
pub use writer::VideoWriter;
