//! Short clips of real appearance, each frame cut to the search region that a tracker would see.
//!
//! They come from labelled videos, or are composited from the objects and grounds of photographs.
//! The numbers in this module are the recipe of the shipped weights.

mod composite;
mod filmed;
mod occluder;
mod sampler;
#[cfg(test)]
mod tests;

pub use sampler::{LabelledCrop, SearchClips};
