//! An image, ready to be looked at.

use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, mean_side};
use foveate_env::rng::KeyedRng;

use crate::tasks::photos::config::PhotoConfig;
use crate::view::random_crop;

#[derive(Clone)]
pub(super) struct Photo {
    pub(super) frame: Frame,
    /// The part of the frame that the glance sees.
    view: BBox,
}

impl Photo {
    pub(super) fn new(frame: Frame) -> Self {
        Self { view: frame.bounds(), frame }
    }

    /// Mirrored and cropped at random.
    pub(super) fn augmented(frame: Frame, config: &PhotoConfig, rng: &mut KeyedRng) -> Self {
        let frame = frame.mirrored(config.mirror.draw(rng));
        Self { view: random_crop(&frame, config.crop, rng), frame }
    }

    /// The whole view, squeezed to a square.
    pub(super) fn glance(&self, side: usize) -> Frame {
        self.frame.resized_crop(self.view, [side; 2])
    }

    /// The coordinate along `axis` that lies at this `fraction` of the view.
    pub(super) fn locate(&self, axis: usize, fraction: f64) -> f64 {
        let view = self.view.values();
        view[axis] + fraction * view[axis + 2]
    }

    /// A square with `size²` of the image's area, as near to `centre` as it fits. A narrow image cuts it.
    pub(super) fn square(&self, centre: [f64; 2], size: f64) -> BBox {
        let [[left, width], [top, height]] = [0, 1].map(|axis| {
            let available = self.frame.size()[axis] as f64;
            let side = (size * mean_side(self.frame.size())).min(available);
            [(centre[axis] - side / 2.0).clamp(0.0, available - side), side]
        });
        BBox::new([left, top, width, height]).expect("a size is positive")
    }
}
