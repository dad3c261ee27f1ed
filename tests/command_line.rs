use crate::support::{Desk, complains, number};

#[test]
fn training_leaves_a_whole_run_folder() {
    let desk = Desk::new();
    let reply = desk.run("train tiny.toml --seed 3 --out <b>run");
    assert_eq!(
        (&reply["run"], &reply["device"], &reply["seed"]),
        (&"<b>run".into(), &"flex".into(), &3.into())
    );
    assert!(number(&reply["seconds"]) > 0.0);
    assert_eq!(desk.run("eval <b>run"), reply["eval"]);
    assert_ne!(desk.run("eval <b>run --seed 4"), reply["eval"]);
    let updates: Vec<f64> =
        desk.lines("<b>run/metrics.jsonl").iter().map(|row| number(&row["update"])).collect();
    assert_eq!(updates, [4.0, 8.0, 10.0, 12.0, 16.0, 20.0]);

    let (report, gif) = (desk.text("<b>run/report.html"), desk.read("<b>run/episodes.gif"));
    assert!(report.contains("&lt;b&gt;run") && !report.contains("<b>") && report.contains("<svg"));
    assert!(gif.starts_with(b"GIF89a"));
    std::fs::remove_file(desk.path("<b>run/episodes.gif")).unwrap();
    assert_eq!(desk.run("show <b>run")["files"].as_array().unwrap().len(), 2);
    assert_eq!(desk.read("<b>run/episodes.gif"), gif);

    desk.run("train <b>run/config.toml --seed 3 --out again");
    assert_eq!(desk.weights("again"), desk.weights("<b>run"));
}

#[test]
fn nothing_is_overwritten() {
    let desk = Desk::new();
    assert_eq!(desk.run("train tiny.toml")["run"], "runs/tiny");
    assert_eq!(desk.run("train tiny.toml")["run"], "runs/tiny-2");
    desk.fails("train tiny.toml --out runs/tiny", 2, &["runs/tiny", "already holds a run"]);
    desk.write("mine/config.toml", "notes");
    desk.fails("train tiny.toml --out mine", 2, &["not empty"]);
    desk.fails("export runs/tiny --out runs/tiny/checkpoint/last.ckpt", 2, &["last.ckpt", "run's own"]);
    desk.fails("eval runs/tiny --trace runs/tiny/metrics.jsonl", 2, &["metrics.jsonl", "run's own"]);
    assert_eq!(desk.text("mine/config.toml"), "notes");
}

#[test]
fn mistakes_end_with_status_2() {
    let desk = Desk::new();
    desk.fails("train trak", 2, &["trak", "`track`"]);
    desk.fails("train absent.toml", 2, &["absent.toml"]);
    desk.fails("train track --set train.epsiodes=5", 2, &["train.epsiodes", "train.episodes"]);
    desk.fails("train track --device tpu", 2, &["tpu"]);
    desk.fails("eval nowhere", 2, &["nowhere", "run.json"]);
    desk.fails("bench track:0", 2, &["train.batch"]);
    desk.fails("bench dqn:99999999", 2, &["4096"]);
    desk.fails("presets mnsit", 2, &["`mnist`"]);
    assert!(!desk.path("runs").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn without_an_adapter_auto_takes_the_cpu_and_wgpu_advises() {
    let desk = Desk::new();
    let blind = |line| {
        desk.command(line).env("VK_DRIVER_FILES", "none").env("VK_ICD_FILENAMES", "none").output().unwrap()
    };
    complains(&blind("train tiny.toml --device auto"), 0, &["no GPU", "using the CPU"]);
    complains(&blind("train tiny.toml --device wgpu"), 2, &["nstall", "--device cpu"]);
}

#[test]
fn lists_and_benchmarks_have_their_keys() {
    let desk = Desk::new();
    assert_eq!(desk.run("presets")["presets"][0]["name"], "track");
    assert!(
        desk.run("devices")["devices"].as_array().unwrap().iter().any(|device| device["name"] == "ndarray")
    );
    let reply = desk.run("bench track:1 digits:2 dqn:1");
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
    Desk::new().fails(line, 1, &["gradient of update 2 is not finite"]);
}
