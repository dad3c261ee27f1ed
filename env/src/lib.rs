//! Games, data sets and statistics for foveate. Nothing here depends on Burn.

pub mod ball;
pub mod catch;
mod download;
mod error;
pub mod folder;
pub mod labelled;
pub mod mnist;
pub mod picture;
pub mod scenes;
pub mod scoring;
pub mod statistics;
pub mod stream;
pub mod svhn;
mod warp;
pub mod world;

pub use error::DataError;
pub use warp::Augment;
