//! Trains RAM on images that your program makes, and stops by a callback once it is good enough.
//!
//! ```sh
//! cargo run --release --example own_dataset -- runs/bars
//! ```

use std::ops::ControlFlow;
use std::path::PathBuf;

use foveate::env::DataError;
use foveate::env::data::{LabelSpace, Sample};
use foveate::env::geometry::FrameShape;
use foveate::env::rng::KeyedRng;
use foveate::{Config, Dataset, DeviceChoice, LogRow, Run, Setup, Split};
use rand::RngExt;

const CONFIG: &str = r#"
task = "images"
env = { canvas = 24, colour = false, glimpses = 3 }
eval.every = 20
"#;
const SIDE: usize = 24;
const LENGTH: usize = 7;

/// A bar that lies or stands, anywhere in noise.
struct Bars;

impl Dataset for Bars {
    fn shape(&self) -> FrameShape {
        FrameShape { channels: 1, height: SIDE, width: SIDE }
    }

    fn labels(&self) -> LabelSpace {
        LabelSpace::Class(vec!["lying".into(), "standing".into()])
    }

    fn len(&self, split: Split) -> usize {
        if split == Split::Train { 10_000 } else { 500 }
    }

    fn get(&self, _: Split, index: usize, rng: &mut KeyedRng) -> Result<Sample, DataError> {
        let class = index % 2;
        let mut pixels = Vec::from_iter((0..SIDE * SIDE).map(|_| rng.random_range(0.0..0.2)));
        let [x, y] = [(); 2].map(|()| rng.random_range(0..SIDE - LENGTH));
        (0..LENGTH).for_each(|along| pixels[y * SIDE + x + along * [1, SIDE][class]] = 1.0);
        Ok(Sample::new(pixels, vec![class]))
    }
}

fn stop_when_good(row: &LogRow) -> ControlFlow<()> {
    let Some(error_rate) = row.validation else { return ControlFlow::Continue(()) };
    println!("update {}: {:.1}% wrong", row.update, 100.0 * error_rate);
    if error_rate < 0.03 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn main() -> anyhow::Result<()> {
    let folder = std::env::args_os().nth(1).map_or("runs/bars".into(), PathBuf::from);
    let setup = Setup::new(DeviceChoice::Auto)?.with_dataset(Bars).with_callback(stop_when_good);
    let result = Run::train(&folder, &Config::from_toml(CONFIG)?, 0, &setup)?;
    println!("{}", result.eval.table());
    anyhow::ensure!(result.eval.score < 0.1, "it has not learnt");
    Ok(())
}
