//! The sizes of a data set's objects, and the glance that suits them.

use foveate_env::data::Split;
use foveate_env::data::box_set::BoxSet;
use foveate_env::geometry::mean_side;

/// The glance's mean side, unless objects would be too small or too large in it.
const USUAL_GLANCE: f64 = 320.0;
const GLANCES: [f64; 2] = [128.0, 1024.0];
/// The pixels from which the glance can tell that something is there.
const MIN_SMALL: f64 = 7.0;
/// The pixels up to which the head sees all of an object.
const MAX_MEDIAN: f64 = 80.0;

/// The mean sides of the training objects, as shares of their pictures' mean sides.
#[derive(Clone, Copy)]
pub(super) struct Scales {
    /// A tenth of the objects are smaller.
    pub(super) small: f64,
    median: f64,
}

impl Scales {
    pub(super) fn of(set: &BoxSet) -> Self {
        let images = set.images(Split::Train);
        let objects = set.objects(Split::Train);
        let mut shares = Vec::from_iter(
            objects.map(|(image, object)| object.bbox.area().sqrt() / mean_side(images[image].size)),
        );
        shares.sort_by(f64::total_cmp);
        Self { small: shares[shares.len() / 10], median: shares[shares.len() / 2] }
    }

    /// The root of the glance's area. Where both limits cannot hold, the small objects win.
    pub(super) fn glance(self) -> usize {
        USUAL_GLANCE.min(MAX_MEDIAN / self.median).max(MIN_SMALL / self.small).clamp(GLANCES[0], GLANCES[1])
            as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_glance_grows_for_small_objects_and_shrinks_for_large_ones() {
        let sides = [(0.05, 0.1), (0.01, 0.5), (0.001, 0.01), (0.2, 0.5)];
        assert_eq!(sides.map(|(small, median)| Scales { small, median }.glance()), [320, 700, 1024, 160]);
    }
}
