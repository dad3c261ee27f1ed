//! Average precision as COCO defines it (Lin et al. 2014), with the tie-breaks of pycocotools.

use std::ops::RangeInclusive;

use crate::data::box_set::Object;
use crate::geometry::BBox;

/// COCO counts only so many detections of a class in an image.
pub const MAX_DETECTIONS: usize = 100;
/// The areas of small, medium and large objects.
pub const SIZES: [RangeInclusive<f64>; 3] = [0.0..=1024.0, 1024.0..=9216.0, 9216.0..=f64::MAX];
/// Precision is read at the recalls 0, 0.01, … 1.
const RECALLS: usize = 101;
/// About the standard error of a good F1, as a share of it, times the root of the number of objects.
const F1_NOISE: f64 = 0.25;

/// What a detector says of one object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoredBox {
    /// In the picture's pixels, counted from 0.
    pub bbox: BBox,
    /// The index of its class.
    pub class: usize,
    /// Its confidence, from 0 to 1.
    pub score: f32,
}

/// The rules by which detections meet true objects.
#[derive(Clone)]
pub struct Matching {
    /// The least IoU of a hit.
    pub iou: f64,
    /// Objects and false alarms of other areas are ignored.
    pub areas: RangeInclusive<f64>,
    /// The most detections of a class that count in an image.
    pub max_detections: usize,
}

/// A detection that counts.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    /// The index of its image.
    pub image: usize,
    /// The detection.
    pub detection: ScoredBox,
    /// The index of the object that it found, among those of its image. A false alarm has none.
    pub found: Option<usize>,
}

/// How the detections of one class fared.
pub struct Ranking {
    /// The surest first.
    pub verdicts: Vec<Verdict>,
    /// The objects that were to be found.
    pub objects: usize,
}

impl Matching {
    /// At an IoU of 0.5, for objects of all sizes.
    pub fn at_half(max_detections: usize) -> Self {
        Self { iou: 0.5, areas: 0.0..=f64::MAX, max_detections }
    }

    /// The same at each of the IoUs 0.5, 0.55, … 0.95.
    pub fn at_each_iou(&self) -> [Self; 10] {
        // These round as numpy's `linspace` does.
        let iou = |step: usize| if step == 9 { 0.95 } else { step as f64 * ((0.95 - 0.5) / 9.0) + 0.5 };
        std::array::from_fn(|step| Self { iou: iou(step), ..self.clone() })
    }

    /// The ranking of each class, from the detections and the objects of each image.
    pub fn rank(&self, classes: usize, detections: &[Vec<ScoredBox>], truths: &[&[Object]]) -> Vec<Ranking> {
        let mut rankings = Vec::from_iter((0..classes).map(|_| Ranking { verdicts: Vec::new(), objects: 0 }));
        for (image, (detections, truth)) in detections.iter().zip(truths).enumerate() {
            truth
                .iter()
                .filter(|object| self.counts(object))
                .for_each(|object| rankings[object.class].objects += 1);
            let mut detections = detections.clone();
            detections.sort_by(|a, b| a.class.cmp(&b.class).then(b.score.total_cmp(&a.score)));
            let mut is_taken = vec![false; truth.len()];
            let of_classes = detections.chunk_by(|a, b| a.class == b.class);
            for &detection in of_classes.flat_map(|all| all.iter().take(self.max_detections)) {
                let found = self.best_match(detection, truth, &is_taken);
                found.into_iter().for_each(|object| is_taken[object] = !truth[object].is_crowd);
                if found
                    .map_or(self.areas.contains(&detection.bbox.area()), |object| self.counts(&truth[object]))
                {
                    rankings[detection.class].verdicts.push(Verdict { image, detection, found });
                }
            }
        }
        for ranking in &mut rankings {
            ranking.verdicts.sort_by(|a, b| b.detection.score.total_cmp(&a.detection.score));
        }
        rankings
    }

    fn counts(&self, object: &Object) -> bool {
        !object.is_crowd && self.areas.contains(&object.area)
    }

    /// An object that counts comes before one that is ignored.
    fn best_match(
        &self,
        ScoredBox { bbox, class, .. }: ScoredBox,
        truth: &[Object],
        is_taken: &[bool],
    ) -> Option<usize> {
        let overlap = |object: &Object| {
            if object.is_crowd { bbox.share_in(object.bbox) } else { bbox.iou(object.bbox) }
        };
        (truth.iter().enumerate())
            .filter(|&(index, object)| object.class == class && !is_taken[index])
            .map(|(index, object)| (self.counts(object), overlap(object), index))
            .filter(|&(_, overlap, _)| overlap >= self.iou)
            .max_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map(|(.., index)| index)
    }
}

impl Ranking {
    /// The best precision at or beyond each of the recalls 0, 0.01, … 1.
    pub fn precisions(&self) -> [f64; RECALLS] {
        let mut precisions = [0.0_f64; RECALLS];
        let hits = (1..).zip(&self.verdicts).filter(|(_, verdict)| verdict.found.is_some());
        for (found, (rank, _)) in (1..).zip(hits) {
            let recall = f64::from(found) / self.objects as f64;
            let reached = (0..RECALLS).rev().find(|&step| step as f64 * 0.01 <= recall).unwrap_or(0);
            precisions[reached] = precisions[reached].max(f64::from(found) / f64::from(rank));
        }
        for step in (1..RECALLS).rev() {
            precisions[step - 1] = precisions[step - 1].max(precisions[step]);
        }
        precisions
    }

    /// The mean of the [precisions](Self::precisions), unless there is nothing to find.
    pub fn average_precision(&self) -> Option<f64> {
        (self.objects > 0).then(|| self.precisions().iter().sum::<f64>() / RECALLS as f64)
    }

    /// The hits and all detections with at least this score.
    pub fn counts_from(&self, min_score: f32) -> [usize; 2] {
        let kept =
            &self.verdicts[..self.verdicts.partition_point(|verdict| verdict.detection.score >= min_score)];
        [kept.iter().filter(|verdict| verdict.found.is_some()).count(), kept.len()]
    }

    /// The share of the objects that any detection found, unless there are none.
    pub fn recall(&self) -> Option<f64> {
        (self.objects > 0).then(|| self.counts_from(0.0)[0] as f64 / self.objects as f64)
    }
}

/// The mean of a `measure` over the rankings that have it.
pub fn mean<'a>(
    rankings: impl IntoIterator<Item = &'a Ranking>,
    measure: fn(&Ranking) -> Option<f64>,
) -> Option<f64> {
    let values = Vec::from_iter(rankings.into_iter().filter_map(measure));
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The score from which detections of all classes have about the best F1, unless none is a hit.
///
/// It is the middle of the scores whose F1 is within the noise of the best, which leaves other images a margin.
pub fn best_threshold(rankings: &[Ranking]) -> Option<f32> {
    let objects = rankings.iter().map(|ranking| ranking.objects).sum::<usize>() as f64;
    let mut verdicts = Vec::from_iter(rankings.iter().flat_map(|ranking| &ranking.verdicts));
    verdicts.sort_by(|a, b| b.detection.score.total_cmp(&a.detection.score));
    let mut hits = 0.0;
    let f1 = |(rank, verdict): (usize, &&Verdict)| {
        hits += f64::from(verdict.found.is_some());
        2.0 * hits / (objects + rank as f64 + 1.0)
    };
    let f1s = Vec::from_iter(verdicts.iter().enumerate().map(f1));
    let best = f1s.iter().copied().reduce(f64::max).filter(|&best| best > 0.0)?;
    let is_good = |&f1: &f64| f1 >= best * (1.0 - F1_NOISE / objects.sqrt());
    let score = |rank: usize| verdicts.get(rank).map_or(0.0, |verdict| verdict.detection.score);
    Some((score(f1s.iter().position(is_good)?) + score(f1s.iter().rposition(is_good)? + 1)) / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ranking_with_a_duplicate_and_a_crowd_scores_as_worked_by_hand() {
        let square = |left, side| BBox::new([left, 0.0, side, side]).unwrap();
        let object =
            |left, side, is_crowd| Object { bbox: square(left, side), class: 0, is_crowd, area: side * side };
        let truth = [object(0.0, 10.0, false), object(20.0, 10.0, false), object(40.0, 50.0, true)];
        // A hit, its duplicate, two in the crowd, a hit with an IoU of 2/3, and a false alarm.
        let detections = [(0.0, 0.9), (1.0, 0.8), (45.0, 0.7), (60.0, 0.65), (22.0, 0.6), (200.0, 0.2)]
            .map(|(left, score)| ScoredBox { bbox: square(left, 10.0), class: 0, score });
        let rank = |matching: &Matching| matching.rank(2, &[detections.to_vec()], &[&truth]);
        let matchings = Matching::at_half(MAX_DETECTIONS).at_each_iou();
        let [loose, strict] =
            [0, 5].map(|step| mean(&rank(&matchings[step]), Ranking::average_precision).unwrap());
        assert!((loose - (51.0 + 50.0 * 2.0 / 3.0) / 101.0).abs() < 1e-12);
        assert!((strict - 51.0 / 101.0).abs() < 1e-12);
        // The F1s are 2/3, 1/2, 4/5 and 2/3, so all thresholds up to 0.9 are within the noise of two objects.
        assert_eq!(best_threshold(&rank(&matchings[0])), Some(0.45));
        assert_eq!(rank(&Matching::at_half(2))[0].recall(), Some(0.5));
    }
}
