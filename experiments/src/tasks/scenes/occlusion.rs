//! How near the gaze stays to a ball that it cannot see.

use foveate_env::clips::SceneConfig;
use foveate_env::geometry::Point;

/// For the agent and for a straight line: in all dark spells, in those with a bounce, and in those without.
const NAMES: [[&str; 3]; 2] = [
    ["dark_distance", "dark_distance_with_bounce", "dark_distance_without_bounce"],
    ["straight_line_distance", "straight_line_distance_with_bounce", "straight_line_distance_without_bounce"],
];

/// The distance in each dark frame, under each name that it counts for.
///
/// The straight line is told the ball's true last move, so it errs only where the ball turns.
pub(super) fn dark_distances(
    scene: &SceneConfig,
    ball: &[Point],
    gazes: &[Point],
) -> Vec<(&'static str, f32)> {
    let mut distances = Vec::new();
    for start in (scene.lit..ball.len()).step_by(scene.lit + scene.dark).filter(|_| scene.dark > 0) {
        let last = start - 1;
        let before = start.saturating_sub(2);
        let end = ball.len().min(start + scene.dark);
        // A bounce within the last seen move may show only in the one before, or the one after.
        let bounced = ball[before.saturating_sub(1)..end].windows(3).any(|path| {
            (0..2).any(|axis| (path[1][axis] - path[0][axis]) * (path[2][axis] - path[1][axis]) < 0.0)
        });
        for t in start..end {
            let line = [0, 1]
                .map(|axis| ball[last][axis] + (t - last) as f32 * (ball[last][axis] - ball[before][axis]));
            for (guess, [all, with, without]) in [gazes[t], line].into_iter().zip(NAMES) {
                let distance = (guess[0] - ball[t][0]).hypot(guess[1] - ball[t][1]);
                distances.extend([(all, distance), (if bounced { with } else { without }, distance)]);
            }
        }
    }
    distances
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_straight_line_runs_through_the_wall() {
        let scene = SceneConfig { lit: 3, dark: 3, ..SceneConfig::default() };
        let of = |xs: [f32; 6], name: &str| -> Vec<f32> {
            let all = dark_distances(&scene, &xs.map(|x| [x, 5.0]), &[[0.0, 5.0]; 6]);
            all.into_iter().filter(|entry| entry.0 == name).map(|entry| entry.1).collect()
        };
        let bouncing = [3.0, 2.0, 1.0, 0.0, 1.0, 2.5];
        assert_eq!(of(bouncing, "straight_line_distance_with_bounce"), [0.0, 2.0, 4.5]);
        assert_eq!(of(bouncing, "dark_distance"), [0.0, 1.0, 2.5]);
        assert!(of(bouncing, "dark_distance_without_bounce").is_empty());
        assert_eq!(of([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "straight_line_distance_without_bounce"), [0.0; 3]);
    }
}
