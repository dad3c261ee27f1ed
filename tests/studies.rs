//! `compare`, `race` and `optimize`.

use crate::support::{Workdir, number, reply};

#[test]
fn compare_passes_for_every_rule() {
    let dir = Workdir::new();
    for rule in [
        "gd --set train.examples=8",
        "sgd",
        "momentum",
        "nesterov",
        "adagrad",
        "rmsprop",
        "adam",
        "adamw",
        "muon",
    ] {
        let result = dir.run(&format!("compare {rule} --on tiny.toml --steps 30 --seeds 1 --out out"));
        assert!(
            result["pass"] == true && number(&result["max_abs_diff"]) <= number(&result["tolerance"]),
            "{result}"
        );
        let defaults_differ = ["momentum", "nesterov", "rmsprop", "muon"].contains(&rule);
        assert_eq!(
            number(&result["burn_defaults_diff"]) > number(&result["tolerance"]),
            defaults_differ,
            "{result}"
        );
    }
    let report = dir.text("out/report.html");
    assert!(report.contains("textbook") && report.contains("range over seeds"));
    let row = &dir.run("compare adam --on tiny.toml --steps 5")["rows"][0];
    let scores: Vec<f64> = row["scores"].as_array().unwrap().iter().map(number).collect();
    assert_eq!((scores.len(), number(&row["score"])), (5, scores.iter().sum::<f64>() / 5.0));
}

#[test]
fn compare_fails_where_the_rules_really_differ() {
    // Burn applies the rate after the momentum, and the chapter before.
    let line = "compare momentum --on tiny.toml --steps 30 --set optimizer.schedule=linear";
    assert_eq!(reply(Workdir::new().command(line).output().unwrap(), 1)["pass"], false);
}

#[test]
fn races_cover_every_rule() {
    let dir = Workdir::new();
    let surfaces = dir.run("race")["rows"].as_array().unwrap().clone();
    assert_eq!(surfaces.len(), 30);
    assert!(
        surfaces[..10].iter().all(|row| row["problem"] == "quadratic" && number(&row["loss"]) < 0.1),
        "{surfaces:?}"
    );
    let heats = dir.run("race tiny.toml --steps 16")["rows"].as_array().unwrap().clone();
    let rules: Vec<_> = heats.iter().map(|row| row["rule"].as_str().unwrap()).collect();
    assert_eq!(
        rules.join(" "),
        "sgd momentum nesterov adagrad rmsprop adam adamw muon amsgrad lion gd sgd adamw adam"
    );
    assert!(heats.iter().all(|row| number(&row["loss"]) > 0.0));
}

#[test]
fn a_race_of_named_rules_writes_each_curve_with_its_band_over_seeds() {
    let dir = Workdir::new();
    let race = "race tiny.toml --steps 4 --rules Lion,adam";
    let rows = dir.run(&format!("{race} --seeds 2 --out both"))["rows"].as_array().unwrap().clone();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row["rule"].as_str().unwrap())), ["adam", "lion"]);
    assert!(dir.text("both/plots/training-loss-mini-batches.svg").contains("<polygon"));
    // The first loss comes before any step, so it is that of the seed at any rate.
    let first_point = |out: &str| {
        let table = dir.text(&format!("{out}/plots/training-loss-mini-batches.csv"));
        assert!(
            table.starts_with("series,episodes,loss,low,high\n") && table.lines().count() == 9,
            "{table}"
        );
        Vec::from_iter(table.lines().nth(1).unwrap().split(',').filter_map(|cell| cell.parse::<f64>().ok()))
    };
    let [a, b] = [0, 1].map(|seed| {
        dir.run(&format!("{race} --seed {seed} --out seed{seed}"));
        first_point(&format!("seed{seed}"))[1]
    });
    // Student's t for one degree of freedom is 12.706.
    let (mean, margin) = ((a + b) / 2.0, 12.706 * (a - b).abs() / 2.0);
    let expected = [mean, mean - margin, mean + margin];
    let actual = first_point("both");
    assert!(
        (0..3).all(|at| (actual[at + 1] - expected[at]).abs() < 1e-3 * margin),
        "{actual:?}, {expected:?}"
    );
    dir.fails("race --rules adam,lamb", 2, &["lamb", "adamw"]);
    dir.fails("race --rules muon", 2, &["matrix"]);
    dir.fails("race saddle --seeds 2", 2, &["--seeds"]);
}

#[test]
fn the_place_of_epsilon_decides_adams_first_step() {
    let dir = Workdir::new();
    dir.write("g.json", "\u{feff}{\r\n\"params\": [0],\r\n\"gradients\": [[1e-6]]\r\n}\r\n");
    let first = |options| {
        number(
            &dir.run(&format!("optimize adam --gradients g.json --set optimizer.lr=1 {options}"))["params"]
                [0][0],
        )
    };
    assert!((first("") + 0.01).abs() < 1e-5);
    assert!((first("--set optimizer.convention=pytorch") + 0.990_099).abs() < 1e-5);
    assert!((first("--set optimizer.builtin=true") + 1.0 / 11.0).abs() < 1e-5);
}

#[test]
fn optimize_refuses_bad_input() {
    let dir = Workdir::new();
    let cases = [
        (r#"{"params": [1, 2], "gradients": [[1, 2], [3]]}"#, "gradient 2 has 1"),
        (r#"{"params": [1], "gradients": [[1e39]]}"#, "out of range"),
        (r#"{"params": [1], "gradients": [[NaN]]}"#, "line 1"),
        (r#"{"params": [], "gradients": []}"#, "empty"),
        (r#"{"params": [1]}"#, "gradients"),
    ];
    for (text, cause) in cases {
        dir.write("g.json", text);
        dir.fails("optimize adam --gradients g.json", 2, &["g.json", cause]);
    }
    dir.fails("optimize adamm --gradients g.json", 2, &["adamm", "adamw"]);
    dir.fails("optimize adam --gradients g.json --set train.batch=3", 2, &["train.batch"]);
}
