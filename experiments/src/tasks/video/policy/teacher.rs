//! What a tracker should have done, given the truth.

use foveate_env::clips::{Truth, Whereabouts};
use foveate_env::geometry::RotatedBox;

use super::rollout::Rollout;
use crate::tracker::{Look, Options, POLICY, SearchRegion, edges};

/// Between these overlaps, a box goes from being off the object to being on it.
pub(super) const ON_OBJECT: [f32; 2] = [0.1, 0.3];
/// A sighting with less overlap, or of an object of which less shows, is of something else.
const MIN_FOLLOWED: f32 = 0.2;
/// Between these, the product of a box's overlap and the object's visibility comes to deserve trust.
const TRUSTWORTHY: [f32; 2] = [0.3, 0.55];
/// A peek that loses so much overlap has missed the object.
const MISSING_SHORTFALL: f32 = 0.3;

pub(super) fn overlap(bbox: RotatedBox, truth: Truth) -> f32 {
    truth.bbox.map_or(0.0, |truth| truth.iou(bbox) as f32)
}

/// Adds one step's labels to `rollout`. It returns the option to follow, and whether to trust it.
pub(super) fn label(options: &Options, truth: Truth, rollout: &mut Rollout) -> (usize, bool) {
    let ramp = |value: f32, [low, high]: [f32; 2]| ((value - low) / (high - low)).clamp(0.0, 1.0);
    let mut overlaps = Vec::from_iter(options.boxes.iter().map(|&bbox| overlap(bbox, truth)));
    overlaps.resize(POLICY.options, 0.0);
    let followable =
        (1..POLICY.options).filter(|&option| overlaps[option].min(truth.visibility) > MIN_FOLLOWED);
    let best = followable.max_by(|&a, &b| overlaps[a].total_cmp(&overlaps[b])).unwrap_or(0);
    let trust = |overlap: f32| ramp(overlap * truth.visibility, TRUSTWORTHY);

    let own = options.boxes[best];
    let true_box = truth.bbox.unwrap_or(own);
    let in_sides = |lengths: [f32; 4]| {
        [0, 1, 2, 3].map(|edge| f32::from(best > 0) * lengths[edge] / true_box.size[edge % 2])
    };
    rollout.best.push(best as f32);
    rollout.on_object.extend(overlaps.iter().map(|&overlap| ramp(overlap, ON_OBJECT)));
    rollout.trustworthy.extend(overlaps.iter().map(|&overlap| trust(overlap)));
    // Edge by edge, so that each edge's pulls form a vector.
    let pulls = options.pulls[best].map(in_sides);
    rollout.pulls.extend((0..4).flat_map(|edge| pulls.map(|pull| pull[edge])));
    rollout.errors.extend(in_sides([0, 1, 2, 3].map(|edge| edges(true_box)[edge] - edges(own)[edge])));
    rollout.whereabouts.push(truth.whereabouts as usize as f32);
    (best, trust(overlaps[best]) > 0.5)
}

/// Whether the network could find the object in `region`: it shows, lies well inside, and is of about the usual `span`.
pub(super) fn finds(region: SearchRegion, span: f32, truth: Truth) -> bool {
    let Some(bbox) = truth.bbox.filter(|_| truth.whereabouts == Whereabouts::InView) else { return false };
    let corners = [-0.45, 0.45].map(|share| [0, 1].map(|axis| bbox.centre[axis] + share * bbox.size[axis]));
    let [left, top, right, bottom] = region.edges_in_region(bbox);
    let zoom = ((right - left) * (bottom - top)).sqrt() / span;
    corners.iter().all(|&corner| region.margin(corner) > 0.0) && (0.4..2.2).contains(&zoom)
}

/// How far a peek's box is as good as the network's last, which had the overlap `drawn`, from 0 to 1.
pub(super) fn keeps(peeked: RotatedBox, drawn: f32, truth: Truth) -> f32 {
    let is_held = drawn > ON_OBJECT[1] && truth.whereabouts == Whereabouts::InView;
    f32::from(is_held) * (1.0 - (drawn - overlap(peeked, truth)) / MISSING_SHORTFALL).clamp(0.0, 1.0)
}

/// The cheapest look that `finds` the object, or else a scan.
pub(super) fn best_look(finds: [f32; Look::ALL.len()]) -> Look {
    let finding = Look::ALL.into_iter().zip(finds).filter_map(|(look, finds)| (finds > 0.95).then_some(look));
    finding.min_by(|a, b| a.pixels().total_cmp(&b.pixels())).unwrap_or(Look::Scan)
}
