//! Gaussian pixel noise.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::rng::{KeyedRng, Purpose, keyed_rng};

const TABLE_LEN: usize = 1 << 16;
/// This many consecutive pixels read consecutive entries, from one random offset.
const CHUNK_LEN: usize = 64;

/// Precomputed standard normal samples. Sampling for each pixel would cost more than all the drawing.
pub(super) struct NoiseTable(Vec<f32>);

impl NoiseTable {
    pub(super) fn new() -> Self {
        let rng = keyed_rng(0, Purpose::Noise, 0);
        Self(rng.sample_iter(StandardNormal).take(TABLE_LEN).collect())
    }

    /// Adds noise with the standard deviation `std`, and clips to `[0, 1]`.
    pub(super) fn add(&self, pixels: &mut [f32], std: f32, rng: &mut KeyedRng) {
        if std > 0.0 {
            for chunk in pixels.chunks_mut(CHUNK_LEN) {
                let offset = rng.random_range(0..TABLE_LEN - CHUNK_LEN);
                for (pixel, noise) in chunk.iter_mut().zip(&self.0[offset..]) {
                    *pixel = (*pixel + std * noise).clamp(0.0, 1.0);
                }
            }
        }
    }
}
