//! The target of a generated shot, and all that gets in its way.

use std::ops::Range;

use rand::RngExt;

use super::actor::Actor;
use super::paths::encounter;
use crate::clips::studio::cutout::{Cutout, Pose, look_alike};
use crate::data::MaskedPhotos;
use crate::data::video::Frame;
use crate::error::DataError;
use crate::geometry::RotatedBox;
use crate::random::Random;
use crate::rng::KeyedRng;

/// The pixels of a cutout's box.
const RESOLUTION: f32 = 48.0;
/// In the first frame, nothing else is nearer to the target than this, in boxes.
const MIN_FIRST_DISTANCE: f32 = 0.7;

/// What the target looks like, so that others can resemble it.
pub(super) struct Likeness {
    cutout: Cutout,
    pose: Pose,
    /// The photograph whose neighbours are of its class.
    index: usize,
    is_part: bool,
    /// A thing that never bends, such as a bottle or a card.
    is_rigid: bool,
}

/// The actors of a shot other than its target.
#[derive(Default)]
pub(super) struct Extras {
    pub(super) behind: Vec<Actor>,
    pub(super) in_front: Vec<Actor>,
}

impl Likeness {
    /// That of any object of the photographs, or of a part of one.
    pub(super) fn random(photos: &MaskedPhotos, rng: &mut KeyedRng) -> Result<Self, DataError> {
        let (index, is_part) = (rng.random_range(0..photos.count()), rng.random_bool(0.2));
        let is_rigid = rng.random_bool(0.2);
        let (cutout, pose) = if is_rigid && rng.random_bool(0.3) {
            (rectangle(rng.normal(0.4), 0.15..0.4, photos, rng)?, Pose::default())
        } else {
            (Cutout::new(photos, index, is_part, RESOLUTION, rng)?, Pose::random(rng))
        };
        Ok(Self { cutout, pose, index, is_part, is_rigid })
    }

    /// That of the object in a box of a real frame.
    pub(super) fn filmed(frame: &Frame, bbox: RotatedBox, rng: &mut KeyedRng) -> Self {
        let cutout = Cutout::of_box(frame, bbox, RESOLUTION, 4);
        let index = rng.random::<u32>() as usize;
        Self { cutout, pose: Pose::default(), index, is_part: false, is_rigid: false }
    }

    pub(super) fn target(
        &self,
        places: Vec<RotatedBox>,
        photos: &MaskedPhotos,
        rng: &mut KeyedRng,
    ) -> Result<Actor, DataError> {
        if self.is_rigid {
            return Ok(Actor::rigid(self.cutout.clone(), places, &self.pose));
        }
        let actor = Actor::lively(self.cutout.clone(), places, &self.pose, rng);
        Ok(if rng.random_bool(0.4) { actor.turning_into(self.neighbour(photos, rng)?, rng) } else { actor })
    }

    /// About `count` twins, look-alikes and walls, each of which meets the `target`.
    pub(super) fn extras(
        &self,
        count: usize,
        target: &[RotatedBox],
        photos: &MaskedPhotos,
        rng: &mut KeyedRng,
    ) -> Result<Extras, DataError> {
        let mut extras = Extras::default();
        // Twins come in flocks, and most objects have none.
        let twins = if rng.random_bool(0.4) { 0.7 } else { 0.0 };
        for _ in 0..count {
            let is_wall = rng.random_bool(0.25);
            let size = if is_wall { rng.random_range(0.9..2.2) } else { rng.log_normal(0.15) };
            let path = encounter(target, rng).into_iter().zip(target);
            let places = Vec::from_iter(path.map(|(at, own)| RotatedBox::square(at, size * own.mean_side())));
            if !starts_apart(&places, target) {
                continue;
            }
            let mut pose = self.pose.changed(if self.is_rigid { 0.05 } else { 0.3 }, rng);
            let actor = if is_wall {
                let wall = rectangle(target[0].log_aspect() + rng.normal(0.8), 0.01..0.4, photos, rng)?;
                Actor::rigid(wall, places, &Pose::default())
            } else {
                let is_twin = rng.random_bool(twins);
                let tint = if is_twin && rng.random_bool(0.6) { 0.3 } else { 0.0 };
                pose.gain = pose.gain.map(|gain| gain * rng.log_normal(tint));
                let cutout = if is_twin { self.cutout.clone() } else { self.neighbour(photos, rng)? };
                let is_scenery = places[0].centre == places[1].centre && rng.random();
                if is_scenery || self.is_rigid {
                    Actor::rigid(cutout, places, &pose)
                } else {
                    Actor::lively(cutout, places, &pose, rng)
                }
            };
            if is_wall || rng.random_bool(0.55) { &mut extras.in_front } else { &mut extras.behind }
                .push(actor);
        }
        Ok(extras)
    }

    /// A target and others like it, in the dull colours of a street. `walker` gives a way for each.
    pub(super) fn crowd(
        mut self,
        walker: impl Fn(&mut KeyedRng) -> Vec<RotatedBox>,
        photos: &MaskedPhotos,
        rng: &mut KeyedRng,
    ) -> Result<(Actor, Extras), DataError> {
        self.pose.gain = [rng.log_uniform(0.3..1.0); 3];
        let target = walker(rng);
        let mut extras = if rng.random() { self.extras(1, &target, photos, rng)? } else { Extras::default() };
        let (twins, tint) = (rng.random_range(0.0..0.8), rng.log_uniform(0.05..0.35));
        for _ in 0..rng.random_range(5..12) {
            let mut places = walker(rng);
            match rng.random::<f32>() {
                // One that would leave comes in.
                ..0.4 => places.reverse(),
                0.4..0.75 => {
                    places.iter_mut().zip(encounter(&target, rng)).for_each(|(place, at)| place.centre = at)
                }
                _ => {}
            }
            if starts_apart(&places, &target) {
                let cutout =
                    if rng.random_bool(twins) { self.cutout.clone() } else { self.neighbour(photos, rng)? };
                let (mut pose, light) = (self.pose.changed(0.3, rng), rng.log_normal(tint));
                pose.gain = pose.gain.map(|gain| gain * light * rng.log_normal(tint / 2.0));
                let actor = Actor::walking(cutout, places, &pose, rng);
                if rng.random() { &mut extras.in_front } else { &mut extras.behind }.push(actor);
            }
        }
        Ok((Actor::walking(self.cutout, target, &self.pose, rng), extras))
    }

    fn neighbour(&self, photos: &MaskedPhotos, rng: &mut KeyedRng) -> Result<Cutout, DataError> {
        Cutout::new(photos, look_alike(photos, self.index, rng), self.is_part, RESOLUTION, rng)
    }
}

fn starts_apart(places: &[RotatedBox], target: &[RotatedBox]) -> bool {
    places[0].distance(target[0]) >= MIN_FIRST_DISTANCE * places[0].mean_side().max(target[0].mean_side())
}

/// A part of any photograph, whose side is one of these `shares` of the photograph's. A tiny one comes out plain.
fn rectangle(
    log_aspect: f32,
    shares: Range<f32>,
    photos: &MaskedPhotos,
    rng: &mut KeyedRng,
) -> Result<Cutout, DataError> {
    let photo = photos.photo(rng.random_range(0..photos.count()))?;
    let [width, height] = photo.size().map(|side| side as f32);
    let side = width.min(height) * rng.log_uniform(shares);
    let stretch = (log_aspect / 2.0).exp();
    let centre = [width, height].map(|length| length * rng.random_range(0.3..0.7));
    let bbox = RotatedBox { centre, size: [side * stretch, side / stretch], angle: 0.0 };
    Ok(Cutout::of_box(&photo, bbox, RESOLUTION, 40))
}
