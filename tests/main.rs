//! The integration tests. They are one binary, since each binary links all of Burn.

mod benchmark;
mod camera;
mod catch;
mod checkpoints;
mod command_line;
mod config;
mod custom_optimizer;
mod custom_parts;
mod detect;
mod digits;
mod dqn;
mod dram;
mod encoder;
#[cfg(unix)]
mod ffmpeg;
mod follow;
mod formats;
mod images;
mod key_frames;
#[cfg(feature = "wgpu")]
mod launches;
mod leaks;
mod losses;
#[cfg(feature = "wgpu")]
mod mock_gpu;
mod module_optimizer;
mod muon;
mod online;
mod outputs;
#[allow(dead_code)]
#[path = "../examples/own_optimizer.rs"]
mod own_optimizer;
mod own_task;
mod photos;
mod ppo;
mod predict;
mod ram;
mod resume;
mod retina;
mod row_programs;
mod rules;
mod scenes;
mod score;
mod solve;
#[cfg(unix)]
mod stop;
mod studies;
mod support;
mod sweep;
mod tracker_net;
mod tracking;
mod video;
mod video_net;
mod video_policy;
#[cfg(feature = "wgpu")]
mod wgpu;
