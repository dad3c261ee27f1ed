//! The other things that look like an object. They are followed too, as in KeepTrack (Mayer et al. 2021).

use foveate_env::geometry::{Point, RotatedBox};
use serde::{Deserialize, Serialize};

use super::motion::updated;
use super::region::SearchRegion;
use super::sighting::Sighting;

const MAX_COUNT: usize = 16;
/// One is forgotten after so many looks at its place in vain, or so many frames without any sighting.
const MAX_MISSES: usize = 20;
const MAX_UNSEEN: usize = 200;
/// A sighting that overlaps the object by more is a part of it.
const SAME_IOU: f64 = 0.4;
/// The furthest that one can be from where it is expected, in boxes.
const GATE: f32 = 0.8;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LookAlike {
    /// Its last sighting.
    pub(super) seen: Sighting,
    pub(super) expected: RotatedBox,
    velocity: Point,
    pub(super) sightings: usize,
    /// The frames in which it was seen beside a trusted box of the object.
    pub(super) beside: usize,
    pub(super) age: usize,
    pub(super) unseen: usize,
    misses: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct LookAlikes(Vec<LookAlike>);

impl LookAlikes {
    /// Goes on to the next frame, in which `carry` tells where the scene's boxes are.
    pub(super) fn advance(&mut self, carry: impl Fn(RotatedBox) -> RotatedBox) {
        for other in &mut self.0 {
            other.seen.bbox = carry(other.seen.bbox);
            other.expected = carry(other.expected).moved(other.velocity);
            other.velocity = other.velocity.map(|speed| 0.97 * speed);
            other.age += 1;
            other.unseen += 1;
        }
    }

    /// The one that is expected nearest to `bbox`.
    pub(super) fn nearest(&self, bbox: RotatedBox) -> Option<&LookAlike> {
        self.0.iter().min_by(|a, b| a.expected.distance(bbox).total_cmp(&b.expected.distance(bbox)))
    }

    /// Takes all sightings of a `region`, the best first, and the `object` if it was followed.
    pub(super) fn update(
        &mut self,
        region: SearchRegion,
        sightings: &[Sighting],
        object: Option<RotatedBox>,
        is_trusted: bool,
    ) {
        for sighting in
            sightings.iter().filter(|seen| object.is_none_or(|object| object.iou(seen.bbox) < SAME_IOU))
        {
            let step = |other: &LookAlike| other.expected.distance(sighting.bbox) / sighting.bbox.mean_side();
            let free = self.0.iter_mut().filter(|other| other.unseen > 0 && step(other) < GATE);
            let known = free.min_by(|a, b| step(a).total_cmp(&step(b)));
            let new = LookAlike {
                seen: sighting.clone(),
                expected: sighting.bbox,
                velocity: [0.0; 2],
                sightings: 1,
                beside: usize::from(is_trusted),
                age: 0,
                unseen: 0,
                misses: 0,
            };
            match known {
                None => self.0.push(new),
                Some(old) => {
                    *old = LookAlike {
                        velocity: updated(
                            old.velocity,
                            old.seen.bbox.centre,
                            sighting.bbox,
                            old.unseen,
                            0.25,
                        ),
                        sightings: old.sightings + 1,
                        beside: old.beside + new.beside,
                        age: old.age,
                        ..new
                    };
                }
            }
        }
        for other in
            self.0.iter_mut().filter(|other| other.unseen > 0 && region.margin(other.expected.centre) > 0.0)
        {
            other.misses += 1;
        }
        // One that has been seen more often is waited for longer.
        self.0.retain(|other| {
            other.misses <= MAX_MISSES.min(2 * other.sightings) && other.unseen <= MAX_UNSEEN
        });
        self.0.sort_by_key(|other| other.unseen);
        self.0.truncate(MAX_COUNT);
    }
}
