//! Turns a video and its tracks into a data set for a detector.

mod coco;
mod cvat;
mod format;
mod label_studio;
mod mot;
mod selection;
mod write;
mod yolo;

pub use format::Format;
pub use write::{DatasetOptions, DatasetSummary, write_dataset};
