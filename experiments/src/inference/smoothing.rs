//! Takes the jitter out of a path, by lines that are fitted to it piece by piece.

/// Some numbers at a time.
pub(super) type Sample<const N: usize> = (f64, [f64; N]);

/// The value and the slope, at the sample with this `index`, of the least-squares line through it and `radius`
/// samples on each side. Unlike a mean, a line does not lag at the ends of a path.
pub(super) fn local_line<const N: usize>(path: &[Sample<N>], index: usize, radius: usize) -> [[f64; N]; 2] {
    let near = &path[index.saturating_sub(radius)..path.len().min(index + radius + 1)];
    let mean = |of: &dyn Fn(&Sample<N>) -> f64| near.iter().map(of).sum::<f64>() / near.len() as f64;
    let mean_time = mean(&|(time, _)| *time);
    let variance = mean(&|(time, _)| (time - mean_time).powi(2));
    let slope = |part: usize| {
        if variance > 0.0 { mean(&|(time, at)| (time - mean_time) * at[part]) / variance } else { 0.0 }
    };
    let slopes: [f64; N] = std::array::from_fn(slope);
    let value = |part: usize| mean(&|(_, at)| at[part]) + slopes[part] * (path[index].0 - mean_time);
    [std::array::from_fn(value), slopes]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_matches_a_case_worked_by_hand() {
        let path = [(0.0, [0.0]), (1.0, [3.0]), (2.0, [3.0]), (3.0, [99.0])];
        assert_eq!(local_line(&path, 0, 2), [[0.5], [1.5]]);
        assert_eq!(local_line(&path, 3, 0), [[99.0], [0.0]]);
    }
}
