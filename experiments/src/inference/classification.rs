//! What a classifier says of an image.

use foveate_env::geometry::{BBox, Point};

/// What a [`Classifier`](super::Classifier) made of one image. Pixels are the image's own, and count from 0.
#[derive(Clone, Debug, Default)]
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
    /// The box that decided the label, which is the whole image if no one place did. Only runs of `photos` have it.
    pub evidence: Option<BBox>,
    /// The cells that spoke for the label, each with its share of the strongest one's weight.
    pub heat_map: Vec<(BBox, f32)>,
    /// How unlike the training images it is, where 1 is the threshold. Only runs of `photos` have it.
    pub novelty: Option<f32>,
    /// Whether the novelty is above 1. The label is then merely the likeliest of the known classes.
    pub unknown: Option<bool>,
}
