//! `track --prompts`, `--detections` and `--report`, and `dataset`.

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use crate::support::{Workdir, number};

const HEADER: &str = "frame,id,label,x,y,w,h\n";
const FRAMES: u32 = 50;

/// The x, y, w and h of a card, counted from 1. The second is there from frame 15 to 34.
fn card(id: u32, frame: u32) -> Option<[u32; 4]> {
    match id {
        1 => Some([11 + 3 * frame, 11, 28, 32]),
        _ => (15..35).contains(&frame).then(|| [200 - 2 * frame, 71, 36, 26]),
    }
}

fn cells(id: u32, frame: u32) -> String {
    card(id, frame).map_or(",,,".into(), |xywh| xywh.map(|value| value.to_string()).join(","))
}

fn prompts(keys: &[(u32, u32)]) -> String {
    let row = |&(frame, id): &(u32, u32)| {
        format!("{frame},{id},{},{}\n", ["", "dog", "\"a, b\""][id as usize], cells(id, frame))
    };
    HEADER.to_owned() + &String::from_iter(keys.iter().map(row))
}

/// The folder `frames`, with MOTChallenge's rows of its cards in `truth.txt`.
fn two_cards() -> Workdir {
    let dir = Workdir::new();
    let mut truth = String::new();
    std::fs::create_dir(dir.path("frames")).unwrap();
    for frame in 1..=FRAMES {
        let mut picture =
            RgbImage::from_fn(220, 110, |x, y| Rgb([90 + ((x + 2 * y) % 23) as u8 * 2, 120, 100]));
        for (id, [left, top, width, height]) in (1..=2).filter_map(|id| Some((id, card(id, frame)?))) {
            for (u, v) in (0..width).flat_map(|u| (0..height).map(move |v| (u, v))) {
                let cell = (4 * u / width + 4 * (4 * v / height) + 7 * id) as u8;
                let colour = [cell.wrapping_mul(97), cell.wrapping_mul(53 * id as u8), cell.wrapping_mul(29)];
                picture.put_pixel(left - 1 + u, top - 1 + v, Rgb(colour));
            }
            truth += &format!("{frame},{id},{},1,-1,-1,-1\n", cells(id, frame));
        }
        picture.save(dir.path(&format!("frames/{frame}.png"))).unwrap();
    }
    dir.write("truth.txt", truth);
    dir
}

#[track_caller]
fn assert_true_tracks(dir: &Workdir, file: &str) {
    let scores = dir.run(&format!("score {file} truth.txt --mot"));
    assert!(
        number(&scores["mota"]) > 0.93 && number(&scores["hota"]) > 0.8 && scores["switches"] == 0,
        "{scores}"
    );
}

const TRACK: &str = "track builtin frames --prompts prompts.csv --csv tracks.csv";

#[test]
fn key_frames_are_tracked_both_ways_with_their_labels_and_absences() {
    let dir = two_cards();
    dir.write("prompts.csv", prompts(&[(30, 1), (14, 2), (25, 2), (35, 2)]));
    let reply = dir.run(&format!("{TRACK} --out rows.txt --report report.html"));
    assert_eq!((&reply["ids"], &reply["lost_frames"]), (&json!([1, 2]), &json!([0, 30])));
    assert_true_tracks(&dir, "rows.txt");
    let tracks = dir.text("tracks.csv");
    assert_eq!(tracks.lines().count(), 1 + 2 * FRAMES as usize);
    assert!(tracks.contains(&format!("\n30,0.967,1,{},0.0,1.000,0,held,dog\n", cells(1, 30))), "{tracks}");
    assert!(tracks.ends_with(",0.0,0.000,1,left,\"a, b\"\n"), "{tracks}");
    // The first card moves three pixels a frame, at 30 frames a second.
    let report = dir.text("report.html").replace('\n', "");
    let row = Vec::from_iter(
        report
            .split("<td>1 dog</td>")
            .nth(1)
            .unwrap()
            .split(['<', '>'])
            .filter_map(|cell| cell.parse::<f64>().ok()),
    );
    assert!(row[0] == 50.0 && (row[1] - 147.0).abs() < 3.0 && (row[2] - 90.0).abs() < 2.0, "{row:?}");
}

#[test]
fn a_correction_tracks_only_its_span_and_gives_what_a_fresh_run_does() {
    let dir = two_cards();
    let steps = |keys: &[(u32, u32)]| {
        dir.write("prompts.csv", prompts(keys));
        dir.run(TRACK)["steps"].clone()
    };
    assert_eq!(steps(&[(1, 1), (20, 1), (50, 1)]), 2 * 20 + 2 * 31);
    assert_eq!(steps(&[(1, 1), (20, 1), (50, 1)]), 0);
    assert_eq!(steps(&[(1, 1), (8, 1), (20, 1), (50, 1)]), 8 + 13);
    let corrected = dir.text("tracks.csv");
    dir.write("prompts.csv.cache", "damaged");
    assert_eq!(dir.run(TRACK)["steps"], 2 * 8 + 2 * 13 + 2 * 31);
    assert_eq!(dir.text("tracks.csv"), corrected);

    // Other frames or other settings would give other boxes.
    dir.write("frames/3.png", dir.read("frames/2.png"));
    assert_eq!(dir.run(TRACK)["steps"], 104);
    assert_eq!(dir.run(&format!("{TRACK} --set tracker.pixel_price=0.5"))["steps"], 104);
}

#[test]
fn ends_that_disagree_are_doubtful_and_left_out_of_a_data_set() {
    let dir = two_cards();
    dir.write("prompts.csv", format!("{HEADER}16,1,,{}\n33,1,,{}\n", cells(1, 16), cells(2, 33)));
    let review = &dir.run(&format!("{TRACK} --start 10 --end 34"))["review"];
    let [Value::Object(span)] = &review.as_array().unwrap()[..] else { panic!("{review}") };
    assert!(span["reason"] == "ends disagree" && span["first"] == 17 && span["last"] == 32, "{review}");
    let written = dir.run("dataset frames tracks.csv --format yolo --out set");
    assert_eq!((&written["images"], &written["doubtful"]), (&json!(9), &json!(16)));
    let label =
        format!("0 {:.7} {:.7} {:.7} {:.7}\n", 72.0 / 220.0, 26.0 / 110.0, 28.0 / 220.0, 32.0 / 110.0);
    assert_eq!(dir.text("set/labels/train/frames_000016.txt"), label);
    dir.fails("dataset frames tracks.csv --format coco --out set", 2, &["set is not empty"]);
}

#[test]
fn wrong_prompts_are_refused_by_their_line_and_no_output_is_touched() {
    let dir = two_cards();
    dir.write("tracks.csv", "earlier");
    for (rows, cause) in [
        ("51,1,,9,9,9,9", "line 2: there is no frame 51"),
        ("0,1,,9,9,9,9", "line 2: frames are whole numbers from 1"),
        ("1,,,9,9,9,9", "line 2: it needs an `id`"),
        ("1,1,,9,9,0,9", "line 2: its box needs a width"),
        ("1,1,,9,,9,9", "line 2: a cell is empty"),
        ("1,1,,900,9,9,9", "line 2: the box: it lies outside"),
        ("1,1,,9,9,9,9\n1,1,,,,,", "line 3: object 1 has another row for frame 1"),
        ("1,1,a,9,9,9,9\n2,1,b,9,9,9,9", "line 3: object 1 is \"a\" in an earlier row"),
        ("1,1,a,,,,", "has no box from frame 1 to 50"),
    ] {
        dir.write("prompts.csv", format!("{HEADER}{rows}"));
        dir.fails(TRACK, 2, &["prompts.csv", cause]);
    }
    dir.fails(&format!("{TRACK} --out prompts.csv"), 2, &["belongs to the input"]);
    dir.fails(&format!("{TRACK} --box 1,1,9,9"), 2, &["only one of"]);
    assert_eq!(dir.text("tracks.csv"), "earlier");
}

#[test]
fn detections_begin_and_end_tracks_which_go_on_through_misses() {
    let dir = two_cards();
    let truth = dir.text("truth.txt");
    let rows = truth.lines().map(|row| Vec::from_iter(row.split(',')));
    let is_missed = |row: &Vec<&str>| row[1] == "1" && (12..38).contains(&row[0].parse::<u32>().unwrap());
    let found =
        rows.filter(|row| !is_missed(row)).map(|row| format!("{},-1,{},80\n", row[0], row[2..6].join(",")));
    // A false alarm is strong and brief, and another is weak and stays.
    let alarms = (1..=FRAMES)
        .map(|frame| format!("{frame},-1,5,75,20,20,5\n"))
        .chain(["9,-1,60,60,20,20,90\n".into()]);
    dir.write("det.txt", String::from_iter(found.chain(alarms)));
    for every in [1, 2] {
        let reply = dir
            .run(&format!("track builtin frames --detections det.txt --detect-every {every} --out rows.txt"));
        assert_eq!(reply["ids"], json!([1, 2]));
        assert_true_tracks(&dir, "rows.txt");
    }
    let reply = dir.run("track builtin frames --detections det.txt --min-score 1 --end 9 --out rows.txt");
    assert_eq!(reply["ids"], json!([1, 2]));
}

#[test]
fn the_reader_for_training_finds_the_same_boxes_and_splits_in_every_format() {
    use foveate_env::data::box_set::BoxSet;
    use foveate_env::data::{DataRecord, Split};

    let dir = two_cards();
    let read = |format: &str| {
        dir.run(&format!("dataset frames truth.txt --format {format} --out {format}"));
        let set = BoxSet::open(&dir.path(format), &mut DataRecord::default()).unwrap();
        [Split::Train, Split::Validation, Split::Test].map(|split| {
            let mut boxes = Vec::from_iter(
                set.objects(split).map(|(_, object)| object.bbox.values().map(|value| value as u32)),
            );
            boxes.sort();
            boxes
        })
    };
    let in_frames = |frames: std::ops::RangeInclusive<u32>| {
        let cards = frames.flat_map(|frame| [card(1, frame), card(2, frame)]).flatten();
        let mut boxes = Vec::from_iter(cards.map(|[x, y, width, height]| [x - 1, y - 1, width, height]));
        boxes.sort();
        boxes
    };
    let yolo = read("yolo");
    // The reader leaves out a held-out frame that passes for a copy of an earlier one.
    assert_eq!((&yolo[0], yolo[2].last()), (&in_frames(1..=40), in_frames(50..=50).last()));
    assert!(yolo[1].iter().all(|bbox| in_frames(41..=45).contains(bbox)));
    for format in ["coco", "mot", "cvat", "label-studio"] {
        assert_eq!(read(format), yolo, "{format}");
    }
}
