use std::path::Path;

use foveate_experiments::studies::score;

use crate::support::{Workdir, number};

const TRUTH: &str = "1,1,12,12\n1,1,12,12\n1,1,12,12\n";

#[test]
fn boxes_score_alike_however_they_were_saved() {
    let dir = Workdir::new();
    dir.write("truth", TRUTH);
    for result in [
        "1,1,12,12\n5,1,12,12\n30.5,1,12,12",
        "\u{feff}Run 3\r\nX\tY\tW\tH\r\n1\t1\t12\t12\r\n\r\n5 1  12 12\r\n30.5, 1, 12, 12\r\n,,,\r\n",
        "1;1;12;12\r5,0;1,0;12,0;12,0\r\"30,5\";1;12;12\r",
        "1,1,13,1,13,13,1,13\n5,1\t12,12\nNaN,NaN,NaN,NaN\n7,7,7,7\n",
    ] {
        dir.write("result", result);
        let scores = dir.run("score result truth");
        // The overlaps 1, 0.5 and 0 pass 20, 10 and 0 thresholds.
        assert_eq!([&scores["auc"], &scores["precision"]].map(number), [10.0 / 21.0, 2.0 / 3.0], "{result}");
    }
}

#[test]
fn a_true_box_that_is_left_out_is_not_scored() {
    let dir = Workdir::new();
    dir.write("result", TRUTH);
    dir.write("truth", "0,0,0,0\n1,1,12,12\n1,1,12,12\n0,0,0,0\n");
    let scores = dir.run("score result truth");
    assert_eq!([&scores["frames"], &scores["mean_overlap"]].map(number), [2.0, 1.0]);
    dir.write("result", "1,7,1,1,12,12,0\n");
    dir.write("truth", "1,1,1,1,12,12,1\n1,2,50,1,12,12,0\n");
    assert_eq!(number(&dir.run("score result truth --mot")["mota"]), 1.0);
}

#[test]
fn bad_boxes_are_refused_with_their_line() {
    let dir = Workdir::new();
    dir.write("truth", TRUTH);
    let crowd: String = (0..501).map(|id| format!("1,{id},1,1,12,12\n")).collect();
    for (result, flag, cause) in [
        ("1,1,12,12\n", "", "has 1 rows"),
        ("l,1,12,12\n", "", "line 1: `l` is no number"),
        ("1,1,12,12\n\n1,,1,12,12\n", "", "line 3: a cell is empty"),
        ("1,5\t1,5\t12,5\t12,5\n", "", "decimal marks"),
        ("1,7,1,1,12,12\n", "", "--mot"),
        (TRUTH, "--mot", "needs frame, id"),
        ("1,7,1,1,12,12\n1,7,5,1,12,12\n", "--mot", "line 2: frame 1 has the id 7 twice"),
        (&crowd, "--mot", "limit of 500"),
    ] {
        dir.write("result", result);
        dir.fails(&format!("score result truth {flag}"), 2, &["result", cause]);
    }
    dir.write("empty", "");
    dir.fails("score truth empty", 2, &["empty holds no box"]);
}

#[test]
fn a_result_may_begin_at_a_later_row() {
    let dir = Workdir::new();
    dir.write("truth", "50,50,9,9\n1,1,12,12\n1,1,12,12\n");
    dir.write("result", "1,1,12,12\n5,1,12,12\n");
    assert_eq!(number(&dir.run("score result truth --start 2")["mean_overlap"]), 0.75);
    dir.fails("score result truth", 2, &["--start"]);
}

#[test]
fn the_benchmark_decides_which_classes_are_distractors() {
    let dir = Workdir::new();
    dir.write("truth", "1,1,10,10,20,40,1,1,1\n1,2,100,10,20,40,0,6,1\n");
    dir.write("result", "1,1,10,10,20,40\n1,2,100,10,20,40\n");
    assert_eq!(number(&dir.run("score result truth --mot")["mota"]), 0.0);
    assert_eq!(number(&dir.run("score result truth --mot --benchmark mot20")["mota"]), 1.0);
}

#[test]
#[ignore = "needs the boxes of OTB and MOTChallenge in FOVEATE_DATA"]
fn on_real_boxes_the_published_scores_come_out() {
    let data = std::env::var("FOVEATE_DATA").unwrap();
    let campus = Path::new(&data).join("mot/TUD-Campus");
    let scores = score::many(&campus.join("test.txt"), &campus.join("gt.txt"), None).unwrap();
    assert_eq!((scores.false_positives, scores.misses, scores.switches), (13, 150, 7));
    assert!((scores.mota - 0.526462).abs() < 1e-6 && (scores.idf1 - 0.557659).abs() < 1e-6, "{scores:?}");

    let files = Path::new(&data).join("otb-boxes").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let aucs: Vec<f64> = files.map(|file| score::single(&file, &file, 1).unwrap().auc).collect();
    assert_eq!(aucs, [20.0 / 21.0; 8]);
}

#[test]
fn vots_codes_are_misses_and_a_quoted_cell_may_hold_a_line_break() {
    let dir = Workdir::new();
    dir.write("truth", "10,20,30,40\n".repeat(5));
    dir.write("coded", "1\n10,20,30,40\n0\n2\n0\n");
    assert_eq!(dir.run("score coded truth")["precision"], 0.25);
    dir.write("noted", "x,y,w,h,note\n".to_owned() + &"10,20,30,40,\"a \"\"b\"\",\n\nc\"\n".repeat(5));
    assert_eq!(dir.run("score noted truth"), dir.run("score truth truth"));
}
