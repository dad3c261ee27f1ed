//! Trains the attention agent in a world of your own: a red firefly that circles among blue lamps.
//!
//! ```sh
//! cargo run --release --example own_world -- runs/firefly
//! ```
//!
//! Run it again with the same folder to resume.

use std::f32::consts::TAU;
use std::path::PathBuf;

use foveate::env::clips::{Clip, Frames, World};
use foveate::env::geometry::{FrameShape, Point};
use foveate::env::rng::KeyedRng;
use foveate::{Config, DeviceChoice, Run, Setup};
use rand::RngExt;

const SHAPE: FrameShape = FrameShape { channels: 3, height: 24, width: 32 };
const FRAMES: usize = 16;
const RED: usize = 0;
const BLUE: usize = 2;

const CONFIG: &str = r#"
task = "custom"
model.hidden_units = 64
train.episodes = 12000
eval.episodes = 500
"#;

struct Firefly;

impl World for Firefly {
    fn shape(&self) -> FrameShape {
        SHAPE
    }

    fn clip(&self, rng: &mut KeyedRng) -> Clip {
        let centre = [rng.random_range(10.0..22.0), 12.0];
        let radius = rng.random_range(4.0..9.0);
        let phase = rng.random_range(0.0..TAU);
        let speed = rng.random_range(-0.3..0.3);
        let lamps: [Point; 4] = [(); 4].map(|()| [rng.random_range(0.0..31.0), rng.random_range(0.0..23.0)]);

        let angles = (0..FRAMES).map(|t| phase + speed * t as f32);
        let path: Vec<Point> =
            angles.map(|a| [centre[0] + radius * a.cos(), centre[1] + radius * a.sin()]).collect();
        let mut pixels = vec![0.0; FRAMES * SHAPE.values()];
        for (frame, &firefly) in pixels.chunks_mut(SHAPE.values()).zip(&path) {
            for (channel, [x, y]) in lamps.map(|lamp| (BLUE, lamp)).into_iter().chain([(RED, firefly)]) {
                frame[(channel * SHAPE.height + y as usize) * SHAPE.width + x as usize] = 1.0;
            }
        }
        Clip { path, frames: Frames::Pixels(pixels) }
    }
}

fn main() -> anyhow::Result<()> {
    let folder = std::env::args_os().nth(1).map_or("runs/firefly".into(), PathBuf::from);
    let setup = Setup::new(DeviceChoice::Auto)?.with_world(Firefly);
    let result = if folder.join("run.json").exists() {
        Run::open(&folder)?.resume(&[], &setup)?
    } else {
        Run::train(&folder, &Config::from_toml(CONFIG)?, 0, &setup)?
    };
    println!("{}\nReport: {}", result.eval.table(), folder.join("report.html").display());
    Ok(())
}
