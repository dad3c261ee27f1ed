//! A search region's features on the host, where a tracker compares its candidates.

use burn::prelude::*;

use crate::networks::pyramid::STRIDE;
use crate::ops::values;

/// The attention's keys and the mask filter's features, for each cell of one region.
pub struct CellFeatures {
    keys: Vec<f32>,
    mask_features: Vec<f32>,
    side: usize,
    channels: usize,
}

impl CellFeatures {
    /// One for each region of two `[B, N, C]` maps.
    pub(super) fn of_batch(maps: [Tensor<3>; 2]) -> Vec<Self> {
        let [_, cells, channels] = maps[0].dims();
        let [keys, mask_features] = maps.map(values);
        let regions = keys.chunks(cells * channels).zip(mask_features.chunks(cells * channels));
        let region = |(keys, mask_features): (&[f32], &[f32])| Self {
            keys: keys.to_vec(),
            mask_features: mask_features.to_vec(),
            side: cells.isqrt(),
            channels,
        };
        regions.map(region).collect()
    }

    /// What tells the parts of an object apart, at a point in the region's pixels.
    pub fn key_at(&self, point: [f32; 2]) -> impl Iterator<Item = f32> {
        self.interpolated(&self.keys, point)
    }

    /// What tells an object from its ground, at a point in the region's pixels.
    pub fn mask_feature_at(&self, point: [f32; 2]) -> impl Iterator<Item = f32> {
        self.interpolated(&self.mask_features, point)
    }

    fn interpolated(&self, map: &[f32], point: [f32; 2]) -> impl Iterator<Item = f32> {
        let [x, y] = point.map(|at| (at / STRIDE as f32 - 0.5).clamp(0.0, self.side as f32 - 1.001));
        let (first, row) = ((y as usize * self.side + x as usize) * self.channels, self.side * self.channels);
        let mix = |from: f32, to: f32, at: f32| from + at.fract() * (to - from);
        let along = move |at: usize| mix(map[at], map[at + self.channels], x);
        (first..first + self.channels).map(move |at| mix(along(at), along(at + row), y))
    }
}
