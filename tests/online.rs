//! Several objects, the lost flag, and frames in memory.

use foveate::{BBox, DeviceChoice, Frame, Setup, TrackId, Tracker, Weights, is_bad_input};
use image::{Rgb, RgbImage};

use crate::support::{Workdir, number};
use crate::video::{FIRST, generated_video};

const FRAMES: u32 = 24;
const BOXES: &str = "--box 21,16,24,24 --box 151,81,24,24";

/// The corner of each card. One moves right, and the other left.
fn corners(t: u32) -> [[u32; 2]; 2] {
    [[20 + 2 * t, 15], [150 - 3 * t, 80]]
}

/// Two chequered cards on a plain ground. The second is away in the frames `hidden`.
fn two_cards(hidden: std::ops::Range<u32>) -> Workdir {
    let dir = Workdir::new();
    std::fs::create_dir(dir.path("frames")).unwrap();
    let mut truth = String::new();
    for t in 0..FRAMES {
        let mut frame = RgbImage::from_fn(200, 120, |x, y| Rgb([100 + ((x + 2 * y) % 7) as u8, 120, 90]));
        for (card, [left, top]) in
            corners(t).into_iter().enumerate().take(2 - usize::from(hidden.contains(&t)))
        {
            let pixel = |x: u32, y: u32| {
                let cell = (x / 6 + 4 * (y / 6)) as u8;
                Rgb([cell.wrapping_mul([97, 171][card]), cell.wrapping_mul([53, 109][card]), 200 - cell * 9])
            };
            image::imageops::replace(&mut frame, &RgbImage::from_fn(24, 24, pixel), left.into(), top.into());
            truth += &format!("{},{},{},{},24,24\n", t + 1, card + 1, left + 1, top + 1);
        }
        frame.save(dir.path(&format!("frames/{t}.png"))).unwrap();
    }
    dir.write("truth", truth);
    dir
}

fn csv_rows(dir: &Workdir) -> Vec<Vec<f64>> {
    let text = dir.text("tracks.csv");
    assert_eq!(text.lines().next(), Some("frame,time,id,x,y,w,h,angle,score,lost,status,label"));
    text.lines()
        .skip(1)
        .map(|row| row.split(',').take(10).map(|cell| cell.parse().unwrap()).collect())
        .collect()
}

#[test]
fn two_objects_get_their_ids_in_both_files() {
    let dir = two_cards(0..0);
    dir.run(&format!("track builtin frames {BOXES} --out boxes --csv tracks.csv"));
    assert_eq!(dir.text("boxes").lines().nth(1), Some("1,2,151,81,24,24,1.000,-1,-1,-1"));
    for result in ["boxes", "tracks.csv"] {
        assert_eq!(number(&dir.run(&format!("score {result} truth --mot"))["idf1"]), 1.0);
    }
    let rows = csv_rows(&dir);
    assert_eq!(rows.len(), 2 * FRAMES as usize);
    assert_eq!(rows[31][..3], [16.0, 0.5, 2.0]);
    assert!(rows.iter().all(|row| row[8] > 0.6 && row[9] == 0.0), "{rows:?}");
}

#[test]
fn an_object_that_is_away_is_flagged_and_has_no_box_in_motchallenges_rows() {
    let dir = two_cards(8..11);
    let reply = dir.run(&format!("track builtin frames {BOXES} --out boxes --csv tracks.csv"));
    let lost =
        Vec::from_iter(csv_rows(&dir).into_iter().filter(|row| row[9] == 1.0).map(|row| [row[0], row[2]]));
    // The first frame of an absence may be only doubtful.
    let absent = [[9.0, 2.0], [10.0, 2.0], [11.0, 2.0]];
    assert!((lost == absent || lost == absent[1..]) && csv_rows(&dir)[17][8] < 0.9, "{lost:?}");
    assert_eq!(reply["lost_frames"], serde_json::json!([0, lost.len()]));
    assert_eq!(dir.text("boxes").lines().count(), 2 * FRAMES as usize - lost.len());
    assert_eq!(dir.run("score tracks.csv truth --mot"), dir.run("score boxes truth --mot"));
}

#[test]
fn a_hidden_object_is_lost_and_found_and_never_takes_its_twins_place() {
    assert_twins_stay_apart("builtin");
}

#[test]
#[ignore = "needs the model hub"]
fn with_the_hub_pretrained_keeps_twins_apart_too() {
    assert_twins_stay_apart("pretrained");
}

fn assert_twins_stay_apart(tracker: &str) {
    // Two cards of one look, side by side. The second is away in the frames 7 to 12.
    let dir = two_cards(0..0);
    let source = image::open(dir.path("frames/0.png")).unwrap().into_rgb8();
    let card = image::imageops::crop_imm(&source, 20, 15, 24, 24).to_image();
    for t in 0..FRAMES {
        let mut frame = RgbImage::from_fn(200, 120, |x, y| source[(50 + x % 91, y)]);
        for left in [60, 96].into_iter().take(2 - usize::from((6..12).contains(&t))) {
            image::imageops::replace(&mut frame, &card, (left + t).into(), 40);
        }
        frame.save(dir.path(&format!("frames/{t}.png"))).unwrap();
    }
    dir.run(&format!("track {tracker} frames --box 61,41,24,24 --box 97,41,24,24 --csv tracks.csv"));
    for row in csv_rows(&dir) {
        let [frame, id, x, lost] = [0, 2, 3, 9].map(|column| row[column]);
        let is_away = id == 2.0 && (7.0..=12.0).contains(&frame);
        let is_on_its_card = (x - (24.0 + 36.0 * id + frame)).abs() < 3.0;
        // Finding it again may take a frame or two.
        let may_be_lost = is_away || id == 2.0 && (13.0..=14.0).contains(&frame);
        // The first frame of an absence may be bridged by the object's velocity.
        let must_be_lost = is_away && frame > 7.0;
        assert!(if lost == 1.0 { may_be_lost } else { is_on_its_card && !must_be_lost }, "{row:?}");
    }
}

#[test]
fn a_span_of_frames_keeps_the_videos_numbers() {
    let dir = generated_video("seq/img", 8, 1);
    dir.write("seq/groundtruth.txt", dir.text("truth"));
    dir.write("seq/img/f6.png", "past the end, so never read");
    assert_eq!(dir.run("track builtin seq --start 3 --end 6 --csv tracks.csv")["frames"], 4);
    assert_eq!(Vec::from_iter(csv_rows(&dir).iter().map(|row| row[0])), [3.0, 4.0, 5.0, 6.0]);
    dir.write("truth", dir.text("truth").lines().take(6).collect::<Vec<_>>().join("\n"));
    assert!(number(&dir.run("score tracks.csv truth --start 3")["mean_overlap"]) > 0.8);

    dir.fails("track builtin seq --start 3 --end 2 --out boxes", 2, &["--end"]);
    dir.fails("track builtin seq --out boxes --csv ./boxes", 2, &["cannot share"]);
    dir.fails("track builtin seq --csv seq/groundtruth.txt", 2, &["would be lost"]);
    dir.fails(
        &format!("track builtin seq --box {FIRST} --box 900,1,9,9 --out boxes"),
        2,
        &["900,1,9,9", "outside"],
    );
    assert!(!dir.path("boxes").exists());
}

#[test]
fn frames_in_memory_give_the_commands_boxes() {
    let dir = two_cards(0..0);
    dir.run(&format!("track builtin frames {BOXES} --csv tracks.csv --device flex"));
    let rows = csv_rows(&dir);
    let frame = |t: u32| Frame::open(&dir.path(&format!("frames/{t}.png"))).unwrap();
    let setup = Setup::new(DeviceChoice::Flex).unwrap();
    let mut tracker = Tracker::open("builtin".as_ref(), Weights::Last, &[], &setup).unwrap().start();
    let boxes = corners(0).map(|[x, y]| BBox::new([x.into(), y.into(), 24.0, 24.0]).unwrap());
    assert_eq!(boxes.map(|bbox| tracker.add(&frame(0), bbox).unwrap()), [TrackId(1), TrackId(2)]);

    // It owns all that it needs, so another thread can take it.
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for t in 1..FRAMES {
                assert_eq!(t == 10 && tracker.remove(TrackId(1)), t == 10);
                let results = tracker.update(&frame(t)).unwrap();
                assert_eq!(results.len(), if t < 10 { 2 } else { 1 });
                for result in results {
                    let row = &rows[(2 * t + result.id.0 - 1) as usize];
                    let expected = [row[3] - 1.0, row[4] - 1.0, row[5], row[6]];
                    assert!(result.bbox.values().iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.006));
                }
            }
        });
    });
    assert!(!tracker.remove(TrackId(1)));
    assert_eq!(tracker.add(&frame(0), boxes[0]).unwrap(), TrackId(3));
    let error = tracker.update(&Frame::from_rgb8(1, 1, vec![0; 3]).unwrap()).unwrap_err();
    assert!(is_bad_input(&error) && error.to_string().contains("200×120"), "{error}");
}

#[test]
fn a_grid_line_lies_on_the_pixel_that_it_names() {
    let dir = two_cards(0..0);
    assert_eq!(dir.run("frame frames --start 6 --out grid.png")["width"], 200);
    // It is enlarged five times, with a line at every 20th pixel.
    let drawing = image::open(dir.path("grid.png")).unwrap().into_rgb8();
    let is_line = |x: u32| drawing[(x, 560)] == Rgb([40, 255, 80]);
    let lines = Vec::from_iter((0..1000).filter(|&x| is_line(x) && !is_line(x - 1)));
    assert_eq!(lines, Vec::from_iter((20..=200).step_by(20).map(|pixel| 5 * (pixel - 1))));
    let original = image::open(dir.path("frames/5.png")).unwrap().into_rgb8();
    assert_eq!(drawing[(5 * 40 + 2, 5 * 30 + 2)], original[(40, 30)]);

    dir.fails("frame frames --start 25 --out grid.png", 2, &["no frame 25"]);
    dir.fails("frame frames --out frames/grid.png", 2, &["would add frames"]);
    dir.fails("frame frames --out grid.jpg", 2, &["grid.jpg", ".png"]);
}
