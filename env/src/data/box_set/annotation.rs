//! An image's labels as a file gives them, and what they mean in its pixels.

use std::path::{Path, PathBuf};

use image::metadata::Orientation;

use super::object::Object;
use crate::data::dataset::Split;
use crate::data::image_set::require_no_failure;
use crate::data::picture::EncodedImage;
use crate::error::DataError;
use crate::geometry::BBox;

/// The most objects in one image.
const MAX_OBJECTS: usize = 10_000;
/// A box may reach past its picture, but not by more than this many times the picture's side.
const MAX_OVERHANG: f64 = 1.0;
/// Edges are rounded to so many steps a pixel, which hides how a layout rounds its numbers.
const STEPS: f64 = 100.0;

pub(super) struct Annotation {
    pub(super) image: PathBuf,
    pub(super) split: Option<Split>,
    /// The file that holds the labels.
    pub(super) source: PathBuf,
    pub(super) unit: Unit,
    pub(super) labels: Vec<Label>,
}

#[derive(Clone, Copy)]
pub(super) enum Unit {
    /// Shares of the upright picture's width and height.
    Shares,
    /// Pixels of a picture with this width and height, if the file states them.
    Pixels(Option<[f64; 2]>),
}

pub(super) struct Label {
    /// Where it stands in its file, in words.
    pub(super) place: String,
    pub(super) class: String,
    /// Left, top, right and bottom.
    pub(super) edges: [f64; 4],
    pub(super) is_crowd: bool,
    pub(super) area: Option<f64>,
}

impl Label {
    /// That of a box, unless it has a `rotation`.
    pub(super) fn upright(
        place: String,
        class: &str,
        edges: [f64; 4],
        rotation: Option<f64>,
    ) -> Result<Self, String> {
        if rotation.is_some_and(|degrees| degrees != 0.0) {
            return Err(format!("{place} is rotated, and boxes must be upright"));
        }
        Ok(Self { place, class: class.trim().to_owned(), edges, is_crowd: false, area: None })
    }
}

pub(super) struct Resolved {
    pub(super) size: [usize; 2],
    /// Each has its class's name, and no number yet.
    pub(super) objects: Vec<(String, Object)>,
}

impl Resolved {
    /// Whether each box of either image overlaps one of the other's, once both have one size.
    pub(super) fn has_the_boxes_of(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|image| {
            let shares = image.size.map(|side| 1.0 / side as f64);
            Vec::from_iter(image.objects.iter().map(|(_, object)| object.bbox.scaled(shares)))
        });
        let are_among = |these: &[BBox], those: &[BBox]| {
            these.iter().all(|one| those.iter().any(|&each| one.iou(each) > 0.5))
        };
        are_among(&ours, &theirs) && are_among(&theirs, &ours)
    }
}

impl Annotation {
    pub(super) fn resolve(&self) -> Result<Resolved, DataError> {
        let error = |cause: String| DataError::new(&self.source, cause);
        if self.labels.len() > MAX_OBJECTS {
            return Err(error(format!(
                "an image has {} boxes, and the limit is {MAX_OBJECTS}",
                self.labels.len()
            )));
        }
        let (stored, orientation) = EncodedImage::read(&self.image)?.geometry()?;
        let stored = stored.map(f64::from);
        let [.., width, height] = upright([0.0, 0.0, stored[0], stored[1]], stored, orientation);
        let size = [width, height];
        let to_pixels = |edges: [f64; 4]| match self.unit {
            Unit::Shares => Ok(std::array::from_fn(|edge| edges[edge] * size[edge % 2])),
            Unit::Pixels(stated) if stated.is_none_or(|stated| stated == size) => Ok(edges),
            // The tool that drew these boxes did not turn the picture.
            Unit::Pixels(Some(stated)) if stated == stored => Ok(upright(edges, stored, orientation)),
            Unit::Pixels(stated) => {
                let [across, down] = stated.unwrap_or_default();
                let name = self.image.display();
                Err(error(format!(
                    "its boxes are for {across}×{down} pixels, but {name} has {width}×{height}"
                )))
            }
        };
        let mut objects = Vec::new();
        for Label { place, class, edges, is_crowd, area } in &self.labels {
            let edges = to_pixels(*edges)?;
            let bbox = clipped(edges, size).map_err(|cause| {
                let hint = match self.unit {
                    Unit::Shares => ". A row is a class, a centre and a size, as shares from 0 to 1.",
                    Unit::Pixels(_) => "",
                };
                error(format!("{place}: {cause}{hint}"))
            })?;
            let Some(bbox) = bbox else {
                tracing::warn!("{}: {place}: skipped a box without an area", self.source.display());
                continue;
            };
            let area = area.unwrap_or(bbox.area());
            objects.push((class.clone(), Object { bbox, class: 0, is_crowd: *is_crowd, area }));
        }
        let rank = |(name, object): &(String, Object)| (name.clone(), object.bbox.values().map(f64::to_bits));
        objects.sort_by_cached_key(rank);
        Ok(Resolved { size: size.map(|side| side as usize), objects })
    }
}

/// The part of a box that is in a picture of `size`, if it has an area.
fn clipped(edges: [f64; 4], size: [f64; 2]) -> Result<Option<BBox>, String> {
    let [width, height] = size;
    for axis in 0..2 {
        let ([start, end], side) = ([edges[axis], edges[axis + 2]], size[axis]);
        if end < start {
            return Err("the box has a negative size".to_owned());
        }
        if !((-MAX_OVERHANG * side..=side).contains(&start)
            && (0.0..=side + MAX_OVERHANG * side).contains(&end))
        {
            return Err(format!("the box lies outside its picture of {width}×{height}"));
        }
    }
    let [left, top, right, bottom] =
        std::array::from_fn(|edge| (edges[edge].clamp(0.0, size[edge % 2]) * STEPS).round() + 0.0);
    Ok(BBox::new([left, top, right - left, bottom - top].map(|steps| steps / STEPS)))
}

/// The edges that a box of the stored pixels has once they are turned.
fn upright(
    [left, top, right, bottom]: [f64; 4],
    [width, height]: [f64; 2],
    orientation: Orientation,
) -> [f64; 4] {
    let [across, down] = [[left, right], [top, bottom]];
    let [back, up] = [[width - right, width - left], [height - bottom, height - top]];
    let [x, y] = match orientation {
        Orientation::NoTransforms => [across, down],
        Orientation::FlipHorizontal => [back, down],
        Orientation::FlipVertical => [across, up],
        Orientation::Rotate180 => [back, up],
        Orientation::Rotate90 => [up, across],
        Orientation::Rotate270 => [down, back],
        Orientation::Rotate90FlipH => [down, across],
        Orientation::Rotate270FlipH => [up, back],
    };
    [x[0], y[0], x[1], y[1]]
}

/// The edges around a polygon's x, y, x, y…
pub(super) fn around(coordinates: &[f64]) -> [f64; 4] {
    let along = |axis: usize| coordinates.iter().copied().skip(axis).step_by(2);
    let [left, top] = [0, 1].map(|axis| along(axis).fold(f64::INFINITY, f64::min));
    let [right, bottom] = [0, 1].map(|axis| along(axis).fold(f64::NEG_INFINITY, f64::max));
    [left, top, right, bottom]
}

/// What came of each image of the set at `root`, or an error that lists the failures.
pub(super) fn all_of<T>(root: &Path, results: Vec<Result<T, DataError>>) -> Result<Vec<T>, DataError> {
    let count = results.len();
    let mut failures = Vec::new();
    let values = results.into_iter().filter_map(|result| result.map_err(|error| failures.push(error)).ok());
    let values = Vec::from_iter(values);
    require_no_failure(root, count, failures).map(|()| values)
}
