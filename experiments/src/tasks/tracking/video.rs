//! An episode of tracking, as a spectator sees it.

use foveate_env::clips::Take;
use foveate_env::metrics::is_hit;

use super::Track;
use super::loader::Stage;
use super::scores::assigned;
use crate::config::Kind;
use crate::train::{Film, Shot};

/// A frame counts as held if every object is: in the inner square, or under a zoom by half of its box.
pub(super) fn film(stage: &Stage, take: &Take, tracks: Vec<Track>) -> Film {
    let (Stage { settings, shape, .. }, tracks) = (stage, assigned(take, tracks));
    let lens = (settings.model.kind == Kind::Dram).then(|| settings.follower().lens());
    let mut hits = 0;
    let shot = |t: usize| {
        let success = tracks.iter().zip(&take.paths).all(|(track, path)| match settings.model.zoom {
            true => track.boxes[t].overlap(path[t]) >= 0.5,
            false => is_hit(path[t].centre, track.gazes[t].centre, settings.inner_square()),
        });
        hits += usize::from(success && t > 0);
        let (image, gaze) = (stage.frame(take, t), tracks[0].gazes[t]);
        let boxes = tracks.iter().map(|track| settings.scored_box(track.boxes[t])).collect();
        Shot {
            image: image.to_vec(),
            gaze: shape.to_gaze(gaze.centre),
            caption: format!("{hits}/{t}"),
            success,
            lens: lens.map(|lens| (boxes, lens.view(image, shape.dimensions(), gaze.into()))),
        }
    };
    let shots: Vec<Shot> = (0..take.count()).map(shot).collect();
    let mut note = format!("held {hits} of {} frames", shots.len() - 1);
    let names = settings.env.object.classes();
    for (guess, &class) in tracks.iter().filter_map(|track| track.class).zip(&take.classes) {
        note += &format!(", and called the {} a {}", names[class], names[guess]);
    }
    Film { shape: *shape, retina: Some(settings.model.retina()), note, shots }
}
