//! What the tasks share in handling their images.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::FrameShape;
use foveate_env::rng::KeyedRng;
use foveate_models::ops::upload;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::keys::Keys;

/// The σ of each colour's own gain, as a share of that of the exposure.
const TINT: f32 = 0.2;

/// How a training image may be flipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mirror {
    None,
    Horizontal,
    Both,
}

impl Mirror {
    pub(super) fn read(keys: &mut Keys) -> Result<Self> {
        keys.training("env.mirror", Self::None, ..)
            .means("How training images are flipped at random: `none`, `horizontal` or `both`.")
    }

    /// Whether to swap left and right, and top and bottom.
    pub(super) fn draw(self, rng: &mut KeyedRng) -> [bool; 2] {
        [self != Self::None, self == Self::Both].map(|is_allowed| is_allowed && rng.random())
    }
}

pub(super) fn read_exposure(keys: &mut Keys) -> Result<f32> {
    let exposure = keys.training("train.exposure", 0.0, 0.0..=2.0);
    Ok(exposure.means("The σ of the logarithm of a training view's brightness.")? as f32)
}

/// The random gains of a training view's red, green and blue.
pub(super) fn draw_gains(exposure: f32, rng: &mut KeyedRng) -> [f32; 3] {
    let [brightness, tints @ ..]: [f32; 4] = std::array::from_fn(|_| rng.sample(StandardNormal));
    tints.map(|tint| (exposure * (brightness + TINT * tint)).exp())
}

/// Images of one `shape`, one after another, as `[count, C, H, W]`.
pub(crate) fn upload_images(pixels: Vec<f32>, shape: FrameShape, device: &Device) -> Tensor<4> {
    let count = pixels.len() / shape.values();
    upload(pixels, [count, shape.channels, shape.height, shape.width], device)
}
