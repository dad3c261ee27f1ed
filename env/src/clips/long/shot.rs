//! What one camera sees without a cut: a backdrop, a moving view of it, and the actors.

use std::ops::Range;

use rand::RngExt;

use super::actor::Actor;
use super::cast::{Extras, Likeness};
use super::ground::{FRAME, any_tile, ground};
use super::paths::{Exits, bob, drift, follow, playback, walk};
use crate::clips::studio::camera::{Camera, blurred};
use crate::clips::studio::canvas::Canvas;
use crate::clips::studio::cutout::Role;
use crate::data::MaskedPhotos;
use crate::data::video::{Frame, LabelledVideo};
use crate::error::DataError;
use crate::geometry::{Point, RotatedBox};
use crate::random::Random;
use crate::rng::KeyedRng;

/// A target of which the frame holds a smaller share has left.
const MIN_INSIDE: f32 = 0.2;
/// A target of which a smaller share shows is hidden.
const MIN_VISIBILITY: f32 = 0.15;
/// A frame with less blur is left sharp.
const MIN_BLUR: f32 = 0.3;
/// A shorter video starts at its first box, which its makers chose to be in clear view.
const LONG_VIDEO: usize = 300;

/// Whether an object can be seen, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// Some of it shows.
    InView,
    /// It is behind something.
    Hidden,
    /// It is beyond the frame's border, or the scene has changed.
    Left,
}

/// Where the target of an episode is in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Truth {
    /// Its box within the frame, also where it is covered, as far as that is known.
    pub bbox: Option<RotatedBox>,
    /// The share of it that nothing covers.
    pub visibility: f32,
    /// Whether it can be seen.
    pub whereabouts: Whereabouts,
}

impl Truth {
    pub(super) const LEFT: Self = Self { bbox: None, visibility: 0.0, whereabouts: Whereabouts::Left };
}

enum Subject<'a> {
    Generated {
        target: Box<Actor>,
        /// The frames in which it cannot be seen, though nothing is drawn in front.
        gap: Range<usize>,
        backdrop: Frame,
        /// How far that slides against the actors, as water or a far ground does.
        slides: [Vec<f32>; 2],
    },
    /// The object of a video, with the index of each frame that is shown, and its latest box in each.
    Filmed(&'a LabelledVideo, Vec<usize>, Vec<RotatedBox>),
}

pub(super) struct Shot<'a> {
    subject: Subject<'a>,
    extras: Extras,
    /// The top left corner of each frame's view, in the backdrop's pixels.
    origins: Vec<Point>,
    /// A frame's pixels for each of the backdrop's.
    scale: f32,
    camera: Camera,
    /// For each frame: the logarithm of the exposure, three tints, and a blur that is sideways or, below 0, upright.
    drifts: [Vec<f32>; 5],
}

impl<'a> Shot<'a> {
    pub(super) fn generated(
        photos: &MaskedPhotos,
        length: usize,
        rng: &mut KeyedRng,
    ) -> Result<Self, DataError> {
        let backdrop = ground(photos, rng)?;
        let whole = RotatedBox::from(backdrop.bounds());
        let side = rng.log_uniform(13.0..56.0);
        let is_fixed = rng.random_bool(0.5);
        let view = any_tile(rng);
        let speed = side * if rng.random_bool(0.06) { 1e-4 } else { rng.log_uniform(0.03..0.6) };
        let (room, exits) = (if is_fixed { view } else { whole }, Exits { share: 0.25, for_good: 0.5 });
        let mut path = walk(room, side, speed, exits, length, rng);
        let mut gap = 0..0;
        if rng.random_bool(0.16) {
            let start = rng.random_range(1..length.div_ceil(2) + 1);
            gap = start..start + rng.log_uniform(0.5..30.0) as usize;
            // It turns up elsewhere, as after a tunnel or dropped frames.
            if rng.random_bool(0.6) {
                path.splice(start.., walk(room, side, speed, exits, length - start, rng));
            }
        }
        if rng.random_bool(0.3) {
            bob(&mut path, side, rng);
        }
        let growth = drift(rng.log_uniform(0.01..0.45), length, rng);
        let place = |(at, growth): (Point, f32)| RotatedBox::square(at, side * growth.exp());
        let places = Vec::from_iter(path.into_iter().zip(growth).map(place));
        let middles = if is_fixed { vec![view.centre; length] } else { follow(&places, rng) };

        let likeness = Likeness::random(photos, rng)?;
        let extras = likeness.extras(rng.random_range(2..9), &places, photos, rng)?;
        let target = Box::new(likeness.target(places, photos, rng)?);
        let slide = if is_fixed { 0.0 } else { rng.log_uniform(1.0..120.0) };
        let slides = [(); 2].map(|()| drift(slide, length, rng));
        Ok(Self::new(Subject::Generated { target, gap, backdrop, slides }, extras, &middles, 1.0, whole, rng))
    }

    /// One of many alike, which walk through a fixed view at a steady pace.
    pub(super) fn crowd(photos: &MaskedPhotos, length: usize, rng: &mut KeyedRng) -> Result<Self, DataError> {
        let (backdrop, view) = (ground(photos, rng)?, any_tile(rng));
        let side = rng.log_uniform(16.0..42.0);
        let pace = side * rng.log_uniform(0.05..0.3);
        let floor = RotatedBox { size: [view.size[0], view.size[1] * rng.random_range(0.4..1.0)], ..view };
        let walker = |rng: &mut KeyedRng| {
            let (side, speed) = (side * rng.log_normal(0.1), pace * rng.log_normal(0.25));
            let path = walk(floor, side, speed, Exits { share: 0.5, for_good: 0.85 }, length, rng);
            let path = path.into_iter().zip(drift(0.1, length, rng));
            Vec::from_iter(path.map(|(at, growth)| RotatedBox::square(at, side * growth.exp())))
        };
        let (target, extras) = Likeness::random(photos, rng)?.crowd(walker, photos, rng)?;
        let whole = RotatedBox::from(backdrop.bounds());
        let slides = [(); 2].map(|()| vec![0.0; length]);
        let subject = Subject::Generated { target: Box::new(target), gap: 0..0, backdrop, slides };
        Ok(Self::new(subject, extras, &vec![view.centre; length], 1.0, whole, rng))
    }

    /// A part of `video`. `photos` give extras.
    pub(super) fn filmed(
        video: &'a LabelledVideo,
        photos: Option<&MaskedPhotos>,
        length: usize,
        rng: &mut KeyedRng,
    ) -> Result<Self, DataError> {
        let boxes = video.boxes();
        let latest = rng.random_range(0..if boxes.len() > LONG_VIDEO { boxes.len() } else { 1 });
        let start = boxes[..=latest].iter().rposition(Option::is_some).expect("a video begins with a box");
        let indices = playback(boxes, start, length, rng);
        let mut last = None;
        let latest_box = |&index: &usize| {
            last = boxes[index].or(last);
            last.map(RotatedBox::from)
        };
        let places = Vec::from_iter(indices.iter().filter_map(latest_box));

        let first = video.frame(start)?;
        let whole = RotatedBox::from(first.bounds());
        let to_fill = (FRAME[0] as f32 / whole.size[0]).max(FRAME[1] as f32 / whole.size[1]);
        let scale = to_fill.max(rng.log_uniform(12.0..50.0) / places[0].mean_side());
        let middles =
            if rng.random_bool(0.35) { vec![places[0].centre; length] } else { follow(&places, rng) };

        let likeness = Likeness::filmed(&first, places[0], rng);
        let count = rng.random_range(0..8_usize).saturating_sub(2);
        let mut extras = photos
            .map(|photos| likeness.extras(count, &places, photos, rng))
            .transpose()?
            .unwrap_or_default();
        // Nothing can pass behind what is filmed.
        extras.in_front.append(&mut extras.behind);
        Ok(Self::new(Subject::Filmed(video, indices, places), extras, &middles, scale, whole, rng))
    }

    fn new(
        subject: Subject<'a>,
        extras: Extras,
        middles: &[Point],
        scale: f32,
        backdrop: RotatedBox,
        rng: &mut KeyedRng,
    ) -> Self {
        let view = FRAME.map(|length| length as f32 / scale);
        let origin = |middle: &Point| {
            [0, 1]
                .map(|axis| (middle[axis] - view[axis] / 2.0).min(backdrop.size[axis] - view[axis]).max(0.0))
        };
        Self {
            subject,
            extras,
            origins: middles.iter().map(origin).collect(),
            scale,
            camera: Camera::random(rng),
            drifts: [0.4, 0.1, 0.1, 0.1, 1.0]
                .map(|most| drift(most * rng.log_uniform(0.05..1.0), middles.len(), rng)),
        }
    }

    pub(super) fn frame(&self, time: usize) -> Result<(Frame, Truth), DataError> {
        let view @ (origin, scale) = (self.origins[time], self.scale);
        let background = |backdrop: &Frame, origin: Point| {
            let size = FRAME.map(|length| length as f32 / scale);
            let region =
                RotatedBox { centre: [0, 1].map(|axis| origin[axis] + size[axis] / 2.0), size, angle: 0.0 };
            Canvas::new(backdrop.resized_crop(region.bounds().expect("a view has an area"), FRAME))
        };
        let (mut canvas, place, is_labelled) = match &self.subject {
            Subject::Generated { target, gap, backdrop, slides } => {
                // It turns back at the picture's edge.
                let slid = |axis: usize| {
                    let room = FRAME[axis] as f32;
                    room - ((origin[axis] + slides[axis][time]).rem_euclid(2.0 * room) - room).abs()
                };
                let mut canvas = background(backdrop, [0, 1].map(slid));
                self.extras.behind.iter().for_each(|extra| extra.draw(&mut canvas, time, view, Role::Other));
                let place = target.places[time].transformed(origin, scale);
                if gap.contains(&time) {
                    canvas.mark(place);
                } else {
                    target.draw(&mut canvas, time, view, Role::Target);
                }
                (canvas, place, !gap.contains(&time))
            }
            Subject::Filmed(video, indices, places) => {
                let mut canvas = background(&video.frame(indices[time])?, origin);
                let place = places[time].transformed(origin, scale);
                canvas.mark(place);
                (canvas, place, video.boxes()[indices[time]].is_some())
            }
        };
        let (bbox, area) = (canvas.target_box(), canvas.target_area());
        self.extras.in_front.iter().for_each(|extra| extra.draw(&mut canvas, time, view, Role::Other));

        let inside = bbox.map_or(0.0, |bbox| (bbox.mean_side() / place.mean_side()).powi(2));
        // A video does not say why a box is missing. One that was last at the border has left.
        let is_at_border = (0..2).any(|axis| {
            (place.centre[axis] - FRAME[axis] as f32 / 2.0).abs() + place.size[axis]
                > FRAME[axis] as f32 / 2.0
        });
        let truth = if inside < MIN_INSIDE || !is_labelled && is_at_border {
            Truth::LEFT
        } else {
            let visibility = if is_labelled { canvas.target_area() / area } else { 0.0 };
            let whereabouts =
                if visibility < MIN_VISIBILITY { Whereabouts::Hidden } else { Whereabouts::InView };
            Truth { bbox: bbox.filter(|_| is_labelled), visibility, whereabouts }
        };
        let [light, tints @ .., blur] = self.drifts.each_ref().map(|drift| drift[time]);
        let mut frame = blurred(canvas.frame, [blur, -blur].map(|blur| (MIN_BLUR - blur).min(0.0).exp()));
        self.camera.expose(&mut frame, light.exp(), tints, 0.0);
        Ok((frame, truth))
    }
}
