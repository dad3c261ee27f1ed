//! A cutout that moves and changes through an episode.

use rand::RngExt;

use super::paths::drift;
use crate::clips::studio::canvas::Canvas;
use crate::clips::studio::cutout::{Cutout, Pose, Role};
use crate::geometry::{Point, RotatedBox};
use crate::random::Random;
use crate::rng::KeyedRng;

/// A fainter target would have no box.
const MIN_OPACITY: f32 = 0.6;

pub(super) struct Actor {
    pub(super) cutout: Cutout,
    /// A square for each frame, in the backdrop's pixels.
    pub(super) places: Vec<RotatedBox>,
    poses: Vec<Pose>,
    /// What it looks like once it has turned away, and how far it has in each frame, from 0 to 1.
    other_side: Option<(Cutout, Vec<f32>)>,
}

impl Actor {
    /// One that keeps its `pose`.
    pub(super) fn rigid(cutout: Cutout, places: Vec<RotatedBox>, pose: &Pose) -> Self {
        Self { cutout, poses: vec![pose.clone(); places.len()], places, other_side: None }
    }

    /// One that sways a little around its `pose`, step by step.
    pub(super) fn walking(cutout: Cutout, places: Vec<RotatedBox>, pose: &Pose, rng: &mut KeyedRng) -> Self {
        let period = rng.random_range(3..10);
        let change = rng.random_range(0.15..0.5);
        let keys = Vec::from_iter((0..places.len() / period + 2).map(|_| pose.changed(change, rng)));
        let poses = (0..places.len()).map(|time| between(&keys, period, time)).collect();
        Self { cutout, places, poses, other_side: None }
    }

    /// It bends around a pose that itself drifts from `first`, and may somersault or fade.
    pub(super) fn lively(cutout: Cutout, places: Vec<RotatedBox>, first: &Pose, rng: &mut KeyedRng) -> Self {
        let length = places.len();
        let change = rng.random_range(0.1..1.2);
        let period = rng.random_range(3..25);
        let mut base = first.clone();
        let mut keys = vec![first.clone()];
        for _ in 0..=length / period {
            base = base.changed(0.8 * change * (period as f32 / length as f32).sqrt(), rng);
            keys.push(base.changed(0.6 * change, rng));
        }
        let spin = if rng.random_bool(0.12) { rng.normal(0.1) } else { 0.0 };
        let fading = drift(if rng.random_bool(0.2) { 0.4 } else { 0.0 }, length, rng);
        let pose = |time: usize| {
            let mut pose = between(&keys, period, time);
            pose.angle += spin * time as f32;
            pose.opacity = (1.0 - fading[time].abs()).max(MIN_OPACITY);
            pose
        };
        Self { cutout, places, poses: (0..length).map(pose).collect(), other_side: None }
    }

    /// It turns, bit by bit, into `other`, and perhaps back.
    pub(super) fn turning_into(self, other: Cutout, rng: &mut KeyedRng) -> Self {
        let shares = drift(1.0, self.places.len(), rng).into_iter().map(|turn| turn.abs().min(1.0));
        Self { other_side: Some((other, shares.collect())), ..self }
    }

    /// Draws it on a canvas whose pixels are `(point − origin) × scale`.
    pub(super) fn draw(&self, canvas: &mut Canvas, time: usize, (origin, scale): (Point, f32), role: Role) {
        let place = self.places[time].transformed(origin, scale);
        let turned = self.other_side.as_ref().map(|(cutout, shares)| (cutout, shares[time]));
        let own = (&self.cutout, 1.0 - turned.map_or(0.0, |(_, share)| share));
        for (cutout, share) in turned.into_iter().chain([own]).filter(|&(_, share)| share > 0.0) {
            let mut pose = self.poses[time].clone();
            pose.opacity *= (2.0 * share).min(1.0);
            cutout.draw(canvas, place, &pose, role);
        }
    }
}

/// The pose at `time`, where the `keys` lie a `period` apart.
fn between(keys: &[Pose], period: usize, time: usize) -> Pose {
    keys[time / period].towards(&keys[time / period + 1], (time % period) as f32 / period as f32)
}
