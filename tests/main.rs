//! The integration tests. They are one binary, since each binary links all of Burn.

mod agent;
mod catch;
mod checkpoints;
mod command_line;
mod config;
mod digits;
mod dqn;
mod dram;
mod follower;
mod formats;
mod frozen;
mod images;
mod learner;
mod losses;
mod resume;
mod retina;
mod rules;
mod scenes;
mod score;
mod solve;
mod studies;
mod support;
mod sweep;
mod tracking;
mod video;
#[cfg(feature = "wgpu")]
mod wgpu;
