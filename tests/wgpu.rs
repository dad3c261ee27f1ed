//! The GPU path. Run these one at a time, on any adapter: software Vulkan will do.

use std::sync::atomic::{AtomicUsize, Ordering};

use foveate::experiments::device::DeviceChoice;
use foveate::experiments::{Config, Run, Setup};
use foveate::models::ops::backend;

use crate::support::{TINY, Workdir, assert_exit, number, reply, until};
use crate::{module_optimizer, rules};

#[test]
#[ignore = "needs a wgpu adapter"]
fn losses_and_gradients_match_the_cpu() {
    assert_eq!(Workdir::new().run("check --device wgpu")["pass"], true);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn optimizers_match_clip_and_refuse() {
    let device = backend::adapters()[0].open();
    rules::assert_parity(30, &device);
    crate::muon::assert_muon_agrees_with_burn(&device);
    module_optimizer::assert_clipping_is_global(&device);
    module_optimizer::assert_bad_gradients_change_nothing(&device);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn an_update_takes_at_most_100_launches_at_any_length() {
    let dir = Workdir::new();
    for options in ["env.max_steps=4", "env.max_steps=78", "train.method=reinforce --set train.discount=0.5"]
    {
        let reply =
            dir.run(&format!("bench track:4 --device wgpu --set model.hidden_units=16 --set {options}"));
        assert!((10.0..=100.0).contains(&number(&reply["rows"][0]["launches"])), "{options}: {reply}");
    }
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
fn updates_read_nothing_back() {
    static MAPPINGS: Mappings = Mappings(AtomicUsize::new(0));
    log::set_logger(&MAPPINGS).unwrap();
    log::set_max_level(log::LevelFilter::Trace);
    let dir = Workdir::new();
    let setup = Setup::new(DeviceChoice::Wgpu(0)).unwrap();
    let quiet = Config::from_toml(TINY)
        .unwrap()
        .with(&["log.every=99", "eval.every=99", "checkpoint.every=99"])
        .unwrap();
    for method in ["distance", "reinforce"] {
        let [few, many] = [8, 88].map(|episodes| {
            let config = quiet
                .with(&[format!("train.method={method}"), format!("train.episodes={episodes}")])
                .unwrap();
            Run::train(&dir.path(&format!("{method}{episodes}")), &config, 0, &setup).unwrap();
            MAPPINGS.0.swap(0, Ordering::Relaxed)
        });
        assert!(few > 0 && few == many, "{method}: {few} read-backs with 2 updates, and {many} with 22");
    }
    log::set_max_level(log::LevelFilter::Off);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn a_gpu_run_matches_the_cpu_and_resumes_without_an_adapter() {
    let dir = Workdir::new();
    dir.run("train tiny.toml --device wgpu --out gpu");
    dir.run("train tiny.toml --out cpu");
    for run in ["gpu", "cpu"] {
        let mut resume = dir.command(&format!("resume {run} --device auto --set train.episodes=160"));
        let output = resume.env("VK_DRIVER_FILES", "none").env("VK_ICD_FILENAMES", "none").output().unwrap();
        assert_eq!(reply(output, 0)["device"], "flex");
    }
    for (gpu, cpu) in dir.lines("gpu/metrics.jsonl").iter().zip(dir.lines("cpu/metrics.jsonl")) {
        assert!((number(&gpu["loss"]) - number(&cpu["loss"])).abs() < 2e-3, "{gpu} against {cpu}");
    }
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn a_network_too_large_for_shared_memory_runs_plain_and_says_so() {
    let line = "train tiny.toml --device wgpu --set model.patch=64 --set model.scales=4 --set env.max_steps=1 \
                --set train.episodes=1 --set train.batch=1 --set eval.validation=1 --set eval.episodes=1";
    assert_exit(
        &Workdir::new().command(line).output().unwrap(),
        0,
        &["plain tensor operations", "shared memory"],
    );
}

/// It loses the device for good, so it runs itself again in a process of its own.
#[test]
#[ignore = "needs a wgpu adapter"]
fn a_lost_device_is_one_error_that_names_the_last_checkpoint() {
    use burn::tensor::wgpu::WgpuBackend;
    use burn::tensor::{Device, DeviceKind};

    const CHILD: &str = "FOVEATE_TEST_LOSES_DEVICE";
    if std::env::var_os(CHILD).is_none() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--ignored", "wgpu::a_lost_device"]).env(CHILD, "1");
        return assert_exit(&child.output().unwrap(), 0, &[]);
    }
    let kind = if backend::adapters()[0].software { DeviceKind::Cpu } else { DeviceKind::DiscreteGpu(0) };
    let options = Device::wgpu_options().device_kind(kind).graphics_api(WgpuBackend::Vulkan);
    let (_, handles) = options.init_with_setup().unwrap();
    let dir = Workdir::new();
    let last = dir.path("run/checkpoint/last.ckpt");
    std::thread::spawn(move || {
        until(|| last.exists());
        handles.device.destroy();
    });
    let config = Config::from_toml(TINY).unwrap().with(&["train.episodes=1e9"]).unwrap();
    let error =
        Run::train(&dir.path("run"), &config, 0, &Setup::new(DeviceChoice::Wgpu(0)).unwrap()).unwrap_err();
    let message = format!("{error:#}");
    assert!(message.contains("the GPU failed") && message.contains("last.ckpt"), "{message}");
    assert_eq!(dir.run("eval run")["episodes"], 10);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn an_lstm_saturates_without_overflow() {
    use burn::prelude::Tensor;
    use foveate::models::nn::{CellKind, RnnState};

    let device = backend::adapters()[0].open();
    let mut layer = burn::nn::LinearConfig::new(2, 4).with_bias(false).init(&device);
    layer.weight = layer.weight.map(|weight| weight.ones_like());
    let state = RnnState { hidden: Tensor::zeros([1, 1], &device), cell: Tensor::full([1, 1], 1e4, &device) };
    let next = CellKind::Lstm.step(&layer, Tensor::full([1, 1], 1e4, &device), state);
    assert!((next.hidden.into_scalar::<f32>() - 1.0).abs() < 1e-6);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn encoders_match_the_cpu() {
    crate::encoder::assert_encoders_match(&backend::adapters()[0].open());
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn the_agent_for_photographs_follows_the_cpus_losses() {
    let dir = crate::photos::desk_with_marks(3);
    let short =
        "--set train.episodes=4 --set train.batch=2 --set model.tuned_stages=1 --set optimizer.rule=sgd";
    let [cpu, gpu] = ["cpu", "wgpu"].map(|device| {
        dir.run(&format!("train own.toml {short} --device {device} --out {device}"));
        let rows = dir.lines(&format!("{device}/metrics.jsonl"));
        Vec::from_iter(rows.iter().map(|row| crate::support::number(&row["loss"]) as f32))
    });
    crate::support::assert_close(&gpu, &cpu, 1e-3);
    assert_eq!(dir.run("predict wgpu marks --device wgpu")["predictions"].as_array().map(Vec::len), Some(6));
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn ppo_follows_the_cpus_losses() {
    let dir = Workdir::new();
    dir.write("ppo.toml", crate::ppo::SMALL);
    let short = "--set train.steps=18 --set ppo.rollout=3 --set env.max_steps=4 --set log.every=1 --set eval.episodes=1";
    for kind in ["ram", "conv"] {
        let [cpu, gpu] = ["cpu", "wgpu"].map(|device| {
            dir.run(&format!(
                "train ppo.toml {short} --set model.kind={kind} --device {device} --out {kind}{device}"
            ));
            Vec::from_iter(
                dir.lines(&format!("{kind}{device}/metrics.jsonl"))
                    .iter()
                    .map(|row| number(&row["loss"]) as f32),
            )
        });
        crate::support::assert_close(&gpu, &cpu, 1e-3);
    }
}
