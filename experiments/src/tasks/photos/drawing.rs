//! An agent's look at one photograph, recorded to be drawn.

use foveate_env::data::argmax;
use foveate_env::data::video::Frame;
use foveate_env::geometry::RotatedBox;
use foveate_models::sensor::{Pooling, Retina};

use super::episode::Episode;
use crate::report::{EpisodeVideo, Image, TrackerView, VideoFrame};

/// A frame for the glance and for each glimpse. Its caption is the number of the most probable class.
pub(super) fn draw(
    mut frame: Frame,
    episode: &Episode,
    patch: usize,
    [answer, label]: [usize; 2],
    classes: &[String],
) -> EpisodeVideo {
    let views = Vec::from_iter(std::iter::once(frame.bounds()).chain(episode.glimpses.iter().copied()));
    let patches = Vec::from_iter(views.iter().map(|&view| frame.resized_crop(view, [patch; 2]).to_planes()));
    frame
        .tint(episode.heat_map(argmax(episode.probabilities())).iter().flat_map(|map| map.0.iter().copied()));
    let image = Image::thumbnail(&frame);
    let scale = image.shape.width as f32 / frame.size()[0] as f32;
    let guesses = episode.steps[..views.len() - 1].iter().map(|step| argmax(step)).chain([answer]);
    let frames = views.iter().zip(patches).zip(guesses).map(|((&view, patches), guess)| VideoFrame {
        image: image.clone(),
        gaze: [0.0; 2],
        caption: guess.to_string(),
        success: guess == label,
        tracker: Some(TrackerView {
            boxes: vec![RotatedBox::from(view).transformed([0.0; 2], scale)],
            patches,
        }),
    });
    EpisodeVideo {
        shape: image.shape,
        retina: Some(Retina { patch, scales: 1, pooling: Pooling::Mean }),
        frames: frames.collect(),
        note: format!("answered {} for {}", classes[answer], classes[label]),
    }
}
