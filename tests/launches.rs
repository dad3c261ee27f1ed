//! Budgets of launches and read-backs on a GPU. Run these one at a time, on any adapter: software Vulkan will do.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use cubecl::dry_run::DryRun;
use cubecl::logging::{LaunchObservation, LaunchObserver};
use foveate::{DeviceChoice, Frame, Setup, Tracker, Weights};
use foveate_env::geometry::BBox;
use foveate_experiments::inference::BUILTIN;
use foveate_experiments::studies::bench;
use foveate_experiments::{Config, Run};
use foveate_models::ops::backend::{adapters, count_launches, count_read_backs};
use rand::RngExt;

use crate::support::{TINY, Workdir, fixture, rng};

/// Burn's kernels in which one thread walks a whole batch, at least in a backward pass.
const SERIAL_KERNELS: [&str; 3] = ["select_assign", "conv", "matmul"];

#[derive(Default)]
struct KernelNames(Mutex<BTreeSet<&'static str>>);

impl LaunchObserver for KernelNames {
    fn launched(&self, kernel: &'static str) {
        self.0.lock().unwrap().insert(kernel);
    }
}

/// Kernels are only compiled and counted, so full sizes are cheap.
#[track_caller]
fn assert_within(job: &str, overrides: &[String], [launches, not_replayed, read_backs]: [usize; 3]) {
    let setup = Setup::new(DeviceChoice::Wgpu(0)).unwrap().with_data(Some(fixture("data")));
    let _dry_run = DryRun::new();
    let overrides = [overrides, &["eval.episodes=1".into(), "eval.validation=1".into()]].concat();
    let names = Arc::new(KernelNames::default());
    let _observation = LaunchObservation::new(names.clone());
    let timing = bench::measure(job.parse().unwrap(), &overrides, &setup).unwrap();
    let names = names.0.lock().unwrap().clone();
    let (ours, burns): (Vec<&str>, Vec<&str>) = names.iter().partition(|name| name.starts_with("foveate"));
    assert!(!ours.is_empty());
    assert!(
        !burns.iter().any(|name| SERIAL_KERNELS.iter().any(|part| name.contains(part))),
        "{job}: {burns:?}"
    );
    assert!((10..=launches).contains(&timing.launches.unwrap()), "{timing:?}");
    assert!(timing.launches.unwrap() - timing.replayed.unwrap() <= not_replayed, "{timing:?}");
    assert!(timing.read_backs.unwrap() <= read_backs, "{timing:?}");
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn updates_keep_their_budgets() {
    for (job, budget) in [
        ("track", [20, 20, 0]),
        ("digits:128", [42, 6, 0]),
        ("dqn:32", [35, 5, 0]),
        ("track-digit", [1000, 1000, 0]),
        ("track-video", [600, 600, 0]),
        // Muon's step is not replayed.
        ("mnist-pairs", [450, 150, 0]),
        ("svhn", [470, 200, 0]),
        ("catch-ram", [250, 6, 23]),
        // Its share of a rollout of 64 steps is 5⅓ steps, each with and without the fovea.
        ("ppo-retina", [130, 8, 11]),
    ] {
        assert_within(job, &[], budget);
    }
    let squares = ["model.kind=ram", "ppo.rollout=32", "train.batch=256"].map(String::from);
    assert_within("ppo-retina", &squares, [85, 8, 3]);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn episodes_take_no_more_launches_when_they_are_longer() {
    for steps in [4, 78] {
        assert_within("track:4", &[format!("env.max_steps={steps}")], [20, 20, 0]);
    }
}

#[test]
#[ignore = "needs a wgpu adapter and the model hub"]
fn pretrained_encoders_keep_their_budgets() {
    assert_within("encoder:2", &[], [70, 1, 0]);
    // Two passes of the encoder, and one read-back to choose the glimpses.
    let folder = format!("env.folder={}", fixture("data/images").display());
    assert_within("photos", std::slice::from_ref(&folder), [300, 45, 1]);
    assert_within("photos:2", &[folder, "model.tuned_stages=1".into()], [1200, 1200, 1]);
    // Two passes of the encoder, one read-back to find the false alarms, and Muon's step.
    let dir = crate::detect::desk_with_boxes(6);
    assert_within("detect", &[format!("env.folder={}", dir.path("marks").display())], [330, 150, 1]);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn a_video_frame_takes_at_most_80_launches_and_one_read_back() {
    const FRAMES: usize = 5;
    let block = |at: usize| at / 200 / 8 * 25 + at % 200 / 8;
    let pixels = (0..200 * 200).flat_map(|at| rng(block(at) as u64).random::<[u8; 3]>());
    let frame = Frame::from_rgb8(200, 200, pixels.collect()).unwrap();
    let [cpu, gpu] = [DeviceChoice::Flex, DeviceChoice::Wgpu(0)].map(|device| {
        let setup = Setup::new(device).unwrap();
        // Where pixels are free, the network sees every frame.
        let free = ["tracker.pixel_price=0".to_owned()];
        let mut tracker = Tracker::open(BUILTIN.as_ref(), Weights::Best, &free, &setup).unwrap().start();
        tracker.add(&frame, BBox::new([80.0, 72.0, 48.0, 40.0]).unwrap()).unwrap();
        // The filters are fitted again once in so many frames.
        let track = || Vec::from_iter((0..FRAMES).map(|_| tracker.update(&frame).unwrap()[0].bbox));
        count_launches(&adapters()[0].open(), || count_read_backs(track))
    });
    let ((boxes, read_backs), launches) = gpu;
    assert!(
        boxes.iter().zip(cpu.0.0).all(|(gpu, cpu)| gpu
            .values()
            .iter()
            .zip(cpu.values())
            .all(|(a, b)| (a - b).abs() < 0.5)),
        "{boxes:?}"
    );
    assert_eq!(read_backs, FRAMES);
    assert!((50 * FRAMES..=80 * FRAMES).contains(&launches.unwrap()), "{launches:?}");
}

/// Counts read-backs by wgpu's own log, since each must map a buffer.
struct Mappings(AtomicUsize);

impl log::Log for Mappings {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if record.target().starts_with("wgpu") && record.args().to_string().starts_with("Buffer::map_async") {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn flush(&self) {}
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn wgpu_agrees_with_our_count_of_read_backs() {
    static MAPPINGS: Mappings = Mappings(AtomicUsize::new(0));
    log::set_logger(&MAPPINGS).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    let dir = Workdir::new();
    let setup = Setup::new(DeviceChoice::Wgpu(0)).unwrap();
    let tracker = Config::from_toml(TINY).unwrap();
    let catch =
        Config::load("catch-ram", &["train.batch=4", "eval.episodes=1", "eval.validation=1"]).unwrap();
    let cases = [(tracker.with(&["train.method=reinforce"]).unwrap(), 0), (tracker, 0), (catch, 23)];
    for (case, (config, per_update)) in cases.into_iter().enumerate() {
        let [few, many] = [8, 20].map(|episodes| {
            let quiet = config.with(&["log.every=99", "eval.every=99", "checkpoint.every=99"]).unwrap();
            let config = quiet.with(&[format!("train.episodes={episodes}")]).unwrap();
            let train = || Run::train(&dir.path(&format!("{case}-{episodes}")), &config, 0, &setup).unwrap();
            [count_read_backs(train).1, MAPPINGS.0.swap(0, Ordering::Relaxed)]
        });
        assert!(few[1] > 0);
        assert_eq!([many[0] - few[0], many[1] - few[1]], [3 * per_update; 2], "case {case}");
    }
    log::set_max_level(log::LevelFilter::Off);
}
