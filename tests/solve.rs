use serde_json::json;

use crate::support::{Workdir, number};

/// State 0 can stop for 1, or pay 1 for an even chance of 10 a step later.
const PROBLEM: &str = r#"{"gamma": 0.9, "start": 0, "transitions": [
{"from": 0, "action": 0, "to": 2, "probability": 1.0, "reward": 1},
{"from": 0, "action": 1, "to": 1, "probability": 0.5, "reward": -1},
{"from": 0, "action": 1, "to": 2, "probability": 0.5, "reward": -1},
{"from": 1, "action": 0, "to": 2, "probability": 1.0, "reward": 10}]}"#;

#[test]
fn every_method_solves_a_users_file_however_it_was_saved() {
    let dir = Workdir::new();
    dir.write("<a>.json", PROBLEM);
    dir.write(
        "b.json",
        format!("\u{feff}{}", PROBLEM.to_uppercase().replace('\n', "\r\n").replace(": 2,", ": 2.0,")),
    );
    for method in
        ["value-iteration", "policy-iteration", "monte-carlo", "q-learning", "sarsa --explore softmax"]
    {
        let [a, b] =
            ["<a>", "b"].map(|name| dir.run(&format!("solve {name}.json --method {method} --out {name}")));
        let tolerance = if method.ends_with("iteration") { 1e-9 } else { 0.6 };
        assert!((number(&a["values"][0]) - 3.5).abs() < tolerance && a["values"] == b["values"], "{a}");
        assert_eq!(a["policy"], json!([1, 0, null]));
    }
    let report = dir.text("<a>/report.html");
    assert!(report.contains("<svg") && !report.contains("<a>"));
}

#[test]
fn named_problems_and_the_bandit_are_drawn() {
    let dir = Workdir::new();
    let cliff = dir.run("solve Cliff --method q-learning --out cliff");
    assert_eq!((number(&cliff["greedy_return"]), cliff["path"].as_array().unwrap().len()), (-13.0, 14));
    assert!(dir.text("cliff/report.html").contains("-13.00 ↑*"));
    let bandit = dir.run("solve bandit --method reinforce");
    assert!(number(&bandit["best_arm_with_baseline"]) > number(&bandit["best_arm_without_baseline"]) + 0.2);
}

#[test]
fn bad_problems_and_options_are_refused() {
    let dir = Workdir::new();
    let cases = [
        (PROBLEM.replacen("0.5", "0.4", 1), "state 0, action 1 sum to 0.9"),
        (PROBLEM.replace("\"start\": 0", "\"start\": 3"), "`start` is 3"),
        (PROBLEM.replace("\"from\": 1", "\"from\": -1"), "line 5"),
        (PROBLEM.replace("start", "strat"), "strat"),
    ];
    for (text, cause) in cases {
        dir.write("p.json", text);
        dir.fails("solve p.json --method sarsa", 2, &["p.json", cause]);
    }
    dir.fails("solve maze", 2, &["maze", "gridworld"]);
    dir.fails("solve cliff --method td", 2, &["td", "sarsa"]);
    dir.fails("solve cliff --method sarsa --epsilon 2", 2, &["--epsilon"]);
    dir.fails("solve cliff --method reinforce", 2, &["bandit"]);
}
