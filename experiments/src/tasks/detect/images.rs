//! The training images: drawn at random, with a preference for rare classes.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use foveate_env::data::Split;
use foveate_env::data::box_set::{BoxSet, BoxedImage, Object};
use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use rand::RngExt;
use rayon::prelude::*;

use crate::detector::mean_side;
use crate::tasks::images::MAX_KEPT_BYTES;
use crate::tasks::sampling::BalancedSampler;

/// The share of the examples that are drawn for an object. The others may show any part of any image.
const OBJECT_SHARE: f64 = 0.8;

/// A training image, in the pixels at which it is kept.
pub(super) struct Scene {
    pub(super) frame: Arc<Frame>,
    pub(super) objects: Vec<Object>,
    /// The object for which it was drawn.
    pub(super) subject: Option<BBox>,
    /// The example's own random stream.
    pub(super) rng: KeyedRng,
}

pub(super) struct Images {
    pub(super) set: BoxSet,
    pub(super) seed: u64,
    /// The mean side past which an image's detail is of no use to any view.
    max_side: f64,
    /// Each training object's image and box.
    objects: Vec<(usize, BBox)>,
    sampler: BalancedSampler,
    /// The first images stay in memory once they are decoded.
    kept: Vec<OnceLock<Arc<Frame>>>,
}

impl Images {
    pub(super) fn new(set: BoxSet, max_side: f64, balance: f64, seed: u64) -> Self {
        let (objects, classes): (_, Vec<_>) =
            set.objects(Split::Train).map(|(image, object)| ((image, object.bbox), object.class)).unzip();
        let mut bytes = 0;
        let fits = |image: &&BoxedImage| {
            bytes += 3 * shrunk(image.size, max_side).iter().product::<usize>();
            bytes <= MAX_KEPT_BYTES
        };
        let kept = set.images(Split::Train).iter().take_while(fits).map(|_| OnceLock::new()).collect();
        Self { sampler: BalancedSampler::new(&classes, balance), set, seed, max_side, objects, kept }
    }

    pub(super) fn draw(&self, examples: &[u64]) -> Result<Vec<Scene>> {
        examples
            .par_iter()
            .map(|&example| self.scene(keyed_rng(self.seed, Purpose::Train, example)))
            .collect()
    }

    fn scene(&self, mut rng: KeyedRng) -> Result<Scene> {
        let images = self.set.images(Split::Train);
        let subject = rng.random_bool(OBJECT_SHARE).then(|| self.objects[self.sampler.draw(&mut rng)]);
        let index = subject.map_or_else(|| rng.random_range(0..images.len()), |(image, _)| image);
        let image = &images[index];
        let size = shrunk(image.size, self.max_side);
        let frame = match self.kept.get(index).and_then(OnceLock::get) {
            Some(frame) => frame.clone(),
            None => {
                let frame = self.set.frame(image)?;
                let frame = Arc::new(if size == image.size {
                    frame
                } else {
                    frame.resized_crop(frame.bounds(), size)
                });
                self.kept.get(index).map_or(frame.clone(), |slot| slot.get_or_init(|| frame).clone())
            }
        };
        let scaled = |bbox: BBox| bbox.scaled([0, 1].map(|axis| size[axis] as f64 / image.size[axis] as f64));
        let objects =
            image.objects.iter().map(|&object| Object { bbox: scaled(object.bbox), ..object }).collect();
        Ok(Scene { frame, objects, subject: subject.map(|(_, bbox)| scaled(bbox)), rng })
    }
}

fn shrunk(size: [usize; 2], max_side: f64) -> [usize; 2] {
    let scale = (max_side / mean_side(size)).min(1.0);
    size.map(|side| (side as f64 * scale).ceil() as usize)
}
