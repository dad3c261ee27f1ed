use image::{ImageBuffer, Rgb, RgbImage};

use crate::support::{Workdir, assert_exit, fixture, number};

pub const FIRST: &str = "31,41,24,32";

/// A chequered card that drifts and grows over stripes. Returns the folder, with the true boxes in `truth`.
pub fn generated_video(folder: &str, frames: u32, zoom: u32) -> Workdir {
    let dir = Workdir::new();
    let mut truth = String::new();
    std::fs::create_dir_all(dir.path(folder)).unwrap();
    for t in 0..frames {
        let [left, top, width, height] =
            [30 + 3 * t, 40 - t, 24 + t * 3 / 8, 32 + t / 2].map(|value| value * zoom);
        let pixel = |x: u32, y: u32| match (x.wrapping_sub(left), y.wrapping_sub(top)) {
            (u, v) if u < width && v < height => {
                let cell = (4 * u / width + 4 * (4 * v / height)) as u8;
                Rgb([cell.wrapping_mul(97), cell.wrapping_mul(53), 200 - cell * 9])
            }
            _ => Rgb([90 + ((x + 2 * y) / zoom % 23) as u8 * 3, 120, 80 + (y / zoom % 17) as u8 * 4]),
        };
        RgbImage::from_fn(161 * zoom, 99 * zoom, pixel)
            .save(dir.path(&format!("{folder}/f{t}.png")))
            .unwrap();
        truth += &format!("{},{},{width},{height}\n", left + 1, top + 1);
    }
    dir.write("truth", truth);
    dir
}

fn boxes(dir: &Workdir) -> Vec<Vec<f64>> {
    dir.text("boxes").lines().map(|row| row.split(',').map(|cell| cell.parse().unwrap()).collect()).collect()
}

/// `builtin`, and a trained run of `track-video`.
fn both_kinds(dir: &Workdir) -> [&'static str; 2] {
    dir.copy(&fixture("track-video"), "scenes");
    ["builtin", "scenes"]
}

#[test]
fn a_key_of_the_old_rules_changes_nothing_and_says_so() {
    let dir = generated_video("frames", 6, 1);
    let track = format!("track builtin frames --box {FIRST}");
    dir.run(&format!("{track} --out expected"));
    let log = dir.log(&format!("{track} --out boxes --set model.zoom_rate=0"));
    assert!(log.contains("`model.zoom_rate` has no effect, since a learnt policy"), "{log}");
    assert_eq!(dir.text("boxes"), dir.text("expected"));
}

#[test]
fn the_builtin_tracker_follows_a_card_of_any_size() {
    for (zoom, device) in [(1, "ndarray"), (4, "flex")] {
        let dir = generated_video("frames", 30, zoom);
        let first = dir.text("truth").lines().next().unwrap().to_owned();
        let reply = dir.run(&format!("track builtin frames --box {first} --out new/boxes --device {device}"));
        assert!(reply["frames"] == 30 && number(&reply["fps"]) > 0.0);
        assert_eq!(dir.text("new/boxes").lines().next().unwrap(), first);
        let scores = dir.run("score new/boxes truth");
        assert!(number(&scores["mean_overlap"]) > 0.8, "{scores}");
    }
}

#[test]
fn both_cpu_backends_give_the_very_same_boxes() {
    let dir = generated_video("frames", 30, 2);
    let [flex, ndarray] = ["flex", "ndarray"].map(|device| {
        dir.run(&format!("track builtin frames --box 61,81,48,64 --csv boxes.csv --device {device}"));
        dir.text("boxes.csv")
    });
    assert_eq!(flex, ndarray);
}

#[test]
fn a_still_video_leaves_the_box_where_it_was_given() {
    let dir = generated_video("frames", 1, 1);
    (1..40).for_each(|t| dir.write(&format!("frames/f{t}.png"), dir.read("frames/f0.png")));
    for tracker in both_kinds(&dir) {
        dir.run(&format!("track {tracker} frames --box {FIRST} --out boxes"));
        let last = &boxes(&dir)[39];
        assert!((last[0] + last[2] / 2.0 - 43.0).hypot(last[1] + last[3] / 2.0 - 57.0) < 0.7, "{last:?}");
    }
}

#[test]
fn a_card_that_vanishes_is_found_again_far_away() {
    let dir = generated_video("frames", 1, 1);
    let small = image::open(dir.path("frames/f0.png")).unwrap().into_rgb8();
    for t in 0..70 {
        let mut frame = RgbImage::from_fn(260, 99, |x, y| small[(60 + x % 92, y)]);
        let card = image::imageops::crop_imm(&small, 30, 40, 24, 32).to_image();
        match t {
            0..5 => image::imageops::replace(&mut frame, &card, 30, 40),
            5..20 => (),
            _ => image::imageops::replace(&mut frame, &card, 200, 20),
        }
        frame.save(dir.path(&format!("frames/f{t}.png"))).unwrap();
    }
    for tracker in both_kinds(&dir) {
        dir.run(&format!("track {tracker} frames --box {FIRST} --out boxes"));
        let rows = boxes(&dir);
        assert!(rows.iter().all(|row| row[2].min(row[3]) > 16.0), "{rows:?}");
        let gaps = rows[69].iter().zip([201.0, 21.0, 24.0, 32.0]).map(|(found, truth)| (found - truth).abs());
        assert!(gaps.fold(0.0, f64::max) < 3.0, "{rows:?}");
    }
}

#[test]
fn a_sequence_gives_its_first_box_and_no_other() {
    let dir = generated_video("seq/img", 6, 1);
    dir.write("seq/img/._f3.png", "a Mac's leavings");
    dir.run(&format!("track builtin seq/img --box {FIRST} --out given"));
    for (name, rows) in [
        ("groundtruth_rect.txt", "\u{feff}x\ty\tw\th\r\n\r\n31\t41\t24\t32\r\n1\t1\t5\t5\r\nnot read\r\n"),
        ("GroundTruth.txt", "31,41,55,41,55,73,31,73\n"),
    ] {
        dir.write(&format!("seq/{name}"), rows);
        for folder in ["seq", "seq/img/"] {
            dir.run(&format!("track builtin {folder} --out boxes"));
            assert_eq!(dir.text("boxes"), dir.text("given"));
        }
        dir.fails(&format!("track builtin seq --out seq/img/../{name}"), 2, &["would be lost"]);
        assert_eq!(dir.text(&format!("seq/{name}")), rows);
        std::fs::remove_file(dir.path(&format!("seq/{name}"))).unwrap();
    }
    assert_eq!(dir.run("track builtin seq --start 3 --box 37,39,24,33 --out boxes")["frames"], 4);
}

#[test]
fn a_later_start_takes_its_own_row_of_the_truth() {
    let dir = generated_video("seq/img", 8, 1);
    let truth = dir.text("truth");
    let rows: Vec<&str> = truth.lines().collect();
    // A row for each frame, and rows that begin at the start.
    for given in [&rows[..], &rows[3..]] {
        dir.write("seq/groundtruth.txt", given.join("\n"));
        assert_eq!(dir.run("track builtin seq --start 4 --out boxes")["frames"], 5);
        assert_eq!(dir.text("boxes").lines().next(), Some(rows[3]));
        assert!(number(&dir.run("score boxes truth --start 4")["mean_overlap"]) > 0.8);
    }
    dir.write("seq/groundtruth.txt", rows[..7].join("\n"));
    dir.fails("track builtin seq --start 4 --out boxes", 2, &["7 rows for 8 frames", "--box"]);
}

/// Saves the frames in `frames` again in `twelve`, as a 12-bit camera would.
pub fn write_12_bit_frames(dir: &Workdir, count: usize, extension: &str) {
    std::fs::create_dir(dir.path("twelve")).unwrap();
    for t in 0..count {
        let frame = image::open(dir.path(&format!("frames/f{t}.png"))).unwrap().into_rgb8();
        let pixel = |x, y| Rgb(frame[(x, y)].0.map(|byte| u16::from(byte) << 4));
        let file = dir.path(&format!("twelve/f{t}.{extension}"));
        ImageBuffer::from_fn(frame.width(), frame.height(), pixel).save(file).unwrap();
    }
}

#[test]
fn frames_of_any_depth_format_and_numbering_give_the_same_boxes() {
    let dir = generated_video("frames", 6, 1);
    dir.run(&format!("track builtin frames --box {FIRST} --out expected"));
    write_12_bit_frames(&dir, 6, "tiff");
    std::fs::create_dir(dir.path("timed")).unwrap();
    for (t, name) in ["0.95.bmp", "1.0.webp", "1.05.TIF", "1.1.png", "1.15.png", "1.2.png"].iter().enumerate()
    {
        let frame = image::open(dir.path(&format!("frames/f{t}.png"))).unwrap();
        frame.save(dir.path(&format!("timed/{name}"))).unwrap();
    }
    for folder in ["twelve", "timed"] {
        let log = dir.log(&format!("track builtin {folder} --box {FIRST} --out boxes"));
        assert_eq!(dir.text("boxes"), dir.text("expected"), "{folder}");
        assert_eq!(log.matches("from 0 to 4095").count(), usize::from(folder == "twelve"), "{log}");
    }
}

#[test]
fn a_bad_frame_is_named_and_the_rows_before_it_stay() {
    let dir = generated_video("frames", 6, 1);
    let track = format!("track builtin frames --box {FIRST} --out boxes");
    dir.run(&track);
    let whole = dir.text("boxes");
    RgbImage::new(9, 7).save(dir.path("frames/f5.png")).unwrap();
    dir.fails(&track, 2, &["f5.png", "9×7", "161×99", "5 rows"]);
    dir.write("frames/f4.png", &dir.read("frames/f4.png")[..300]);
    dir.fails(&track, 2, &["f4.png", "not a readable", "4 rows"]);
    image::open(dir.path("frames/f3.png")).unwrap().save(dir.path("3.jpg")).unwrap();
    dir.write("frames/f3.png", &dir.read("3.jpg")[..2000]);
    dir.fails(&track, 2, &["f3.png", "cut short", "3 rows"]);
    assert!(dir.text("boxes").lines().eq(whole.lines().take(3)));
}

#[test]
fn bad_boxes_and_missing_things_are_refused_before_any_row() {
    let dir = generated_video("frames", 2, 1);
    dir.write("boxes", "earlier work");
    for (options, words) in [
        ("frames --box 200,10,20,20", &["outside", "161×99"][..]),
        ("frames --box -50,10,20,20", &["outside"]),
        ("frames --box 10,10,0,20", &["a pixel wide"]),
        ("frames --box 10,10,nan,20", &["a pixel wide"]),
        ("frames --box 10,10,20", &["four numbers"]),
        ("frames --box 10,10,20,20 --start 9", &["no frame 9"]),
        ("frames --box 10,10,20,20 --set model.patch=128", &["architecture"]),
        ("frames", &["--box"]),
        ("nowhere --box 1,1,5,5", &["nowhere"]),
        (". --box 1,1,5,5", &["no PNG or JPEG"]),
    ] {
        dir.fails(&format!("track builtin {options} --out boxes"), 2, words);
    }
    for options in ["truth", "frames --annotate out.mp4"] {
        let mut track = dir.command(&format!("track builtin {options} --box {FIRST} --out boxes"));
        assert_exit(&track.env("PATH", "").output().unwrap(), 2, &["install ffmpeg"]);
    }
    assert_eq!(dir.text("boxes"), "earlier work");
}

#[test]
fn the_ball_agent_tracks_and_detects_in_pictures_of_its_game() {
    let dir = Workdir::new();
    dir.run("train track-motions --out run --set env.motion=walk --set env.max_steps=6 --set train.episodes=9600 --set eval.episodes=9");
    std::fs::create_dir(dir.path("frames")).unwrap();
    for t in 0..12 {
        let pixel = |x: u32, y: u32| Rgb([255 * u8::from((x, y) == (5 + t, 16)); 3]);
        RgbImage::from_fn(24, 24, pixel).save(dir.path(&format!("frames/{t}.png"))).unwrap();
    }
    dir.run("track run frames --box 3.5,14.5,6,6 --out boxes");
    dir.write("truth", (0..12).map(|t| format!("{},14.5,6,6\n", 3.5 + t as f32)).collect::<String>());
    assert!(number(&dir.run("score boxes truth")["mean_overlap"]) > 0.5);
    let found = &dir.run("detect run frames/2.png")["detections"][0]["box"];
    assert!((number(&found[0]) - 5.5).hypot(number(&found[1]) - 14.5) < 2.0, "{found}");
}

#[test]
#[cfg(unix)]
#[ignore = "needs the videos in FOVEATE_DATA"]
fn on_real_video_the_builtin_tracker_holds_the_bag() {
    let dir = Workdir::new();
    let bag = std::path::Path::new(&std::env::var("FOVEATE_DATA").unwrap()).join("vot/bag");
    std::os::unix::fs::symlink(bag, dir.path("bag")).unwrap();
    assert_eq!(dir.run("track builtin bag --out boxes")["frames"], 196);
    assert!(number(&dir.run("score boxes bag/groundtruth.txt")["auc"]) > 0.5);
}

#[test]
fn two_series_huge_frames_and_too_many_boxes_are_refused() {
    let dir = generated_video("frames", 3, 1);
    let boxes = format!("--box {FIRST} ").repeat(257);
    dir.fails(&format!("track builtin frames {boxes} --out boxes"), 2, &["257 boxes"]);
    dir.write("frames/f1_mask.png", dir.read("frames/f1.png"));
    dir.fails(&format!("track builtin frames --box {FIRST} --out boxes"), 2, &["f1.png and f1_mask.png"]);
    std::fs::create_dir(dir.path("wide")).unwrap();
    RgbImage::new(20_000, 99).save(dir.path("wide/1.png")).unwrap();
    dir.fails(&format!("track builtin wide --box {FIRST} --out boxes"), 2, &["16384"]);
}

#[test]
fn a_ball_agent_claims_no_loss_and_finds_no_ball_in_a_photograph() {
    let dir = generated_video("frames", 3, 1);
    dir.run("train tiny.toml --out run");
    assert_eq!(
        dir.run(&format!("track run frames --box {FIRST} --csv rows.csv"))["lost_frames"].to_string(),
        "[]"
    );
    assert!(dir.text("rows.csv").lines().skip(1).all(|row| row.ends_with(",,,,")));
    assert_eq!(dir.run("detect run frames")["detections"].to_string(), "[]");
}
