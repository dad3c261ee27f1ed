//! How one object was followed through a clip.

use foveate_env::clips::LabelledClip;
use foveate_env::geometry::{Point, RotatedBox};
use foveate_env::metrics::mot::match_tracks;

/// It has an entry for each frame.
#[derive(Clone)]
pub(crate) struct Track {
    /// Chosen before the frame was seen.
    pub(super) gazes: Vec<RotatedBox>,
    /// Predicted after it was seen.
    pub(super) boxes: Vec<RotatedBox>,
    /// As predicted in the last frame.
    pub(super) class: Option<usize>,
}

impl Track {
    /// The track of an agent that decides only its gaze, and keeps the size of its `first` box.
    pub(super) fn from_gazes(gazes: impl Iterator<Item = Point>, first: RotatedBox) -> Self {
        let gazes: Vec<RotatedBox> = gazes.map(|centre| RotatedBox { centre, ..first }).collect();
        Self { boxes: gazes.clone(), gazes, class: None }
    }
}

/// The tracks in the order of the objects that they lie nearest to.
pub(super) fn assign_to_objects(clip: &LabelledClip, tracks: Vec<Track>) -> Vec<Track> {
    if tracks.len() == 1 {
        return tracks;
    }
    let boxes: Vec<Vec<RotatedBox>> = tracks.iter().map(|track| track.boxes.clone()).collect();
    match_tracks(&clip.paths, &boxes).into_iter().map(|track| tracks[track].clone()).collect()
}
