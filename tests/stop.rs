//! A signal cuts long work short. Without that, each of these would run for hours.

use crate::resume::assert_same_run;
use crate::support::{Workdir, assert_exit, signal, until};

fn stop_once_there_is(dir: &Workdir, file: &str, line: &str) {
    let child = dir.start(line);
    until(|| dir.path(file).exists());
    signal(&child, "TERM");
    assert_exit(&child.wait_with_output().unwrap(), 1, &["stopped and saved", "foveate resume"]);
}

const SLOW: &str = "--set model.hidden_units=512 --set env.max_steps=2000 --set train.episodes=4";

#[test]
fn a_test_a_validation_and_a_full_batch_update_are_cut_short() {
    let dir = Workdir::new();
    for (run, file, options) in [
        ("test", "checkpoint/best.ckpt", format!("tiny.toml {SLOW} --set eval.episodes=1e6")),
        ("validation", "checkpoint/last.ckpt", format!("tiny.toml {SLOW} --set eval.validation=1e6")),
        ("gd", "metrics.jsonl", format!("tiny.toml {SLOW} --set optimizer.rule=gd --set train.examples=1e6")),
        (
            "catch",
            "checkpoint/last.ckpt",
            "catch-ram --set train.episodes=1 --set eval.validation=1e6".into(),
        ),
        (
            "dqn",
            "checkpoint/last.ckpt",
            "forage-dqn --set dqn.start=50 --set train.steps=99 --set eval.validation=1e6".into(),
        ),
    ] {
        stop_once_there_is(&dir, &format!("{run}/{file}"), &format!("train {options} --out {run}"));
    }
    assert_eq!(dir.run("resume test --set eval.episodes=1")["updates"], 1);
}

#[test]
fn a_stop_in_a_validation_or_a_full_batch_update_changes_nothing() {
    let dir = Workdir::new();
    // The first checkpoint comes just before a validation, and just before an update.
    let cases = [
        "--set eval.validation=10000 --set checkpoint.every=99",
        "--set optimizer.rule=gd --set train.examples=2000 --set train.episodes=6000 --set checkpoint.every=1",
    ];
    for (index, options) in cases.into_iter().enumerate() {
        let [unbroken, stopped] = ["unbroken", "stopped"].map(|name| format!("{name}{index}"));
        let train = format!("train tiny.toml {options} --out");
        dir.run(&format!("{train} {unbroken}"));
        stop_once_there_is(&dir, &format!("{stopped}/checkpoint/last.ckpt"), &format!("{train} {stopped}"));
        dir.run(&format!("resume {stopped}"));
        assert_same_run(&dir, &stopped, &unbroken);
    }
}
