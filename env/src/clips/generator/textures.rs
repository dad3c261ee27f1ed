//! Textures for backgrounds and blobs, from photographs or from procedural images.

use std::array::from_fn;
use std::f32::consts::TAU;
use std::path::Path;

use image::imageops::FilterType;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::dead_leaves::{self, MAX_CHROMA_STD, random_colour};
use super::raster::Colour;
use crate::data::image_set::{self, ImageFile};
use crate::data::{DataRecord, Picture, Split};
use crate::error::DataError;
use crate::geometry::Point;
use crate::rng::{KeyedRng, Purpose, keyed_rng};

/// In pixels. [`mirror`] needs a power of two.
const TILE_SIDE: usize = 128;
const TILE_PIXELS: usize = TILE_SIDE * TILE_SIDE;
const NUM_PROCEDURAL_TILES: u64 = 600;
const MAX_PHOTOS: usize = 10_000;

/// A square RGB image, row by row. A fourth, unused byte makes a pixel one SIMD vector.
type Tile = [[u8; 4]; TILE_PIXELS];

#[derive(Default)]
pub(super) struct TextureSet {
    /// The [`Tile`]s, one after another.
    bytes: Vec<u8>,
    /// The indices of the tiles of each [`Split`].
    splits: [Vec<usize>; 3],
    /// Procedural tiles are about grey, and get their colours when they are sampled.
    is_procedural: bool,
}

/// The first tenth of `count` tiles is for the test, and the second for validation.
fn deal(count: usize) -> Vec<Split> {
    let split = |index: usize| match index.checked_div(count / 10) {
        Some(0) => Split::Test,
        Some(1) => Split::Validation,
        _ => Split::Train,
    };
    (0..count).map(split).collect()
}

impl TextureSet {
    pub(super) fn procedural() -> Self {
        let bytes = (0..NUM_PROCEDURAL_TILES).into_par_iter().flat_map_iter(procedural_tile).collect();
        Self::new(bytes, &deal(NUM_PROCEDURAL_TILES as usize), true)
    }

    /// The centre crop of each image below `folder`. Their splits do not depend on the run's seed.
    pub(super) fn photos(folder: &Path, record: &mut DataRecord) -> Result<Self, DataError> {
        let mut paths = record.find_images(folder)?;
        image_set::shuffle(folder, &mut paths, record);
        if paths.len() > MAX_PHOTOS {
            tracing::warn!(
                "{} has {} pictures, of which {MAX_PHOTOS} are used",
                folder.display(),
                paths.len()
            );
            paths.truncate(MAX_PHOTOS);
        }
        let splits = deal(paths.len());
        let mut files = Vec::from_iter(
            paths.into_iter().zip(splits).map(|(path, split)| ImageFile::dealt(path, 0, split)),
        );
        let bytes =
            image_set::load(folder, &mut files, &deal, record, size_of::<Tile>(), |Picture(image)| {
                image
                    .resize_to_fill(TILE_SIDE as u32, TILE_SIDE as u32, FilterType::Triangle)
                    .into_rgba8()
                    .into_raw()
            })?;
        Ok(Self::new(bytes, &Vec::from_iter(files.iter().map(|file| file.split)), false))
    }

    /// A split that would be empty has all tiles.
    fn new(bytes: Vec<u8>, splits: &[Split], is_procedural: bool) -> Self {
        let indices = |split| {
            let is_empty = !splits.contains(&split);
            (0..splits.len()).filter(|&index| is_empty || splits[index] == split).collect()
        };
        Self { bytes, splits: Split::ALL.map(indices), is_procedural }
    }

    /// A random tile at a random offset. A procedural one is also rotated, scaled and coloured.
    pub(super) fn sample(&self, split: Split, rng: &mut KeyedRng) -> Texture<'_> {
        let (pixels, _) = self.bytes.as_chunks();
        let (tiles, _): (&[Tile], _) = pixels.as_chunks();
        let tile = &tiles[*self.splits[split as usize].choose(rng).expect("no split is empty")];
        let offset = from_fn(|_| rng.random_range(0.0..TILE_SIDE as f32));
        if !self.is_procedural {
            return Texture { tile, offset, similarity: [1.0, 0.0], base_colour: [0.5; 3], contrast: 1.0 };
        }
        let angle = if rng.random() { rng.random_range(0.0..TAU) } else { 0.0 };
        let scale = rng.random_range(-1.0..0.3_f32).exp();
        let similarity = [scale * angle.cos(), scale * angle.sin()];
        let brightness = rng.random_range(0.15..0.85);
        let chroma_std = MAX_CHROMA_STD * rng.random::<f32>();
        let base_colour = random_colour(brightness, chroma_std, rng);
        let contrast = rng.random_range(-1.4..0.3_f32).exp();
        Texture { tile, offset, similarity, base_colour, contrast }
    }
}

/// The bytes of procedural [`Tile`] number `index`.
fn procedural_tile(index: u64) -> Vec<u8> {
    let planes = dead_leaves::generate(TILE_SIDE, &mut keyed_rng(0, Purpose::Shuffle, index));
    let pixel =
        |pixel: usize| [0, 1, 2, 2].map(|channel| (255.0 * planes[channel * TILE_PIXELS + pixel]) as u8);
    (0..TILE_PIXELS).flat_map(pixel).collect()
}

/// A tile that covers the plane by mirrored repetition.
#[derive(Clone, Copy)]
pub(super) struct Texture<'a> {
    tile: &'a Tile,
    /// In the tile's pixels.
    offset: Point,
    /// `scale × [cos, sin]` of the rotation and scaling into the tile's pixels.
    similarity: [f32; 2],
    /// The colour that mid-grey in the tile becomes.
    pub(super) base_colour: Colour,
    contrast: f32,
}

impl Texture<'_> {
    /// The bilinear sample at a point.
    #[inline(always)]
    pub(super) fn colour(&self, [x, y]: Point) -> Colour {
        let [cos, sin] = self.similarity;
        let (left, right, weight_x) = neighbours(self.offset[0] + cos * x - sin * y);
        let (top, bottom, weight_y) = neighbours(self.offset[1] + sin * x + cos * y);
        let pixel = |x: usize, y: usize| from_fn(|channel| f32::from(self.tile[y * TILE_SIDE + x][channel]));
        let upper = lerp(pixel(left, top), pixel(right, top), weight_x);
        let lower = lerp(pixel(left, bottom), pixel(right, bottom), weight_x);
        let value = lerp(upper, lower, weight_y);
        from_fn(|channel| self.base_colour[channel] + self.contrast * (value[channel] * (1.0 / 255.0) - 0.5))
    }
}

#[inline(always)]
fn lerp(a: [f32; 4], b: [f32; 4], weight: f32) -> [f32; 4] {
    from_fn(|channel| a[channel] + weight * (b[channel] - a[channel]))
}

/// The tile's two pixel indices around a coordinate, and the weight of the second.
#[inline(always)]
fn neighbours(coordinate: f32) -> (usize, usize, f32) {
    let coordinate = coordinate.abs();
    let floor = coordinate as i32;
    (mirror(floor as usize), mirror(floor as usize + 1), coordinate - floor as f32)
}

/// Wraps an index into the tile, reversing every second repetition.
#[inline(always)]
fn mirror(index: usize) -> usize {
    let is_reversed = index & TILE_SIDE != 0;
    (if is_reversed { !index } else { index }) % TILE_SIDE
}
