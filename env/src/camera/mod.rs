//! The camera as a game: keep an object framed by setting the speeds of pan, tilt and zoom.
//!
//! - **Observation:** [`Cues`] from a tracker's result. The motors differ between episodes, and are never told.
//! - **Actions:** three [`Speeds`].
//! - **Reward:** 1 while the object is in the middle half of the view, less its distance, a wrong zoom and the jerk.
//! - **Episode end:** is cut where the object's path ends.

mod cues;
mod game;
mod head;
mod observer;
mod scripts;
mod subjects;
#[cfg(test)]
mod tests;

pub use cues::{Cues, Sighting};
pub use game::{CameraConfig, CameraGame};
pub use head::{HOME_SIDE, Head, MotorRanges, RATE, Speeds};
pub use scripts::Script;
pub use subjects::Subjects;
