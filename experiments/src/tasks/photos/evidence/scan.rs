//! Looks at all of a training image, at each scale, and keeps the cells that may explain its label.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use foveate_env::geometry::BBox;
use foveate_models::networks::{CELL_STRIDE, EvidenceNet};
use foveate_models::ops::values;

use super::eye::Eye;
use super::gaze::Gaze;
use crate::tasks::photos::images::Example;
use crate::view::View;

/// The most memory that scans take. Further images are scanned each time that they are drawn.
const MAX_BYTES: usize = 768 << 20;

/// `train.cells` slots for each scale.
pub(super) struct Scan {
    /// Where each slot's cell lies, if it has one.
    pub(super) gazes: Vec<Option<Gaze>>,
    /// `[slots, C]`, and whitened.
    pub(super) cells: Vec<f32>,
    /// Whether all its cells meet a box of the user's.
    pub(super) is_boxed: bool,
}

/// The scans of a run, by their images' indices. They depend on no weight that learns.
#[derive(Default)]
pub(super) struct Scans(Mutex<HashMap<usize, Arc<Scan>>>);

impl Scans {
    pub(super) fn get(&self, eye: &Eye, network: &EvidenceNet, example: &Example) -> Arc<Scan> {
        let kept = || self.0.lock().expect("no holder of the lock panics");
        if let Some(scan) = kept().get(&example.index) {
            return scan.clone();
        }
        let scan = Arc::new(Scan::of(eye, network, example));
        let mut kept = kept();
        if (kept.len() + 1) * size_of_val(&scan.cells[..]) <= MAX_BYTES {
            kept.insert(example.index, scan.clone());
        }
        scan
    }
}

impl Scan {
    /// The rarest cells by their Mahalanobis distance. Of an image with boxes, only cells that meet one are kept.
    fn of(eye: &Eye, network: &EvidenceNet, Example { frame, boxes, .. }: &Example) -> Self {
        let mut scan = Self { gazes: Vec::new(), cells: Vec::new(), is_boxed: !boxes.is_empty() };
        for (scale, &side) in eye.scales.sides.iter().enumerate() {
            let view = View::whole(frame, side);
            let whitened = network.whiten(eye.cells(eye.encoder.upload(&[view.cut(frame)]), &[]));
            let [.., channels] = whitened.dims();
            let whitened = values(whitened);
            let is_allowed =
                |cell: &BBox| boxes.is_empty() || boxes.iter().any(|&bbox| cell.within(bbox).is_some());
            let cells = view.cells(CELL_STRIDE).zip(whitened.chunks(channels));
            let mut candidates = Vec::from_iter(
                cells.filter_map(|(cell, features)| Some((cell.filter(is_allowed)?.centre(), features))),
            );
            // The bits of positive floats are in their order.
            candidates.sort_by_cached_key(|(_, features)| {
                Reverse(features.iter().map(|x| x * x).sum::<f32>().to_bits())
            });

            let slots = eye.encoder.config.kept_cells;
            for (centre, features) in candidates.into_iter().take(slots) {
                scan.gazes.push(Some(Gaze { centre, scale }));
                scan.cells.extend(features);
            }
            scan.gazes.resize((scale + 1) * slots, None);
            scan.cells.resize((scale + 1) * slots * channels, 0.0);
        }
        scan
    }
}
