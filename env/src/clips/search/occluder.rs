//! What passes in front of the target.

use rand::RngExt;

use crate::clips::studio::canvas::{Canvas, Fragment};
use crate::clips::studio::cutout::{Cutout, Pose, Role};
use crate::data::video::Frame;
use crate::geometry::RotatedBox;
use crate::random::Random;
use crate::rng::KeyedRng;

pub(super) enum Occluder {
    Object(Box<Cutout>),
    /// A rectangle of this picture.
    Patch(Frame),
    /// A rectangle of one colour.
    Plain([f32; 3]),
}

impl Occluder {
    pub(super) fn plain(rng: &mut KeyedRng) -> Self {
        let grey = rng.random_range(0.0..255.0);
        Self::Plain(rng.normals(15.0).map(|tint| grey + tint))
    }

    /// Covers some or all of `target`.
    pub(super) fn draw(&self, canvas: &mut Canvas, target: RotatedBox, rng: &mut KeyedRng) {
        let moved =
            |offset: [f32; 2]| [0, 1].map(|axis| target.centre[axis] + offset[axis] * target.size[axis]);
        let (centre, size) = match rng.random() {
            true => (moved(rng.normals(0.1)), target.size.map(|side| side * rng.random_range(1.1..2.2))),
            false => (moved(rng.normals(0.5)), target.size.map(|side| side * rng.log_normal(0.7))),
        };
        let rectangle = RotatedBox { centre, size, angle: 0.0 };
        match self {
            Self::Object(cutout) => {
                let place = RotatedBox::square(
                    moved(rng.normals(0.4)),
                    target.mean_side() * rng.random_range(0.75..2.0),
                );
                cutout.draw(canvas, place, &Pose::random(rng), Role::Other);
            }
            Self::Patch(picture) => {
                let [width, height] = picture.size().map(|side| side as f32);
                let scale = width.min(height) * rng.random_range(0.15..0.5) / size[0].max(size[1]);
                let source = |[x, y]: [f32; 2]| {
                    [width / 2.0 + x * size[0] * scale, height / 2.0 + y * size[1] * scale]
                };
                canvas.draw(rectangle, [1.0; 2], |point| {
                    Some(Fragment::opaque(picture.colour_at(source(point))))
                });
            }
            Self::Plain(colour) => canvas.draw(rectangle, [1.0; 2], |_| Some(Fragment::opaque(*colour))),
        }
    }
}
