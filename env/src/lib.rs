//! Environments, data sets and metrics for foveate. Nothing here depends on Burn.
//!
//! | Module | Holds |
//! |---|---|
//! | [`games`] | Environments that react to actions, vector environments and a replay buffer |
//! | [`camera`] | The game of steering a pan-tilt-zoom head, and the scripts that play it |
//! | [`clips`] | Synthetic video clips with ground-truth boxes, for trackers |
//! | [`data`] | Image data sets for classifiers, and readers of image and video files |
//! | [`framing`] | The path of a view that keeps objects framed |
//! | [`mdp`] | Finite MDPs, tabular methods and a bandit |
//! | [`metrics`] | Tracking metrics, and statistics over seeds |
//! | [`geometry`] | Points, boxes and frame shapes |
//! | [`rng`] | Random number generators keyed by seed and purpose |

pub mod camera;
pub mod clips;
pub mod data;
mod error;
mod format;
pub mod framing;
pub mod games;
pub mod geometry;
pub mod mdp;
pub mod metrics;
mod random;
pub mod rng;

pub use error::DataError;
pub use format::FORMAT;
