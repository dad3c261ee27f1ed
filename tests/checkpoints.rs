use crate::support::{Desk, number};

const LAST: &str = "run/checkpoint/last.ckpt";

fn trained() -> Desk {
    let desk = Desk::new();
    desk.run("train tiny.toml --out run");
    desk
}

#[test]
fn a_damaged_checkpoint_is_named_and_the_best_one_survives() {
    let desk = trained();
    let (good, weights) = (desk.read(LAST), desk.weights("run"));
    let flipped = |at: usize| [&good[..at], &[good[at] ^ 2], &good[at + 1..]].concat();
    let cases = [
        (good[..good.len() - 1].to_vec(), "truncated"),
        (Vec::new(), "truncated"),
        (flipped(0), "damaged"),
        (flipped(8), "format 3 is newer"),
        (flipped(100), "checksum"),
        (flipped(good.len() - 1), "checksum"),
    ];
    for (bytes, cause) in cases {
        desk.write(LAST, &bytes);
        desk.fails("resume run", 2, &[LAST, cause]);
        desk.fails("eval run", 2, &[LAST, cause]);
        assert_eq!(desk.read(LAST), bytes);
    }
    desk.write(LAST, desk.read("run/checkpoint/best.ckpt"));
    desk.run("resume run");
    assert_eq!(desk.weights("run"), weights);
}

#[test]
fn a_changed_architecture_or_a_newer_folder_is_named() {
    let desk = trained();
    let config = desk.text("run/config.toml");
    desk.fails("resume run --set model.hidden_units=9", 2, &[LAST, "model.hidden_units", "architecture"]);
    desk.fails("eval run --set model.core=rnn", 2, &[LAST, "model.core"]);
    assert_eq!(desk.text("run/config.toml"), config);
    desk.write("run/config.toml", config.replace("patch = 6", "patch = 4"));
    desk.fails("resume run", 2, &[LAST, "`model.patch` = 6, not 4"]);
    desk.write("run/run.json", r#"{"format": 2}"#);
    desk.fails("resume run", 2, &["run.json", "newer"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_leaves_the_last_checkpoint() {
    let desk = trained();
    let good = desk.read(LAST);
    std::os::unix::fs::symlink("/dev/full", desk.path(&format!("{LAST}.partial"))).unwrap();
    desk.fails("resume run --set train.episodes=160", 1, &[LAST, "No space left"]);
    assert_eq!(desk.read(LAST), good);
    assert_eq!(desk.run("resume run")["updates"], 40);
}

#[test]
fn the_best_checkpoint_is_that_of_the_best_validation() {
    let desk = Desk::new();
    let train = "train tiny.toml --set eval.every=1 --set optimizer.schedule=constant --set optimizer.lr=0.3";
    desk.run(&format!("{train} --out run"));
    let rows = desk.lines("run/metrics.jsonl");
    let best = rows
        .iter()
        .rev()
        .max_by(|a, b| number(&a["validation"]).total_cmp(&number(&b["validation"])))
        .unwrap();
    desk.run(&format!("{train} --set train.episodes={} --out shorter", best["episodes"]));
    assert_eq!(desk.weights("run --best"), desk.weights("shorter"));
}
