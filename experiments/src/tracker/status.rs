//! What a track makes of a frame.

use foveate_env::geometry::RotatedBox;
use serde::{Deserialize, Serialize};

/// Whether a tracker has its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrackStatus {
    /// The box is very likely on the object.
    Held,
    /// The box may be on the object, and is worth a check.
    Doubtful,
    /// The object is lost, and probably still in the scene.
    Hidden,
    /// The object is lost, and has probably left the frame.
    Left,
}

impl TrackStatus {
    /// Whether the box is only a guess.
    pub fn is_lost(self) -> bool {
        matches!(self, Self::Hidden | Self::Left)
    }

    /// Its word in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Doubtful => "doubtful",
            Self::Hidden => "hidden",
            Self::Left => "left",
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Observation {
    pub(crate) bbox: RotatedBox,
    pub(crate) score: f32,
    pub(crate) status: TrackStatus,
}
