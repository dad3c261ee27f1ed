//! Detectors at work on frames, image files and videos.

mod detection;
mod example;
mod files;
mod in_memory;
mod results;
mod scene;
mod trained;
mod video;

pub use detection::Detection;
pub use example::Example;
pub use files::DetectOptions;
pub use in_memory::Detector;
pub use results::DetectionRow;
