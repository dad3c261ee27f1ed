//! Classifies photographs that your program holds, through an encoder of your own.
//!
//! ```sh
//! cargo run --release --example own_encoder -- runs/spots
//! ```

use std::path::PathBuf;

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::relu;
use burn::tensor::module::conv2d;
use burn::tensor::ops::ConvOptions;
use foveate::env::DataError;
use foveate::env::rng::{Purpose, keyed_rng};
use foveate::models::encoder::Features;
use foveate::models::ops::{backend, upload};
use foveate::{Classifier, Config, DeviceChoice, Encoder, Frame, PhotoSet, Run, Setup, Split, Weights};
use rand::RngExt;

const CONFIG: &str = r#"
task = "photos"
env = { canvas = 64, glimpses = 2 }
model = { encoder = "custom", patch = 32 }
train.episodes = 3200
optimizer.lr = 0.01
"#;
const CHANNELS: [usize; 6] = [3, 8, 16, 16, 32, 32];
const SIDE: usize = 96;

/// Five convolutions that each halve the side. Yours would load trained weights.
#[derive(Module, Debug)]
struct RandomFilters {
    filters: Vec<Param<Tensor<4>>>,
}

impl RandomFilters {
    fn new() -> Self {
        let rng = &mut keyed_rng(0, Purpose::Weights, 0);
        let layer = |&[inputs, outputs]: &[usize; 2]| {
            let weights = (0..outputs * inputs * 9).map(|_| rng.random_range(-0.2..0.2)).collect();
            Param::from_tensor(upload(weights, [outputs, inputs, 3, 3], &backend::flex()))
        };
        Self { filters: CHANNELS.array_windows().map(layer).collect() }
    }
}

impl Encoder for RandomFilters {
    fn channels(&self) -> [usize; 5] {
        std::array::from_fn(|stage| CHANNELS[stage + 1])
    }

    fn forward(&self, mut map: Tensor<4>) -> Features {
        Features::from_maps(std::array::from_fn(|stage| {
            let halving = ConvOptions::new([2; 2], [1; 2], [1; 2], 1);
            map = relu(conv2d(map.clone(), self.filters[stage].val(), None, halving));
            map.clone()
        }))
    }

    fn multiply_adds(&self, height: usize, width: usize) -> usize {
        let cells = |stage: usize| height.div_ceil(2 << stage) * width.div_ceil(2 << stage);
        (0..5).map(|stage| cells(stage) * 9 * CHANNELS[stage] * CHANNELS[stage + 1]).sum()
    }
}

/// A red or a green spot, anywhere in grey noise.
struct Spots;

impl PhotoSet for Spots {
    fn classes(&self) -> Vec<String> {
        vec!["red".into(), "green".into()]
    }

    fn labels(&self, split: Split) -> Vec<usize> {
        (0..if split == Split::Train { 200 } else { 50 }).map(|index| index % 2).collect()
    }

    fn image(&self, split: Split, index: usize) -> Result<Frame, DataError> {
        let rng = &mut keyed_rng(0, split.purpose(), index as u64);
        let mut pixels = Vec::from_iter((0..SIDE * SIDE).flat_map(|_| [rng.random_range(60..120); 3]));
        let [x, y] = [(); 2].map(|()| rng.random_range(0..SIDE - 12));
        (0..12 * 12).for_each(|at| pixels[3 * ((y + at / 12) * SIDE + x + at % 12) + index % 2] = 255);
        Frame::from_rgb8(SIDE, SIDE, pixels)
    }
}

fn main() -> anyhow::Result<()> {
    let folder = std::env::args_os().nth(1).map_or("runs/spots".into(), PathBuf::from);
    let setup = Setup::new(DeviceChoice::Auto)?.with_photos(Spots).with_encoder(RandomFilters::new());
    println!("{}", Run::train(&folder, &Config::from_toml(CONFIG)?, 0, &setup)?.eval.table());

    let classifier = Classifier::open(&folder, Weights::Last, &setup)?;
    let results = classifier.classify(&[Spots.image(Split::Test, 0)?, Spots.image(Split::Test, 1)?])?;
    anyhow::ensure!(results.iter().map(|result| &result.label).eq(&Spots.classes()), "it has not learnt");
    Ok(())
}
