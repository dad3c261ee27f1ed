//! The public paths of earlier releases. Nothing else in the workspace uses them.

#![allow(missing_docs)]

pub use crate::studies::{bench, check, compare, optimize, race, reproduce, score, solve, sweep};

pub mod tracker {
    pub use crate::inference::{BUILTIN, Detection, TrackOptions, Tracked, Tracker};
}
