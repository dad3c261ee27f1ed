//! Games, data sets and statistics for foveate. Nothing here depends on Burn.

pub mod arcade;
pub mod ball;
pub mod bandit;
pub mod boxes;
pub mod catch;
mod download;
mod error;
pub mod exploration;
pub mod folder;
pub mod forage;
pub mod game;
pub mod gym;
pub mod labelled;
pub mod mnist;
pub mod picture;
pub mod replay;
pub mod scenes;
pub mod scoring;
pub mod statistics;
pub mod stream;
pub mod svhn;
pub mod tabular;
mod warp;
pub mod world;

pub use error::DataError;
pub use warp::Augment;
