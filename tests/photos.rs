//! The agent for photographs, through a tiny encoder of edge filters.

use foveate::{Classifier, DeviceChoice, Frame, Setup, Weights};
use image::{DynamicImage, GrayImage, Luma, Rgb};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::support::{Workdir, fixture, number, rng};

const SIDE: u32 = 256;
const MARK: u32 = 16;
const CONFIG: &str = "
base = 'photos'
env = { folder = 'marks', canvas = 32, glimpses = 2 }
model = { encoder = 'resnet18.safetensors', patch = 32, glimpse_sizes = [0.125] }
train = { episodes = 48, batch = 8, dropout = 0.1, glimpses = 2 }
optimizer = { lr = 1e-2, weight_decay = 0.1, warmup = 0 }
eval.every = 2
log.every = 1
";

/// A dark image with a small mark at `[x, y]`, which is striped or plain. In a glance both look alike.
fn marked(is_striped: bool, [x, y]: [u32; 2], scale: u32) -> GrayImage {
    GrayImage::from_fn(scale * SIDE, scale * SIDE, |column, row| {
        let [across, down] = [(column / scale).wrapping_sub(x), (row / scale).wrapping_sub(y)];
        let level = if is_striped { [254, 254, 20, 20][across as usize % 4] } else { 137 };
        Luma([if across < MARK && down < MARK { level } else { 20 }])
    })
}

/// Whether a box of x, y, w and h holds `point`, and is small beside a picture of five times the usual side.
fn holds(bbox: &Value, point: [f64; 2]) -> bool {
    let [x, y, width, height] = [0, 1, 2, 3].map(|index| number(&bbox[index]));
    (x..x + width).contains(&point[0]) && (y..y + height).contains(&point[1]) && width.max(height) < 400.0
}

pub fn desk_with_marks(per_class: usize) -> Workdir {
    let dir = Workdir::new();
    dir.write("own.toml", CONFIG);
    dir.write("resnet18.safetensors", std::fs::read(fixture("data/resnet18.safetensors")).unwrap());
    let mut rng = rng(0);
    for (class, is_striped) in [("<plain>", false), ("striped", true)] {
        std::fs::create_dir_all(dir.path(&format!("marks/{class}"))).unwrap();
        for n in 0..per_class {
            let corner = [(); 2].map(|()| rng.random_range(MARK..SIDE - 2 * MARK));
            marked(is_striped, corner, 1).save(dir.path(&format!("marks/{class}/{n}.png"))).unwrap();
        }
    }
    dir
}

#[test]
fn a_detail_that_the_glance_cannot_resolve_is_found_and_read() {
    let dir = desk_with_marks(100);
    let budget = "--set train.episodes=1600 --set eval.every=100";
    let eval = &dir.run(&format!("train own.toml {budget} --out run"))["eval"];
    assert!(number(&eval["score"]) <= 0.1, "{eval}");
    for baseline in ["majority", "no_glimpses", "random"] {
        assert!(number(&eval["baselines"][baseline]) > 0.25, "{eval}");
    }
    assert!(!dir.text("run/report.html").contains("<plain>"));

    assert!(number(&eval["unknown_rate"]) <= 0.1 && number(&eval["auroc"]) > 0.9, "{eval}");
    assert!(dir.text("run/report.html").contains("false alarms in the test"));

    // The cost counts only the glimpses that were taken.
    let cost = |changes| {
        let eval = dir.run(&format!("eval run --set model.confidence={changes}"));
        (number(&eval["glimpses_per_image"]), number(&eval["macs_per_image"]), number(&eval["multiply_adds"]))
    };
    let [none, one, two, three] = ["0", "1 --set env.glimpses=1", "1", "1 --set env.glimpses=3"].map(cost);
    assert_eq!([none.0, one.0, two.0, three.0], [0.0, 1.0, 2.0, 3.0]);
    assert!(none.1 < one.1 && two.1 - one.1 == three.1 - two.1 && two.1 == two.2);

    // An image with 25 times the pixels gets its glimpse in its own.
    std::fs::remove_dir_all(dir.path("marks")).unwrap();
    marked(true, [200, 40], 5).save(dir.path("large.png")).unwrap();
    let prediction = &dir.run("predict run large.png")["predictions"][0];
    assert_eq!(prediction["label"], "striped");
    assert!(holds(&prediction["glimpses"][0], [1040.0, 240.0]), "{prediction}");
    assert!(
        holds(&prediction["evidence"], [1040.0, 240.0]) && prediction["unknown"] == false,
        "{prediction}"
    );
    assert!([2, 3].iter().all(|&side| (number(&prediction["glimpses"][0][side]) - 160.0).abs() < 0.5));

    let bars = GrayImage::from_fn(SIDE, SIDE, |_, row| Luma([if row / 16 % 2 == 0 { 255 } else { 0 }]));
    bars.save(dir.path("bars.png")).unwrap();
    let stranger = &dir.run("predict run bars.png --csv labels.csv")["predictions"][0];
    assert!(stranger["unknown"] == true && number(&stranger["novelty"]) > 1.0, "{stranger}");
    let header = "file,label,probability,p_<plain>,p_striped,novelty,unknown,evidence_x,evidence_y,evidence_w,evidence_h";
    assert_eq!(dir.text("labels.csv").lines().next(), Some(header));

    for (confidence, count) in [(0, 0), (1, 2)] {
        let reply =
            dir.run(&format!("predict run large.png --no-drawings --set model.confidence={confidence}"));
        assert_eq!(reply["predictions"][0]["glimpses"].as_array().unwrap().len(), count);
    }
    dir.fails("predict run large.png --set env.canvas=40", 2, &["env.canvas", "model.confidence"]);

    let setup = Setup::new(DeviceChoice::Flex).unwrap();
    let classifier = Classifier::open(&dir.path("run"), Weights::Last, &setup).unwrap();
    let odd_shapes = [(1, 1), (5000, 1), (2, 3000)]
        .map(|(width, height)| Frame::from_rgb8(width, height, vec![90; 3 * width * height]).unwrap());
    let frames = [&[Frame::open(&dir.path("large.png")).unwrap()], &odd_shapes[..]].concat();
    let results = classifier.classify(&frames).unwrap();
    assert!((f64::from(results[0].probability) - number(&prediction["probability"])).abs() < 1e-6);
    assert!(results.iter().all(|result| (0.5..=1.0).contains(&result.probability)));
}

#[test]
fn a_miss_rate_sets_how_many_of_the_rarer_class_pass_for_the_commonest() {
    let dir = desk_with_marks(0);
    let mut rng = rng(2);
    for (folder, class, numbers) in [
        ("train", "<plain>", 0..20),
        ("val", "<plain>", 20..30),
        ("train", "striped", 0..10),
        ("val", "striped", 10..30),
    ] {
        std::fs::create_dir_all(dir.path(&format!("split/{folder}/{class}"))).unwrap();
        for n in numbers {
            // Noise is never taken for a copy, and gives no ties.
            let noise = GrayImage::from_fn(32, 32, |_, _| Luma([rng.random()]));
            noise.save(dir.path(&format!("split/{folder}/{class}/{n}.png"))).unwrap();
        }
    }
    dir.run("train own.toml --set env.folder=split --out run");
    for (rate, misses) in [(0.0, 0), (0.1, 2), (0.5, 10)] {
        let reply = dir.run(&format!("predict run split/val/striped --no-drawings --miss-rate {rate}"));
        let missed =
            reply["predictions"].as_array().unwrap().iter().filter(|each| each["label"] == "<plain>");
        assert_eq!(missed.count(), misses, "{rate}");
    }
    dir.fails("predict run split --miss-rate 5", 2, &["miss rate", "below 1"]);
}

#[test]
fn some_boxes_teach_the_gaze_a_mark_that_the_labels_would_not() {
    let dir = desk_with_marks(0);
    let (mut rng, mut images, mut boxes) = (rng(1), Vec::new(), Vec::new());
    let mut unboxed = Vec::new();
    for n in 0..200 {
        let mut places = Vec::from_iter(
            (0..25).map(|place| [place % 5, place / 5].map(|index| 48 * index + rng.random_range(8..24))),
        );
        places.shuffle(&mut rng);
        let mut image = DynamicImage::from(marked(false, places[0], 1)).into_rgb8();
        for &[x, y] in &places[1..4] {
            (0..MARK * MARK).for_each(|at| image.put_pixel(x + at % MARK, y + at / MARK, Rgb([255, 20, 20])));
        }
        let name = format!("{}/{n}.png", ["<plain>", "striped"][n % 2]);
        image.save(dir.path(&format!("marks/{name}"))).unwrap();
        if n < 100 {
            images.push(json!({ "id": n, "file_name": name }));
            boxes.push(
                json!({ "image_id": n, "category_id": 1, "bbox": [places[0][0], places[0][1], MARK, MARK] }),
            );
        } else if n < 120 {
            unboxed.push((format!("marks/{name}"), places[0].map(|at| f64::from(at + MARK / 2))));
        }
    }
    let train = "train own.toml --set train.episodes=1600 --set eval.every=200 --set train.cells=2 --set env.canvas=64";
    let hits = |run| {
        dir.run(&format!("{train} --out {run}"));
        let is_hit = |(file, mark): &&(String, [f64; 2])| {
            let reply = dir.run(&format!("predict {run} {file} --no-drawings --set model.confidence=1"));
            holds(&reply["predictions"][0]["glimpses"][0], *mark)
        };
        unboxed.iter().filter(is_hit).count()
    };
    let without = hits("without");
    let coco = json!({ "images": images, "annotations": boxes, "categories": [{ "id": 1, "name": "mark" }] });
    dir.write("marks/boxes.json", coco.to_string());
    let with = hits("with");
    assert!(with >= 16 && without <= 8, "{with} with boxes, and {without} without");

    dir.write("marks/boxes.json", "[]");
    dir.fails(train, 2, &["boxes.json", "COCO"]);
}

#[test]
fn one_class_gives_a_detector_of_anomalies() {
    let dir = desk_with_marks(60);
    for n in 0..60 {
        let folder = if n < 45 { "train" } else { "test" };
        dir.write(&format!("parts/{folder}/good/{n}.png"), dir.read(&format!("marks/<plain>/{n}.png")));
    }
    for n in 0..10 {
        dir.write(&format!("parts/test/faulty/{n}.png"), dir.read(&format!("marks/striped/{n}.png")));
    }
    let eval = &dir.run("train own.toml --set env.folder=parts --set env.canvas=256 --out run")["eval"];
    assert!(number(&eval["auroc"]) > 0.9 && eval["classes"] == json!(["good", "unknown"]), "{eval}");

    marked(true, [200, 40], 1).save(dir.path("new.png")).unwrap();
    let prediction = &dir.run("predict run new.png")["predictions"][0];
    assert!(prediction["label"] == "good" && prediction["unknown"] == true, "{prediction}");
    assert!(holds(&prediction["evidence"], [208.0, 48.0]), "{prediction}");
    dir.fails("predict run new.png --miss-rate 0.1", 2, &["val/"]);
}

#[test]
fn a_stored_run_of_the_older_agent_predicts_without_evidence_or_novelty() {
    let dir = Workdir::new();
    dir.copy(&fixture("data"), "data");
    dir.copy(&fixture("format-2/photos"), "run");
    let predict = "predict run data/images --no-drawings";
    if cfg!(target_os = "linux") {
        let prediction = &dir.run(predict)["predictions"][0];
        assert!(
            ["evidence", "novelty", "unknown"].iter().all(|key| prediction.get(key) == Some(&Value::Null))
        );
        dir.fails(&format!("{predict} --miss-rate 0.1"), 2, &["train it anew"]);
    } else {
        eprintln!("skipped: the stored run's encoder has a path that exists only on Linux");
    }
}

#[test]
fn a_run_resumes_bit_for_bit_whether_it_is_frozen_or_fine_tuned() {
    let dir = desk_with_marks(6);
    for stages in [0, 2] {
        let train =
            format!("train own.toml --set optimizer.schedule=constant --set model.tuned_stages={stages}");
        dir.run(&format!("{train} --out whole{stages}"));
        dir.run(&format!("{train} --set train.episodes=16 --out halves{stages}"));
        dir.run(&format!("resume halves{stages} --set train.episodes=48"));
        assert!(dir.weights(&format!("whole{stages}")) == dir.weights(&format!("halves{stages}")));
    }
    let exported = dir.read("weights");
    let tensors = safetensors::SafeTensors::deserialize(&exported).unwrap();
    let deltas = Vec::from_iter(tensors.iter().filter(|(name, _)| name.starts_with("encoder_deltas")));
    // Each of the two stages has two convolutions and a shortcut.
    assert_eq!(deltas.len(), 6);
    assert!(deltas.iter().all(|(_, delta)| delta.data().iter().any(|&byte| byte != 0)));
}

#[test]
fn a_run_follows_its_encoder_to_another_place_and_refuses_other_weights() {
    let dir = desk_with_marks(6);
    let eval = &dir.run("train own.toml --out run")["eval"];
    let sha256 = eval["encoder"]["sha256"].as_str().unwrap();
    let mut weights = dir.read("resnet18.safetensors");
    dir.write("moved/resnet18.safetensors", &weights);
    let last_float = weights.len() - 4;
    weights[last_float] ^= 1;
    dir.write("resnet18.safetensors", &weights);
    for command in ["eval run", "resume run", "predict run marks"] {
        dir.fails(command, 2, &["model.encoder", sha256]);
    }
    assert_eq!(&dir.run("resume run --set model.encoder=moved/resnet18.safetensors")["eval"], eval);
    assert_eq!(dir.run("predict run marks --no-drawings")["predictions"].as_array().map(Vec::len), Some(12));
}

#[test]
fn what_is_missing_or_wrong_is_named_before_a_run_folder_exists() {
    let dir = desk_with_marks(3);
    let mut offline = dir.command("train photos --set env.folder=marks");
    let output = offline.env("HF_HUB_CACHE", dir.path("hub")).env("HF_HUB_OFFLINE", "1").output().unwrap();
    crate::support::assert_exit(&output, 2, &["model.encoder", "model.safetensors", "into a folder"]);
    dir.fails("train photos", 2, &["env.folder"]);
    for bad in
        ["confidence=2", "glimpse_sizes=[0.001]", "glimpse_sizes=[2]", "tuned_stages=6", "encoder=none"]
    {
        let key = format!("model.{}", bad.split('=').next().unwrap());
        dir.fails(&format!("train own.toml --set model.{bad}"), 2, &[&key]);
    }
    dir.write("marks/striped/cut.png", &dir.read("marks/striped/0.png")[..40]);
    dir.fails("train own.toml", 2, &["cut.png", "1 of 7"]);
    assert!(!dir.path("runs").exists());
}

#[test]
fn training_ends_one_validation_after_its_patience_and_can_go_on() {
    let dir = desk_with_marks(6);
    // At this rate no answer changes, so the first validation, at update 2, stays the best.
    let train = "train own.toml --set optimizer.lr=1e-30 --set train.episodes=160 --set train.patience=2";
    let updates = |result: Value| number(&result["updates"]);
    assert_eq!(updates(dir.run(&format!("{train} --set model.confidence=0 --out run"))), 8.0);
    assert_eq!(updates(dir.run("resume run")), 8.0);
    assert_eq!(updates(dir.run("resume run --set train.patience=0")), 20.0);
}

#[test]
fn our_adam_matches_burns_on_a_network_that_is_first_fitted_to_its_data() {
    let comparison = desk_with_marks(6).run("compare adam --on own.toml --steps 3 --seeds 1 --out compared");
    assert_eq!(comparison["pass"], true);
}

#[test]
#[ignore = "needs MNIST in FOVEATE_DATA"]
fn on_real_digits_the_megapixel_preset_sees_under_a_twentieth_of_the_pixels() {
    let dir = desk_with_marks(0);
    let data = std::env::var("FOVEATE_DATA").unwrap();
    let short = "--set train.episodes=4 --set train.batch=2 --set eval.episodes=2 --set eval.validation=2";
    let line = format!("train megapixel --set model.encoder=resnet18.safetensors {short} --out run");
    let result = crate::support::reply(dir.command(&line).arg("--data").arg(data).output().unwrap(), 0);
    let config = dir.text("run/config.toml");
    let side = |key: &str| -> f64 {
        config.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(" = ")?.parse().ok()).unwrap()
    };
    let pixels =
        side("canvas").powi(2) + number(&result["eval"]["glimpses_per_image"]) * side("patch").powi(2);
    assert!(pixels < 0.05 * 1500.0 * 1500.0);
}
