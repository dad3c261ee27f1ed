//! The frames between two neighbouring prompts of an object, or between one and an end of the video.

use std::ops::RangeInclusive;

use foveate_env::geometry::BBox;

use super::pass::{Direction, Origin};
use super::prompts::Object;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Box(BBox),
    Absent,
    /// The frame just outside those that are tracked.
    Border,
}

#[derive(Clone, Copy)]
pub(super) struct Span {
    /// The number of each end's frame, with what is known there. The earlier is first.
    pub(super) ends: [(usize, End); 2],
}

impl Span {
    /// Those of an `object` whose keys lie among `frames`, in order.
    pub(super) fn all_of(object: &Object, frames: &RangeInclusive<usize>) -> Vec<Self> {
        let keys = object.keys.iter().map(|(&number, key)| (number, key.map_or(End::Absent, End::Box)));
        let [before, after] = [frames.start() - 1, frames.end() + 1].map(|number| [(number, End::Border)]);
        let ends = Vec::from_iter(before.into_iter().chain(keys).chain(after));
        ends.windows(2).map(|pair| Self { ends: [pair[0], pair[1]] }).collect()
    }

    /// The number of frames between its ends.
    pub(super) fn length(&self) -> usize {
        self.ends[1].0 - self.ends[0].0 - 1
    }

    /// The end that a pass in this direction comes to.
    pub(super) fn goal(&self, direction: Direction) -> End {
        self.ends[1 - direction as usize].1
    }

    /// Where a pass begins, and its steps. Those are the key, the span, and the far key if there is one.
    pub(super) fn pass(&self, direction: Direction) -> Option<(Origin, usize)> {
        let (number, End::Box(bbox)) = self.ends[direction as usize] else { return None };
        let steps = 1 + self.length() + usize::from(self.goal(direction) != End::Border);
        (self.length() > 0).then(|| (Origin::new(number, bbox), steps))
    }
}
