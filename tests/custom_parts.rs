//! A program's own data, encoder and callback, where they are wrong. The examples show them where they are right.

use std::ops::ControlFlow;
use std::sync::mpsc::channel;

use burn::module::Param;
use burn::prelude::*;
use foveate::{
    BBox, Classifier, ClipSource, Config, Dataset, DeviceChoice, Encoder, Frame, LogRow, PhotoSet, Run,
    Setup, Split, Tracker, Weights, is_bad_input,
};
use foveate_env::DataError;
use foveate_env::data::{LabelSpace, Sample};
use foveate_env::geometry::FrameShape;
use foveate_env::rng::KeyedRng;
use foveate_models::encoder::Features;
use foveate_models::ops::backend;

use crate::support::{TINY, Workdir, fixture};

/// Grey images, all with one label.
#[derive(Clone, Copy)]
struct Blank {
    values: usize,
    label: usize,
    test_images: usize,
}

const SOUND: Blank = Blank { values: 64, label: 1, test_images: 2 };

impl Dataset for Blank {
    fn shape(&self) -> FrameShape {
        FrameShape { channels: 1, height: 8, width: 8 }
    }

    fn labels(&self) -> LabelSpace {
        LabelSpace::Class(self.classes())
    }

    fn len(&self, split: Split) -> usize {
        if split == Split::Test { self.test_images } else { 4 }
    }

    fn get(&self, _: Split, _: usize, _: &mut KeyedRng) -> Result<Sample, DataError> {
        Ok(Sample::new(vec![0.5; self.values], vec![self.label]))
    }
}

impl PhotoSet for Blank {
    fn classes(&self) -> Vec<String> {
        vec!["a".into(), "b".into()]
    }

    fn labels(&self, split: Split) -> Vec<usize> {
        vec![self.label; self.len(split)]
    }

    fn image(&self, _: Split, _: usize) -> Result<Frame, DataError> {
        Frame::from_rgb8(8, 8, vec![128; 3 * self.values])
    }
}

impl ClipSource for Blank {
    fn boxes(&self, _: Split) -> Vec<Vec<Option<BBox>>> {
        vec![vec![None, BBox::new([2.0; 4])]]
    }

    fn frame(&self, split: Split, _: usize, index: usize) -> Result<Frame, DataError> {
        self.image(split, index)
    }
}

/// Every pixel at each stride, times a weight.
#[derive(Module, Debug)]
struct Subsampler {
    weight: Param<Tensor<4>>,
    first_stride: usize,
}

fn subsampler(weight: f32, first_stride: usize) -> Subsampler {
    Subsampler { weight: Param::from_tensor(Tensor::full([1; 4], weight, &backend::flex())), first_stride }
}

impl Encoder for Subsampler {
    fn channels(&self) -> [usize; 5] {
        [3; 5]
    }

    fn forward(&self, images: Tensor<4>) -> Features {
        Features::from_maps([0, 1, 2, 3, 4].map(|stage| {
            let stride = (self.first_stride << stage) as isize;
            images.clone().slice(s![.., .., ..;stride, ..;stride]) * self.weight.val()
        }))
    }

    fn multiply_adds(&self, height: usize, width: usize) -> usize {
        height * width
    }
}

fn cpu() -> Setup {
    Setup::new(DeviceChoice::Flex).unwrap()
}

fn config(line: &str) -> Config {
    let words = Vec::from_iter(line.split(' ').chain(["train.episodes=4", "train.batch=2"]));
    Config::load(words[0], &words[1..]).unwrap()
}

#[track_caller]
fn assert_refused<T>(result: anyhow::Result<T>, words: &str) {
    let error = result.err().expect("it is refused");
    assert!(is_bad_input(&error) && format!("{error:#}").contains(words), "{error:#}");
}

const IMAGES: &str = "images env.canvas=8 env.colour=false";
const PHOTOS: &str = "photos model.encoder=custom env.canvas=32 model.patch=32 env.glimpses=1";

#[test]
fn bad_data_are_refused_with_their_cause() {
    let train = |line, setup: Setup| Run::train(&Workdir::new().path("run"), &config(line), 0, &setup);
    assert!(train(IMAGES, cpu().with_dataset(SOUND)).is_ok());
    assert_refused(train("images", cpu().with_dataset(SOUND)), "`env.canvas` say [3, 48, 48]");
    assert_refused(train(IMAGES, cpu().with_dataset(Blank { values: 63, ..SOUND })), "has 63 values");
    assert_refused(train(IMAGES, cpu().with_dataset(Blank { label: 2, ..SOUND })), "the label [2]");
    assert_refused(train(IMAGES, cpu().with_dataset(Blank { test_images: 0, ..SOUND })), "split Test");
    assert_refused(train(PHOTOS, cpu().with_photos(Blank { label: 2, ..SOUND })), "the label 2");
    assert_refused(
        train("track-real train.init=builtin", cpu().with_clips(SOUND)),
        "needs a video with boxes",
    );
}

#[test]
fn an_encoder_must_have_its_shapes_and_the_weights_that_a_run_learnt_with() {
    let dir = Workdir::new();
    let run = dir.path("run");
    let with = |encoder| cpu().with_photos(SOUND).with_encoder(encoder);
    assert_refused(Run::train(&run, &config(PHOTOS), 0, &cpu().with_photos(SOUND)), "Setup::with_encoder");
    assert_refused(Run::train(&run, &config(PHOTOS), 0, &with(subsampler(1.0, 1))), "[1, 3, 33, 48]");
    let tuned = config(PHOTOS).with(&["model.tuned_stages=1"]).unwrap();
    assert_refused(Run::train(&run, &tuned, 0, &with(subsampler(1.0, 2))), "model.tuned_stages");

    Run::train(&run, &config(PHOTOS), 0, &with(subsampler(1.0, 2))).unwrap();
    assert!(Classifier::open(&run, Weights::Last, &with(subsampler(1.0, 2))).is_ok());
    assert_refused(Classifier::open(&run, Weights::Last, &with(subsampler(2.0, 2))), "SHA-256");
}

#[test]
fn a_video_tracker_sees_through_a_custom_encoder() {
    let dir = Workdir::new();
    let config = config("track-pretrained model.encoder=custom model.hidden_units=8 model.matching=4");
    let config = config.with(&[format!("env.videos={}", fixture("data/video").display())]).unwrap();
    let setup = cpu().with_encoder(subsampler(1.0, 2));
    Run::train(&dir.path("run"), &config, 0, &setup).unwrap();
    assert!(Tracker::open(&dir.path("run"), Weights::Last, &[], &setup).is_ok());
    assert_refused(Tracker::open(&dir.path("run"), Weights::Last, &[], &cpu()), "Setup::with_encoder");
}

#[test]
fn each_callback_gets_the_rows_of_the_log_up_to_the_first_break() {
    let dir = Workdir::new();
    let (sender, rows) = channel();
    let setup = cpu()
        .with_callback(|row: &LogRow| {
            row.validation.map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
        })
        .with_callback(move |row: &LogRow| {
            sender.send(serde_json::to_value(row).unwrap()).unwrap();
            ControlFlow::Continue(())
        });
    let result = Run::train(&dir.path("run"), &Config::from_toml(TINY).unwrap(), 0, &setup).unwrap();
    assert_eq!(result.updates, 10);
    assert_eq!(Vec::from_iter(rows.try_iter()), dir.lines("run/metrics.jsonl"));
    assert_eq!(dir.run("eval run")["score"], result.eval.score);
}
