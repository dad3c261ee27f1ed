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
pub mod footage;
pub mod forage;
pub mod game;
pub mod gym;
pub mod labelled;
mod listing;
pub mod mnist;
mod motion;
pub mod picture;
pub mod pose;
pub mod replay;
pub mod scenes;
pub mod scoring;
pub mod statistics;
pub mod stream;
pub mod svhn;
pub mod tabular;
pub mod video;
mod warp;
pub mod world;

pub use error::DataError;
pub use warp::Augment;
