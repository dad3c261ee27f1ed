//! What the tasks share in handling their images.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::geometry::FrameShape;
use foveate_env::rng::KeyedRng;
use foveate_models::ops::upload;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::keys::Keys;

/// The most memory that decoded training images take.
pub(super) const MAX_KEPT_BYTES: usize = 1 << 30;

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

/// Images of one `shape`, one after another, as `[count, C, H, W]`.
pub(crate) fn upload_images(pixels: Vec<f32>, shape: FrameShape, device: &Device) -> Tensor<4> {
    let count = pixels.len() / shape.values();
    upload(pixels, [count, shape.channels, shape.height, shape.width], device)
}
