//! The look-alikes around an object. They are followed too, so that none is taken for it once it is hidden.
//!
//! The idea is that of KeepTrack (Mayer et al. 2021), with fixed rules for its learnt association.

use foveate_env::geometry::RotatedBox;

/// A distractor passes for the object only if its log odds rise by this much, or exceed the second.
const MARGIN: f32 = 4.0;
const MAX_HANDICAP: f32 = 9.0;
/// What is left of a handicap after a frame, so that a wrong one does not last.
const DECAY: f32 = 0.99;
/// In boxes, the longest step of a distractor.
const GATE: f32 = 1.0;
/// A detection that overlaps the object by more is a part of it.
const MAX_IOU: f64 = 0.3;
/// A distractor is forgotten after so many frames without a detection.
const MAX_MISSED: usize = 10;

/// A place in a frame that looks like the object.
#[derive(Clone, Copy)]
pub(super) struct Detection {
    pub(super) bbox: RotatedBox,
    /// From its look alone.
    pub(super) log_odds: f32,
}

struct Distractor {
    bbox: RotatedBox,
    /// What its detections lose in log odds.
    handicap: f32,
    missed: usize,
}

#[derive(Default)]
pub(super) struct Distractors(Vec<Distractor>);

impl Distractors {
    /// What `detection` loses by being nearer to a distractor than to the object's last box.
    pub(super) fn handicap(&self, detection: Detection, object: RotatedBox) -> f32 {
        let distance = |bbox: RotatedBox| bbox.distance(detection.bbox);
        let nearest = self.nearest(detection.bbox).map(|index| &self.0[index]);
        (nearest.filter(|distractor| distance(distractor.bbox) < distance(object)))
            .map_or(0.0, |distractor| distractor.handicap)
    }

    /// Takes all of a frame's detections. Only one that is seen beside the `object` is surely something else.
    pub(super) fn update(&mut self, detections: &[Detection], object: Option<RotatedBox>) {
        for distractor in &mut self.0 {
            distractor.missed += 1;
            distractor.handicap *= DECAY;
        }
        let is_other =
            |detection: &&Detection| object.is_none_or(|object| object.iou(detection.bbox) < MAX_IOU);
        for &Detection { bbox, log_odds } in detections.iter().filter(is_other) {
            let handicap = if object.is_some() { (log_odds + MARGIN).min(MAX_HANDICAP) } else { 0.0 };
            match self.nearest(bbox).filter(|&index| self.0[index].missed > 0) {
                Some(index) => {
                    self.0[index] =
                        Distractor { bbox, handicap: handicap.max(self.0[index].handicap), missed: 0 };
                }
                None if handicap > 0.0 => self.0.push(Distractor { bbox, handicap, missed: 0 }),
                None => {}
            }
        }
        self.0.retain(|distractor| distractor.missed <= MAX_MISSED);
    }

    fn nearest(&self, bbox: RotatedBox) -> Option<usize> {
        let distance = |&index: &usize| self.0[index].bbox.distance(bbox);
        let near = (0..self.0.len()).filter(|index| distance(index) < GATE * bbox.mean_side());
        near.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: f32, log_odds: f32) -> Detection {
        Detection { bbox: RotatedBox::square([x, 0.0], 10.0), log_odds }
    }

    #[test]
    fn a_look_alike_is_followed_while_the_object_is_hidden_and_a_newcomer_is_not_held_back() {
        let object = at(0.0, 8.0);
        let mut distractors = Distractors::default();
        distractors.update(&[object, at(20.0, 1.0)], Some(object.bbox));
        assert_eq!([22.0, 1.0].map(|x| distractors.handicap(at(x, 3.0), object.bbox)), [5.0, 0.0]);

        distractors.update(&[at(28.0, 3.0), at(-30.0, 6.0)], None);
        assert_eq!([36.0, -30.0].map(|x| distractors.handicap(at(x, 3.0), object.bbox)), [5.0 * DECAY, 0.0]);

        (0..=MAX_MISSED).for_each(|_| distractors.update(&[], None));
        assert_eq!(distractors.handicap(at(28.0, 3.0), object.bbox), 0.0);
    }
}
