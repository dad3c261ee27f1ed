use crate::support::{Workdir, assert_exit, number};

#[test]
fn training_leaves_a_whole_run_folder() {
    let dir = Workdir::new();
    let reply = dir.run("train tiny.toml --seed 3 --out <b>run");
    assert_eq!(
        (&reply["run"], &reply["device"], &reply["seed"]),
        (&"<b>run".into(), &"flex".into(), &3.into())
    );
    assert!(number(&reply["seconds"]) > 0.0);
    assert_eq!(dir.run("eval <b>run"), reply["eval"]);
    assert_ne!(dir.run("eval <b>run --seed 4"), reply["eval"]);
    let updates: Vec<f64> =
        dir.lines("<b>run/metrics.jsonl").iter().map(|row| number(&row["update"])).collect();
    assert_eq!(updates, [4.0, 8.0, 10.0, 12.0, 16.0, 20.0]);

    let report = dir.text("<b>run/report.html");
    let gif = dir.read("<b>run/episodes.gif");
    assert!(report.contains("&lt;b&gt;run") && !report.contains("<b>") && report.contains("<svg"));
    assert!(gif.starts_with(b"GIF89a"));
    std::fs::remove_file(dir.path("<b>run/episodes.gif")).unwrap();
    assert_eq!(dir.run("show <b>run")["files"].as_array().unwrap().len(), 2);
    assert_eq!(dir.read("<b>run/episodes.gif"), gif);

    dir.run("train <b>run/config.toml --seed 3 --out again");
    assert_eq!(dir.weights("again"), dir.weights("<b>run"));
}

#[test]
fn nothing_is_overwritten() {
    let dir = Workdir::new();
    assert_eq!(dir.run("train tiny.toml")["run"], "runs/tiny");
    assert_eq!(dir.run("train tiny.toml")["run"], "runs/tiny-2");
    dir.fails("train tiny.toml --out runs/tiny", 2, &["runs/tiny", "already holds a run"]);
    dir.write("mine/config.toml", "notes");
    dir.fails("train tiny.toml --out mine", 2, &["not empty"]);
    dir.fails("export runs/tiny --out runs/tiny/checkpoint/last.ckpt", 2, &["last.ckpt", "run's own"]);
    dir.fails("eval runs/tiny --trace runs/tiny/metrics.jsonl", 2, &["metrics.jsonl", "run's own"]);
    assert_eq!(dir.text("mine/config.toml"), "notes");
}

#[test]
fn mistakes_end_with_status_2() {
    let dir = Workdir::new();
    dir.fails("train trak", 2, &["trak", "`track`"]);
    dir.fails("train absent.toml", 2, &["absent.toml"]);
    dir.fails("train track --set train.epsiodes=5", 2, &["train.epsiodes", "train.episodes"]);
    dir.fails("train track --device tpu", 2, &["tpu"]);
    dir.fails("eval nowhere", 2, &["nowhere", "run.json"]);
    dir.fails("bench track:0", 2, &["train.batch"]);
    dir.fails("bench dqn:99999999", 2, &["4096"]);
    dir.fails("presets mnsit", 2, &["`mnist`"]);
    assert!(!dir.path("runs").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn without_an_adapter_auto_takes_the_cpu_and_wgpu_advises() {
    let dir = Workdir::new();
    let blind = |line| {
        dir.command(line).env("VK_DRIVER_FILES", "none").env("VK_ICD_FILENAMES", "none").output().unwrap()
    };
    assert_exit(&blind("bench track:2 --device auto"), 0, &["no GPU", "using the CPU"]);
    assert_exit(&blind("train tiny.toml --device wgpu"), 2, &["nstall", "--device cpu"]);
}

#[test]
fn lists_and_benchmarks_have_their_keys() {
    let dir = Workdir::new();
    assert_eq!(dir.run("presets")["presets"][0]["name"], "track");
    assert!(
        dir.run("devices")["devices"].as_array().unwrap().iter().any(|device| device["name"] == "ndarray")
    );
    let reply = dir.run("bench track:1 digits:2 dqn:1");
    for (row, workload) in ["track", "digits", "dqn"].into_iter().enumerate() {
        let row = &reply["rows"][row];
        assert!(
            row["workload"] == workload
                && number(&row["ms_per_update"]) > 0.0
                && number(&row["first_update_s"]) > 0.0
        );
    }
}

#[test]
fn a_diverging_run_stops_with_a_message() {
    let line = "train tiny.toml --set model.core=rnn --set optimizer.rule=sgd --set optimizer.lr=1e30";
    Workdir::new().fails(line, 1, &["gradient of update 2 is not finite"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_stderr_changes_no_exit_status() {
    let dir = Workdir::new();
    for (line, status) in [("train tiny.toml", 0), ("train absent.toml", 2)] {
        let full = std::fs::File::create("/dev/full").unwrap();
        assert_exit(&dir.command(line).stderr(full).output().unwrap(), status, &[]);
    }
}
