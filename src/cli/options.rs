//! The arguments that many commands share.

use std::path::PathBuf;

use clap::Args;
use foveate_experiments::Weights;
use foveate_experiments::device::DeviceChoice;
use foveate_experiments::inference::TrackOptions;

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Print one JSON object on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// auto, wgpu, wgpu:N, cpu, ndarray or flex
    #[arg(long, global = true, default_value = "auto")]
    pub device: DeviceChoice,
    /// The folder that holds mnist/ and svhn/; without it, MNIST is downloaded once
    #[arg(long, global = true, env = "FOVEATE_DATA", value_name = "DIR")]
    pub data: Option<PathBuf>,
    /// Replace a video or a picture although foveate did not write it
    #[arg(long, global = true)]
    pub force: bool,
    /// What starts this program again.
    #[arg(skip)]
    pub program: PathBuf,
}

#[derive(Args)]
pub struct Overrides {
    /// Override one key of the config, such as train.batch=32; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
}

#[derive(Args)]
pub struct Saved {
    /// A run folder
    pub run: PathBuf,
    /// Use the weights with the best validation score, not the last ones
    #[arg(long)]
    best: bool,
}

impl Saved {
    pub fn weights(&self) -> Weights {
        if self.best { Weights::Best } else { Weights::Last }
    }
}

#[derive(Args)]
pub struct FirstBoxes {
    /// An object in the first frame, with pixels counted from 1; may be repeated [default: the sequence's true box]
    #[arg(long = "box", value_name = "X,Y,W,H", value_parser = TrackOptions::parse_box, allow_hyphen_values = true)]
    pub boxes: Vec<[f64; 4]>,
}

#[derive(Args)]
pub struct Frames {
    /// The number of the frame to begin with
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    start: u32,
    /// The number of the last frame
    #[arg(long, value_name = "N")]
    pub end: Option<usize>,
}

impl Frames {
    /// The frames before the first.
    pub fn skip(&self) -> usize {
        self.start as usize - 1
    }
}
