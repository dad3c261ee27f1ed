//! The sizes of the glances and the scales of the glimpses that suit a run's images.

use foveate_env::geometry::mean_side;

use crate::tasks::photos::config::{GLANCES, PhotoConfig, SCALES};
use crate::view::View;

/// The most that a glance and a glimpse magnify the median image.
const MAX_GLANCE_ZOOM: f64 = 1.2;
const MAX_GLIMPSE_ZOOM: f64 = 2.2;
/// A glimpse is worth taking only if it magnifies its glance so much.
const MIN_GAIN: f64 = 1.25;

pub(super) struct Scales {
    /// The width and the height of each glance, in ascending order. All have the median image's aspect.
    pub(super) glances: Vec<[usize; 2]>,
    /// The mean side of a whole image in the pixels of each scale's glimpses, in ascending order.
    pub(super) sides: Vec<usize>,
}

impl Scales {
    pub(super) fn new(config: &PhotoConfig, median: [usize; 2]) -> Self {
        let up_to = |sides: [usize; 3], zoom: f64| {
            let fits = |&side: &usize| side == sides[0] || side as f64 <= zoom * mean_side(median);
            Vec::from_iter(sides.into_iter().filter(fits))
        };
        let glances = config.glance.map_or_else(|| up_to(GLANCES, MAX_GLANCE_ZOOM), |side| vec![side]);
        let mut sides = match &config.glimpse_sizes[..] {
            [] => up_to(SCALES, MAX_GLIMPSE_ZOOM),
            sizes => sizes.iter().map(|size| (config.patch as f64 / size).round() as usize).collect(),
        };
        sides.sort();
        Self { glances: glances.into_iter().map(|side| View::size_for(median, side)).collect(), sides }
    }

    /// The first scale that shows more than this glance does, or else the finest.
    pub(super) fn first_beyond(&self, glance: usize) -> usize {
        let is_coarse = |&side: &usize| (side as f64) < MIN_GAIN * mean_side(self.glances[glance]);
        self.sides.partition_point(is_coarse).min(self.sides.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn larger_images_get_more_glances_and_finer_scales() {
        let config = Config::load("photos", &[""; 0]).unwrap();
        let of = |median| Scales::new(config.task().unwrap(), median);
        let (small, wide) = (of([32, 32]), of([1600, 400]));
        assert_eq!((small.glances, small.sides), (vec![[160, 160]], vec![288]));
        assert_eq!([0, 1, 2].map(|glance| wide.first_beyond(glance)), [0, 1, 1]);
        assert_eq!((wide.glances[1], wide.sides), ([512, 128], vec![288, 576, 1152]));
    }
}
