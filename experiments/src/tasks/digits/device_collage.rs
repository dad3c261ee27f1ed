//! Keeps the training digits on a GPU, and draws their scenes there. A batch is then only a list of patches.

use burn::prelude::*;
use foveate_env::data::{Collage, Patch, Split};
use foveate_env::geometry::BYTE_SCALE;
use foveate_env::rng::keyed_rng;
use foveate_models::ops::{ByteRows, Stamp};

pub(super) struct DeviceCollage {
    sources: ByteRows,
    canvas: usize,
}

impl DeviceCollage {
    /// There is none on the CPU, or where the adapter has no buffer that large.
    pub(super) fn new(collage: &dyn Collage, canvas: usize, device: &Device) -> Option<Self> {
        let (side, bytes) = collage.sources();
        let images = bytes.chunks(side * side);
        let mut sources = ByteRows::new(images.len(), side * side, device)?;
        sources.write(0, images);
        Some(Self { sources, canvas })
    }

    /// The training images and labels that the host would load for these `examples` and this `seed`.
    pub(super) fn draw(
        &self,
        collage: &dyn Collage,
        examples: &[usize],
        seed: u64,
    ) -> (Tensor<4>, Vec<Vec<usize>>) {
        let rng = |example: usize| keyed_rng(seed, Split::Train.purpose(), example as u64);
        let (patches, labels): (Vec<_>, _) =
            examples.iter().map(|&example| collage.arrange(example, &mut rng(example))).unzip();
        let stamp =
            |Patch { source, crop, side, corner, warp }| Stamp { row: source, crop, side, corner, warp };
        let stamps = Vec::from_iter(patches.into_iter().flatten().map(stamp));
        (self.sources.collage(&stamps, examples.len(), self.canvas, BYTE_SCALE), labels)
    }
}
