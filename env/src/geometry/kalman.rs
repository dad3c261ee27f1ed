//! A Kalman filter of position and velocity. Both axes have the same covariance.

use super::shape::Point;

/// The estimate of a point that moves at a nearly constant velocity.
#[derive(Clone)]
pub struct Kalman {
    /// `[x, y]`.
    pub position: Point,
    pub(crate) velocity: [f32; 2],
    /// Of position, of position with velocity, and of velocity.
    covariance: [f32; 3],
}

impl Kalman {
    /// At rest, with this `variance` of its position, and about this `speed` as a prior.
    pub fn new(position: Point, variance: f32, speed: f32) -> Self {
        Self { position, velocity: [0.0; 2], covariance: [variance, 0.0, speed * speed] }
    }

    /// That of its position.
    pub fn variance(&self) -> f32 {
        self.covariance[0]
    }

    /// Takes in a position that was measured with this `variance`.
    pub fn correct(&mut self, measured: Point, variance: f32) {
        let [p, c, v] = self.covariance;
        let gain = p / (p + variance);
        let velocity_gain = c / (p + variance);
        for ((position, velocity), measured) in self.position.iter_mut().zip(&mut self.velocity).zip(measured)
        {
            *velocity += velocity_gain * (measured - *position);
            *position += gain * (measured - *position);
        }
        self.covariance = [p - gain * p, c - gain * c, v - velocity_gain * c];
    }

    /// One frame on, under random accelerations with the standard deviation `process_noise`.
    pub fn predict(&mut self, process_noise: f32) {
        self.position = [0, 1].map(|axis| self.position[axis] + self.velocity[axis]);
        let [p, c, v] = self.covariance;
        let q = process_noise * process_noise;
        self.covariance = [p + 2.0 * c + v + q / 4.0, c + v + q / 2.0, v + q];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_process_noise_or_a_prior_it_is_the_line_of_least_squares() {
        let mut filter = Kalman::new([0.0; 2], 1e3, 30.0);
        for x in [1.0, 3.0, 2.0, 6.0] {
            filter.correct([x, 7.0], 1.0);
            filter.predict(0.0);
        }
        // The line is 0.9 + 1.4 t, and its variance at t = 4 is 1/4 + 2.5²/5.
        let gaps = [filter.position[0] - 6.5, filter.position[1] - 7.0, filter.variance() - 1.5];
        assert!(gaps.iter().all(|gap| gap.abs() < 0.01), "{gaps:?}");
    }
}
