//! Games, data sets and statistics for foveate. Nothing here depends on Burn.

pub mod ball;
mod download;
pub mod mnist;
pub mod scenes;
pub mod scoring;
pub mod statistics;
pub mod stream;
pub mod world;
