//! The steadiest path of one number, such as a view's centre, that stays near where it should be.
//!
//! It minimises Σ PULL/2 (x − aim)² + STRAY · distance(x, band) + MOTION |Δx| + ACCELERATION/2 (Δ²x)² within hard limits.
//! The absolute value makes the path stand still while it can, as in Grundmann, Kwatra and Essa (2011).

/// The weights hold at so many frames a second, for lengths in views.
const USUAL_RATE: f64 = 30.0;
const PULL: f64 = 0.05;
const STRAY: f64 = 5.0;
const MOTION: f64 = 1.0;
const ACCELERATION: f64 = 1000.0;
/// ADMM's penalties on the copies of the path and of its steps, and its iterations.
const PLACE_PENALTY: f64 = 1.0;
const STEP_PENALTY: f64 = 300.0;
const ITERATIONS: usize = 400;

/// What one frame asks of the path.
#[derive(Clone, Copy)]
pub(super) struct Wish {
    /// Where it would best be, and between what it should lie. Without them it may be anywhere.
    pub(super) aim: Option<(f64, [f64; 2])>,
    /// What it must lie between.
    pub(super) limits: [f64; 2],
}

/// A number for each of the `wishes`, which come at a `rate` of so many a second. Without any aim it rests at `rest`.
pub(super) fn steadiest(wishes: &[Wish], rate: f64, rest: f64) -> Vec<f64> {
    let (count, pace) = (wishes.len(), rate / USUAL_RATE);
    let (motion, step_penalty) = (MOTION * pace, STEP_PENALTY * pace.powi(2));
    let mut system =
        Pentadiagonal::diagonal(wishes.iter().map(|wish| PLACE_PENALTY + wish.aim.map_or(0.0, |_| PULL)));
    system.add_squares(&[-1.0, 1.0], step_penalty);
    system.add_squares(&[1.0, -2.0, 1.0], ACCELERATION * pace.powi(4));
    system.factorise();

    // Each frame without an aim starts from the last one that has been seen.
    let first = wishes.iter().find_map(|wish| wish.aim).map_or(rest, |(aim, _)| aim);
    let held = |last: &mut f64, wish: &Wish| {
        *last = wish.aim.map_or(*last, |(aim, _)| aim);
        Some(within(*last, wish.limits))
    };
    let mut path = Vec::from_iter(wishes.iter().scan(first, held));
    // Each is a copy less its scaled dual variable, and that variable.
    let mut places = Vec::from_iter(path.iter().map(|&place| (place, 0.0)));
    let mut steps = vec![(0.0, 0.0); count.saturating_sub(1)];
    for _ in 0..ITERATIONS {
        for (at, wish) in wishes.iter().enumerate() {
            let step = |at: usize| steps.get(at).map_or(0.0, |&(step, _)| step);
            let pull = wish.aim.map_or(0.0, |(aim, _)| PULL * aim);
            path[at] =
                pull + PLACE_PENALTY * places[at].0 + step_penalty * (step(at.wrapping_sub(1)) - step(at));
        }
        system.solve(&mut path);
        for ((place, wish), &x) in places.iter_mut().zip(wishes).zip(&path) {
            let nearer =
                |x| wish.aim.map_or(x, |(_, band)| towards(x, within(x, band), STRAY / PLACE_PENALTY));
            *place = updated(x + place.1, |x| within(nearer(x), wish.limits));
        }
        for (step, pair) in steps.iter_mut().zip(path.windows(2)) {
            *step = updated(pair[1] - pair[0] + step.1, |step| towards(step, 0.0, motion / step_penalty));
        }
    }
    path.into_iter().zip(wishes).map(|(x, wish)| within(x, wish.limits)).collect()
}

/// One step of ADMM for a copy, from its original plus its dual variable.
fn updated(sum: f64, proximal: impl Fn(f64) -> f64) -> (f64, f64) {
    let dual = sum - proximal(sum);
    (sum - 2.0 * dual, dual)
}

fn towards(from: f64, to: f64, max_step: f64) -> f64 {
    from + (to - from).clamp(-max_step, max_step)
}

/// Unlike `clamp`, it takes limits that rounding has crossed.
fn within(value: f64, [low, high]: [f64; 2]) -> f64 {
    value.max(low).min(high)
}

/// A symmetric positive definite matrix. Each row holds its diagonal entry and the two to the right of that.
struct Pentadiagonal(Vec<[f64; 3]>);

impl Pentadiagonal {
    fn diagonal(entries: impl Iterator<Item = f64>) -> Self {
        Self(entries.map(|entry| [entry, 0.0, 0.0]).collect())
    }

    /// Adds `weight` × DᵀD, where each row of D is the `stencil` at one place.
    fn add_squares(&mut self, stencil: &[f64], weight: f64) {
        for first in 0..(self.0.len() + 1).saturating_sub(stencil.len()) {
            for (row, own) in stencil.iter().enumerate() {
                for (entry, other) in self.0[first + row].iter_mut().zip(&stencil[row..]) {
                    *entry += weight * own * other;
                }
            }
        }
    }

    /// Into LDLᵀ. Each row then holds its entry of D and its column of L.
    fn factorise(&mut self) {
        for row in 0..self.0.len() {
            let [pivot, near, far] = self.0[row];
            self.0[row] = [pivot, near / pivot, far / pivot];
            if let Some(next) = self.0.get_mut(row + 1) {
                (next[0], next[1]) = (next[0] - near * near / pivot, next[1] - near * far / pivot);
            }
            if let Some(after) = self.0.get_mut(row + 2) {
                after[0] -= far * far / pivot;
            }
        }
    }

    /// Replaces the right-hand side by the solution.
    fn solve(&self, values: &mut [f64]) {
        let mut carried = [0.0; 2];
        for (value, &[pivot, near, far]) in values.iter_mut().zip(&self.0) {
            let own = *value - carried[0];
            (*value, carried) = (own / pivot, [carried[1] + near * own, far * own]);
        }
        let mut later = [0.0; 2];
        for (value, &[_, near, far]) in values.iter_mut().zip(&self.0).rev() {
            *value -= near * later[0] + far * later[1];
            later = [*value, later[0]];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_solver_inverts_a_matrix_worked_by_hand() {
        // I + DᵀD has the rows (2, −2, 1, 0), (−2, 6, −4, 1), (1, −4, 6, −2) and (0, 1, −2, 2).
        let mut system = Pentadiagonal::diagonal([1.0; 4].into_iter());
        system.add_squares(&[1.0, -2.0, 1.0], 1.0);
        system.factorise();
        let mut values = [2.0, -1.5, 4.0, 2.0];
        system.solve(&mut values);
        assert!(
            values
                .iter()
                .zip([1.0, 1.0, 2.0, 2.5])
                .all(|(found, true_value)| (found - true_value).abs() < 1e-12)
        );
    }

    #[test]
    fn it_stands_still_through_jitter_and_follows_a_walk_within_its_band() {
        let subject = |frame: i32| 0.05 * f64::from(frame % 3 - 1) + f64::from((frame - 200).max(0)) / 50.0;
        let wish = |at: f64| Wish { aim: Some((at, [at - 0.2, at + 0.2])), limits: [-9.0, 3.0] };
        let path = steadiest(&Vec::from_iter((0..400).map(subject).map(wish)), 30.0, 0.0);
        assert!(path[..150].iter().all(|x| (x - path[0]).abs() < 1e-3), "{path:?}");
        assert!((0..340).all(|frame| (path[frame as usize] - subject(frame)).abs() < 0.21));
        assert!(path[399] <= 3.0 && path.windows(3).all(|x| (x[0] - 2.0 * x[1] + x[2]).abs() < 2e-3));
    }
}
