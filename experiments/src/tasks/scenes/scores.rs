//! The scores of tracks against the ground truth.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};

use foveate_env::clips::LabelledClip;
use foveate_env::geometry::RotatedBox;
use foveate_env::metrics::{HitStats, mot};

use super::loader::{Batch, ClipLoader, Episode};
use super::occlusion::dark_distances;
use super::track::{Track, assign_to_objects};
use crate::train::{GazeTrace, Metric};

/// The one that sums up a tracker in this scene.
pub(super) fn metric(loader: &ClipLoader) -> Metric {
    let config = &loader.config;
    if config.scene.objects > 1 {
        Metric::IDF1
    } else if config.zooms() || config.has_correlation_filter() {
        Metric::MEAN_OVERLAP
    } else if loader.is_search() {
        Metric::DETECTION_RATE
    } else {
        Metric::TRACKING_RATE
    }
}

/// Totals over episodes. Frame 0 is never scored.
pub(super) struct Scores<'a> {
    loader: &'a ClipLoader,
    hits: HitStats,
    means: BTreeMap<&'static str, WeightedMean>,
}

#[derive(Default)]
struct WeightedMean {
    sum: f64,
    weight: f64,
}

impl<'a> Scores<'a> {
    pub(super) fn new(loader: &'a ClipLoader) -> Self {
        Self { loader, hits: HitStats::default(), means: BTreeMap::new() }
    }

    pub(super) fn score(&self) -> f64 {
        self.details()[metric(self.loader).name]
    }

    pub(super) fn details(&self) -> BTreeMap<String, f64> {
        let gazes = [
            (Metric::TRACKING_RATE.name, self.hits.tracking_rate()),
            (Metric::DETECTION_RATE.name, self.hits.detection_rate()),
            ("mean_distance", self.hits.mean_distance()),
        ];
        let means = self.means.iter().map(|(&name, mean)| (name, mean.sum / mean.weight));
        gazes.into_iter().chain(means).map(|(name, value)| (name.to_owned(), value)).collect()
    }

    pub(super) fn add(&mut self, batch: &Batch, tracks: Vec<Vec<Track>>, trace: &mut GazeTrace) {
        let config = &self.loader.config;
        let centres = |boxes: &[RotatedBox]| boxes.iter().map(|bbox| bbox.centre).collect::<Vec<_>>();
        for (Episode { clip, .. }, tracks) in batch.episodes.iter().zip(tracks) {
            let tracks = assign_to_objects(clip, tracks);
            for ((track, path), &class) in tracks.iter().zip(&clip.paths).zip(&clip.classes) {
                let targets = centres(path);
                let gazes = centres(&track.gazes);
                self.hits.add(&targets, &gazes, config.inner_square);
                if trace.is_wanted() {
                    trace.push(&serde_json::json!({ "ball": targets, "gaze": gazes }));
                }
                for (name, distance) in dark_distances(&config.scene, &targets, &gazes) {
                    self.add_to_mean(name, distance.into(), 1);
                }
                self.add_boxes_and_class(track, path, class);
            }
            if tracks.len() > 1 {
                self.add_identities(clip, &tracks);
            }
        }
    }

    fn add_boxes_and_class(&mut self, track: &Track, path: &[RotatedBox], class: usize) {
        let config = &self.loader.config;
        let has_overlap = config.scene.size > 1.0 || metric(self.loader) == Metric::MEAN_OVERLAP;
        let has_angle = config.tracker_net().is_some_and(|tracker| tracker.turn);
        for (&predicted, &truth) in track.boxes.iter().zip(path).skip(1) {
            if has_overlap {
                let iou = config.scored_box(predicted).iou(config.scored_box(truth));
                self.add_to_mean(Metric::MEAN_OVERLAP.name, iou, 1);
            }
            if has_angle {
                let error = (predicted.angle - truth.angle + PI).rem_euclid(TAU) - PI;
                self.add_to_mean("angle_error_degrees", error.abs().to_degrees().into(), 1);
            }
        }
        if let Some(predicted) = track.class {
            self.add_to_mean("class_accuracy", f64::from(predicted == class), 1);
        }
    }

    fn add_identities(&mut self, clip: &LabelledClip, tracks: &[Track]) {
        let config = &self.loader.config;
        let by_frame = |paths: Vec<&Vec<RotatedBox>>| {
            let boxes = |t: usize| {
                (0..)
                    .zip(&paths)
                    .filter_map(|(id, path)| Some((id, config.scored_box(path[t]).bounds()?)))
                    .collect()
            };
            (1..clip.frame_count()).map(|t| (t as i64, boxes(t))).collect()
        };
        let predicted = by_frame(tracks.iter().map(|track| &track.boxes).collect());
        let truth = by_frame(clip.paths.iter().collect());
        let scores = mot::score(&predicted, &truth).expect("every frame has a true box");
        self.add_to_mean("mota", scores.mota, clip.frame_count() - 1);
        self.add_to_mean(Metric::IDF1.name, scores.idf1, clip.frame_count() - 1);
    }

    fn add_to_mean(&mut self, name: &'static str, value: f64, weight: usize) {
        let mean = self.means.entry(name).or_default();
        mean.sum += value * weight as f64;
        mean.weight += weight as f64;
    }
}
