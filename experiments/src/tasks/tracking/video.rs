//! An episode of tracking, as a spectator sees it.

use foveate_env::clips::LabelledClip;
use foveate_env::metrics::is_hit;

use super::Track;
use super::loader::ClipLoader;
use super::scores::assigned;
use crate::config::Architecture;
use crate::train::{EpisodeVideo, VideoFrame};

/// A frame counts as held if every object is: in the inner square, or under a zoom by half of its box.
pub(super) fn film(loader: &ClipLoader, take: &LabelledClip, tracks: Vec<Track>) -> EpisodeVideo {
    let (ClipLoader { settings, shape, .. }, tracks) = (loader, assigned(take, tracks));
    let lens = (settings.model.kind == Architecture::Dram).then(|| settings.follower().lens());
    let mut hits = 0;
    let shot = |t: usize| {
        let success = tracks.iter().zip(&take.paths).all(|(track, path)| match settings.model.zoom {
            true => track.boxes[t].overlap(path[t]) >= 0.5,
            false => is_hit(path[t].centre, track.gazes[t].centre, settings.inner_square()),
        });
        hits += usize::from(success && t > 0);
        let (image, gaze) = (loader.frame(take, t), tracks[0].gazes[t]);
        let boxes = tracks.iter().map(|track| settings.scored_box(track.boxes[t])).collect();
        VideoFrame {
            image: image.to_vec(),
            gaze: shape.to_gaze(gaze.centre),
            caption: format!("{hits}/{t}"),
            success,
            lens: lens.map(|lens| (boxes, lens.view(image, shape.dimensions(), gaze.into()))),
        }
    };
    let shots: Vec<VideoFrame> = (0..take.count()).map(shot).collect();
    let mut note = format!("held {hits} of {} frames", shots.len() - 1);
    let names = settings.env.object.classes();
    for (guess, &class) in tracks.iter().filter_map(|track| track.class).zip(&take.classes) {
        note += &format!(", and called the {} a {}", names[class], names[guess]);
    }
    EpisodeVideo { shape: *shape, retina: Some(settings.model.retina()), note, shots }
}
