//! A value, with the scale against which its errors are judged.

use std::iter::Sum;
use std::ops::{Add, Mul};

use crate::mdp::problem::Edge;

/// Actions tie when their values differ by less than this fraction of their scale.
pub(super) const TIE_TOLERANCE: f64 = 1e-14;

/// A sum of rewards. Tolerances are fractions of its own `scale`, so large rewards elsewhere hide nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Estimate {
    pub value: f64,
    /// The sum of the absolute rewards. Unlike `|value|`, it bounds rounding errors when terms cancel.
    pub scale: f64,
}

impl Estimate {
    pub fn exact(value: f64) -> Self {
        Self { value, scale: value.abs() }
    }

    /// `Σ p r` over the outcomes of one action. A fair bet gives exactly 0, however its terms round.
    pub(crate) fn expected_reward(outcomes: &[Edge]) -> Self {
        let sum: Self = outcomes.iter().map(|edge| Self::exact(edge.reward) * edge.probability).sum();
        let is_zero = sum.value.abs() <= 4.0 * f64::EPSILON * sum.scale;
        Self::exact(if is_zero { 0.0 } else { sum.value })
    }

    /// Whether this is larger than `other` by more than a fraction `tolerance` of their scale.
    pub(crate) fn exceeds(self, other: Self, tolerance: f64) -> bool {
        // Subnormal numbers have too few digits to compare by a fraction.
        self.value - other.value > tolerance * self.scale.max(other.scale) + f64::MIN_POSITIVE
    }

    /// Whether the two are finite, and differ by at most a fraction `tolerance` of their scale.
    pub(crate) fn is_close_to(self, other: Self, tolerance: f64) -> bool {
        (self.scale + other.scale).is_finite()
            && !self.exceeds(other, tolerance)
            && !other.exceeds(self, tolerance)
    }
}

impl Add for Estimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, scale: self.scale + other.scale }
    }
}

impl Mul<f64> for Estimate {
    type Output = Self;

    fn mul(self, weight: f64) -> Self {
        Self { value: self.value * weight, scale: self.scale * weight }
    }
}

impl Sum for Estimate {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}
