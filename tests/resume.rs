use std::time::Duration;

use rand::RngExt;

use crate::digits::desk_with_bars;
use crate::support::{Workdir, assert_exit, rng, signal, until};

#[track_caller]
pub fn assert_same_run(dir: &Workdir, a: &str, b: &str) {
    assert!(dir.weights(a) == dir.weights(b), "the weights of {a} and {b} differ");
    assert_eq!(dir.text(&format!("{a}/metrics.jsonl")), dir.text(&format!("{b}/metrics.jsonl")));
}

#[test]
fn twenty_kills_change_nothing() {
    let dir = Workdir::new();
    let mut rng = rng(7);
    let train =
        "train tiny.toml --set train.method=pool --set train.episodes=8000 --set checkpoint.every=3 --out";
    dir.run(&format!("{train} unbroken"));
    let length =
        |run: &str| std::fs::metadata(dir.path(&format!("{run}/metrics.jsonl"))).map_or(0, |file| file.len());

    for kill in 0..20 {
        let mut child =
            dir.start(&if kill == 0 { format!("{train} killed") } else { "resume killed".to_owned() });
        // Each life gets further than the last. A checkpoint every third update puts many kills inside a write.
        until(|| length("killed") > kill * length("unbroken") / 30);
        std::thread::sleep(Duration::from_micros(rng.random_range(0..10_000)));
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success(), "the run ended before kill {kill}");
    }
    dir.run("resume killed");
    assert_same_run(&dir, "killed", "unbroken");
    assert_eq!(dir.weights("killed --best"), dir.weights("unbroken --best"));
    assert_eq!(dir.read(&dir.events("killed")).len(), dir.read(&dir.events("unbroken")).len());
}

#[test]
fn an_extended_run_equals_a_longer_one() {
    let dir = desk_with_bars();
    let configs = [
        "tiny.toml --device ndarray",
        "tiny.toml --set optimizer.builtin=true",
        "tiny.toml --set optimizer.rule=nesterov --set train.method=reinforce --set train.discount=0.5",
        "bars.toml --data data --set env.shift=2 --set train.batch=4 --set eval.every=10 --set train.std_decay=1",
        "catch-ram --set train.batch=4 --set eval.every=10 --set eval.episodes=5 --set eval.validation=5 --set train.std_decay=1",
    ];
    for (index, config) in configs.into_iter().enumerate() {
        let train = format!("train {config} --set optimizer.schedule=constant");
        dir.run(&format!("{train} --set train.episodes=200 --out long{index}"));
        dir.run(&format!("{train} --set train.episodes=80 --out short{index}"));
        let device = if index == 0 { "ndarray" } else { "flex" };
        assert_eq!(
            dir.run(&format!("resume short{index} --set train.episodes=200 --device {device}"))["updates"],
            50
        );
        assert_same_run(&dir, &format!("short{index}"), &format!("long{index}"));
    }
    dir.fails("resume short1 --set train.episodes=8", 2, &["train.episodes", "50 updates"]);
}

#[test]
fn a_run_without_a_checkpoint_starts_again() {
    let dir = Workdir::new();
    dir.run("train tiny.toml --out a");
    dir.run("train tiny.toml --out b");
    std::fs::remove_dir_all(dir.path("b/checkpoint")).unwrap();
    dir.fails("resume b", 2, &["finished run", "result.json"]);
    std::fs::remove_file(dir.path("b/result.json")).unwrap();
    dir.run("resume b");
    assert_same_run(&dir, "a", "b");
}

#[test]
fn signals_save_and_a_second_process_is_turned_away() {
    for name in ["INT", "TERM"] {
        let dir = Workdir::new();
        let child = dir.start("train tiny.toml --out run --set train.episodes=1e9 --set checkpoint.every=1e9 --set eval.every=1e9");
        until(|| dir.path("run/metrics.jsonl").exists());
        let second = dir.command("resume run").output().unwrap();
        signal(&child, name);
        assert_exit(&child.wait_with_output().unwrap(), 1, &["stopped and saved"]);
        assert_exit(&second, 2, &["in use"]);
        assert_eq!(dir.run("eval run")["episodes"], 10);
    }
}

#[test]
fn only_the_seed_changes_the_weights() {
    let dir = Workdir::new();
    let weights = |run: &str, options: &str, threads: &str| {
        let mut command = dir.command(&format!("train tiny.toml --set train.batch=7 --out {run} {options}"));
        assert_exit(&command.env("RAYON_NUM_THREADS", threads).output().unwrap(), 0, &[]);
        dir.weights(run)
    };
    let usual = weights("usual", "", "1");
    assert_eq!(weights("threads", "", "3"), usual);
    assert_eq!(
        weights("watched", "--set eval.every=1 --set log.every=1 --set checkpoint.every=1", "1"),
        usual
    );
    assert_ne!(weights("other", "--seed 1", "1"), usual);
    assert_ne!(dir.run("eval other")["baselines"], dir.run("eval usual")["baselines"]);
}
