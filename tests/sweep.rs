use crate::support::{TINY, Workdir, assert_exit, number, reply, signal, until};

#[test]
fn a_sweep_survives_a_failed_trial_and_repeats_nothing() {
    let dir = Workdir::new();
    let sweep = "sweep tiny.toml --set model.core=rnn --set optimizer.rule=sgd --grid optimizer.lr=0.1,1e30 --out out --seeds";
    let rows = reply(dir.command(&format!("{sweep} 4")).output().unwrap(), 1)["rows"].clone();
    assert!(rows[1]["failed"][3]["cause"].as_str().unwrap().contains("not finite"), "{rows}");
    assert!(dir.text("out/report.html").contains("<polygon"));

    let mut scores: Vec<f64> = rows[0]["scores"].as_array().unwrap().iter().map(number).collect();
    let alone = dir
        .run("train tiny.toml --set model.core=rnn --set optimizer.rule=sgd --set optimizer.lr=0.1 --seed 2");
    assert_eq!(scores[2], number(&alone["eval"]["score"]));
    scores.sort_by(f64::total_cmp);
    assert_eq!(number(&rows[0]["iqm"]), (scores[1] + scores[2]) / 2.0);
    assert!(number(&rows[0]["low"]) <= scores[1] && scores[2] <= number(&rows[0]["high"]));

    let log = dir.text("out/optimizer.lr=0.1/seed-0/log.txt");
    let rows = reply(dir.command(&format!("{sweep} 5")).output().unwrap(), 1)["rows"].clone();
    assert_eq!(rows[0]["scores"].as_array().unwrap().len(), 5);
    assert_eq!(dir.text("out/optimizer.lr=0.1/seed-0/log.txt"), log);
    dir.fails(&format!("{sweep} 5 --set train.batch=2"), 2, &["train.batch", "another folder"]);
}

#[test]
fn a_stopped_sweep_resumes_to_the_same_rows() {
    let dir = Workdir::new();
    let sweep = "sweep tiny.toml --set train.episodes=2000 --seeds 3 --jobs 2 --out";
    let child = dir.start(&format!("{sweep} stopped"));
    until(|| dir.path("stopped/base/seed-0/checkpoint/last.ckpt").exists());
    signal(&child, "TERM");
    assert_exit(&child.wait_with_output().unwrap(), 1, &["the sweep stopped"]);
    assert_eq!(dir.run(&format!("{sweep} stopped"))["rows"], dir.run(&format!("{sweep} unbroken"))["rows"]);
}

#[test]
fn a_bad_grid_is_refused_before_anything_runs() {
    let dir = Workdir::new();
    dir.fails("sweep tiny.toml --out out --grid optimizer.lr=0.1,-1", 2, &["optimizer.lr"]);
    dir.fails("sweep tiny.toml --out out --grid optimiser.lr=0.1", 2, &["`optimizer.lr`"]);
    dir.fails("sweep tiny.toml --out out --grid optimizer.lr", 2, &["key=a,b"]);
    assert!(!dir.path("out").exists());
}

#[test]
fn reproduce_tests_each_agent_on_each_motion() {
    let dir = Workdir::new();
    let config = foveate_experiments::Config::from_toml(TINY).unwrap().to_toml();
    let sizes: String = config
        .lines()
        .filter(|line| line.contains("_units"))
        .map(|line| format!(" --set model.{}", line.replace(' ', "")))
        .collect();
    let rows = &dir.run(&format!(
        "reproduce tracking --seeds 2 --out out --set train.episodes=32 --set eval.episodes=20{sizes}"
    ))["rows"];
    assert_eq!((&rows[2]["name"], number(&rows[2]["slides"]["static"])), (&"ram-constant".into(), 0.71));
    let score = |seed| {
        number(&dir.run(&format!("eval out/ram-constant/seed-{seed} --set env.motion=variable"))["score"])
    };
    assert!((number(&rows[2]["ours"]["variable"]) - (score(0) + score(1)) / 2.0).abs() < 1e-12);
    assert_eq!(rows[9]["name"], "reflex gaze");
}

#[test]
fn a_grid_reads_each_value_as_set_does() {
    use foveate_experiments::{Config, studies::sweep::grid};
    let config = Config::load("cartpole", &[""; 0]).unwrap();
    for (key, values) in [
        ("env.gym", ["my_games:MyGame-v0", "ALE/Pong-v5"]),
        ("model.hidden", ["[8, 4]", "[]"]),
        ("model.convolutions", ["[[4,1,1],[2,1,1]]", "[[4,1,1]]"]),
        ("Optimizer.Rule", ["Adam", "'sgd'"]),
    ] {
        let settings = grid(&config, &[format!("{key}={}", values.join(", "))]).unwrap();
        assert_eq!(settings.len(), 2);
        for (setting, value) in settings.iter().zip(values) {
            let set = config.with(&[format!("{key}={value}")]).unwrap();
            assert!(format!("{setting:?}").contains(&format!("{set:?}")), "{value}");
        }
    }
    assert!(grid(&config, &["train.batch=2 4".to_owned()]).is_err());
}

#[test]
fn few_seeds_give_a_wide_interval_and_one_gives_none() {
    let dir = Workdir::new();
    let row = &dir.run("sweep tiny.toml --seeds 1 --out out")["rows"][0];
    assert!(row["iqm"].is_number() && row["low"].is_null() && row["high"].is_null(), "{row}");
    assert!(dir.text("out/report.html").contains("(no interval)"));

    let row = &dir.run("sweep tiny.toml --seeds 3 --out out")["rows"][0];
    let scores = [0, 1, 2].map(|seed| number(&row["scores"][seed]));
    let mean = scores.iter().sum::<f64>() / 3.0;
    let variance = scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / 2.0;
    assert!((number(&row["high"]) - (mean + 4.303 * (variance / 3.0).sqrt()).min(1.0)).abs() < 1e-9, "{row}");
}

#[test]
fn a_comparison_pairs_seeds_and_counts_costs() {
    let dir = Workdir::new();
    let reply = dir.run("sweep tiny.toml --seeds 4 --grid model.core=lstm,rnn --out out");
    let score = |setting: usize, seed: usize| number(&reply["rows"][setting]["scores"][seed]);
    let differences = [0, 1, 2, 3].map(|seed| score(1, seed) - score(0, seed));
    let mean = differences.iter().sum::<f64>() / 4.0;
    let variance = differences.iter().map(|difference| (difference - mean).powi(2)).sum::<f64>() / 3.0;
    let [lstm, rnn] = [0, 1].map(|setting| &reply["comparison"][setting]);
    assert!(lstm["difference"].is_null() && number(&rnn["seconds"]) > 0.0);
    assert!(
        (number(&rnn["difference"]["low"]) - (mean - 3.182 * (variance / 4.0).sqrt())).abs() < 1e-9,
        "{rnn}"
    );

    // The layers are 108×8, 2×4, 12×8, the core, and 8×2. Only training needs the baseline's 8×1.
    let weights = |gates: usize| 108 * 8 + 2 * 4 + 12 * 8 + 16 * 8 * gates + 8 * 2;
    assert_eq!(lstm["multiply_adds"], weights(4));
    assert_eq!(rnn["multiply_adds"], weights(1));
    assert_eq!(rnn["parameters"], weights(1) + 8 + (8 + 4 + 8 + 8 + 2 + 1));
}
