//! What a classifier says of an image.

use foveate_env::geometry::{BBox, Point};

/// What a [`Classifier`](super::Classifier) made of one image. Pixels are the image's own, and count from 0.
#[derive(Clone, Debug)]
pub struct Classification {
    /// A class's name, a number, a sum, or two digits.
    pub label: String,
    /// The calibrated probability of that label.
    pub probability: f32,
    /// The probability of each label. House numbers are too many, and have only the answer here.
    pub probabilities: Vec<(String, f32)>,
    /// The centre of each glimpse.
    pub gazes: Vec<Point>,
    /// The part of each glimpse that was seen most sharply.
    pub glimpses: Vec<BBox>,
}
