//! Run folders of every format, as `scripts/write_fixtures.py` wrote them with the release of that format.

use serde_json::Value;

use crate::support::{Workdir, fixture, number};

/// Another kind of CPU rounds differently.
const TOLERANCE: f64 = 1e-4;

/// `actual` may have more keys than `expected`, and other words in its warnings.
#[track_caller]
fn assert_agrees(actual: &Value, expected: &Value, place: &str) {
    match expected {
        Value::Object(fields) => {
            for (key, field) in fields.iter().filter(|(key, _)| *key != "warnings") {
                assert_agrees(&actual[key], field, &format!("{place}.{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(actual.as_array().map(Vec::len), Some(items.len()), "{place}");
            items.iter().enumerate().for_each(|(index, item)| assert_agrees(&actual[index], item, place));
        }
        Value::Number(_) => {
            let gap = (number(actual) - number(expected)).abs() / number(expected).abs().max(1.0);
            let is_of_decisions = place.starts_with("video")
                && ["score", "precision", "validation"].iter().any(|key| place.ends_with(key));
            let has_improved = is_of_decisions && number(actual) > number(expected);
            assert!(gap < TOLERANCE || has_improved, "{place}: {actual} against {expected}");
        }
        _ => assert_eq!(actual, expected, "{place}"),
    }
}

fn assert_opens_whole(format: &str, runs: usize) {
    let folders: Vec<_> = fixture(format).read_dir().unwrap().map(Result::unwrap).collect();
    assert_eq!(folders.len(), runs);
    for folder in folders {
        let name = folder.file_name().display().to_string();
        if ["detect", "images", "photos", "video"].iter().any(|task| name.starts_with(task))
            && !cfg!(target_os = "linux")
        {
            eprintln!("skipped: {name}, whose data's folder exists only on Linux");
            continue;
        }
        let dir = Workdir::new();
        dir.copy(&fixture("data"), "data");
        dir.copy(&folder.path(), "run");
        let result: Value = serde_json::from_slice(&dir.read("run/result.json")).unwrap();
        assert_agrees(&dir.run("eval run --data data"), &result["eval"], &name);
        if name.starts_with("images") && format != "format-3" {
            assert_eq!(dir.log("eval run").contains("keeps its old split"), name == "images-fc");
        }

        // These losses also depend on the optimizer's state, the replay and the target network.
        let budget = if name.starts_with("dqn") || name.starts_with("ppo") {
            "train.steps=68"
        } else {
            "train.episodes=24"
        };
        dir.run(&format!("resume run --data data --set {budget}"));
        let rows = dir.lines("run/metrics.jsonl");
        let expected = dir.lines("run/resumed.jsonl");
        assert_eq!(rows.len(), expected.len(), "{name}");
        rows.iter().zip(&expected).for_each(|(row, expected)| assert_agrees(row, expected, &name));
    }
}

#[test]
fn runs_of_format_1_evaluate_and_resume_as_they_did() {
    assert_opens_whole("format-1", 13);
}

#[test]
fn runs_of_format_2_evaluate_and_resume_as_they_did() {
    assert_opens_whole("format-2", 17);
}

#[test]
fn runs_of_format_3_evaluate_and_resume_as_they_did() {
    assert_opens_whole("format-3", 19);
}
