//! COCO's scores of a detector on held-out images, and what the report says of them.

use std::collections::{BTreeMap, HashSet};

use foveate_env::data::box_set::{BoxedImage, Object};
use foveate_env::geometry::BBox;
use foveate_env::metrics::coco::{self, MAX_DETECTIONS, Matching, Ranking, SIZES, ScoredBox};

use crate::train::{DetectionError, DetectionScores};

/// The misses that the report shows, and likewise the false alarms.
const SHOWN_ERRORS: usize = 8;

/// The images of a split, with the names of all classes.
#[derive(Clone, Copy)]
pub(super) struct Truth<'a> {
    pub(super) images: &'a [BoxedImage],
    pub(super) classes: &'a [String],
}

impl Truth<'_> {
    /// COCO's limit, unless it would put some objects out of reach.
    pub(super) fn max_detections(self) -> usize {
        let of_one_class =
            |image: &BoxedImage| image.objects.chunk_by(|a, b| a.class == b.class).map(<[_]>::len).max();
        match self.images.iter().filter_map(of_one_class).max().unwrap_or(0) {
            ..=MAX_DETECTIONS => MAX_DETECTIONS,
            most => (2 * most).next_multiple_of(1000),
        }
    }

    /// The ranking of each class at an IoU of 0.5.
    pub(super) fn rank(self, detections: &[Vec<ScoredBox>]) -> Vec<Ranking> {
        self.rank_by(&Matching::at_half(self.max_detections()), detections)
    }

    fn rank_by(self, matching: &Matching, detections: &[Vec<ScoredBox>]) -> Vec<Ranking> {
        let objects = Vec::from_iter(self.images.iter().map(|image| &image.objects[..]));
        matching.rank(self.classes.len(), detections, &objects)
    }

    /// Each of COCO's scores that has an object to go by.
    pub(super) fn coco_scores(self, detections: &[Vec<ScoredBox>]) -> BTreeMap<String, f64> {
        let all = Matching::at_half(self.max_detections());
        let of_sizes = SIZES.map(|areas| Matching { areas, ..all.clone() });
        let mut scores = BTreeMap::new();
        for (suffix, matching) in
            ["", "_small", "_medium", "_large"].into_iter().zip([&all].into_iter().chain(&of_sizes))
        {
            let by_iou = matching.at_each_iou().map(|matching| self.rank_by(&matching, detections));
            let mut add = |name: &str, score: Option<f64>| {
                scores.extend(score.map(|score| (format!("{name}{suffix}"), score)))
            };
            add("ap", coco::mean(by_iou.iter().flatten(), Ranking::average_precision));
            add("ar", coco::mean(by_iou.iter().flatten(), Ranking::recall));
            if suffix.is_empty() {
                add("ap50", coco::mean(&by_iou[0], Ranking::average_precision));
                add("ap75", coco::mean(&by_iou[5], Ranking::average_precision));
            }
        }
        scores
    }

    pub(super) fn class_scores(self, rankings: &[Ranking], threshold: f32) -> Vec<DetectionScores> {
        let scores = |(class, ranking): (&String, &Ranking)| {
            let [hits, claims] = ranking.counts_from(threshold);
            let share_of = |total: usize| (total > 0).then(|| hits as f64 / total as f64);
            DetectionScores {
                class: class.clone(),
                objects: ranking.objects,
                ap50: ranking.average_precision(),
                precision: share_of(claims),
                recall: share_of(ranking.objects),
                precisions: ranking.precisions().into(),
            }
        };
        self.classes.iter().zip(rankings).map(scores).collect()
    }

    /// The objects that were not found above the threshold: first those with the lowest score, then the largest.
    pub(super) fn worst_misses(self, rankings: &[Ranking], threshold: f32) -> Vec<DetectionError> {
        let verdicts = rankings.iter().flat_map(|ranking| &ranking.verdicts);
        let found =
            verdicts.filter_map(|verdict| Some(((verdict.image, verdict.found?), verdict.detection.score)));
        let scores = BTreeMap::from_iter(found);
        let mut misses = Vec::new();
        for (image, BoxedImage { objects, .. }) in self.images.iter().enumerate() {
            for (index, &Object { bbox, class, is_crowd, .. }) in objects.iter().enumerate() {
                let score = scores.get(&(image, index)).copied().unwrap_or(0.0);
                misses.extend(
                    (!is_crowd && score < threshold).then_some((image, ScoredBox { bbox, class, score })),
                );
            }
        }
        misses.sort_by(|(_, a), (_, b)| {
            a.score.total_cmp(&b.score).then(b.bbox.area().total_cmp(&a.bbox.area()))
        });
        self.shown(misses)
    }

    /// The surest detections above the threshold that found nothing.
    pub(super) fn worst_false_alarms(self, rankings: &[Ranking], threshold: f32) -> Vec<DetectionError> {
        let verdicts = rankings.iter().flat_map(|ranking| &ranking.verdicts);
        let wrong =
            verdicts.filter(|verdict| verdict.found.is_none() && verdict.detection.score >= threshold);
        let mut alarms = Vec::from_iter(wrong.map(|verdict| (verdict.image, verdict.detection)));
        alarms.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
        self.shown(alarms)
    }

    /// The first few of some `errors`, with no image twice.
    fn shown(self, errors: Vec<(usize, ScoredBox)>) -> Vec<DetectionError> {
        let mut seen = HashSet::new();
        let error = |(index, ScoredBox { bbox, class, score }): (usize, ScoredBox)| DetectionError {
            index,
            name: self.images[index].name.clone(),
            rect: BBox::values(bbox),
            label: self.classes[class].clone(),
            score,
        };
        errors.into_iter().filter(|(image, _)| seen.insert(*image)).take(SHOWN_ERRORS).map(error).collect()
    }
}

/// The mean over the classes that have an object.
pub(super) fn ap50(rankings: &[Ranking]) -> f64 {
    coco::mean(rankings, Ranking::average_precision).unwrap_or(0.0)
}
