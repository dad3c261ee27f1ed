//! The shares of the training images that stand in for splits without a folder.

use crate::data::dataset::Split;

/// A split without a folder gets one in this many of the remaining images of each class, in this order.
const HOLD_OUT: [(Split, usize); 2] = [(Split::Test, 5), (Split::Validation, 10)];

/// Whether each [`Split`] takes a share of the training images, for want of a folder.
#[derive(Clone, Copy)]
pub(crate) struct HeldOut(pub(crate) [bool; 3]);

impl HeldOut {
    /// The splits of `count` images of a class, which is at least 1.
    pub(crate) fn deal(self, count: usize) -> Vec<Split> {
        let mut splits = Vec::new();
        for (split, one_in) in HOLD_OUT.into_iter().filter(|&(split, _)| self.0[split as usize]) {
            let left = count - splits.len();
            splits.resize(splits.len() + left.div_ceil(one_in).min(left - 1), split);
        }
        splits.resize(count, Split::Train);
        splits
    }
}
