//! The options of a scene.

use serde::{Deserialize, Serialize};

use super::glyphs::SHAPES;
use crate::clips::motion::Motion;
use crate::geometry::FrameShape;

/// What is to be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Object {
    /// One white pixel, or at a larger size a disc.
    Ball,
    /// One of six white, rigid shapes.
    Shape,
    /// A white MNIST digit.
    Digit,
    /// A textured body that bends and changes its face, and is never the same twice.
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

/// What lies behind everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Background {
    /// Nothing.
    Black,
    /// Generated heaps of shapes.
    Painted,
    /// A folder of photographs.
    Photos,
}

/// What a [`ClipGenerator`](super::ClipGenerator) shows. The default is the slides' falling ball.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneConfig {
    /// The size of the frames, with 1 or 3 channels.
    pub shape: FrameShape,
    /// The moves after which a take is cut.
    pub steps: usize,
    /// Each object takes one of these, with equal odds.
    pub motions: Vec<Motion>,
    /// Multiplies every speed. At 0, objects do not turn, grow or pulse either.
    pub speed: f32,
    /// The kind of object.
    pub object: Object,
    /// How many there are. A take ends when the first one leaves.
    pub objects: usize,
    /// The side of an object's box, in pixels.
    pub size: f32,
    /// The fastest that an object turns, in radians a frame.
    pub spin: f32,
    /// The logarithm of an object's size swings by up to this much.
    pub growth: f32,
    /// From 0 to 1: how far an object squashes and stretches in a beat, or a one-pixel ball fades.
    pub pulse: f32,
    /// What lies behind.
    pub background: Background,
    /// The standard deviation of the noise on each pixel.
    pub noise: f32,
    /// Pieces that move about and are not to be followed.
    pub clutter: usize,
    /// Grey boxes that hide what passes behind them.
    pub occluders: usize,
    /// From 0 to 1: how much the camera shakes, pans, blurs and changes its exposure.
    pub camera: f32,
    /// The frames that are seen before each spell of darkness.
    pub lit: usize,
    /// The black frames in a spell.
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
    /// Whether frame `t` is black.
    pub fn is_dark(&self, t: usize) -> bool {
        self.dark > 0 && t % (self.lit + self.dark) >= self.lit
    }

    /// The most moves that a take can have.
    pub fn longest(&self) -> usize {
        let crossing = self.shape.width.max(self.shape.height) as f32 / self.speed;
        let steps = |motion: &Motion| motion.longest(crossing).unwrap_or(self.steps);
        self.motions.iter().map(steps).max().unwrap_or_default().min(self.steps)
    }
}
