//! The detector, through a tiny encoder of edge filters.

use foveate::{Detector, DeviceChoice, Frame, Setup, Weights};
use foveate_env::geometry::BBox;
use image::{GrayImage, Luma};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::Value;

use crate::support::{Workdir, fixture, number, rng};

const SIZE: [u32; 2] = [512, 256];
const MARK: u32 = 16;
const CLASSES: [&str; 2] = ["=plain", "<striped>"];
const CONFIG: &str = "
base = 'detect'
env.folder = 'marks'
model = { encoder = 'resnet18.safetensors', hidden_units = 16, convolutions = [], glance = 90, patch = 32, span = 16 }
train = { episodes = 48, batch = 4, crop = 48, glimpses = 4, jitter = 0.1, exposure = 0.0 }
optimizer = { lr = 1e-2, warmup = 0 }
eval.every = 4
log.every = 2
";

/// The class and the corner of each of so many marks, which keep apart.
fn scatter(count: usize, seed: u64) -> Vec<(usize, [u32; 2])> {
    let (rng, pitch) = (&mut rng(seed), 4 * MARK);
    let mut places =
        Vec::from_iter((0..SIZE[0] / pitch).flat_map(|x| (0..SIZE[1] / pitch).map(move |y| [x, y])));
    places.shuffle(rng);
    let mark = |place: &[u32; 2]| {
        (rng.random_range(0..2), place.map(|at| at * pitch + rng.random_range(8..2 * MARK)))
    };
    places[..count].iter().map(mark).collect()
}

/// A dark image with marks that are plain or striped. In a glance both look alike.
fn picture(marks: &[(usize, [u32; 2])]) -> GrayImage {
    let mut image = GrayImage::from_pixel(SIZE[0], SIZE[1], Luma([20]));
    for &(class, [left, top]) in marks {
        for (x, y) in (0..MARK * MARK).map(|at| (at % MARK, at / MARK)) {
            image.put_pixel(left + x, top + y, Luma([[[137; 4], [254, 20, 20, 254]][class][x as usize % 4]]));
        }
    }
    image
}

pub fn desk_with_boxes(images: u64) -> Workdir {
    let dir = Workdir::new();
    dir.write("own.toml", CONFIG);
    dir.write("resnet18.safetensors", std::fs::read(fixture("data/resnet18.safetensors")).unwrap());
    dir.write("marks/classes.txt", CLASSES.join("\n"));
    for number in 0..images {
        let marks = scatter(3, number);
        let row = |&(class, [left, top]): &(usize, [u32; 2])| {
            let share = |pixels: u32, axis: usize| f64::from(pixels) / f64::from(SIZE[axis]);
            let [x, y] = [share(left + MARK / 2, 0), share(top + MARK / 2, 1)];
            format!("{class} {x} {y} {} {}\n", share(MARK, 0), share(MARK, 1))
        };
        dir.write(&format!("marks/{number}.txt"), String::from_iter(marks.iter().map(row)));
        picture(&marks).save(dir.path(&format!("marks/{number}.png"))).unwrap();
    }
    dir
}

fn bbox(value: &Value) -> BBox {
    BBox::new([0, 1, 2, 3].map(|index| number(&value[index]))).unwrap()
}

#[test]
fn marks_that_the_glance_cannot_read_are_found_and_named() {
    let dir = desk_with_boxes(80);
    let eval = &dir.run("train own.toml --set train.episodes=2400 --set eval.every=600 --out run")["eval"];
    assert!(eval["metric"] == "ap50" && number(&eval["score"]) > 0.9, "{eval}");
    for baseline in ["no_glimpses", "random"] {
        assert!(number(&eval["baselines"][baseline]) < 0.8, "{eval}");
    }
    let report = dir.text("run/report.html");
    assert!(report.contains("Precision against recall") && !report.contains("<striped>"));
    let glance = dir.run("eval run --set model.price=1");
    assert_eq!(
        [&glance["score"], &glance["glimpses_per_image"]],
        [&eval["baselines"]["no_glimpses"], &0.0.into()]
    );
    assert!(number(&glance["macs_per_image"]) < number(&eval["macs_per_image"]));

    // It needs no data set, and copes with ten times the objects that it has known.
    std::fs::remove_dir_all(dir.path("marks")).unwrap();
    let marks = scatter(30, 1000);
    dir.write("new/notes.txt", "");
    picture(&marks).save(dir.path("new/crowded.png")).unwrap();
    picture(&[]).save(dir.path("new/empty.png")).unwrap();
    let reply = dir.run("detect run new --csv found.csv --coco found.json --out drawn");
    let detections = reply["detections"].as_array().unwrap();
    let is_found = |&&(class, [left, top]): &&(usize, [u32; 2])| {
        let truth = BBox::new([left + 1, top + 1, MARK, MARK].map(f64::from)).unwrap();
        detections
            .iter()
            .any(|found| found["label"] == CLASSES[class] && bbox(&found["box"]).iou(truth) > 0.5)
    };
    assert!(marks.iter().filter(is_found).count() >= 27 && detections.len() <= 33, "{reply}");
    assert!(detections.iter().all(|found| found["file"] == "new/crowded.png"));
    assert_eq!(reply["min_score"], eval["detection"]["threshold"]);

    let csv = dir.text("found.csv");
    assert!(csv.lines().count() == 1 + detections.len() && csv.contains(",'=plain\n"), "{csv}");
    let coco: Value = serde_json::from_slice(&dir.read("found.json")).unwrap();
    assert_eq!(coco["images"].as_array().unwrap().len(), 2);
    assert!(dir.path("drawn/2-empty-glimpses.png").exists());

    // Four scenes in one picture look as they did in training, once it knows how wide that picture is.
    let crowded = picture(&marks);
    let tiled = GrayImage::from_fn(2 * SIZE[0], 2 * SIZE[1], |x, y| crowded[(x % SIZE[0], y % SIZE[1])]);
    tiled.save(dir.path("tiled.png")).unwrap();
    let all = dir.run("detect run tiled.png --set model.extent=2")["detections"].as_array().unwrap().len();
    assert!((100..=135).contains(&all), "{all}");

    let setup = Setup::new(DeviceChoice::Flex).unwrap();
    let encoder = [format!("model.encoder={}", dir.path("resnet18.safetensors").display())];
    let detector = Detector::open(&dir.path("run"), Weights::Last, &encoder, &setup).unwrap();
    let odd_shapes = [(1, 1), (5000, 1), (2, 3000)]
        .map(|(width, height)| Frame::from_rgb8(width, height, vec![20; 3 * width * height]).unwrap());
    let frames = [&[Frame::open(&dir.path("new/crowded.png")).unwrap()], &odd_shapes[..]].concat();
    let found = detector.detect(&frames).unwrap();
    assert_eq!(Vec::from_iter(found.iter().map(Vec::len)), [detections.len(), 0, 0, 0]);
    assert_eq!(found[0][0].bbox, bbox(&coco["annotations"][0]["bbox"]));

    // Two marks move right, and the second enters in frame 7.
    std::fs::create_dir(dir.path("frames")).unwrap();
    let moving = |frame: u32| [(0, [100 + 2 * frame, 50]), (1, [300 + 2 * frame, 150])];
    for frame in 1..=16 {
        let marks = &moving(frame)[..1 + usize::from(frame >= 7)];
        picture(marks).save(dir.path(&format!("frames/{frame}.png"))).unwrap();
    }
    dir.run("track builtin frames --detector run --csv tracks.csv");
    let tracks = dir.text("tracks.csv");
    assert_eq!(tracks.lines().count(), 1 + 16 + 10, "{tracks}");
    for row in tracks.lines().skip(1).map(|row| Vec::from_iter(row.split(','))) {
        let (class, [left, _]) = moving(row[0].parse().unwrap())[row[2].parse::<usize>().unwrap() - 1];
        let is_near = (row[3].parse::<f64>().unwrap() - f64::from(left + 1)).abs() < 4.0;
        assert!(is_near && row[11] == ["'=plain", "<striped>"][class], "{row:?}");
    }
}

#[test]
fn a_detector_resumes_bit_for_bit_and_can_start_from_another() {
    let dir = desk_with_boxes(12);
    let train = "train own.toml --set optimizer.schedule=constant";
    let whole = dir.run(&format!("{train} --out whole"));
    dir.run(&format!("{train} --set train.episodes=16 --out halves"));
    assert_eq!(dir.run("resume halves --set train.episodes=48")["eval"], whole["eval"]);
    assert!(dir.weights("whole") == dir.weights("halves"));

    dir.run(&format!(
        "{train} --set train.init=whole --set train.episodes=4 --set optimizer.lr=1e-30 --out heir"
    ));
    assert!(dir.weights("heir") == dir.weights("whole"));
    std::fs::remove_dir_all(dir.path("whole")).unwrap();
    dir.run("resume heir --set train.episodes=8");
    dir.fails(&format!("{train} --set train.init=builtin"), 2, &["`train.init`: builtin", "model.encoder"]);
}

#[test]
fn bad_input_is_named_and_nothing_is_lost() {
    let dir = desk_with_boxes(12);
    dir.run("train own.toml --set train.episodes=4 --out run");
    dir.write("labels.json", "{\"images\": []}");
    dir.write("broken.png", "no picture");
    dir.fails("detect run marks/0.png --coco labels.json", 2, &["labels.json", "--force"]);
    dir.fails("detect run marks/0.png --csv marks/0.png", 2, &["would be lost"]);
    dir.fails("detect run marks/0.png --min-score 2", 2, &["from 0 to 1"]);
    dir.fails("detect run marks/0.png --set model.patch=64", 2, &["model.patch"]);
    dir.fails("detect run marks/0.png broken.png --coco some.json", 2, &["1 of 2", "broken.png"]);
    dir.run("detect run marks/0.png --coco some.json");
    dir.fails("detect builtin marks/0.png", 2, &["--example"]);
    dir.fails("detect builtin marks/0.png --example marks/1.png:600,1,20,20", 2, &["outside", "512×256"]);
    dir.fails("train detect", 2, &["env.folder"]);
    dir.write("marks/3.txt", "0 100 100 16 16");
    dir.fails("train own.toml --out other", 2, &["3.txt: line 1"]);
    assert!(!dir.path("other").exists());
}
