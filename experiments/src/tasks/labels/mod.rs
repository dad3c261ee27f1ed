//! What all classifiers share: the calibration of their probabilities, and their scores.

mod calibration;
mod scores;

pub(crate) use calibration::{Slots, calibrate, with_temperature};
pub(crate) use scores::{Answers, warn_of_baselines};
