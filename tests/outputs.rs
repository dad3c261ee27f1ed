//! No command replaces its input, or writes into another run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::Workdir;
use crate::video::{FIRST, generated_video};

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entry = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => [(path.clone(), std::fs::read(path).unwrap())].into(),
    };
    folder.read_dir().unwrap().flat_map(|file| entry(file.unwrap().path())).collect()
}

#[track_caller]
fn assert_refused(dir: &Workdir, cases: &[(&str, &str)]) {
    let before = contents(&dir.path(""));
    for (line, cause) in cases {
        dir.fails(line, 2, &[cause]);
        assert!(contents(&dir.path("")) == before, "{line} changed a file");
    }
}

#[test]
fn no_name_of_an_input_is_an_output() {
    let dir = generated_video("seq/img", 3, 1);
    dir.write("boxes", "earlier work");
    std::fs::hard_link(dir.path("seq/img/f1.png"), dir.path("link")).unwrap();
    let track = |options: &str| format!("track builtin seq --box {FIRST} {options}");
    assert_refused(
        &dir,
        &[
            (&track("--out boxes --annotate seq/img/f%d.png"), "would be lost"),
            (&track("--out boxes --annotate seq/img/drawn%04d.png"), "would add frames"),
            (&track("--out new/../seq/img/f2.png"), "would be lost"),
            (&track("--out link"), "would be lost"),
            (&track("--out a.mp4 --annotate new/../a.mp4"), "cannot share"),
            (&track("--out seq/img --annotate a.mp4"), "is a folder"),
        ],
    );
}

#[test]
fn nothing_writes_into_another_run() {
    let dir = generated_video("frames", 2, 1);
    dir.run("train tiny.toml --out run");
    dir.run("train tiny.toml --out other");
    assert_refused(
        &dir,
        &[
            ("solve cliff --out run", "holds a run"),
            ("solve bandit --out new/../run", "holds a run"),
            ("race saddle --out run", "holds a run"),
            ("compare adam --on tiny.toml --out run", "holds a run"),
            ("sweep tiny.toml --out run", "holds a run"),
            ("train tiny.toml --out run/inner", "holds a run"),
            ("export other --out run/checkpoint/best.ckpt", "holds a run"),
            ("eval other --trace run/metrics.jsonl", "holds a run"),
            (&format!("track builtin frames --box {FIRST} --out run/result.json"), "holds a run"),
            ("export run --out run/report.html", "run's own"),
            ("eval run --trace new/../run/config.toml", "run's own"),
            ("export run --out q.ONNX", "writes safetensors"),
        ],
    );
    dir.run("export run --out run/weights.safetensors");
}

#[test]
fn a_sweep_may_grow_but_not_replace_another() {
    let dir = Workdir::new();
    let sweep = |options: &str| format!("sweep tiny.toml --out out {options}");
    dir.run(&sweep("--seeds 2 --grid train.batch=4"));
    assert_refused(
        &dir,
        &[
            (&sweep("--seeds 2 --grid optimizer.lr=0.1"), "leaves out"),
            (&sweep("--seeds 1 --grid train.batch=4"), "leaves out"),
            (&sweep("--seeds 2 --grid train.batch=2,4 --set optimizer.lr=0.1"), "another folder"),
            ("solve cliff --out out", "holds a sweep"),
            ("export out/train.batch=4/seed-0 --out out/sweep.json", "holds a sweep"),
        ],
    );
    assert_eq!(dir.run(&sweep("--seeds 2 --grid train.batch=2,4"))["rows"][1]["setting"], "train.batch=4");
}

#[test]
fn a_picture_of_someone_elses_is_replaced_only_by_force() {
    let dir = crate::video::generated_video("frames", 2, 1);
    dir.write("holiday.PNG", dir.read("frames/f0.png"));
    dir.fails("frame frames --out holiday.PNG", 2, &["holiday.PNG", "--force"]);
    assert_eq!(dir.read("holiday.PNG"), dir.read("frames/f0.png"));
    dir.run("frame frames --out holiday.PNG --force");
    dir.run("frame frames --out holiday.PNG");
}

#[test]
fn a_dash_is_stdout_and_a_name_promises_no_other_format() {
    let dir = crate::video::generated_video("frames", 2, 1);
    let track = "track builtin frames --box 31,41,24,32";
    dir.run(&format!("{track} --out boxes.txt"));
    assert_eq!(dir.command(&format!("{track} --out -")).output().unwrap().stdout, dir.read("boxes.txt"));
    dir.fails(&format!("{track} --out boxes.json"), 2, &["boxes.json", ".txt"]);
    dir.fails(&format!("{track} --out - --csv -"), 2, &["two outputs"]);
    dir.fails("export builtin --out -", 2, &["stdout"]);
    dir.fails("train tiny.toml --out -", 2, &["stdout"]);
    assert!(!dir.path("-").exists() && !dir.path("boxes.json").exists());

    dir.run("export pretrained --out weights.safetensors");
    assert!(safetensors::SafeTensors::deserialize(&dir.read("weights.safetensors")).is_ok());
}

#[test]
fn a_new_run_in_an_old_place_has_a_later_name_for_tensorboard() {
    let dir = Workdir::new();
    let [first, second] = [(); 2].map(|()| {
        std::fs::remove_dir_all(dir.path("run")).ok();
        dir.run("train tiny.toml --out run");
        dir.events("run")
    });
    assert!(first < second);
}
