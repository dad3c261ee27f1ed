//! The tracker for real video: its loss, its training, and the shipped weights.

use foveate::Config;
use foveate_models::nn::loss::generalised_iou;
use foveate_models::ops::{upload, values};

use crate::support::{Workdir, assert_close, cpus, fixture, number};
use crate::video::{FIRST, generated_video};

const CONFIG: &str = "
task = 'video'
model.encoder = ''
env.videos = 'card'
model.convolutions = [[16, 4, 4], [16, 3, 2]]
model.patch = 64
model.span = 20
model.hidden_units = 16
model.matching = 8
train = { episodes = 16, batch = 4 }
optimizer = { lr = 1e-2, warmup = 0, schedule = 'constant' }
log.every = 1
";

fn desk_with_a_labelled_video() -> Workdir {
    let dir = generated_video("card/img", 30, 1);
    dir.write("card/groundtruth_rect.txt", dir.text("truth"));
    dir.write("own.toml", CONFIG);
    dir
}

/// Shipped weights follow the card already. So the loss must fall below theirs on the same clips.
#[track_caller]
fn assert_learns(dir: &Workdir, train: &str) {
    let [still, tuned] = [("still", "1e-30"), ("run", "5e-4")].map(|(run, lr)| {
        let options = "--set train.episodes=96 --set optimizer.warmup=0 --set log.every=6";
        let eval = &dir.run(&format!("{train} {options} --set optimizer.lr={lr} --out {run}"))["eval"];
        assert!(number(&eval["score"]) > 0.8, "{eval}");
        number(&dir.lines(&format!("{run}/metrics.jsonl")).last().unwrap()["loss"])
    });
    assert!(tuned < 0.95 * still, "{tuned} against {still}");
}

#[test]
fn generalised_iou_matches_cases_worked_by_hand() {
    for device in cpus() {
        // The true box itself, one that shares a corner square, one apart, and one inside.
        let edges = [[0.0, 1.0, 4.0, 0.5], [0.0, 1.0, 0.0, 0.5], [2.0, 3.0, 6.0, 1.5], [2.0, 3.0, 2.0, 1.5]];
        let tracer = foveate_models::ops::RowTracer::default();
        let boxes = tracer.vectors(upload(edges.concat(), [1, 16], &device));
        let truth = tracer.vectors(upload(vec![0.0, 0.0, 2.0, 2.0], [1, 4], &device));
        assert_close(
            &values(tracer.output(generalised_iou(boxes, truth))),
            &[1.0, 1.0 / 7.0 - 2.0 / 9.0, -1.0 / 3.0, 0.25],
            1e-5,
        );
    }
}

#[test]
fn a_tracker_learns_from_one_video_and_follows_a_larger_copy() {
    let dir = desk_with_a_labelled_video();
    let eval = &dir.run("train own.toml --set train.episodes=400 --out run")["eval"];
    assert!(number(&eval["score"]) > number(&eval["baselines"]["fixed"]) + 0.1, "{eval}");
    assert!(eval["warnings"][0].as_str().unwrap().contains("ends of the training videos"));
    assert!(dir.text("run/report.html").contains("frames of card"));

    let larger = generated_video("frames", 30, 2);
    let mut track = larger.command("track --box 61,81,48,64 --out boxes");
    assert!(track.arg(dir.path("run")).arg("frames").output().unwrap().status.success());
    assert!(number(&larger.run("score boxes truth")["mean_overlap"]) > 0.6);
}

#[test]
fn training_through_an_encoder_resumes_exactly_and_guards_its_weights() {
    let dir = desk_with_a_labelled_video();
    let mut encoder = std::fs::read(fixture("data/resnet18.safetensors")).unwrap();
    dir.write("resnet18.safetensors", &encoder);
    let train = "train own.toml --set model.encoder=resnet18.safetensors";
    dir.run(&format!("{train} --out whole"));
    dir.run(&format!("{train} --set train.episodes=8 --out halves"));
    dir.run("resume halves --set train.episodes=16");
    assert_eq!(dir.weights("whole"), dir.weights("halves"));
    assert!(!String::from_utf8_lossy(&dir.read("weights")).contains("/card"));

    // A step too small to count leaves all that the start had, its normalisation too.
    let still = "--set optimizer.lr=1e-30 --set optimizer.weight_decay=0 --seed 1";
    dir.run(&format!("{train} --set train.init=whole {still} --out tuned"));
    assert_eq!(dir.weights("tuned"), dir.weights("whole"));

    *encoder.last_mut().unwrap() ^= 1;
    dir.write("resnet18.safetensors", encoder);
    dir.fails(&format!("{train} --set train.init=whole --out other"), 2, &["SHA-256"]);
    dir.fails("track whole card --out boxes", 2, &["SHA-256"]);
}

#[test]
fn a_student_starts_from_its_teachers_head_and_pays_for_features_that_differ() {
    let dir = desk_with_a_labelled_video();
    dir.run("train own.toml --out teacher");
    let first_loss = |run: &str, settings: &str| {
        dir.run(&format!("train own.toml --set train.episodes=8 {settings} --out {run}"));
        number(&dir.lines(&format!("{run}/metrics.jsonl"))[0]["loss"])
    };
    // A student of the teacher's own shape begins as its copy, and owes nothing.
    assert_eq!(
        first_loss("copy", "--set train.teacher=teacher"),
        first_loss("tuned", "--set train.init=teacher")
    );

    let student = "--set model.convolutions=[[8,4,4]]";
    let taught = format!("{student} --set train.teacher=teacher --set train.first_patch=48");
    assert!(first_loss("student", &taught) > first_loss("alone", student) + 3.0);
    dir.run("resume student --set train.episodes=16");
    assert!(number(&dir.lines("student/metrics.jsonl")[3]["loss"]).is_finite());

    std::fs::remove_dir_all(dir.path("teacher")).unwrap();
    dir.fails("resume student --set train.episodes=24", 2, &["train.teacher", "teacher"]);
    dir.run("eval student");
}

#[test]
fn bad_data_and_sizes_are_refused_before_there_is_a_run() {
    let dir = desk_with_a_labelled_video();
    for (setting, words) in [
        ("env.videos=", &["`env.videos` is not set"][..]),
        ("env.videos=nowhere", &["nowhere"]),
        ("env.folder=card", &["env.masks"]),
        ("model.patch=72", &["multiple of 16"]),
        ("model.span=40", &["model.span"]),
        ("model.convolutions=[[8,3,3]]", &["divides 16"]),
        ("train.init=pretrained", &["train.init", "architecture"]),
        ("train.first_patch=32", &["train.first_patch", "40"]),
        ("train.teacher=builtin", &["train.teacher", "`model.span` = 48"]),
    ] {
        dir.fails(&format!("train own.toml --set {setting} --out run"), 2, words);
    }
    let other_encoder =
        "train track-real --set env.videos=card --set model.encoder=timm/resnet18.a1_in1k --out run";
    dir.fails(other_encoder, 2, &["another `model.encoder`", "train.init="]);
    ["train", "training"].iter().for_each(|split| dir.write(&format!("splits/{split}/notes"), ""));
    dir.fails("train own.toml --set env.videos=splits --out run", 2, &["training", "holds the same split"]);
    dir.write("card/groundtruth_rect.txt", "1,2,3,4\n1,2,three,4\n");
    dir.fails("train own.toml --out run", 2, &["groundtruth_rect.txt", "line 2"]);
    assert!(!dir.path("run").exists());
}

#[test]
fn the_shipped_weights_are_those_of_their_presets() {
    for (name, preset, overrides) in
        [("pretrained", "track-pretrained", &[][..]), ("builtin", "track-builtin", &["train.teacher="])]
    {
        let bytes =
            std::fs::read(format!("{}/experiments/weights/{name}.safetensors", env!("CARGO_MANIFEST_DIR")))
                .unwrap();
        let (_, header) = safetensors::SafeTensors::read_metadata(&bytes).unwrap();
        let config = Config::from_toml(&header.metadata().as_ref().unwrap()["config"]).unwrap();
        assert_eq!(config, Config::load(preset, overrides).unwrap());
    }
}

#[test]
fn builtin_learns_from_a_video_without_a_download() {
    let dir = desk_with_a_labelled_video();
    let train = "train track-real --set env.videos=card --set train.init=builtin";
    assert_learns(&dir, train);
    assert!(dir.text("run/config.toml").contains("encoder = \"\""));
}

#[test]
fn starting_weights_stay_the_best_until_they_are_beaten() {
    let dir = desk_with_a_labelled_video();
    let harmful = "--set train.episodes=32 --set optimizer.lr=0.3 --set optimizer.warmup=0";
    let log = dir
        .log(&format!("train track-real --set env.videos=card --set train.init=builtin {harmful} --out run"));
    assert!(
        log.contains("worse than the starting weights") && log.contains("ends of the training videos"),
        "{log}"
    );
    let best = dir.run("eval run --best");
    assert!(best["score"] == best["baselines"]["initial"] && number(&best["score"]) > 0.8, "{best}");
}

#[test]
#[ignore = "needs the model hub, and OTB's Crossing in FOVEATE_DATA"]
fn pretrained_follows_a_real_pedestrian() {
    let (dir, data) = (Workdir::new(), std::env::var("FOVEATE_DATA").unwrap());
    dir.run(&format!("track pretrained {data}/otb/Crossing --out boxes"));
    let score = dir.run(&format!("score boxes {data}/otb/Crossing/groundtruth_rect.txt"));
    assert!(number(&score["auc"]) > 0.7, "{score}");
}

#[test]
#[ignore = "needs the model hub"]
fn with_the_hub_pretrained_follows_a_card_and_learns_from_its_video() {
    let dir = desk_with_a_labelled_video();
    for device in ["flex", "ndarray"] {
        dir.run(&format!("track pretrained card/img --box {FIRST} --out boxes --device {device}"));
        assert!(number(&dir.run("score boxes truth")["mean_overlap"]) > 0.8);
    }
    assert_learns(&dir, "train track-real --set env.videos=card");
}
