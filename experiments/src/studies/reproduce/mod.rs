//! Published tables beside ours.

pub mod camera;
pub mod catch;
pub mod cost;
pub mod detection;
pub mod papers;
pub mod scenes;
pub mod tracking;
mod trials;
