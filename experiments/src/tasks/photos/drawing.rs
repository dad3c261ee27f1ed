//! An agent's look at one photograph, recorded to be drawn.

use foveate_env::data::argmax;
use foveate_env::geometry::RotatedBox;
use foveate_models::sensor::{Pooling, Retina};

use super::agent::Episode;
use super::photo::Photo;
use crate::report::{EpisodeVideo, Image, TrackerView, VideoFrame};

/// A frame for the glance and for each glimpse. Its caption is the number of the most probable class.
pub(super) fn draw(
    photo: &Photo,
    episode: &Episode,
    patch: usize,
    label: usize,
    classes: &[String],
) -> EpisodeVideo {
    let image = Image::thumbnail(&photo.frame);
    let scale = image.shape.width as f32 / photo.frame.size()[0] as f32;
    let views = std::iter::once(photo.frame.bounds()).chain(episode.glimpses.iter().copied());
    let frames = views.zip(&episode.steps).map(|(view, probabilities)| VideoFrame {
        image: image.clone(),
        gaze: [0.0; 2],
        caption: argmax(probabilities).to_string(),
        success: argmax(probabilities) == label,
        tracker: Some(TrackerView {
            boxes: vec![RotatedBox::from(view).transformed([0.0; 2], scale)],
            patches: photo.frame.resized_crop(view, [patch; 2]).to_planes(),
        }),
    });
    EpisodeVideo {
        shape: image.shape,
        retina: Some(Retina { patch, scales: 1, pooling: Pooling::Mean }),
        frames: frames.collect(),
        note: format!("answered {} for {}", classes[argmax(episode.probabilities())], classes[label]),
    }
}
