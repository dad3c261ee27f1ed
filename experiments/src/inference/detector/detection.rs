//! What a detector finds in an image.

use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;

use crate::inference::drawings::GLIMPSE_COLOUR;

const DETECTION_COLOUR: [u8; 3] = [90, 230, 110];

/// An object in an image.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    /// In the image's own pixels, counted from 0.
    pub bbox: BBox,
    /// From 0 to 1.
    pub score: f32,
    /// Its class, if the detector knows classes.
    pub label: Option<String>,
}

/// What a search of one image gave.
#[derive(Default)]
pub(super) struct Found {
    pub(super) detections: Vec<Detection>,
    pub(super) glimpses: Vec<BBox>,
}

impl Found {
    /// Draws the glimpses and the detections on a `frame` that has `scale` times the image's size.
    pub(super) fn drawn_on(&self, mut frame: Frame, scale: f32) -> Frame {
        let scale = [f64::from(scale); 2];
        self.glimpses.iter().for_each(|glimpse| frame.outline_in(glimpse.scaled(scale), GLIMPSE_COLOUR));
        for Detection { bbox, score, label } in self.detections.iter().rev() {
            let text = format!("{} {score:.2}", label.as_deref().unwrap_or_default());
            frame.label(bbox.scaled(scale), text.trim_start(), DETECTION_COLOUR);
        }
        frame
    }
}
