//! Fine-tunes the tracker `builtin` on clips that your program makes, and then tracks in one of them.
//!
//! ```sh
//! cargo run --release --example own_clips -- runs/chequers
//! ```

use std::path::PathBuf;

use foveate::env::DataError;
use foveate::{BBox, ClipSource, Config, DeviceChoice, Frame, Run, Setup, Split, Tracker, Weights};

const CONFIG: &str = r#"
base = "track-real"
train = { init = "builtin", episodes = 64 }
"#;
const SIDE: usize = 160;
const SIZE: usize = 24;
const FRAMES: usize = 30;

/// A chequered square that circles over a colour ramp.
struct Chequers;

fn corner(split: Split, clip: usize, index: usize) -> [usize; 2] {
    let angle = (10 * split as usize + clip) as f64 + 0.1 * index as f64;
    [angle.cos(), angle.sin()].map(|along| (68.0 + 50.0 * along) as usize)
}

impl ClipSource for Chequers {
    fn boxes(&self, split: Split) -> Vec<Vec<Option<BBox>>> {
        let bbox = |[x, y]: [usize; 2]| BBox::new([x, y, SIZE, SIZE].map(|value| value as f64));
        (0..3).map(|clip| (0..FRAMES).map(|index| bbox(corner(split, clip, index))).collect()).collect()
    }

    fn frame(&self, split: Split, clip: usize, index: usize) -> Result<Frame, DataError> {
        let [left, top] = corner(split, clip, index);
        let pixel = |at: usize| match [(at % SIDE).wrapping_sub(left), (at / SIDE).wrapping_sub(top)] {
            [x, y] if x < SIZE && y < SIZE => [255 * ((x / 6 + y / 6) % 2) as u8; 3],
            _ => [(at % SIDE) as u8, (at / SIDE) as u8, 90],
        };
        Frame::from_rgb8(SIDE, SIDE, (0..SIDE * SIDE).flat_map(pixel).collect())
    }
}

fn main() -> anyhow::Result<()> {
    let folder = std::env::args_os().nth(1).map_or("runs/chequers".into(), PathBuf::from);
    let setup = Setup::new(DeviceChoice::Auto)?.with_clips(Chequers);
    println!("{}", Run::train(&folder, &Config::from_toml(CONFIG)?, 0, &setup)?.eval.table());

    let truth = Vec::from_iter(Chequers.boxes(Split::Test).remove(0).into_iter().flatten());
    let mut tracker = Tracker::open(&folder, Weights::Last, &[], &setup)?.start();
    tracker.add(&Chequers.frame(Split::Test, 0, 0)?, truth[0])?;
    for (index, bbox) in truth.iter().enumerate().skip(1) {
        let [x, y, width, height] = tracker.update(&Chequers.frame(Split::Test, 0, index)?)?[0].bbox.values();
        anyhow::ensure!(
            bbox.contains([x + width / 2.0, y + height / 2.0]),
            "it lost the square in frame {index}"
        );
    }
    Ok(())
}
