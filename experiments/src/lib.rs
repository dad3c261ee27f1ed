//! Training loops, run folders and reports for foveate.
//!
//! Load a [`Config`], open a [`Setup`], and start a [`Run`]. To train on a world of your own,
//! implement [`foveate_env::world::World`] and pass it to [`Setup::with_world`].

pub mod bench;
mod catch;
pub mod check;
mod classify;
pub mod compare;
pub mod config;
pub mod device;
mod dqn;
mod error;
mod evaluation;
mod experiment;
mod files;
mod gaze;
pub mod optimize;
mod order;
pub mod race;
mod report;
pub mod reproduce;
mod run;
pub mod score;
mod setup;
pub mod solve;
mod sprint;
pub mod sweep;
pub mod tracker;
mod tracking;
mod trainer;

pub use classify::predict::Prediction;
pub use config::Config;
pub use error::is_bad_input;
pub use evaluation::Evaluation;
pub use report::Table;
pub use run::{Outcome, Run, Weights};
pub use setup::Setup;
