//! A Kalman filter of position and velocity. Both axes have the same covariance.

use foveate_env::geometry::Point;

pub(super) struct Kalman {
    pub(super) at: Point,
    velocity: [f32; 2],
    /// Of position, of position with velocity, and of velocity.
    covariance: [f32; 3],
}

impl Kalman {
    pub(super) fn new(at: Point, variance: f32, speed: f32) -> Self {
        Self { at, velocity: [0.0; 2], covariance: [variance, 0.0, speed * speed] }
    }

    pub(super) fn variance(&self) -> f32 {
        self.covariance[0]
    }

    pub(super) fn correct(&mut self, measured: Point, variance: f32) {
        let [p, c, v] = self.covariance;
        let (gain, velocity_gain) = (p / (p + variance), c / (p + variance));
        for ((at, velocity), measured) in self.at.iter_mut().zip(&mut self.velocity).zip(measured) {
            *velocity += velocity_gain * (measured - *at);
            *at += gain * (measured - *at);
        }
        self.covariance = [p - gain * p, c - gain * c, v - velocity_gain * c];
    }

    /// One frame on, under random pushes with the standard deviation `push`. It stops at the field's edges.
    pub(super) fn predict(&mut self, push: f32, field: [f32; 2]) {
        self.at = [0, 1].map(|axis| (self.at[axis] + self.velocity[axis]).clamp(0.0, field[axis]));
        let ([p, c, v], q) = (self.covariance, push * push);
        self.covariance = [p + 2.0 * c + v + q / 4.0, c + v + q / 2.0, v + q];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_pushes_or_a_prior_it_is_the_line_of_least_squares() {
        let mut filter = Kalman::new([0.0; 2], 1e3, 30.0);
        for x in [1.0, 3.0, 2.0, 6.0] {
            filter.correct([x, 7.0], 1.0);
            filter.predict(0.0, [99.0; 2]);
        }
        // The line is 0.9 + 1.4 t, and its variance at t = 4 is 1/4 + 2.5²/5.
        let gaps = [filter.at[0] - 6.5, filter.at[1] - 7.0, filter.variance() - 1.5];
        assert!(gaps.iter().all(|gap| gap.abs() < 0.01), "{gaps:?}");
    }
}
