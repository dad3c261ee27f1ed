//! The scores of tracks against the truth.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use foveate_env::clips::LabelledClip;
use foveate_env::geometry::RotatedBox;
use foveate_env::metrics::{HitStats, mot};

use super::Track;
use super::imagination::dark_distances;
use super::loader::{Batch, ClipLoader};
use crate::config::Settings;
use crate::train::Tracer;

/// Totals over episodes. Frame 0 is never scored.
pub(super) struct Scores<'a> {
    loader: &'a ClipLoader,
    tally: HitStats,
    /// The sum and the weight of each further mean.
    means: BTreeMap<&'static str, [f64; 2]>,
}

/// The tracks in the order of the objects that they lie nearest to.
pub(super) fn assigned(take: &LabelledClip, tracks: Vec<Track>) -> Vec<Track> {
    if tracks.len() == 1 {
        return tracks;
    }
    let boxes: Vec<Vec<RotatedBox>> = tracks.iter().map(|track| track.boxes.clone()).collect();
    mot::pair_up(&take.paths, &boxes).into_iter().map(|track| tracks[track].clone()).collect()
}

impl<'a> Scores<'a> {
    pub(super) fn new(loader: &'a ClipLoader) -> Self {
        Self { loader, tally: HitStats::default(), means: BTreeMap::new() }
    }

    pub(super) fn metric(&self) -> &'static str {
        let Settings { env, model, .. } = &self.loader.settings;
        if env.objects > 1 {
            "idf1"
        } else if model.zoom || model.matching > 0 {
            "mean_overlap"
        } else if self.loader.is_search() {
            "detection_rate"
        } else {
            "tracking_rate"
        }
    }

    pub(super) fn score(&self) -> f64 {
        self.details()[self.metric()]
    }

    pub(super) fn details(&self) -> BTreeMap<String, f64> {
        let gazes = [
            ("tracking_rate", self.tally.tracking_rate()),
            ("detection_rate", self.tally.detection_rate()),
            ("mean_distance", self.tally.mean_distance()),
        ];
        let means = self.means.iter().map(|(&name, [sum, weight])| (name, sum / weight));
        gazes.into_iter().chain(means).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// `trace` gets each object's path, and the gazes at it.
    pub(super) fn add(&mut self, batch: &Batch, tracks: Vec<Vec<Track>>, trace: &mut Tracer) {
        let centres = |poses: &[RotatedBox]| poses.iter().map(|pose| pose.centre).collect::<Vec<_>>();
        for (episode, tracks) in batch.episodes.iter().zip(tracks) {
            let (take, tracks) = (&episode.take, assigned(&episode.take, tracks));
            for ((track, path), &class) in tracks.iter().zip(&take.paths).zip(&take.classes) {
                let (ball, gazes) = (centres(path), centres(&track.gazes));
                self.tally.add(&ball, &gazes, self.loader.settings.inner_square());
                trace(&ball, &gazes);
                for (name, distance) in dark_distances(&self.loader.settings.env, &ball, &gazes) {
                    self.count(name, distance.into(), 1);
                }
                self.add_decisions(track, path, class);
            }
            if tracks.len() > 1 {
                self.add_identities(take, &tracks);
            }
        }
    }

    fn add_decisions(&mut self, track: &Track, path: &[RotatedBox], class: usize) {
        let settings = &self.loader.settings;
        for (&found, &truth) in track.boxes.iter().zip(path).skip(1) {
            if settings.env.size > 1.0 || self.metric() == "mean_overlap" {
                self.count("mean_overlap", settings.scored_box(found).overlap(settings.scored_box(truth)), 1);
            }
            if settings.model.turn {
                let error = (found.angle - truth.angle + PI).rem_euclid(TAU) - PI;
                self.count("angle_error_degrees", error.abs().to_degrees().into(), 1);
            }
        }
        if let Some(guess) = track.class {
            self.count("class_accuracy", f64::from(guess == class), 1);
        }
    }

    fn add_identities(&mut self, take: &LabelledClip, tracks: &[Track]) {
        let settings = &self.loader.settings;
        let video = |paths: Vec<&Vec<RotatedBox>>| {
            let frame = |t: usize| {
                (0..)
                    .zip(&paths)
                    .filter_map(|(id, path)| Some((id, settings.scored_box(path[t]).bounds()?)))
                    .collect()
            };
            (1..take.count()).map(|t| (t as i64, frame(t))).collect()
        };
        let (found, truth) =
            (video(tracks.iter().map(|track| &track.boxes).collect()), video(take.paths.iter().collect()));
        let scores = mot::score(&found, &truth).expect("every frame has a true box");
        self.count("mota", scores.mota, take.count() - 1);
        self.count("idf1", scores.idf1, take.count() - 1);
    }

    fn count(&mut self, name: &'static str, value: f64, weight: usize) {
        let [sum, total] = self.means.entry(name).or_default();
        (*sum, *total) = (*sum + value * weight as f64, *total + weight as f64);
    }
}
