//! Classifying images: from glimpses (Mnih et al. 2014; Ba et al. 2014), or from all their pixels.

mod batch;
mod calibration;
#[cfg(feature = "wgpu")]
mod device_collage;
mod evaluator;
mod guide;
mod loader;
mod objective;
mod scores;
mod spec;
mod targets;
mod task;
mod training_batch;
mod video;

pub(crate) use calibration::with_temperature;
pub(crate) use scores::{Answers, warn_of_baselines};
pub(crate) use spec::{ClassifierSpec, GazePolicy};
pub(crate) use task::build;
