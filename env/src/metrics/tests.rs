//! Hand-worked cases for the single-object and multi-object metrics.

use std::collections::BTreeMap;

use pathfinding::prelude::{Matrix, kuhn_munkres};
use rand::RngExt;

use super::assignment::max_weight_pairs;
use super::{mot, sot};
use crate::geometry::BBox;
use crate::rng::{Purpose, keyed_rng};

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
fn hota_matches_a_hand_worked_case() {
    // One object in four frames. A track has its first two exactly, and another has the third with an IoU of 0.5.
    let ground_truth = sequence(&[(1, 1, 0.0), (2, 1, 0.0), (3, 1, 0.0), (4, 1, 0.0)]);
    let predictions = sequence(&[(1, 7, 0.0), (2, 7, 0.0), (3, 8, 4.0)]);
    // Up to the threshold of 0.5, the three matches have associations of 2/4, 2/4 and 1/4, and one box is missed.
    // Above it, two matches are left, beside two misses and a false positive.
    let expected = (10.0 * (1.25_f64 / 4.0).sqrt() + 9.0 * (1.0_f64 / 5.0).sqrt()) / 19.0;
    assert!((mot::score(&predictions, &ground_truth).unwrap().hota - expected).abs() < 1e-12);
}

#[test]
fn assignment_beats_greedy_matching() {
    // Track 7 is the nearest to object 1, but the only candidate for object 2.
    let predictions = sequence(&[(1, 7, 1.0), (1, 8, -3.0)]);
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

#[test]
fn a_match_is_kept_only_from_the_previous_frame() {
    let ground_truth = sequence(&[(1, 1, 0.0), (2, 1, 0.0), (3, 1, 0.0)]);
    // In frame 3, track 8 is nearer than track 7.
    let rows = [(1, 7, 0.0), (3, 7, 3.0), (3, 8, 0.0), (2, 9, 50.0)];
    assert_eq!(mot::score(&sequence(&rows), &ground_truth).unwrap().switches, 1);
    // Without any track, frame 2 does not count as the previous one.
    assert_eq!(mot::score(&sequence(&rows[..3]), &ground_truth).unwrap().switches, 0);
}

#[test]
fn the_total_overlap_decides_and_not_the_number_of_matches() {
    // Two pairs with an IoU of 1 outweigh three with 0.5.
    let predictions = sequence(&[(1, 7, 4.0), (1, 8, 8.0), (1, 9, 12.0)]);
    let ground_truth = sequence(&[(1, 1, 0.0), (1, 2, 4.0), (1, 3, 8.0)]);
    let metrics = mot::score(&predictions, &ground_truth).unwrap();
    assert_eq!((metrics.misses, metrics.false_positives, metrics.idf1), (1, 1, 1.0));
}

#[test]
fn the_assignment_weighs_as_much_as_the_hungarian_algorithms() {
    let mut rng = keyed_rng(0, Purpose::Test, 0);
    for _ in 0..500 {
        let rows = rng.random_range(1..8);
        let weights: Matrix<i32> =
            Matrix::from_fn(rows, rng.random_range(rows..9), |_| rng.random_range(0..5));
        let (best, _) = kuhn_munkres(&weights);
        for weights in [weights.transposed(), weights] {
            assert_eq!(max_weight_pairs(&weights).into_iter().map(|pair| weights[pair]).sum::<i32>(), best);
        }
    }
}
