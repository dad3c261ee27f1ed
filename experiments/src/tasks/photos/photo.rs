//! An image, ready to be looked at.

use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;
use foveate_env::rng::KeyedRng;
use rand::RngExt;

use super::config::PhotoConfig;
use crate::detector::mean_side;

/// An image keeps at most this many pixels, along a side, for each one of its closest glimpse.
const OVERSAMPLING: f64 = 2.0;

#[derive(Clone)]
pub(crate) struct Photo {
    pub(super) frame: Frame,
    /// The part of the frame that the glance sees.
    view: BBox,
    original_size: [usize; 2],
}

impl Photo {
    /// Detail that no glimpse would resolve is dropped, so that a batch of large images is small.
    pub(crate) fn new(frame: Frame, config: &PhotoConfig) -> Self {
        let original_size = frame.size();
        let closest = config.glimpse_sizes.iter().copied().fold(1.0, f64::min);
        let needed_side = (config.network.patch as f64 / closest).max(config.network.glance as f64);
        let scale = OVERSAMPLING * needed_side / mean_side(frame.size());
        let shrunk = original_size.map(|side| (side as f64 * scale).ceil() as usize);
        let frame = if scale < 1.0 { frame.resized_crop(frame.bounds(), shrunk) } else { frame };
        Self { view: frame.bounds(), frame, original_size }
    }

    /// Mirrored and cropped at random.
    pub(super) fn augmented(self, config: &PhotoConfig, rng: &mut KeyedRng) -> Self {
        let frame = self.frame.mirrored(config.mirror.draw(rng));
        let [[left, width], [top, height]] = frame.size().map(|side| {
            let kept = side as f64 * rng.random_range(config.crop..=1.0);
            [(side as f64 - kept) * rng.random::<f64>(), kept]
        });
        Self { view: BBox::new([left, top, width, height]).unwrap_or(self.view), frame, ..self }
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

    /// A box of the frame, in the pixels of the image as it came.
    pub(crate) fn in_original(&self, bbox: BBox) -> BBox {
        bbox.scaled([0, 1].map(|axis| self.original_size[axis] as f64 / self.frame.size()[axis] as f64))
    }
}
