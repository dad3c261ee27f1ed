//! The training images: drawn at random, with a preference for rare classes.

use anyhow::Result;
use foveate_env::DataError;
use foveate_env::data::Split;
use foveate_env::data::box_set::{BoxSet, BoxedImage, Object};
use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use rand::RngExt;
use rayon::prelude::*;

use crate::tasks::sampling::BalancedSampler;

/// The share of the examples that are drawn for an object. The others may show any part of any image.
const OBJECT_SHARE: f64 = 0.8;

/// A training image, in the pixels at which it is kept.
pub(super) struct Scene {
    pub(super) frame: Frame,
    pub(super) objects: Vec<Object>,
    /// The object for which it was drawn.
    pub(super) subject: Option<BBox>,
    /// The example's own random stream.
    pub(super) rng: KeyedRng,
}

type Decode = dyn Fn(&BoxedImage) -> Result<Frame, DataError> + Send + Sync;

pub(super) struct Images {
    pub(super) set: BoxSet,
    pub(super) seed: u64,
    /// Each training object's image and box.
    objects: Vec<(usize, BBox)>,
    sampler: BalancedSampler,
    shrunk_frame: Box<Decode>,
}

impl Images {
    /// Past the mean side `max_side`, an image's detail is of no use to any view.
    pub(super) fn new(set: BoxSet, max_side: f64, balance: f64, seed: u64) -> Self {
        let (objects, classes): (_, Vec<_>) =
            set.objects(Split::Train).map(|(image, object)| ((image, object.bbox), object.class)).unzip();
        let shrunk_frame = Box::new(set.shrunk_frames(max_side));
        Self { sampler: BalancedSampler::new(&classes, balance), set, seed, objects, shrunk_frame }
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
        let frame = (self.shrunk_frame)(image)?;
        let size = frame.size();
        let scaled = |bbox: BBox| bbox.scaled([0, 1].map(|axis| size[axis] as f64 / image.size[axis] as f64));
        let objects =
            image.objects.iter().map(|&object| Object { bbox: scaled(object.bbox), ..object }).collect();
        Ok(Scene { frame, objects, subject: subject.map(|(_, bbox)| scaled(bbox)), rng })
    }
}
