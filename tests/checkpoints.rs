use crate::support::{Workdir, number};

const LAST: &str = "run/checkpoint/last.ckpt";

fn trained() -> Workdir {
    let dir = Workdir::new();
    dir.run("train tiny.toml --out run");
    dir
}

#[test]
fn a_damaged_checkpoint_is_named_and_the_best_one_survives() {
    let dir = trained();
    let good = dir.read(LAST);
    let weights = dir.weights("run");
    let flipped = |at: usize| [&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat();
    let cases = [
        (good[..good.len() - 1].to_vec(), "truncated"),
        (Vec::new(), "truncated"),
        (flipped(0), "damaged"),
        (flipped(9), "is newer"),
        (flipped(100), "checksum"),
        (flipped(good.len() - 1), "checksum"),
    ];
    for (bytes, cause) in cases {
        dir.write(LAST, &bytes);
        dir.fails("resume run", 2, &[LAST, cause]);
        dir.fails("eval run", 2, &[LAST, cause]);
        assert_eq!(dir.read(LAST), bytes);
    }
    dir.write(LAST, dir.read("run/checkpoint/best.ckpt"));
    dir.run("resume run");
    assert_eq!(dir.weights("run"), weights);
}

#[test]
fn a_changed_architecture_or_a_newer_folder_is_named() {
    let dir = trained();
    let config = dir.text("run/config.toml");
    dir.fails("resume run --set model.hidden_units=9", 2, &[LAST, "model.hidden_units", "architecture"]);
    dir.fails("eval run --set model.core=rnn", 2, &[LAST, "model.core"]);
    assert_eq!(dir.text("run/config.toml"), config);
    dir.write("run/config.toml", config.replace("patch = 6", "patch = 4"));
    dir.fails("resume run", 2, &[LAST, "`model.patch` = 6, not 4"]);
    dir.write("run/run.json", r#"{"format": 99}"#);
    dir.fails("resume run", 2, &["run.json", "newer"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_leaves_the_last_checkpoint() {
    let dir = trained();
    let good = dir.read(LAST);
    std::os::unix::fs::symlink("/dev/full", dir.path(&format!("{LAST}.partial"))).unwrap();
    dir.fails("resume run --set train.episodes=160", 1, &[LAST, "No space left"]);
    assert_eq!(dir.read(LAST), good);
    assert_eq!(dir.run("resume run")["updates"], 40);
}

#[test]
fn the_best_checkpoint_is_that_of_the_best_validation() {
    let dir = Workdir::new();
    let train = "train tiny.toml --set eval.every=1 --set optimizer.schedule=constant --set optimizer.lr=0.3";
    dir.run(&format!("{train} --out run"));
    let rows = dir.lines("run/metrics.jsonl");
    let best = rows
        .iter()
        .rev()
        .max_by(|a, b| number(&a["validation"]).total_cmp(&number(&b["validation"])))
        .unwrap();
    dir.run(&format!("{train} --set train.episodes={} --out shorter", best["episodes"]));
    assert_eq!(dir.weights("run --best"), dir.weights("shorter"));
}

#[test]
fn a_deleted_last_checkpoint_does_not_cost_the_best() {
    let dir = trained();
    let best = dir.read("run/checkpoint/best.ckpt");
    std::fs::remove_file(dir.path(LAST)).unwrap();
    dir.fails("resume run --set train.episodes=8", 2, &["last.ckpt is missing", "best.ckpt", "copy"]);
    assert_eq!(dir.read("run/checkpoint/best.ckpt"), best);
    dir.write(LAST, best);
    assert_eq!(dir.run("resume run")["updates"], 20);
}

#[test]
fn a_result_stays_until_a_newer_one_exists() {
    let dir = trained();
    let result = dir.read("run/result.json");
    let outcome = || foveate::Run::open(&dir.path("run")).unwrap().outcome().unwrap();
    dir.fails(
        "resume run --set train.episodes=160 --set optimizer.lr=1e38 --set optimizer.clip=0",
        1,
        &["not finite"],
    );
    assert!(dir.read("run/result.json") == result && outcome().is_none());
    dir.run("resume run --set optimizer.lr=0.001");
    assert_eq!(outcome().unwrap().updates, 40);
}

#[test]
fn a_failed_picture_or_report_is_a_warning() {
    let dir = trained();
    for (file, warning) in [("run/episodes.gif", "no pictures"), ("run/report.html", "no new report")] {
        std::fs::remove_file(dir.path("run/result.json")).unwrap();
        std::fs::remove_file(dir.path(file)).unwrap();
        dir.write(&format!("{file}/in the way"), "");
        assert!(dir.log("resume run").contains(warning));
        assert!(dir.path("run/result.json").exists() && dir.path("run/report.html").exists());
    }
}

#[test]
fn half_a_line_of_metrics_is_dropped() {
    let dir = trained();
    let [metrics, events] = ["run/metrics.jsonl", &dir.events("run")];
    let [text, records] = [metrics, events].map(|file| dir.read(file));
    dir.write(events, &records[..records.len() - 9]);
    dir.run("resume run");
    assert_eq!(dir.read(&dir.events("run")).len(), records.len());
    dir.write(metrics, &text[..text.len() - 9]);
    dir.run("resume run --set train.episodes=96");
    let updates: Vec<f64> = dir.lines(metrics).iter().map(|row| number(&row["update"])).collect();
    assert_eq!(updates, [4.0, 8.0, 10.0, 12.0, 16.0, 24.0]);
}

#[test]
fn a_run_that_ends_far_below_its_best_says_so() {
    let dir = trained();
    assert!(!dir.log("show run").contains("--best"));
    let row = r#"{"update":1,"episodes":4,"loss":1,"lr":1,"validation":0.99}"#;
    dir.write("run/metrics.jsonl", format!("{row}\n{}", dir.text("run/metrics.jsonl")));
    assert!(
        dir.log("show run").contains("99.00% at its best") && dir.text("run/report.html").contains("--best")
    );
}
