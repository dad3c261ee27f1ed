//! Draws clips from a world, and sends them to the device.

use std::sync::Arc;

use anyhow::Result;
use burn::prelude::*;
use foveate_env::stream::{Purpose, stream};
use foveate_env::world::{Clip, FrameShape, Frames, Point, World};
use foveate_models::episodes::{Episodes, Steering, points, values};

use crate::error::require;
use crate::gaze::random_gaze;

/// A world, with its gallery on the device.
pub(super) struct Stage {
    pub(super) world: Arc<dyn World>,
    pub(super) shape: FrameShape,
    pub(super) device: Device,
    max_steps: usize,
    gallery: Vec<f32>,
    gallery_on_device: Option<Tensor<4>>,
}

/// Clips to be played together. A clip's last frame is scored but never seen, so it has no row.
pub(super) struct Batch {
    pub(super) clips: Vec<Clip>,
    pub(super) first_gazes: Vec<[f32; 2]>,
    pub(super) lengths: Vec<usize>,
    images: Tensor<4>,
    picks: Vec<u32>,
}

impl Stage {
    pub(super) fn new(world: Arc<dyn World>, max_steps: usize, device: &Device) -> Result<Self> {
        let (shape, gallery) = (world.shape(), world.gallery());
        require!(shape.values() > 0, "the world's frames are empty: {shape:?}");
        require!(
            gallery.len() % shape.values() == 0,
            "the world's gallery is no whole number of frames of {shape:?}"
        );
        let gallery_on_device = (!gallery.is_empty()).then(|| upload(gallery.clone(), shape, device));
        Ok(Self { world, shape, device: device.clone(), max_steps, gallery, gallery_on_device })
    }

    /// Each example has its own stream, so it is the same episode in any batch.
    pub(super) fn draw(&self, seed: u64, purpose: Purpose, examples: &[u64]) -> Result<Batch> {
        let (mut clips, mut first_gazes) = (Vec::new(), Vec::new());
        for &example in examples {
            let mut rng = stream(seed, purpose, example);
            let mut clip = self.world.clip(&mut rng);
            self.check(&clip)?;
            clip.path.truncate(self.max_steps + 1);
            clips.push(clip);
            first_gazes.push(random_gaze(&mut rng));
        }
        let lengths: Vec<usize> = clips.iter().map(|clip| clip.path.len() - 1).collect();
        let rows =
            || clips.iter().zip(&lengths).flat_map(|(clip, &length)| (0..length).map(move |t| (clip, t)));
        let stored = |(clip, t): (&Clip, usize)| match &clip.frames {
            Frames::Stored(picks) => Some(picks[t]),
            Frames::Pixels(_) => None,
        };
        let (images, picks) =
            self.gallery_on_device.clone().zip(rows().map(stored).collect()).unwrap_or_else(|| {
                let frames: Vec<&[f32]> = rows().map(|(clip, t)| self.frame(clip, t)).collect();
                (upload(frames.concat(), self.shape, &self.device), (0..frames.len() as u32).collect())
            });
        Ok(Batch { clips, first_gazes, lengths, images, picks })
    }

    pub(super) fn frame<'a>(&'a self, clip: &'a Clip, t: usize) -> &'a [f32] {
        let (frames, index) = match &clip.frames {
            Frames::Pixels(pixels) => (pixels, t),
            Frames::Stored(picks) => (&self.gallery, picks[t] as usize),
        };
        &frames[index * self.shape.values()..][..self.shape.values()]
    }

    fn check(&self, clip: &Clip) -> Result<()> {
        let (count, size) = (clip.path.len(), self.shape.values());
        require!(count >= 2, "the world gave a clip of {count} frames, and it needs at least 2");
        let whole = match &clip.frames {
            Frames::Pixels(pixels) => pixels.len() == count * size,
            Frames::Stored(picks) => {
                picks.len() == count && picks.iter().all(|&pick| (pick as usize) < self.gallery.len() / size)
            }
        };
        require!(
            whole,
            "the world gave a clip without one frame of {:?} for each of its {count} points",
            self.shape
        );
        Ok(())
    }
}

fn upload(pixels: Vec<f32>, shape: FrameShape, device: &Device) -> Tensor<4> {
    let count = pixels.len() / shape.values();
    Tensor::from_data(TensorData::new(pixels, [count, shape.channels, shape.height, shape.width]), device)
}

impl Batch {
    pub(super) fn rows(&self) -> usize {
        self.picks.len()
    }

    /// For each row, where the target will be in the next frame.
    pub(super) fn targets(&self) -> impl Iterator<Item = Point> {
        self.clips.iter().flat_map(|clip| &clip.path[1..]).copied()
    }

    /// The gaze in every frame of each clip, from the `[rows, 2]` that were chosen.
    pub(super) fn gaze_paths(&self, chosen: Tensor<2>) -> Vec<Vec<[f32; 2]>> {
        let chosen = values(chosen.clamp(-1.0, 1.0));
        let mut chosen = chosen.as_chunks().0.iter().copied();
        let path = |(&first, &length)| std::iter::once(first).chain(chosen.by_ref().take(length)).collect();
        self.first_gazes.iter().zip(&self.lengths).map(path).collect()
    }

    pub(super) fn no_noise(&self) -> Tensor<2> {
        Tensor::zeros([self.rows(), 2], &self.images.device())
    }

    pub(super) fn episodes(&self, steering: Steering) -> Episodes {
        let first_gaze = points(&self.first_gazes, &self.images.device());
        Episodes {
            images: self.images.clone(),
            picks: self.picks.clone(),
            lengths: self.lengths.clone(),
            first_gaze,
            steering,
        }
    }
}
