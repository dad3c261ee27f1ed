//! Tells VOT's four corners from MOTChallenge's rows of eight numbers.

/// A file is judged by this many rows.
const SAMPLE: usize = 1000;
/// The cosine within which an angle counts as right. Annotated corners are not exact.
const MAX_COSINE: f64 = 0.25;
/// The highest class of MOTChallenge.
const MAX_CLASS: f64 = 13.0;

/// Whether most rows are the corners of a rectangle.
pub(super) fn are_corners(rows: impl Iterator<Item = Vec<f64>>) -> bool {
    most(&sample(rows), is_rectangle)
}

/// Whether most rows have eight numbers, but are no rectangle.
pub(super) fn are_irregular(rows: impl Iterator<Item = Vec<f64>>) -> bool {
    most(&sample(rows), |row| row.len() == 8 && !is_rectangle(row))
}

/// Whether every row could be a frame, an id, a box, a confidence and a class, and most are no rectangle.
pub(super) fn are_tracks(rows: impl Iterator<Item = Vec<f64>>) -> bool {
    let rows = sample(rows);
    let could_be_track = |row: &Vec<f64>| {
        let &[frame, id, _, _, _, _, confidence, class] = row.as_slice() else { return false };
        frame.fract() == 0.0 && id.fract() == 0.0 && (confidence.abs() <= 1.0 || class.abs() <= MAX_CLASS)
    };
    !rows.is_empty() && rows.iter().all(could_be_track) && !most(&rows, is_rectangle)
}

/// The first rows, less those of zeros or NaN alone.
fn sample(rows: impl Iterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
    rows.filter(|row| row.iter().any(|value| value.is_normal())).take(SAMPLE).collect()
}

fn most(rows: &[Vec<f64>], holds: impl Fn(&[f64]) -> bool) -> bool {
    2 * rows.iter().filter(|row| holds(row)).count() > rows.len()
}

fn is_rectangle(row: &[f64]) -> bool {
    let (&[a, b, c, d], []) = row.as_chunks::<2>() else { return false };
    let is_right_angle = |[before, corner, after]: [[f64; 2]; 3]| {
        let [u, v] = [before, after].map(|point| [point[0] - corner[0], point[1] - corner[1]]);
        (u[0] * v[0] + u[1] * v[1]).abs() < MAX_COSINE * u[0].hypot(u[1]) * v[0].hypot(v[1])
    };
    let in_turn = |[a, b, c, d]: [[f64; 2]; 4]| {
        [[a, b, c], [b, c, d], [c, d, a], [d, a, b]].into_iter().all(is_right_angle)
    };
    // The corners may go round, or row by row.
    in_turn([a, b, c, d]) || in_turn([a, b, d, c])
}
