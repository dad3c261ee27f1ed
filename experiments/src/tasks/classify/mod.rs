//! Classifying images: from glimpses (Mnih et al. 2014; Ba et al. 2014), or from all their pixels.

mod batch;
mod calibration;
mod evaluator;
mod guide;
mod objective;
mod scores;
mod spec;
mod targets;
mod task;
mod video;

pub(crate) use calibration::with_temperature;
pub(crate) use scores::{Answers, warn_of_baselines};
pub(crate) use spec::{ClassifierSpec, GazePolicy};
pub(crate) use task::build;
