//! Training loops, run folders and reports for foveate.
//!
//! Load a [`Config`], open a [`Setup`], and start a [`Run`]. To train on a world of your own,
//! implement [`foveate_env::clips::World`] and pass it to [`Setup::with_world`].

pub mod config;
pub mod dataset;
mod detector;
pub mod device;
mod error;
mod exported;
mod files;
pub mod inference;
mod keys;
pub mod label;
mod outputs;
mod pretrained;
mod report;
mod run;
pub mod studies;
mod tasks;
mod tensors;
mod tracker;
mod train;
mod view;
mod work;

pub use config::Config;
pub use error::is_bad_input;
pub use files::unused_name;
pub use inference::Prediction;
pub use outputs::is_stdout;
pub use pretrained::{EncoderOptions, PretrainedEncoder};
pub use report::{Table, terminal_text};
pub use run::{Run, RunResult, Weights, export};
pub use train::{
    BatchContext, Callback, ClassReport, DetectionError, DetectionReport, DetectionScores, Evaluation,
    HeldOut, LogRow, Metric, MissRatePoint, Mistake, PricePoint, Progress, Setup, Task,
};
