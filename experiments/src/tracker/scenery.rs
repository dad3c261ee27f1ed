//! Earlier glances at the whole frame. What stood in one while the object was elsewhere is not the object.

use std::sync::Arc;

use foveate_env::data::video::Glance;
use foveate_env::geometry::{Point, RotatedBox};
use serde::{Deserialize, Serialize};

/// The trusted frames from one snapshot to the next.
const INTERVAL: usize = 15;
/// The numbers that [`Scenery::cues`] gives.
pub(super) const SCENERY_CUES: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
struct Snapshot {
    glance: Arc<Glance>,
    /// How far the scene has moved through the frame since.
    shift: Point,
    /// Where the object then was, as the scene lies now.
    object: RotatedBox,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Scenery {
    /// Of the first frame, of two trusted ones, and of the last frame.
    snapshots: [Snapshot; 4],
    trusted_frames: usize,
}

impl Scenery {
    pub(super) fn new(glance: Arc<Glance>, object: RotatedBox) -> Self {
        let first = Snapshot { glance, shift: [0.0; 2], object };
        Self { snapshots: [(); 4].map(|()| first.clone()), trusted_frames: 0 }
    }

    pub(super) fn last_glance(&self) -> &Glance {
        &self.snapshots[3].glance
    }

    pub(super) fn advance(&mut self, shift: Point) {
        for snapshot in &mut self.snapshots {
            snapshot.shift = [0, 1].map(|axis| snapshot.shift[axis] + shift[axis]);
            snapshot.object = snapshot.object.moved(shift);
        }
    }

    /// For the first, the older trusted and the last frame: whether it shows the place of `bbox`, how much that place
    /// and its surroundings have changed, and whether the object was there.
    pub(super) fn cues(&self, now: &Glance, bbox: RotatedBox) -> [f32; SCENERY_CUES] {
        let surroundings = RotatedBox { size: bbox.size.map(|side| side + 2.0 * bbox.mean_side()), ..bbox };
        let [first, older, _, last] = &self.snapshots;
        let each = [first, older, last].map(|Snapshot { glance, shift, object }| {
            let [inside, around] = [bbox, surroundings].map(|place| now.change_in(place, glance, *shift));
            let log = |change: Option<f32>| change.map_or(0.0, |change| change.clamp(0.02, 2.0).ln() / 2.0);
            [f32::from(inside.is_some()), log(inside), log(around), (3.0 * object.iou(bbox) as f32).min(1.5)]
        });
        each.as_flattened().try_into().expect("three snapshots give four cues each")
    }

    pub(super) fn remember(&mut self, glance: Arc<Glance>, object: RotatedBox, is_trusted: bool) {
        let [_, older, newer, last] = &mut self.snapshots;
        *last = Snapshot { glance, shift: [0.0; 2], object };
        self.trusted_frames += usize::from(is_trusted);
        if is_trusted && self.trusted_frames.is_multiple_of(INTERVAL) {
            *older = std::mem::replace(newer, last.clone());
        }
    }
}
