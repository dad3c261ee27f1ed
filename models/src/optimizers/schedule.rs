//! Learning-rate schedules.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

/// How the learning rate falls after its warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// It stays.
    Constant,
    /// In a straight line towards 0.
    Linear,
    /// Along half a cosine towards 0.
    Cosine,
}

impl Schedule {
    /// The fraction of the full rate at update number `update` of `total`, counted from 0.
    ///
    /// The first `warmup` updates rise in a straight line to 1.
    pub fn factor(self, update: u64, warmup: u64, total: u64) -> f64 {
        if update < warmup {
            return (update + 1) as f64 / warmup as f64;
        }
        let progress = ((update - warmup) as f64 / total.saturating_sub(warmup).max(1) as f64).min(1.0);
        match self {
            Self::Constant => 1.0,
            Self::Linear => 1.0 - progress,
            Self::Cosine => (1.0 + (PI * progress).cos()) / 2.0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_updates_of_warm_up_and_four_of_decay() {
        let cases = [
            (Schedule::Constant, [0.5, 1.0, 1.0, 1.0, 1.0, 1.0]),
            (Schedule::Linear, [0.5, 1.0, 1.0, 0.75, 0.5, 0.25]),
            (Schedule::Cosine, [0.5, 1.0, 1.0, 0.853553, 0.5, 0.146447]),
        ];
        for (schedule, expected) in cases {
            for (update, factor) in (0..).zip(expected) {
                assert!((schedule.factor(update, 2, 6) - factor).abs() < 1e-6, "{schedule:?} at {update}");
            }
        }
    }
}
