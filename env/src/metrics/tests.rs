//! Hand-worked cases for the single-object and multi-object metrics.

use std::collections::BTreeMap;

use super::{mot, sot};
use crate::geometry::BBox;

/// A square of side 12 at `x`. Two of them have an IoU of 0.5 at a distance of 4.
fn square(x: f64) -> Option<BBox> {
    BBox::new([x, 0.0, 12.0, 12.0])
}

/// A sequence from rows of `(frame, identity, x)`.
fn sequence(rows: &[(i64, i64, f64)]) -> BTreeMap<i64, mot::FrameBoxes> {
    let mut frames = BTreeMap::<_, mot::FrameBoxes>::new();
    for &(frame, identity, x) in rows {
        frames.entry(frame).or_default().insert(identity, square(x).unwrap());
    }
    frames
}

#[test]
fn single_object_metrics_match_a_hand_worked_case() {
    // The IoUs are 1, 0.5, 0 and 0, which pass 20, 10, 0 and 0 thresholds.
    // The last frame has no ground truth.
    let predictions = [square(0.0), square(4.0), square(20.0), None, square(0.0)];
    let ground_truth = [square(0.0), square(0.0), square(0.0), square(0.0), None];
    let metrics = sot::score(&predictions, &ground_truth).unwrap();
    assert_eq!(metrics.auc, 7.5 / 21.0);
    assert_eq!(metrics.precision, 0.75);
    assert_eq!(metrics.mean_overlap, 0.375);
    assert!(sot::score(&predictions, &[None]).is_none());
}

#[test]
fn an_oracle_passes_every_threshold_but_the_last() {
    let boxes: Vec<_> = (1..100).map(|n| BBox::new([0.1, 0.7, 0.2, 0.3].map(|x| x * f64::from(n)))).collect();
    assert_eq!(sot::score(&boxes, &boxes).unwrap().auc, 20.0 / 21.0);
}

#[test]
fn a_polygon_counts_as_its_bounding_box() {
    let corners = [[2.0, 1.0], [5.0, 4.0], [3.0, 6.0], [0.0, 3.0]];
    assert_eq!(BBox::around(&corners), BBox::new([0.0, 1.0, 5.0, 5.0]));
    assert_eq!(BBox::around(&[[2.0, 1.0], [f64::NAN, 4.0], [3.0, 6.0]]), None);
}

#[test]
fn assignment_beats_greedy_matching() {
    // Track 7 lies on object 1, but is the only candidate for object 2.
    let predictions = sequence(&[(1, 7, 0.0), (1, 8, -4.0)]);
    let ground_truth = sequence(&[(1, 1, 0.0), (1, 2, 4.0)]);
    let metrics = mot::score(&predictions, &ground_truth).unwrap();
    assert_eq!(metrics.mota, 1.0);
    assert_eq!(metrics.idf1, 1.0);
}

#[test]
fn an_object_keeps_its_track_and_remembers_it_over_a_gap() {
    let ground_truth = sequence(&[(1, 1, 0.0), (2, 1, 0.0), (3, 1, 0.0), (4, 1, 0.0)]);
    // Track 8 is nearer in frame 2, and replaces track 7 in frame 4. Frame 5 has no object.
    let predictions = sequence(&[(1, 7, 0.0), (2, 7, 3.0), (2, 8, 0.0), (4, 8, 0.0), (5, 8, 0.0)]);
    let metrics = mot::score(&predictions, &ground_truth).unwrap();
    assert_eq!(metrics.false_positives, 2);
    assert_eq!(metrics.misses, 1);
    assert_eq!(metrics.switches, 1);
    assert_eq!(metrics.mota, 0.0);
    assert_eq!(metrics.idf1, 4.0 / 9.0);
    assert_eq!(mot::score(&sequence(&[]), &ground_truth).unwrap().misses, 4);
}
