//! The paths of the objects that a camera follows: those of labelled videos, and generated ones.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::clips::paths::{Exits, bob, drift, follow, walk};
use crate::data::video::LabelledVideo;
use crate::error::DataError;
use crate::geometry::{BBox, RotatedBox};
use crate::random::Random;
use crate::rng::KeyedRng;

/// An object's box in each frame that shows it. The scene is the unit square.
pub(super) type Path = Vec<Option<RotatedBox>>;

/// Where the objects of a camera's episodes come from. The default generates them all.
#[derive(Clone, Default)]
pub struct Subjects {
    filmed: Arc<[Vec<Option<BBox>>]>,
    /// The share of the episodes that are generated although there are videos.
    generated: f64,
}

impl Subjects {
    /// The objects of `videos`, and in a share of the episodes a `generated` one.
    pub fn new(videos: &[LabelledVideo], generated: f64) -> Result<Self, DataError> {
        let path = |video: &LabelledVideo| {
            let scale = video.frame(0)?.size().map(|side| (side as f64).recip());
            Ok(Vec::from_iter(video.boxes().iter().map(|bbox| bbox.map(|bbox| bbox.scaled(scale)))))
        };
        let filmed: Vec<_> = videos.par_iter().map(path).collect::<Result<_, _>>()?;
        Ok(Self { filmed: filmed.into(), generated })
    }

    /// One of at least two frames and at most `length`, which begins with a box.
    pub(super) fn path(&self, length: usize, rng: &mut KeyedRng) -> Path {
        // A long video has more to teach, but must not drown the others.
        let video = self.filmed.choose_weighted(rng, |boxes| (boxes.len() as f32).sqrt()).ok();
        let filmed =
            video.filter(|_| !rng.random_bool(self.generated)).map(|boxes| replayed(boxes, length, rng));
        filmed.filter(|path| path.len() > 1).unwrap_or_else(|| generated(length, rng))
    }
}

/// A part of a video at another speed, perhaps backwards, mirrored or on its side.
fn replayed(boxes: &[Option<BBox>], length: usize, rng: &mut KeyedRng) -> Path {
    let (pace, last) = (rng.log_uniform(0.5..2.0), (boxes.len() - 1) as f32);
    let start = rng.random_range(0.0..=(last - pace * length as f32).max(0.0));
    let [is_backwards, is_on_side, mirrors @ ..]: [bool; 4] = rng.random();
    let scale = rng.log_uniform(0.5..1.2);
    let at = |time: f32| {
        let time = if is_backwards { last - time } else { time };
        let bbox = boxes[time as usize]?.towards(boxes[time.ceil() as usize]?, time.fract().into());
        let RotatedBox { centre, size, angle } = bbox.into();
        let axes = if is_on_side { [1, 0] } else { [0, 1] };
        let centre = axes.map(|axis| if mirrors[axis] { 1.0 - centre[axis] } else { centre[axis] });
        Some(RotatedBox { centre, size: axes.map(|axis| scale * size[axis]), angle })
    };
    let times = (0..length).map(|frame| start + pace * frame as f32).take_while(|&time| time <= last);
    times.map(at).skip_while(Option::is_none).collect()
}

/// A walk with pauses and turns. The object may bob, and may be filmed by hand.
fn generated(length: usize, rng: &mut KeyedRng) -> Path {
    let side = rng.log_uniform(0.025..0.2);
    let (room, exits) = (RotatedBox::square([0.5; 2], 1.0), Exits { share: 0.0, for_good: 0.0 });
    let mut centres = walk(room, side, rng.log_uniform(0.001..0.015), exits, length, rng);
    if rng.random_bool(0.4) {
        bob(&mut centres, rng.log_uniform(0.005..0.06), rng);
    }
    let stretch = rng.log_normal(0.3);
    let sized = |(centre, growth): (_, f32)| RotatedBox {
        centre,
        size: [side / stretch, side * stretch].map(|side| side * growth.exp()),
        angle: 0.0,
    };
    let mut boxes = Vec::from_iter(centres.into_iter().zip(drift(0.25, length, rng)).map(sized));
    if rng.random_bool(0.4) {
        let middles = follow(&boxes, rng);
        boxes =
            boxes.iter().zip(middles).map(|(bbox, middle)| bbox.moved(middle.map(|at| 0.5 - at))).collect();
    }
    boxes.into_iter().map(Some).collect()
}
