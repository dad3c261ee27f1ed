//! The area under the ROC curve.

/// The chance that a random positive scores above a random negative, where a tie counts half.
///
/// It is `None` unless there are both.
pub fn auroc(positives: &[f32], negatives: &[f32]) -> Option<f64> {
    let mut negatives = negatives.to_vec();
    negatives.sort_by(f32::total_cmp);
    let half_wins = |score: &f32| {
        negatives.partition_point(|other| other < score) + negatives.partition_point(|other| other <= score)
    };
    let pairs = positives.len() * negatives.len();
    (pairs > 0).then(|| positives.iter().map(half_wins).sum::<usize>() as f64 / (2 * pairs) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_six_pairs_four_are_won_and_one_is_tied() {
        assert_eq!(auroc(&[2.0, 5.0], &[3.0, 1.0, 2.0]), Some(4.5 / 6.0));
        assert_eq!(auroc(&[], &[1.0]), None);
    }
}
