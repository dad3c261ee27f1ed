//! foveate trains agents that choose where to look, on any GPU or on the CPU.
//!
//! ```no_run
//! use foveate::{Config, DeviceChoice, Run, Setup};
//!
//! let config = Config::load("track", &["env.motion=variable"])?;
//! let result = Run::train("runs/variable".as_ref(), &config, 0, &Setup::new(DeviceChoice::Auto)?)?;
//! println!("{}", result.eval.table());
//! # anyhow::Ok(())
//! ```

#[doc(hidden)]
pub mod cli;

pub use foveate_env as env;
pub use foveate_experiments as experiments;
pub use foveate_models as models;

pub use foveate_env::data::video::{ClipSource, Frame};
pub use foveate_env::data::{Dataset, PhotoSet, Split};
pub use foveate_env::games::{Action, ActionSpace, Env, EnvSpec, ObsDtype, StepType, TimeStep};
pub use foveate_env::geometry::BBox;
pub use foveate_experiments::device::DeviceChoice;
pub use foveate_experiments::inference::{
    Classification, Classifier, Controller, OnlineTracker, TrackId, TrackResult, Tracker,
};
pub use foveate_experiments::{
    Callback, Config, Evaluation, LogRow, Run, RunResult, Setup, Weights, is_bad_input,
};
pub use foveate_models::encoder::Encoder;
pub use foveate_models::optimizers::{CustomOptimizer, UpdateRule};
