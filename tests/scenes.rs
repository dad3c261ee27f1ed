use foveate_experiments::Config;
use image::{GrayImage, Luma};
use serde_json::Value;

use crate::support::{TINY, Workdir, number};

/// Every option at once, on a field that is not square.
const ALL: &str = r#"
env = { motion = ["Circle", "walk", "parabola"], width = 40, height = 30, speed = 2, object = "shape", objects = 2,
    spin = 0.1, growth = 0.2, pulse = 0.2, folder = "photos", colour = true, noise = 0.05, clutter = 2, occluders = 1,
    camera = 0.5, lit = 3, dark = 1, max_steps = 6 }
model = { convolutions = [[4, 3, 1]], zoom = true, turn = true, classify = true, patch_units = 8, gaze_units = 4,
    hidden_units = 8 }
train = { episodes = 24, batch = 4, jitter = 0.05 }
eval = { episodes = 6, validation = 3 }
optimizer.schedule = "constant"
"#;

fn dir() -> Workdir {
    let dir = Workdir::new();
    dir.write("all.toml", ALL);
    dir.write("photos/notes.txt", "");
    GrayImage::from_fn(50, 20, |x, y| Luma([(x * y) as u8])).save(dir.path("photos/街.PNG")).unwrap();
    dir
}

#[test]
fn all_options_combine_under_both_methods_and_resume_exactly() {
    let dir = dir();
    for method in ["distance", "reinforce"] {
        let train = format!("train all.toml --set train.method={method}");
        let eval = &dir.run(&format!("{train} --out {method}"))["eval"];
        assert_eq!((&eval["metric"], &eval["score"]), (&"idf1".into(), &eval["idf1"]));
        for key in ["mota", "mean_overlap", "class_accuracy", "angle_error_degrees", "dark_distance"] {
            assert!(number(&eval[key]).is_finite());
        }
        dir.run(&format!("{train} --out half-{method} --set train.episodes=8"));
        dir.run(&format!("resume half-{method} --set train.episodes=24"));
        assert!(dir.weights(method) == dir.weights(&format!("half-{method}")));
    }
    let other =
        dir.run("eval distance --set env.objects=1 --set env.width=70 --set env.size=14 --trace trace");
    assert_eq!((&other["metric"], dir.lines("trace").len()), (&"mean_overlap".into(), 6));
}

#[test]
fn a_mixture_is_one_config_however_it_is_written() {
    let plus = Config::load("track", &["env.motion=circle+walk"]).unwrap();
    for text in ["Circle + WALK", "circle,walk", "[\"circle\", 'walk']"] {
        assert_eq!(Config::load("track", &[format!("env.motion={text}")]).unwrap(), plus);
    }
}

#[test]
fn scenes_that_cannot_be_played_are_refused_by_key() {
    let dir = dir();
    dir.write("empty/notes.txt", "");
    for (config, words) in [
        ("tiny.toml --set env.motion=circle+spiral", &["env.motion", "spiral", "parabola"][..]),
        ("tiny.toml --set env.size=24", &["env.size", "23"]),
        ("tiny.toml --set env.speed=nan", &["env.speed"]),
        ("tiny.toml --set env.width=2048 --set env.height=2048 --set train.batch=99", &["GiB"]),
        ("track-photos", &["env.folder"]),
        ("track-photos --set env.folder=empty", &["empty", "no PNG"]),
        ("track-video --set env.first_gaze=random", &["env.first_gaze=target"]),
        ("track-video --set model.patch=130", &["model.patch", "48 plus a multiple of 8"]),
        ("all.toml --set train.method=pool", &["pool", "model.kind"]),
        ("mnist --set env.first_gaze=target", &["only to tracking"]),
        ("tiny.toml --set train.init=builtin", &["train.init", "builtin"]),
        ("tiny.toml --set train.init=nowhere", &["train.init", "nowhere"]),
    ] {
        dir.fails(&format!("train {config} --out run"), 2, words);
        assert!(!dir.path("run").exists());
    }
}

#[test]
fn the_kalman_filter_leads_a_fast_ball_and_the_reflex_trails_it() {
    let line = "train tiny.toml --set env.motion=sides --set env.speed=4 --set env.width=200 --set env.height=200 \
                --set env.first_gaze=target --set eval.episodes=30 --set env.max_steps=30";
    let baselines = &Workdir::new().run(line)["eval"]["baselines"];
    assert!(number(&baselines["kalman"]) > 0.8 && number(&baselines["reflex"]) < 0.4, "{baselines}");
}

#[test]
fn a_follower_learns_to_find_a_shape_and_detects_it_in_a_picture() {
    let dir = Workdir::new();
    let config = "
        env = { object = 'shape', size = 8, growth = 0.2, width = 32, height = 32, speed = 0, max_steps = 3 }
        model = { zoom = true, patch = 8, span = 5, pooling = 'mean', patch_gain = 1, patch_units = 48, gaze_units = 4, hidden_units = 16 }
        train = { episodes = 9600, batch = 16 }
        eval = { episodes = 100, validation = 10, every = 1000 }";
    dir.write("find.toml", config);
    let eval = &dir.run("train find.toml --out run")["eval"];
    assert!(number(&eval["score"]) > 0.6 && number(&eval["baselines"]["fixed"]) < 0.2, "{eval}");

    // Three times the size of the field, and not square.
    let square = |x, y| Luma([255 * u8::from((60..84).contains(&x) && (15..39).contains(&y))]);
    GrayImage::from_fn(96, 70, square).save(dir.path("square.png")).unwrap();
    GrayImage::new(9, 9).save(dir.path("blank.png")).unwrap();
    let found = dir.run("detect run blank.png square.png")["detections"].as_array().unwrap().clone();
    assert_eq!((found.len(), &found[0]["file"]), (1, &"square.png".into()));
    let gaps = found[0]["box"].as_array().unwrap().iter().zip([61.0, 16.0, 24.0, 24.0]);
    assert!(gaps.into_iter().all(|(found, truth)| (number(found) - truth).abs() < 4.0), "{found:?}");
    dir.fails("detect run find.toml", 2, &["find.toml", "PNG"]);
    dir.fails("detect builtin square.png", 2, &["first box"]);
}

#[test]
fn a_run_starts_from_the_weights_of_another_and_then_needs_it_no_more() {
    let dir = Workdir::new();
    dir.run("train tiny.toml --out first");
    let tune = "--set train.init=first --set env.motion=walk --set optimizer.lr=1e-30";
    dir.run(&format!("train tiny.toml --seed 5 --out second {tune}"));
    let floats = |run| {
        dir.weights(run).as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect::<Vec<_>>()
    };
    crate::support::assert_close(&floats("second"), &floats("first"), 1e-20);
    std::fs::remove_dir_all(dir.path("first")).unwrap();
    assert_eq!(dir.run("resume second --set train.episodes=84")["updates"], 21);
}

fn tiny_keys() -> String {
    let sections = TINY.lines().filter_map(|line| line.split_once(" = { "));
    let keys =
        sections.flat_map(|(section, keys)| keys.split(',').map(move |key| format!("{section}.{key}")));
    keys.map(|key| format!(" --set {}", key.replace([' ', '}'], ""))).collect()
}

#[test]
fn the_cross_table_holds_what_eval_gives() {
    let dir = Workdir::new();
    let table =
        dir.run(&format!("reproduce scenes --seeds 1 --out out {} --set train.episodes=4", tiny_keys()));
    let rows = table["rows"].as_array().unwrap();
    let held =
        |name: &str| -> &Value { &rows.iter().find(|row| row["name"] == name).unwrap()["held"]["clutter"] };
    let clutter = "--set env.motion=bounce+circle+parabola --set env.clutter=6 --set env.speed=1.5 --set env.first_gaze=target";
    let eval = dir.run(&format!("eval out/reinforce-walk/seed-0 {clutter}"));
    assert_eq!(
        (rows.len(), held("reinforce-walk"), held("kalman")),
        (18, &eval["score"], &eval["baselines"]["kalman"])
    );
}

#[test]
fn the_detection_table_fine_tunes_its_own_tracker() {
    let dir = Workdir::new();
    let options =
        format!("{} --set env.object=shape --set env.max_steps=2 --set train.episodes=32", tiny_keys());
    let table = dir.run(&format!("reproduce detection --seeds 1 --out out {options}"));
    let rows = table["rows"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("{} {}", row["name"].as_str().unwrap(), row["pictures"]));
    assert_eq!(
        rows.collect::<Vec<_>>(),
        ["frozen 0", "fine-tuned 2", "scratch 2", "fine-tuned 32", "scratch 32"]
    );
    assert!(dir.text("out/fine-tuned-2/seed-0/config.toml").contains("out/tracker/seed-0"));
    assert!(dir.weights("out/fine-tuned-2/seed-0") != dir.weights("out/scratch-2/seed-0"));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs 6 GB of memory"]
fn with_much_memory_long_colour_clips_are_drawn_within_6_gb() {
    let dir = Workdir::new();
    let scene = "env.width=512 env.height=512 env.colour=true env.max_steps=500 env.motion=walk train.batch=1 \
                 train.episodes=1 eval.episodes=1 eval.validation=1";
    let mut train = std::process::Command::new("sh");
    train.args(["-c", "ulimit -v 6000000 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_foveate")]);
    train.args(["train", "tiny.toml", "--device=cpu", "--out=run"]).current_dir(dir.path(""));
    train.args(scene.split_whitespace().map(|key| format!("--set={key}")));
    crate::support::assert_exit(&train.output().unwrap(), 0, &[]);
    assert!(dir.path("run/result.json").exists() && dir.path("run/episodes.gif").exists());
}
