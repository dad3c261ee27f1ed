//! A scene of photographs: a target and its distractors on a ground.

use std::f32::consts::PI;

use rand::RngExt;

use crate::clips::studio::canvas::Canvas;
use crate::clips::studio::cutout::{Cutout, Pose, Role, look_alike};
use crate::data::MaskedPhotos;
use crate::data::video::Frame;
use crate::error::DataError;
use crate::geometry::{Point, RotatedBox};
use crate::random::Random;
use crate::rng::KeyedRng;

/// Distractors stay within this many boxes of the target.
const MAX_OFFSET: f32 = 1.7;
/// In the first frame, none is nearer than this.
const MIN_FIRST_OFFSET: f32 = 0.55;
/// The share of the whole objects that somersault.
const SOMERSAULTING: f64 = 0.2;

struct Distractor {
    /// `None` for the target's own, in other colours.
    cutout: Option<Cutout>,
    pose: Pose,
    /// From the target, in boxes.
    offset: Point,
}

pub(super) struct Composite<'a> {
    photos: &'a MaskedPhotos,
    /// The index of the target's photograph.
    pub(super) index: usize,
    target: Cutout,
    pose: Pose,
    /// How much the pose changes from frame to frame.
    change: f32,
    /// The most that it turns beyond that.
    spin: Option<f32>,
    distractors: Vec<Distractor>,
    ground: Ground,
    is_on_own_ground: bool,
    /// The angle and the opacity of shadows.
    sun: Option<(f32, f32)>,
    side: usize,
    span: f32,
}

impl<'a> Composite<'a> {
    pub(super) fn new(
        photos: &'a MaskedPhotos,
        side: usize,
        span: f32,
        spin: f32,
        rng: &mut KeyedRng,
    ) -> Result<Self, DataError> {
        let index = rng.random_range(0..photos.count());
        let is_part = rng.random_bool(0.3);
        let pose = Pose::random(rng);
        let mut distractors = Vec::new();
        for _ in 0..rng.random_range(0..4).min(2) {
            let mut pose = pose.changed(0.5, rng);
            let cutout = if rng.random_bool(0.2) {
                pose.gain = [(); 3].map(|()| rng.log_normal(0.45));
                None
            } else {
                let is_part = is_part && rng.random_bool(0.7);
                Some(Cutout::new(photos, look_alike(photos, index, rng), is_part, span, rng)?)
            };
            // Copies make a crowd without more files to read.
            for _ in 0..if rng.random_bool(0.25) { 3 } else { 1 } {
                let offset = [(); 2].map(|()| rng.random_range(-MAX_OFFSET..MAX_OFFSET));
                distractors.push(Distractor { cutout: cutout.clone(), pose: pose.changed(0.4, rng), offset });
            }
        }
        Ok(Self {
            photos,
            index,
            target: Cutout::new(photos, index, is_part, span, rng)?,
            pose,
            change: rng.random(),
            spin: (spin > 0.0 && !is_part && rng.random_bool(SOMERSAULTING)).then_some(spin),
            distractors,
            ground: Ground::new(photos, rng)?,
            is_on_own_ground: rng.random_bool(0.35),
            sun: (!is_part && rng.random_bool(0.5))
                .then(|| (rng.random_range(-PI..PI), rng.random_range(0.35..0.9))),
            side,
            span,
        })
    }

    /// Frame `time`, with the target in the square `place` if it `is_present`.
    pub(super) fn frame(
        &mut self,
        time: usize,
        place: RotatedBox,
        is_present: bool,
        rng: &mut KeyedRng,
    ) -> Result<Canvas, DataError> {
        if time > 0 {
            // A tracker's first frame is older than the others that it remembers.
            let age = if time == 1 { 1.0 } else { 0.6 };
            self.pose = self.pose.changed(age * self.change, rng);
            self.pose.angle += self.spin.map_or(0.0, |spin| age * rng.random_range(-spin..spin));
            if rng.random_bool(0.25) {
                self.ground = Ground::new(self.photos, rng)?;
                self.is_on_own_ground &= rng.random_bool(0.5);
            }
        }
        let mut canvas = Canvas::new(self.ground.view(self.side, place.mean_side() / self.span, rng));
        if is_present && self.is_on_own_ground {
            self.target.draw(&mut canvas, place, &self.pose, Role::TargetOnOwnGround);
        }
        let sun = self.sun.as_mut().filter(|_| !self.is_on_own_ground).map(|(angle, opacity)| {
            *angle += rng.normal(self.change);
            (*angle, *opacity)
        });
        if let Some((angle, opacity)) = sun.filter(|_| is_present && rng.random_bool(0.85)) {
            self.target.draw_shadow(&mut canvas, place, &self.pose, angle, opacity);
        }
        for Distractor { cutout, pose, offset } in &mut self.distractors {
            *offset = offset.map(|at| (at + rng.normal(0.5)).clamp(-MAX_OFFSET, MAX_OFFSET));
            let is_near = offset[0].abs().max(offset[1].abs()) < MIN_FIRST_OFFSET;
            let is_left_out =
                is_near && (time == 0 || self.is_on_own_ground) || time == 0 && rng.random_bool(0.3);
            if !is_left_out {
                let centre = [0, 1].map(|axis| place.centre[axis] + offset[axis] * place.mean_side());
                let place = RotatedBox::square(centre, place.mean_side() * rng.log_normal(0.15));
                let cutout = cutout.as_ref().unwrap_or(&self.target);
                if let Some((angle, opacity)) = sun {
                    cutout.draw_shadow(&mut canvas, place, pose, angle, opacity);
                }
                cutout.draw(&mut canvas, place, &pose.changed(0.4, rng), Role::Other);
            }
        }
        if is_present && !self.is_on_own_ground {
            self.target.draw(&mut canvas, place, &self.pose, Role::Target);
        }
        Ok(canvas)
    }
}

/// A photograph behind the objects, over which the view wanders.
struct Ground {
    photo: Frame,
    /// The view's side, as a share of the photograph's shorter one.
    size: f32,
    /// The view's place, from 0 to 1 along the room that it has.
    position: Point,
}

impl Ground {
    fn new(photos: &MaskedPhotos, rng: &mut KeyedRng) -> Result<Self, DataError> {
        let photo = photos.photo(rng.random_range(0..photos.count()))?;
        Ok(Self { photo, size: rng.random_range(0.45..1.0), position: rng.random() })
    }

    fn view(&mut self, side: usize, zoom: f32, rng: &mut KeyedRng) -> Frame {
        let [width, height] = self.photo.size().map(|side| side as f32);
        let view = width.min(height) * (self.size / zoom).min(1.0);
        self.position = self.position.map(|at| (at + rng.normal(0.25)).clamp(0.0, 1.0));
        let origin = [(width - view) * self.position[0], (height - view) * self.position[1]];
        self.photo.padded_crop(origin, side as f32 / view, side)
    }
}
