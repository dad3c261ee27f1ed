//! Hand-worked scores of small files.

use std::fs;

use tempfile::TempDir;

use super::{MotBenchmark, score_many, score_single};
use crate::metrics::mot::MotMetrics;
use crate::metrics::sot::SotMetrics;

const TWO_TRACKS: &str = "1,1,10,10,20,40\n1,2,100,10,20,40\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, text) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    dir
}

fn single(result: &str, truth: &str, start: usize) -> Result<SotMetrics, String> {
    let dir = folder(&[("result", result), ("truth", truth)]);
    score_single(&dir.path().join("result"), &dir.path().join("truth"), start.try_into().unwrap())
        .map_err(|error| error.to_string())
}

fn many(result: &str, truth: &str, benchmark: Option<MotBenchmark>) -> Result<MotMetrics, String> {
    let dir = folder(&[("result", result), ("truth", truth)]);
    score_many(&dir.path().join("result"), &dir.path().join("truth"), benchmark)
        .map_err(|error| error.to_string())
}

/// A pedestrian, and a second true box whose row ends with `rest`.
fn truth_with(rest: &str) -> String {
    format!("1,1,10,10,20,40,1,1,1\n1,2,100,10,20,40,{rest}\n")
}

#[test]
fn a_row_of_separators_is_a_frame() {
    let result = "1,1,9,9\n20,20,9,9\n50,50,9,9\n,,,\n";
    let metrics = single(result, "1,1,9,9\n,,,\n50,50,9,9\n90,90,9,9\n", 1).unwrap();
    assert_eq!((metrics.frames, metrics.auc), (3, 40.0 / 3.0 / 21.0));
}

#[test]
fn separators_below_a_title_are_a_gap_if_the_lengths_agree() {
    let titled = "Run 3,,,\n,,,\n1,1,12,12\n";
    assert_eq!(single(titled, "1,1,12,12\n", 1).unwrap().mean_overlap, 1.0);
    let error = single("5,5,9,9\n1,1,12,12\n", titled, 1).unwrap_err();
    assert!(error.contains("truth: line 2: separators below a title"), "{error}");
}

#[test]
fn vots_codes_are_misses_but_for_the_first_frames() {
    let metrics = single("1\n5,1,12,12\n2\n0\n1\n1,1,12,12\n", &"1,1,12,12\n".repeat(6), 1).unwrap();
    assert_eq!((metrics.frames, metrics.mean_overlap), (5, 0.3));
    assert!(single("1\n", "1,1,12,12\n", 1).unwrap_err().contains("no box but the one"));
}

#[test]
fn a_result_may_start_late() {
    let truth = "50,50,9,9\n50,50,9,9\n1,1,12,12\n1,1,12,12\n";
    let numbered = "frame,x,y,w,h\n3,1,1,12,12\n4,5,1,12,12\n";
    for result in ["1,1,12,12\n5,1,12,12\n", numbered] {
        assert_eq!(single(result, truth, 3).unwrap().mean_overlap, 0.75);
        assert!(single(result, truth, 1).unwrap_err().contains("--start"));
        assert!(single(result, truth, 9).unwrap_err().contains("no box from row 9 on"));
    }
    assert!(single(numbered, "1,1,12,12\n1,1,12,12\n", 1).unwrap_err().contains("first row is frame 3"));
}

#[test]
fn lasots_flags_bring_its_rules() {
    // The first box is replaced, the third repeats the second, and the last two frames are absent.
    let result = ("result", "90,90,9,9\n5,1,12,12\nnan,nan,nan,nan\n1,1,12,12\n1,1,12,12\n");
    let truth = ("groundtruth.txt", "1,1,12,12\n1,1,12,12\n1,1,12,12\n1,1,12,12\n0,0,0,0\n");
    let score = |flags: &[(&str, &str)]| {
        let dir = folder(&[&[result, truth], flags].concat());
        score_single(&dir.path().join(result.0), &dir.path().join(truth.0), 1.try_into().unwrap())
    };
    for flags in [
        &[("full_occlusion.txt", "0,0,0,1,0"), ("out_of_view.txt", "0,0,0,0,1")][..],
        &[("absent/groundtruth.txt", "0\n0\n0\n1\n1\n")],
    ] {
        let metrics = score(flags).unwrap();
        assert_eq!((metrics.frames, metrics.mean_overlap, metrics.precision), (5, 0.4, 0.6));
    }
    assert!(score(&[("out_of_view.txt", "0,1")]).unwrap_err().to_string().contains("it has 2 flags"));
}

#[test]
fn a_box_on_a_distractor_is_dropped() {
    for class in 1..=13 {
        let truth = truth_with(&format!("0,{class},1"));
        let false_positives = |benchmark| many(TWO_TRACKS, &truth, benchmark).unwrap().false_positives;
        assert_eq!(false_positives(None) == 0, [2, 7, 8, 12].contains(&class));
        assert_eq!(false_positives(Some(MotBenchmark::Mot20)) == 0, [2, 6, 7, 8, 12].contains(&class));
        assert_eq!(false_positives(Some(MotBenchmark::Mot15)), 1);
    }
    assert_eq!(many(TWO_TRACKS, &truth_with("0,7,1"), None).unwrap().mota, 1.0);
    assert_eq!(many("", &truth_with("0,7,1"), None).unwrap().misses, 1);
}

#[test]
fn the_benchmark_is_told_by_columns_and_folder() {
    // MOT15's eighth number is a world coordinate.
    let mot15 = "1,1,10,10,20,40,1,1,5,0\n1,2,100,10,20,40,1,7,5,0\n";
    assert_eq!(many("", mot15, None).unwrap().misses, 2);
    assert_eq!(many("", "1,1,10,10,20,40,1,-1,-1\n", None).unwrap().misses, 1);

    let truth = "MOT20-01/gt/gt.txt";
    let dir = folder(&[("result", TWO_TRACKS), (truth, &truth_with("0,6,1"))]);
    assert_eq!(score_many(&dir.path().join("result"), &dir.path().join(truth), None).unwrap().mota, 1.0);
}

#[test]
fn a_box_without_area_counts_but_matches_nothing() {
    let flat = "1,1,10,10,20,40\n1,2,100,10,0,40\n";
    for (result, truth) in [(flat, TWO_TRACKS), (TWO_TRACKS, flat), (flat, flat)] {
        let metrics = many(result, truth, None).unwrap();
        assert_eq!((metrics.false_positives, metrics.misses, metrics.idf1), (1, 1, 0.5));
    }
}

#[test]
fn the_header_of_tracks_is_followed() {
    let truth = "Class,Conf,x2,y2,x1,y1,ID,Frame\n1,1,30,50,10,10,1,1\n,,,,,,,\n7,0,120,50,100,10,2,1\n";
    for result in [
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n\
         1,1,10,10,20,40,1,-1,-1,-1\n1,2,100,10,20,40,1,-1,-1,-1",
        "track_id,frame_id,label,cx,cy,w,h\n1,1,person,20,30,20,40\n2,1,person,110,30,20,40",
        ",0,1,2,3,4,5\n0,1,1,10,10,20,40\n1,1,2,100,10,20,40",
    ] {
        assert_eq!(many(result, truth, None).unwrap().mota, 1.0, "{result}");
    }
}

#[test]
fn bad_tracks_are_refused() {
    let crowd: String = (0..501).map(|id| format!("1,{id},1,1,12,12\n")).collect();
    let parade: String = (0..5001).map(|id| format!("{id},{id},1,1,12,12\n")).collect();
    for (truth, cause) in [
        ("", "holds no box"),
        ("1,1,12,12\n", "drop --mot"),
        ("x,y,w,h\n1,1,12,12\n", "drop --mot"),
        ("1,1,13,1,13,13,1,13\n", "drop --mot"),
        ("1.5,1,1,1,12,12\n", "must be whole"),
        ("1,1,nan,1,12,12\n", "is no box"),
        ("1,7,1,1,12,12\n1,7,5,1,12,12\n", "line 2: frame 1 has the id 7 twice"),
        ("frame,id,x,y,w,h,keep\n1,1,1,1,12,12,0\n", "`keep` stands where MOTChallenge has `conf`"),
        (&truth_with("1,14,1"), "line 2: it has no class"),
        (&crowd, "limit of 500"),
        (&parade, "limit of 5000"),
    ] {
        let error = many(TWO_TRACKS, truth, None).expect_err(cause);
        assert!(error.contains(cause), "{error}");
    }
}
