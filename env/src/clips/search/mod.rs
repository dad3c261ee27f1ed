//! Short clips of real appearance, each frame cut to the search region that a tracker would see.
//!
//! They come from labelled videos, or are composited from the objects and grounds of photographs.
//! The numbers in this module are the recipe of the shipped weights.

mod camera;
mod canvas;
mod composite;
mod cutout;
mod filmed;
mod occluder;
mod random;
mod sampler;
#[cfg(test)]
mod tests;

pub use canvas::LabelledCrop;
pub use sampler::SearchClips;
