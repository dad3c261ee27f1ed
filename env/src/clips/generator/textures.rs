//! Square textures, for backgrounds and for the skins of blobs.

use std::array::from_fn;
use std::f32::consts::TAU;
use std::path::Path;

use image::imageops::FilterType;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::raster::{Colour, Raster};
use crate::data::listing::pictures_below;
use crate::data::{Picture, Split, decode_all};
use crate::error::{DataError, fault};
use crate::geometry::{FrameShape, Point, RotatedBox};
use crate::rng::{KeyedRng, Purpose, keyed_rng};

const SIDE: usize = 128;
const PAINTED: u64 = 600;
const MAX_PHOTOS: usize = 10_000;

/// Red, green, blue and a spare byte, so that a pixel is one vector.
type Tile = [[u8; 4]; SIDE * SIDE];

#[derive(Default)]
pub(super) struct TextureSet {
    bytes: Vec<u8>,
    /// Painted tiles are about grey, and get their colours when they are used.
    painted: bool,
}

impl TextureSet {
    pub(super) fn painted() -> Self {
        let tiles = (0..PAINTED)
            .into_par_iter()
            .flat_map_iter(|index| heap(&mut keyed_rng(0, Purpose::Shuffle, index)));
        Self { bytes: tiles.collect(), painted: true }
    }

    /// The middle square of each picture below `folder`. Their order depends on no seed.
    pub(super) fn photos(folder: &Path) -> Result<Self, DataError> {
        let mut files = pictures_below(folder)?;
        if files.is_empty() {
            return Err(fault(folder, "it holds no PNG or JPEG file"));
        }
        files.shuffle(&mut keyed_rng(0, Purpose::Shuffle, 0));
        if files.len() > MAX_PHOTOS {
            tracing::warn!(
                "{} has {} pictures, of which {MAX_PHOTOS} are used",
                folder.display(),
                files.len()
            );
            files.truncate(MAX_PHOTOS);
        }
        let bytes = decode_all(folder, &files, size_of::<Tile>(), |file| {
            let square =
                Picture::open(file)?.0.resize_to_fill(SIDE as u32, SIDE as u32, FilterType::Triangle);
            Ok(square.into_rgba8().into_raw())
        })?;
        Ok(Self { bytes, painted: false })
    }

    /// A tenth of the tiles is for validation and a tenth for the test, if there are ten.
    fn part(&self, split: Split) -> &[Tile] {
        let all: &[Tile] = self.bytes.as_chunks().0.as_chunks().0;
        let tenth = all.len() / 10;
        match split {
            _ if tenth == 0 => all,
            Split::Train => &all[2 * tenth..],
            Split::Validation => &all[tenth..2 * tenth],
            Split::Test => &all[..tenth],
        }
    }

    /// A random tile at a random place. A painted one is also turned, scaled and tinted.
    pub(super) fn texture(&self, split: Split, rng: &mut KeyedRng) -> Texture<'_> {
        let tile = self.part(split).choose(rng).expect("no split is empty");
        let origin = [(); 2].map(|()| rng.random_range(0.0..SIDE as f32));
        if !self.painted {
            return Texture { tile, origin, turn: [1.0, 0.0], base: [0.5; 3], contrast: 1.0 };
        }
        let angle = if rng.random() { rng.random_range(0.0..TAU) } else { 0.0 };
        let turn = [angle.cos(), angle.sin()].map({
            let scale = rng.random_range(-1.0..0.3_f32).exp();
            move |value| scale * value
        });
        let base = tint(rng.random_range(0.15..0.85), 0.15 * rng.random::<f32>(), rng);
        Texture { tile, origin, turn, base, contrast: rng.random_range(-1.4..0.3_f32).exp() }
    }
}

/// A tile, mirrored for ever in all directions.
#[derive(Clone, Copy)]
pub(super) struct Texture<'a> {
    tile: &'a Tile,
    origin: Point,
    /// The cosine and sine of its angle, times its scale.
    turn: [f32; 2],
    pub(super) base: Colour,
    contrast: f32,
}

impl Texture<'_> {
    #[inline(always)]
    pub(super) fn colour(&self, [x, y]: Point) -> Colour {
        let [cos, sin] = self.turn;
        let (left, right, across) = neighbours(self.origin[0] + cos * x - sin * y);
        let (top, bottom, down) = neighbours(self.origin[1] + sin * x + cos * y);
        let pixel = |x: usize, y: usize| from_fn(|k| f32::from(self.tile[y * SIDE + x][k]));
        let mix = |a: [f32; 4], b: [f32; 4], share: f32| from_fn(|k| a[k] + share * (b[k] - a[k]));
        let row = |y: usize| mix(pixel(left, y), pixel(right, y), across);
        let value = mix(row(top), row(bottom), down);
        from_fn(|k| self.base[k] + self.contrast * (value[k] * (1.0 / 255.0) - 0.5))
    }
}

/// The two pixels of a tile around a coordinate, and the share of the second.
#[inline(always)]
fn neighbours(at: f32) -> (usize, usize, f32) {
    let mirror = |index: usize| (if index & SIDE == 0 { index } else { !index }) % SIDE;
    let low = at.abs() as i32;
    (mirror(low as usize), mirror(low as usize + 1), at.abs() - low as f32)
}

/// Colours in nature differ far more in brightness than in hue.
fn tint(brightness: f32, spread: f32, rng: &mut KeyedRng) -> Colour {
    [(); 3].map(|()| brightness + spread * rng.sample::<f32, _>(StandardNormal))
}

/// Dead leaves: shapes of all sizes, dropped on each other, have the edges of photographs.
fn heap(rng: &mut KeyedRng) -> Vec<u8> {
    let mut planes = vec![0.5; 3 * SIDE * SIDE];
    let mut raster = Raster::new(&mut planes, FrameShape { channels: 3, height: SIDE, width: SIDE });
    let (count, hues) = (rng.random_range(3.5..7.0_f32).exp() as usize, 0.15 * rng.random::<f32>());
    let (squares, upright, thinness): (f64, f64, f32) =
        (rng.random(), rng.random(), rng.random_range(0.3..2.0));
    for number in 1..=count {
        let side = 200.0 / (number as f32).sqrt() * rng.random_range(0.3..1.0);
        let stretch = (thinness * rng.random_range(-1.0..1.0)).exp();
        let pose = RotatedBox {
            centre: [(); 2].map(|()| rng.random_range(0.0..SIDE as f32)),
            size: [side * stretch, side / stretch],
            angle: if rng.random_bool(upright) { 0.0 } else { rng.random_range(0.0..TAU) },
        };
        let (colour, square) = (tint(rng.random(), hues, rng), rng.random_bool(squares));
        let (shade, opacity) = (rng.random_range(-0.2..0.2), rng.random_range(0.3..1.5_f32).min(1.0));
        let sharpness = pose.size[0].min(pose.size[1]) / 2.0 * rng.random_range(-2.0..0.5_f32).exp();
        raster.stamp(pose, [1.0; 2], |[x, y]| {
            let depth = 1.0 - if square { x.abs().max(y.abs()) } else { (x * x + y * y).sqrt() };
            (depth > 0.0)
                .then(|| (from_fn(|k| colour[k] + shade * x), opacity * (depth * sharpness).min(1.0)))
        });
    }
    let pixel = |at: usize| [0, 1, 2, 2].map(|plane| (255.0 * planes[plane * SIDE * SIDE + at]) as u8);
    (0..SIDE * SIDE).flat_map(pixel).collect()
}
