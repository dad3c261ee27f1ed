//! The object of a photograph, or a part of it, ready to be drawn in any pose.

use std::array::from_fn;
use std::ops::Range;

use image::{Rgb, RgbImage};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::canvas::{Canvas, Fragment};
use crate::data::MaskedPhotos;
use crate::data::video::Frame;
use crate::error::DataError;
use crate::geometry::{Point, RotatedBox};
use crate::random::Random;
use crate::rng::KeyedRng;

/// So many photographs in a row may lack an object.
const MAX_TRIES: usize = 20;
/// A smaller object is not used.
const MIN_SIDE: usize = 16;
/// The nodes of a deformation along each axis. They lie half a box apart.
const NODES: usize = 5;

/// How a cutout is drawn in one frame.
#[derive(Clone)]
pub(in crate::clips) struct Pose {
    pub(in crate::clips) angle: f32,
    /// The logarithm of the factor by which the width grows against the height.
    stretch: f32,
    is_mirrored: bool,
    /// The displacement of each node, in box coordinates.
    deformation: [[Point; NODES]; NODES],
    /// Of red, green and blue.
    pub(in crate::clips) gain: [f32; 3],
    pub(in crate::clips) opacity: f32,
}

impl Default for Pose {
    fn default() -> Self {
        Self {
            angle: 0.0,
            stretch: 0.0,
            is_mirrored: false,
            deformation: [[[0.0; 2]; NODES]; NODES],
            gain: [1.0; 3],
            opacity: 1.0,
        }
    }
}

impl Pose {
    pub(in crate::clips) fn random(rng: &mut KeyedRng) -> Self {
        Self {
            angle: rng.normal(0.1),
            // Few objects in photographs are as slim as a walking person.
            stretch: rng.normal(0.25) - if rng.random_bool(0.3) { 0.8 } else { 0.0 },
            is_mirrored: rng.random(),
            ..Self::default()
        }
    }

    /// This object at another time. A `change` of 1 is about the most that a video shows.
    pub(in crate::clips) fn changed(&self, change: f32, rng: &mut KeyedRng) -> Self {
        let light = rng.log_normal(0.25 * change);
        Self {
            angle: self.angle + rng.normal(0.35 * change),
            stretch: self.stretch + rng.normal(0.35 * change),
            is_mirrored: self.is_mirrored != (rng.random::<f32>() < 0.2 * change),
            deformation: self
                .deformation
                .map(|row| row.map(|node| node.map(|at| at + rng.normal(0.17 * change)))),
            gain: self.gain.map(|gain| gain * light * rng.log_normal(0.06 * change)),
            opacity: self.opacity,
        }
    }

    /// The pose at a `share` of the way to `other`.
    pub(in crate::clips) fn towards(&self, other: &Self, share: f32) -> Self {
        let mix = |from: f32, to: f32| from + share * (to - from);
        let node = |y: usize, x: usize| {
            from_fn(|axis| mix(self.deformation[y][x][axis], other.deformation[y][x][axis]))
        };
        Self {
            angle: mix(self.angle, other.angle),
            stretch: mix(self.stretch, other.stretch),
            is_mirrored: if share < 0.5 { self.is_mirrored } else { other.is_mirrored },
            deformation: from_fn(|y| from_fn(|x| node(y, x))),
            gain: from_fn(|colour| mix(self.gain[colour], other.gain[colour])),
            opacity: mix(self.opacity, other.opacity),
        }
    }

    #[inline(always)]
    fn deformed(&self, point: Point) -> Point {
        let middle = (NODES / 2) as f32;
        let node = |at: f32| {
            let at = (at + middle).clamp(0.0, 2.0 * middle - 1e-3);
            (at as i32 as usize, at - at as i32 as f32)
        };
        let ((x, across), (y, down)) = (node(point[0]), node(point[1]));
        let moved = |axis: usize| {
            let along = |row: &[Point; NODES]| row[x][axis] + across * (row[x + 1][axis] - row[x][axis]);
            let (above, below) = (along(&self.deformation[y]), along(&self.deformation[y + 1]));
            point[axis] + above + down * (below - above)
        };
        [if self.is_mirrored { -moved(0) } else { moved(0) }, moved(1)]
    }
}

/// What a drawn cutout is to the tracker.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::clips) enum Role {
    Target,
    /// The target with the whole photograph around it, which has no seam.
    TargetOnOwnGround,
    Other,
    /// Black, of this opacity.
    Shadow(f32),
}

#[derive(Clone)]
pub(in crate::clips) struct Cutout {
    photo: Frame,
    mask: Frame,
    /// The object or its part, in their pixels.
    bbox: RotatedBox,
    /// How far the whole object reaches, in box coordinates.
    extent: [f32; 2],
    is_part: bool,
}

impl Cutout {
    /// From the first photograph from `index` on that has an object. Its box is kept at about `span` pixels.
    pub(in crate::clips) fn new(
        photos: &MaskedPhotos,
        index: usize,
        is_part: bool,
        span: f32,
        rng: &mut KeyedRng,
    ) -> Result<Self, DataError> {
        for index in index..index + MAX_TRIES {
            let mut mask = photos.mask(index)?;
            let Some(object) = isolate_object(&mut mask) else { continue };
            let bbox = if is_part { part_of(object, &mask, rng) } else { object };
            let scale = span / bbox.mean_side();
            let size = mask.size().map(|side| (side as f32 * scale).ceil() as usize);
            let factors = [0, 1].map(|axis| size[axis] as f32 / mask.size()[axis] as f32);
            let scaled = |values: Point| [0, 1].map(|axis| values[axis] * factors[axis]);
            let reach =
                |axis: usize| 2.0 * (object.centre[axis] - bbox.centre[axis]).abs() + object.size[axis];
            let photo = photos.photo(index)?;
            return Ok(Self {
                photo: photo.resized_crop(photo.bounds(), size),
                mask: mask.resized_crop(mask.bounds(), size),
                bbox: RotatedBox { centre: scaled(bbox.centre), size: scaled(bbox.size), angle: 0.0 },
                // A deformation moves the outline too.
                extent: [0, 1].map(|axis| reach(axis) / bbox.size[axis] + 0.5),
                is_part,
            });
        }
        let cause =
            format!("neither it nor the masks after it show a white object of {MIN_SIDE} pixels a side");
        Err(DataError::new(photos.mask_file(index), cause))
    }

    /// What `frame` shows in a box, at about `span` pixels. Its outline is `|x|ⁿ + |y|ⁿ = 1` for this `exponent`.
    pub(in crate::clips) fn of_box(frame: &Frame, bbox: RotatedBox, span: f32, exponent: i32) -> Self {
        let size = bbox.size.map(|side| (side * span / bbox.mean_side()).ceil());
        let from_middle = |at: u32, axis: usize| 2.0 * (at as f32 + 0.5) / size[axis] - 1.0;
        let point = |x, y| [from_middle(x, 0), from_middle(y, 1)];
        let picture = |colour: &dyn Fn(Point) -> [f32; 3]| {
            let pixel = |x, y| Rgb(colour(point(x, y)).map(|value| value as u8));
            Frame(RgbImage::from_fn(size[0] as u32, size[1] as u32, pixel))
        };
        Self {
            photo: picture(&|at| {
                frame.colour_at(bbox.point_at([0, 1].map(|axis| at[axis] * bbox.size[axis] / 2.0)))
            }),
            mask: picture(&|[x, y]| [3.0 * 255.0 * (1.0 - x.powi(exponent) - y.powi(exponent)); 3]),
            bbox: RotatedBox { centre: size.map(|side| side / 2.0), size, angle: 0.0 },
            extent: [1.5; 2],
            is_part: false,
        }
    }

    /// Draws the shadow that it casts from its foot, at an `angle` from itself.
    pub(in crate::clips) fn draw_shadow(
        &self,
        canvas: &mut Canvas,
        place: RotatedBox,
        pose: &Pose,
        angle: f32,
        opacity: f32,
    ) {
        let upright = self.region(place, pose);
        let foot = upright.point_at([0.0, 0.45 * upright.size[1]]);
        let pose = Pose { angle: pose.angle + angle, ..pose.clone() };
        let lying = RotatedBox { centre: foot, ..self.region(place, &pose) };
        let centre = lying.point_at([0.0, -0.45 * lying.size[1]]);
        self.draw(canvas, RotatedBox { centre, ..place }, &pose, Role::Shadow(opacity));
    }

    fn region(&self, place: RotatedBox, pose: &Pose) -> RotatedBox {
        let stretch = (pose.stretch / 2.0).exp();
        let size = [self.bbox.size[0] * stretch, self.bbox.size[1] / stretch];
        let turned = RotatedBox { centre: place.centre, size, angle: pose.angle };
        let scale = place.mean_side() / turned.bounds().map_or(turned, RotatedBox::from).mean_side();
        RotatedBox { size: size.map(|side| side * scale), ..turned }
    }

    /// Draws it so that its upright box is about as large as the square `place`.
    pub(in crate::clips) fn draw(&self, canvas: &mut Canvas, place: RotatedBox, pose: &Pose, role: Role) {
        let region = self.region(place, pose);
        let extent = if role == Role::TargetOnOwnGround { [1e3; 2] } else { self.extent };
        let photo_size = self.photo.size().map(|side| side as f32);
        canvas.draw(region, extent, |point| {
            let point = pose.deformed(point);
            let source = [0, 1].map(|axis| self.bbox.centre[axis] + point[axis] * self.bbox.size[axis] / 2.0);
            let is_inside = (0..2).all(|axis| (0.0..photo_size[axis]).contains(&source[axis]));
            let mask = if is_inside { self.mask.colour_at(source)[0] / 255.0 } else { 0.0 };
            let in_part = f32::from(!self.is_part || point[0].powi(2) + point[1].powi(2) < 1.0);
            let (alpha, target) = match role {
                Role::Target => (mask * pose.opacity, in_part),
                Role::TargetOnOwnGround => (1.0, mask * in_part),
                Role::Other => (mask * pose.opacity, 0.0),
                Role::Shadow(opacity) => {
                    return Some(Fragment { colour: [0.0; 3], alpha: mask * opacity, target: 0.0 });
                }
            };
            (alpha > 0.0).then(|| {
                let colour = self.photo.colour_at(source);
                Fragment { colour: [0, 1, 2].map(|c| (colour[c] * pose.gain[c]).min(255.0)), alpha, target }
            })
        });
    }
}

/// Mostly a neighbour by name, which in DUTS is of the same class.
pub(in crate::clips) fn look_alike(photos: &MaskedPhotos, index: usize, rng: &mut KeyedRng) -> usize {
    if rng.random_bool(0.7) { index + rng.random_range(1..8) } else { rng.random_range(0..photos.count()) }
}

/// Clears all but the largest of the objects that empty columns or rows part, and gives its box.
fn isolate_object(mask: &mut Frame) -> Option<RotatedBox> {
    let [columns, rows] = [0, 1].map(|axis| {
        let mut counts = vec![0; mask.size()[axis]];
        for (x, y, pixel) in mask.0.enumerate_pixels() {
            counts[[x, y][axis] as usize] += usize::from(pixel[0] > 127);
        }
        let run = heaviest_run(&counts);
        if counts[run.clone()].iter().sum::<usize>() < counts.iter().sum() {
            let outside =
                mask.0.enumerate_pixels_mut().filter(|(x, y, _)| !run.contains(&([*x, *y][axis] as usize)));
            outside.for_each(|(_, _, pixel)| pixel.0 = [0; 3]);
        }
        run
    });
    let centre = [&columns, &rows].map(|run| (run.start + run.end) as f32 / 2.0);
    let size = [columns.len() as f32, rows.len() as f32];
    (columns.len().min(rows.len()) >= MIN_SIDE).then_some(RotatedBox { centre, size, angle: 0.0 })
}

/// The run without a zero that has the largest sum.
fn heaviest_run(counts: &[usize]) -> Range<usize> {
    let mut start = 0;
    let runs = counts.split(|&count| count == 0).map(|run| {
        let range = start..start + run.len();
        start = range.end + 1;
        (run.iter().sum::<usize>(), range)
    });
    runs.max_by_key(|&(sum, _)| sum).map_or(0..0, |(_, range)| range)
}

/// A box inside `object`, as a face is inside a person. Half of them are at its top.
fn part_of(object: RotatedBox, mask: &Frame, rng: &mut KeyedRng) -> RotatedBox {
    let side = object.mean_side() * rng.random_range(0.25..0.7);
    let aspect = rng.log_normal(0.2) * 0.9;
    let size = [(side * aspect).min(object.size[0]), (side / aspect).min(object.size[1])];
    let top = object.centre[1] - object.size[1] / 2.0;
    let lowest = if rng.random() { top + 0.7 * size[1] } else { f32::MAX };
    let pixels = mask.0.enumerate_pixels().filter(|&(_, y, pixel)| pixel[0] > 127 && y as f32 <= lowest);
    let points = Vec::from_iter(pixels.map(|(x, y, _)| [x as f32, y as f32]));
    let point = *points.choose(rng).unwrap_or(&object.centre);
    let centre = [0, 1].map(|axis| {
        let room = (object.size[axis] - size[axis]) / 2.0;
        point[axis].clamp(object.centre[axis] - room, object.centre[axis] + room)
    });
    RotatedBox { centre, size, angle: 0.0 }
}
