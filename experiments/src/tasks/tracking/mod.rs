//! Tracking: one task for every scene, and for both networks that can learn it.

mod baselines;
mod loader;
mod model;
mod occlusion;
mod ram;
mod scores;
mod task;
mod track;
mod tracker_net;
mod video;

pub(crate) use loader::ClipLoader;
pub(crate) use model::{StepFn, StepOutput, TrackingModel};
pub(crate) use task::build;
pub(crate) use tracker_net::forward_frame;
