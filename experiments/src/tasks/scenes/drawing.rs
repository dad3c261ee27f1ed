//! An episode of tracking, recorded to be drawn.

use foveate_env::clips::LabelledClip;
use foveate_env::geometry::RotatedBox;
use foveate_env::metrics::is_hit;

use super::loader::ClipLoader;
use super::track::{Track, assign_to_objects};
use crate::report::{EpisodeVideo, Image, MAX_FRAMES, TrackerView, VideoFrame};

/// A frame is a hit if every object is: in the inner square, or under a zoom by half of its box.
pub(super) fn record(loader: &ClipLoader, clip: &LabelledClip, tracks: Vec<Track>) -> EpisodeVideo {
    let ClipLoader { config, shape, .. } = loader;
    let tracks = assign_to_objects(clip, tracks);
    let mut hits = 0;
    let mut frames = Vec::new();
    for t in 0..clip.frame_count() {
        let holds_object = |(track, path): (&Track, &Vec<RotatedBox>)| match config.zooms() {
            true => track.boxes[t].iou(path[t]) >= 0.5,
            false => is_hit(path[t].centre, track.gazes[t].centre, config.inner_square),
        };
        let success = tracks.iter().zip(&clip.paths).all(holds_object);
        hits += usize::from(success && t > 0);
        if t >= MAX_FRAMES {
            continue;
        }
        let image = loader.frame(clip, t);
        let gaze = tracks[0].gazes[t];
        let view = match config.tracker_net() {
            Some(tracker) => TrackerView {
                boxes: tracks.iter().map(|track| config.scored_box(track.boxes[t])).collect(),
                patches: tracker.sensor().view(image, shape.dimensions(), gaze.into()),
            },
            None => TrackerView {
                boxes: Vec::new(),
                patches: config.retina().view(image, shape.dimensions(), shape.to_gaze(gaze.centre)),
            },
        };
        frames.push(VideoFrame {
            image: Image::subsampled(*shape, image),
            gaze: shape.to_gaze(gaze.centre),
            caption: format!("{hits}/{t}"),
            success,
            tracker: Some(view),
        });
    }
    let mut note = format!("held {hits} of {} frames", clip.frame_count() - 1);
    let names = config.scene.object.classes();
    for (predicted, &class) in tracks.iter().filter_map(|track| track.class).zip(&clip.classes) {
        note += &format!(", and called the {} a {}", names[class], names[predicted]);
    }
    EpisodeVideo { shape: *shape, retina: Some(config.retina()), frames, note }
}
