//! `score` on folders of results and sequences.

use crate::support::{Workdir, number, reply};

const BOX: &str = "1,1,100,100\n";
/// It overlaps `BOX` by ⅓, which passes 7 of the 21 thresholds, and its centre is 50 pixels off.
const SHIFTED: &str = "51,1,100,100\n";

fn desk() -> Workdir {
    let dir = Workdir::new();
    dir.write("set/Jogging/groundtruth_rect.1.txt", BOX.repeat(2));
    dir.write("set/Jogging/groundtruth_rect.2.txt", SHIFTED.repeat(2));
    dir.write("set/cat/<cat>/groundtruth.2.txt", BOX.repeat(4));
    dir.write("set/list.txt", "no sequence");
    dir.write("results/Jogging.1.txt", BOX.repeat(2));
    dir.write("results/jogging-2.TXT", [SHIFTED, BOX].concat());
    dir.write("results/<cat>-2.csv", ["x,y,w,h\n", BOX, &SHIFTED.repeat(3)].concat());
    dir
}

#[test]
fn each_sequence_counts_alike() {
    let dir = desk();
    let scores = dir.run("score results set --out plots");
    let expected = [("Jogging.1", 20.0, 1.0), ("Jogging.2", 13.5, 0.5), ("<cat>", 10.25, 0.25)];
    assert_eq!(scores["rows"].as_array().unwrap().len(), 3);
    for (row, (name, thresholds, precision)) in scores["rows"].as_array().unwrap().iter().zip(expected) {
        assert!(row["sequence"] == name && row["precision"] == precision, "{row}");
        assert!((number(&row["auc"]) - thresholds / 21.0).abs() < 1e-12, "{row}");
    }
    assert!((number(&scores["auc"]) - 43.75 / 63.0).abs() < 1e-12);
    assert!((number(&scores["precision"]) - 1.75 / 3.0).abs() < 1e-12);
    let report = dir.text("plots/report.html");
    assert!(report.matches("<svg").count() == 2 && report.contains("AUC 0.694") && !report.contains("<cat>"));
}

#[test]
fn a_missing_or_doubled_result_is_named() {
    let dir = desk();
    std::fs::remove_file(dir.path("results/Jogging.1.txt")).unwrap();
    let scores = reply(dir.command("score results set").output().unwrap(), 2);
    assert!(scores["missing"][0] == "Jogging.1" && scores["precision"] == 0.375, "{scores}");
    dir.write("results/Jogging_2.txt", BOX);
    dir.fails("score results set", 2, &["Jogging_2.txt", "jogging-2.TXT"]);
    dir.fails("score set/cat set", 2, &["no result for any", "Jogging.1.txt"]);
    dir.fails("score results results", 2, &["results", "groundtruth"]);
}
