//! The options of the clip generator.

use serde::{Deserialize, Serialize};

use super::glyphs::SHAPES;
use crate::clips::motion::Motion;
use crate::geometry::FrameShape;

/// The kind of object to track.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Object {
    /// One white pixel, or a white disc at a larger size.
    Ball,
    /// One of six white, rigid shapes.
    Shape,
    /// A white MNIST digit.
    Digit,
    /// A random textured body that deforms and changes its appearance.
    Blob,
}

impl Object {
    /// The names of its classes.
    pub fn classes(self) -> Vec<String> {
        match self {
            Self::Ball => vec!["ball".to_owned()],
            Self::Shape => SHAPES.iter().map(|&(name, _)| name.to_owned()).collect(),
            Self::Digit => (0..10).map(|digit| digit.to_string()).collect(),
            Self::Blob => vec!["blob".to_owned()],
        }
    }
}

/// The kind of background.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Background {
    /// Plain black.
    Black,
    /// Procedural dead-leaves textures.
    Painted,
    /// A folder of photographs.
    Photos,
}

/// What generated clips show. The default is a one-pixel ball that falls through a black 24×24 frame.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneConfig {
    /// The shape of the frames, with 1 or 3 channels.
    pub shape: FrameShape,
    /// A clip is truncated after this many steps, so it has at most `steps + 1` frames.
    pub steps: usize,
    /// Each object gets one of these, with equal probability.
    pub motions: Vec<Motion>,
    /// Multiplies every speed. At 0, objects do not rotate, grow or pulse either.
    pub speed: f32,
    /// The kind of object.
    pub object: Object,
    /// The number of objects. A clip ends when the first one leaves the frame.
    pub objects: usize,
    /// The side of an object's box, in pixels.
    pub size: f32,
    /// The largest angular velocity of an object, in radians a frame.
    pub spin: f32,
    /// The amplitude with which the logarithm of an object's size oscillates.
    pub growth: f32,
    /// From 0 to 1: how much an object's aspect ratio oscillates, or a one-pixel ball's brightness.
    pub pulse: f32,
    /// The kind of background.
    pub background: Background,
    /// The standard deviation of the Gaussian noise on each pixel.
    pub noise: f32,
    /// The number of moving distractors.
    pub clutter: usize,
    /// The number of static grey boxes that hide what passes behind them.
    pub occluders: usize,
    /// From 0 to 1: how much the camera shakes, pans, blurs and changes its exposure.
    pub camera: f32,
    /// The number of visible frames before each blackout.
    pub lit: usize,
    /// The number of black frames in a blackout.
    pub dark: usize,
}

impl Default for SceneConfig {
    fn default() -> Self {
        Self {
            shape: FrameShape { channels: 1, height: 24, width: 24 },
            steps: 78,
            motions: vec![Motion::Constant],
            speed: 1.0,
            object: Object::Ball,
            objects: 1,
            size: 1.0,
            spin: 0.0,
            growth: 0.0,
            pulse: 0.0,
            background: Background::Black,
            noise: 0.0,
            clutter: 0,
            occluders: 0,
            camera: 0.0,
            lit: 10,
            dark: 0,
        }
    }
}

impl SceneConfig {
    /// Whether frame `t` is in a blackout.
    pub fn is_dark(&self, t: usize) -> bool {
        self.dark > 0 && t % (self.lit + self.dark) >= self.lit
    }

    /// An upper bound on the steps of a clip.
    pub fn longest(&self) -> usize {
        let longer_side = self.shape.width.max(self.shape.height) as f32;
        let frames_to_cross = longer_side / self.speed;
        let steps = |motion: &Motion| motion.longest(frames_to_cross).unwrap_or(self.steps);
        self.motions.iter().map(steps).max().unwrap_or_default().min(self.steps)
    }
}
