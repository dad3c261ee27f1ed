//! The GPU path. Run these one at a time, on any adapter: software Vulkan will do.

use foveate_experiments::device::DeviceChoice;
use foveate_experiments::{Config, Run, Setup};
use foveate_models::ops::{ByteRows, backend, upload, values};

use crate::support::{TINY, Workdir, assert_close, assert_exit, fixture, number, reply, until};
use crate::{module_optimizer, rules};

#[test]
#[ignore = "needs a wgpu adapter"]
fn losses_and_gradients_match_the_cpu() {
    assert_eq!(Workdir::new().run("check --device wgpu")["pass"], true);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn row_programs_match_cases_worked_by_hand() {
    crate::row_programs::assert_hand_worked_cases(&backend::adapters()[0].open());
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn a_task_of_ones_own_learns_and_resumes_exactly() {
    crate::own_task::assert_it_learns_and_resumes_exactly(DeviceChoice::Wgpu(0));
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn rows_of_bytes_stay_on_the_device() {
    let device = backend::adapters()[0].open();
    let mut rows = ByteRows::new(3, 5, &device).unwrap();
    rows.write(0, [&[1, 2, 3, 4, 5][..], &[0; 5], &[255, 0, 9, 8, 7]]);
    let before = rows.select(upload(vec![1.0], [1], &device), 1.0);
    rows.write(1, [&[10, 20, 30, 40, 50][..]]);
    assert_eq!(values(before), [0.0; 5]);
    let expected =
        [[510.0, 0.0, 18.0, 16.0, 14.0], [20.0, 40.0, 60.0, 80.0, 100.0], [2.0, 4.0, 6.0, 8.0, 10.0]];
    assert_eq!(values(rows.select(upload(vec![2.0, 1.0, 0.0], [3], &device), 2.0)), expected.as_flattened());
    assert!(ByteRows::new(1 << 30, 5, &device).is_none());
    assert!(ByteRows::new(3, 5, &backend::flex()).is_none());
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn a_replay_that_has_wrapped_around_resumes_on_the_device() {
    let dir = Workdir::new();
    let options = "--set train.batch=5 --set dqn.start=12 --set dqn.every=4 --set dqn.replay=21 --set env.stack=2 \
                   --set dqn.explore_to=1 --set optimizer.schedule=constant --set log.every=1 \
                   --set eval.episodes=1 --set eval.validation=1";
    let [cpu, gpu] = ["cpu", "wgpu"].map(|device| {
        let train =
            format!("train catch-dqn {options} --set train.steps=48 --device {device} --out {device}");
        let output = dir.command(&train).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert_eq!(log.contains("the GPU keeps a copy"), device == "wgpu", "{log}");
        dir.run(&format!("resume {device} --set train.steps=80 --device {device}"));
        let rows = dir.lines(&format!("{device}/metrics.jsonl"));
        Vec::from_iter(rows.iter().map(|row| number(&row["loss"]) as f32))
    });
    assert_eq!(cpu.len(), 17);
    assert_close(&gpu, &cpu, 1e-5);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn optimizers_match_clip_and_refuse() {
    let device = backend::adapters()[0].open();
    rules::assert_parity(30, &device);
    rules::assert_rules_agree_with_peers(DeviceChoice::Wgpu(0));
    crate::custom_optimizer::assert_lamb_agrees_with_burn(&device);
    crate::muon::assert_muon_agrees_with_burn(&device);
    module_optimizer::assert_clipping_is_global(&device);
    module_optimizer::assert_bad_gradients_change_nothing(&device);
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
    const CHILD: &str = "FOVEATE_TEST_LOSES_DEVICE";
    if std::env::var_os(CHILD).is_none() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--ignored", "wgpu::a_lost_device"]).env(CHILD, "1");
        return assert_exit(&child.output().unwrap(), 0, &[]);
    }
    let (_, handles) = backend::adapters()[0].try_open_with_setup().unwrap();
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
    use foveate_models::nn::{CellKind, RnnState};

    let device = backend::adapters()[0].open();
    let mut layer = burn::nn::LinearConfig::new(2, 4).init(&device);
    layer.weight = layer.weight.map(|weight| weight.ones_like());
    let state = RnnState { hidden: Tensor::zeros([1, 1], &device), cell: Tensor::full([1, 1], 1e4, &device) };
    let next = CellKind::Lstm.step(&layer, [Tensor::full([1, 1], 1e4, &device)], state);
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
        Vec::from_iter(rows.iter().map(|row| number(&row["loss"]) as f32))
    });
    assert_close(&gpu, &cpu, 1e-3);
    assert_eq!(dir.run("predict wgpu marks --device wgpu")["predictions"].as_array().map(Vec::len), Some(6));
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn the_detector_follows_the_cpus_losses() {
    let dir = crate::detect::desk_with_boxes(6);
    assert_follows_the_cpu(
        &dir,
        "own.toml",
        "train.episodes=24 train.batch=2 env.glimpses=2 optimizer.rule=adamw optimizer.lr=1e-3",
    );
    let [cpu, gpu] = ["cpu", "wgpu"].map(|device| {
        let reply = dir.run(&format!("detect cpu marks/0.png --min-score 0 --device {device}"));
        let best = &reply["detections"][0];
        [&best["score"], &best["box"][0], &best["box"][3]].map(|value| number(value) as f32)
    });
    assert_close(&gpu, &cpu, 0.02);
}

/// Trains on both devices, with a row of metrics for each update. From the ninth on, a GPU replays them.
#[track_caller]
fn assert_follows_the_cpu(dir: &Workdir, config: &str, changes: &str) {
    let changes = format!("{changes} log.every=1 eval.episodes=1 eval.validation=1");
    let options = String::from_iter(changes.split_whitespace().map(|change| format!(" --set {change}")));
    let [cpu, gpu] = ["cpu", "wgpu"].map(|device| {
        std::fs::remove_dir_all(dir.path(device)).ok();
        let mut command = dir.command(&format!("train {config}{options} --device {device} --out {device}"));
        reply(command.env("FOVEATE_DATA", fixture("data")).output().unwrap(), 0);
        let rows = dir.lines(&format!("{device}/metrics.jsonl"));
        Vec::from_iter(rows.iter().map(|row| number(&row["loss"]) as f32))
    });
    assert!(cpu.len() >= 2, "{config} makes one update");
    assert_close(&gpu, &cpu, 1e-3 * cpu[0].abs().max(1.0));
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn games_follow_the_cpus_losses() {
    let dir = Workdir::new();
    dir.write("ppo.toml", crate::ppo::SMALL);
    for kind in ["ram", "memory", "conv"] {
        assert_follows_the_cpu(
            &dir,
            "ppo.toml",
            &format!("train.steps=72 ppo.rollout=3 env.max_steps=4 model.kind={kind}"),
        );
    }
    let dqn =
        "train.steps=80 train.batch=5 dqn.start=28 dqn.every=4 dqn.replay=64 env.stack=2 env.difference=2";
    assert_follows_the_cpu(&dir, "catch-dqn", dqn);
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn classifiers_follow_the_cpus_losses() {
    let dir = Workdir::new();
    for preset in ["mnist", "mnist-cluttered", "mnist-pairs", "svhn-real"] {
        assert_follows_the_cpu(
            &dir,
            preset,
            "train.episodes=33 optimizer.lr=1e-4 train.batch=3 model.hidden_units=20",
        );
    }
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn trackers_follow_the_cpus_losses() {
    let dir = Workdir::new();
    let short = "train.episodes=6 train.batch=2";
    assert_follows_the_cpu(&dir, "track-digit", &format!("{short} env.max_steps=2"));
    // With rectified features the filter's fit magnifies rounding, until two CPU backends differ too.
    let linear = "model.convolutions=[] model.patch=15 model.span=5 model.matching=3";
    assert_follows_the_cpu(&dir, "track-video", &format!("{short} {linear} env.max_steps=1"));
    std::fs::create_dir(dir.path("video")).unwrap();
    for file in fixture("data/video").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), dir.path("video").join(file.file_name())).unwrap();
    }
    let small = "model.patch=64 model.span=16 train.first_patch=0 model.convolutions=[[5,4,4],[17,3,2]] model.hidden_units=9";
    let changes = format!("{short} {small} env.videos=video env.max_steps=2 train.teacher=");
    assert_follows_the_cpu(&dir, "track-builtin", &changes);
}

/// A resumed run launches the updates that a straight one replays.
#[test]
#[ignore = "needs a wgpu adapter"]
fn replayed_updates_give_the_same_weights_as_launched_ones() {
    let dir = Workdir::new();
    let options = format!("--device wgpu --data {}", fixture("data").display());
    let small = "--set train.batch=3 --set model.hidden_units=20 --set optimizer.schedule=constant \
                 --set train.std_decay=1 --set eval.episodes=1 --set eval.validation=1";
    dir.run(&format!("train mnist {options} {small} --set train.episodes=42 --out straight"));
    dir.run(&format!("train mnist {options} {small} --set train.episodes=21 --out resumed"));
    dir.run(&format!("resume resumed {options} --set train.episodes=42"));
    assert_eq!(dir.weights("straight"), dir.weights("resumed"));
}

#[test]
#[ignore = "needs a wgpu adapter"]
fn kernels_come_from_the_disk_unless_their_files_are_damaged() {
    let dir = Workdir::new();
    let train = |run: &str| {
        let mut command = dir.command(&format!("train tiny.toml --device wgpu --out {run}"));
        reply(command.env("XDG_CACHE_HOME", dir.path("cache")).output().unwrap(), 0);
        dir.weights(run)
    };
    let cold = train("cold");
    let build = dir.path("cache/foveate/kernels").read_dir().unwrap().next().unwrap().unwrap().path();
    let files = Vec::from_iter(build.read_dir().unwrap().map(|file| file.unwrap().path()));
    let times = || Vec::from_iter(files.iter().map(|file| file.metadata().unwrap().modified().unwrap()));
    let written = times();
    assert!(files.len() > 3);
    assert_eq!((train("warm"), times()), (cold.clone(), written));

    let source = std::fs::read_to_string(&files[0]).unwrap();
    std::fs::write(&files[0], source.replace('+', "-")).unwrap();
    std::fs::write(&files[1], "").unwrap();
    assert_eq!(train("mended"), cold);
    assert!(std::fs::metadata(&files[1]).unwrap().len() > 0);
}
