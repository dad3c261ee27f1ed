//! What only a discrete card shows. Run these through `scripts/mock_gpu.sh`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Workdir, assert_exit, fixture, number, reply};

#[test]
#[ignore = "needs the mock GPU"]
fn a_card_that_refuses_ray_tracing_opens() {
    let dir = Workdir::new();
    let mut train = dir.command("train tiny.toml --device wgpu");
    assert_eq!(reply(train.env("REFUSE_RAYS", "1").output().unwrap(), 0)["device"], "wgpu:0");
}

#[test]
#[ignore = "needs the mock GPU"]
fn check_passes_under_a_real_cards_limits() {
    let dir = Workdir::new();
    let limits = [("SHARED", "49152"), ("ALIGN", "256"), ("BINDINGS", "29")];
    assert_eq!(reply(dir.command("check --device wgpu").envs(limits).output().unwrap(), 0)["pass"], true);
}

#[test]
#[ignore = "needs the mock GPU"]
fn auto_takes_the_card_only_for_a_long_job() {
    let dir = Workdir::new();
    let mut track = dir.command("track builtin --device auto --out boxes.txt");
    assert_exit(&track.arg(fixture("data/video")).output().unwrap(), 0, &["using the CPU"]);

    let large =
        "train track --device auto --set train.batch=256 --set eval.episodes=1 --set eval.validation=1";
    assert_eq!(dir.run(&format!("{large} --set train.episodes=256"))["device"], "flex");
    let mut long = dir.command(&format!("{large} --set train.episodes=1e9"));
    let mut child = long.env("SKIP_KERNELS", "1").stderr(Stdio::piped()).spawn().unwrap();
    let log = BufReader::new(child.stderr.take().unwrap());
    let choice = log.lines().map(Result::unwrap).find(|line| line.contains("using"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(choice.as_ref().is_some_and(|line| line.contains("wgpu:0")), "{choice:?}");
}

#[test]
#[ignore = "needs the mock GPU"]
fn jobs_keep_their_budgets_of_pipelines_and_submissions() {
    let dir = Workdir::new();
    for (job, max_pipelines, max_submissions) in [
        ("track:128", 25.0, 3.0),
        ("digits:128", 45.0, 3.0),
        ("dqn:32", 40.0, 3.0),
        ("ppo-retina", 50.0, 25.0),
        ("video:1", 55.0, 4.0),
    ] {
        let output =
            dir.command(&format!("bench --device wgpu {job}")).env("SKIP_KERNELS", "1").output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        let counts = log.rsplit("mock GPU:").next().unwrap().split(' ').filter_map(|word| word.parse().ok());
        let [pipelines, submissions, launches]: [f64; 3] = Vec::from_iter(counts).try_into().unwrap();
        let updates = launches / number(&reply(output, 0)["rows"][0]["launches"]);
        assert!(pipelines <= max_pipelines && submissions / updates <= max_submissions, "{job}: {log}");
    }
}
