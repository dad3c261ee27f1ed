//! The look-alikes around an object. They are followed too, so that none is taken for it once it is hidden.
//!
//! The idea is that of KeepTrack (Mayer et al. 2021), with fixed rules for its learnt association.

use foveate_env::geometry::RotatedBox;

use super::params::DistractorParams;

/// A place in a frame that looks like the object.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub(super) bbox: RotatedBox,
    /// From its look alone.
    pub(super) log_odds: f32,
}

struct Distractor {
    bbox: RotatedBox,
    /// What its sightings lose in log odds.
    handicap: f32,
    missed: usize,
}

pub(super) struct Distractors {
    params: DistractorParams,
    known: Vec<Distractor>,
}

impl Distractors {
    pub(super) fn new(params: DistractorParams) -> Self {
        Self { params, known: Vec::new() }
    }

    /// What `sighting` loses by being nearer to a distractor than to the object's last box.
    pub(super) fn handicap(&self, sighting: Sighting, object: RotatedBox) -> f32 {
        let distance = |bbox: RotatedBox| bbox.distance(sighting.bbox);
        let nearest = self.nearest(sighting.bbox).map(|index| &self.known[index]);
        (nearest.filter(|distractor| distance(distractor.bbox) < distance(object)))
            .map_or(0.0, |distractor| distractor.handicap)
    }

    /// Takes all of a frame's sightings. Only one that is seen beside the `object` is surely something else.
    pub(super) fn update(&mut self, sightings: &[Sighting], object: Option<RotatedBox>) {
        let DistractorParams { margin, max_handicap, decay, max_iou, patience, .. } = self.params;
        for distractor in &mut self.known {
            distractor.missed += 1;
            distractor.handicap *= decay;
        }
        let is_other = |sighting: &&Sighting| object.is_none_or(|object| object.iou(sighting.bbox) < max_iou);
        for &Sighting { bbox, log_odds } in sightings.iter().filter(is_other) {
            let handicap = if object.is_some() { (log_odds + margin).min(max_handicap) } else { 0.0 };
            match self.nearest(bbox).filter(|&index| self.known[index].missed > 0) {
                Some(index) => {
                    self.known[index] =
                        Distractor { bbox, handicap: handicap.max(self.known[index].handicap), missed: 0 };
                }
                None if handicap > 0.0 => self.known.push(Distractor { bbox, handicap, missed: 0 }),
                None => {}
            }
        }
        self.known.retain(|distractor| distractor.missed <= patience);
    }

    fn nearest(&self, bbox: RotatedBox) -> Option<usize> {
        let distance = |&index: &usize| self.known[index].bbox.distance(bbox);
        let near =
            (0..self.known.len()).filter(|index| distance(index) < self.params.gate * bbox.mean_side());
        near.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: f32, log_odds: f32) -> Sighting {
        Sighting { bbox: RotatedBox::square([x, 0.0], 10.0), log_odds }
    }

    #[test]
    fn a_look_alike_is_followed_while_the_object_is_hidden_and_a_newcomer_is_not_held_back() {
        let object = at(0.0, 8.0);
        let mut distractors = Distractors::new(DistractorParams {
            margin: 4.0,
            max_handicap: 9.0,
            decay: 0.99,
            gate: 1.0,
            max_iou: 0.3,
            patience: 10,
        });
        distractors.update(&[object, at(20.0, 1.0)], Some(object.bbox));
        assert_eq!([22.0, 1.0].map(|x| distractors.handicap(at(x, 3.0), object.bbox)), [5.0, 0.0]);

        distractors.update(&[at(28.0, 3.0), at(-30.0, 6.0)], None);
        assert_eq!([36.0, -30.0].map(|x| distractors.handicap(at(x, 3.0), object.bbox)), [5.0 * 0.99, 0.0]);

        (0..=10).for_each(|_| distractors.update(&[], None));
        assert_eq!(distractors.handicap(at(28.0, 3.0), object.bbox), 0.0);
    }
}
