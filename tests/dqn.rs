use crate::resume::assert_same_run;
use crate::support::{Workdir, number};

const CONFIG: &str = "base = 'catch-dqn'
env = { copies = 3, max_steps = 40 }
model = { convolutions = [[4, 3, 2]], hidden = [8] }
train = { steps = 600, batch = 4 }
dqn = { replay = 250, start = 100, every = 5, target_every = 7, explore_steps = 400 }
optimizer.schedule = 'constant'
eval = { episodes = 20, validation = 3, every = 20 }
log.every = 10";

fn dir() -> Workdir {
    let dir = Workdir::new();
    dir.write("dqn.toml", CONFIG);
    dir
}

#[test]
fn an_extended_run_equals_a_longer_one_in_every_game() {
    let dir = dir();
    let variants = [
        "",
        "--set env.game=forage --set dqn.double=true",
        "--set dqn.n_step=3 --set env.difference=2 --set env.resize=12",
        "--set dqn.backup=sarsa --set dqn.explore=softmax",
    ];
    for (index, variant) in variants.into_iter().enumerate() {
        let long = dir.run(&format!("train dqn.toml {variant} --out long{index}"));
        dir.run(&format!("train dqn.toml {variant} --set train.steps=300 --out short{index}"));
        let resumed = dir.run(&format!("resume short{index} --set train.steps=600"));
        assert_same_run(&dir, &format!("short{index}"), &format!("long{index}"));
        assert_eq!(
            (&resumed["eval"], &dir.run(&format!("eval long{index}"))),
            (&long["eval"], &long["eval"])
        );
    }
    let last = &dir.lines("long0/metrics.jsonl")[9];
    assert!(last["steps"] == 600 && last["episode_length"] == 23.0 && last["mean_q"].is_number(), "{last}");
    assert!((number(&last["exploration"]) - 0.05).abs() < 1e-9);
    dir.fails("resume long0 --set train.steps=200", 2, &["train.steps", "100 updates"]);
    dir.fails("resume long0 --set dqn.replay=300", 2, &["dqn.replay"]);
}

#[test]
fn a_damaged_replay_is_refused_and_the_best_checkpoint_goes_on_without_one() {
    let dir = dir();
    dir.run("train dqn.toml --out run");
    let name = "run/checkpoint/last.ckpt";
    let resume = "resume run --set train.steps=700";
    let mut bytes = dir.read(name);
    *bytes.last_mut().unwrap() ^= 1;
    dir.write(name, &bytes);
    dir.fails(resume, 2, &[name, "checksum of its replay"]);
    dir.write(name, &bytes[..bytes.len() - 1]);
    dir.fails(resume, 2, &[name, "truncated"]);
    dir.write(name, dir.read("run/checkpoint/best.ckpt"));
    assert_eq!(dir.run(resume)["updates"], 120);
}

#[test]
fn the_forager_learns_to_prefer_apples() {
    let dir = Workdir::new();
    let small = "--set train.steps=120000 --set dqn.explore_steps=40000 --set eval.episodes=20";
    let eval = &dir.run(&format!("train forage-dqn {small} --out run"))["eval"];
    assert!(eval["metric"] == "return" && number(&eval["apples"]) > 2.0 * number(&eval["poisons"]), "{eval}");
    assert!(number(&eval["score"]) > number(&eval["baselines"]["random"]), "{eval}");
    assert!(!dir.text("run/report.html").contains("return, %"));
}

#[test]
fn sweeps_and_optimizer_studies_take_a_game() {
    let dir = dir();
    let sweep =
        dir.run("sweep dqn.toml --seeds 2 --grid env.game=forage --grid dqn.replay=0,250 --out sweep");
    assert!(sweep["rows"][1]["metric"] == "return" && number(&sweep["rows"][1]["iqm"]) > 1.0, "{sweep}");
    assert_eq!(dir.run("compare adam --on dqn.toml --steps 20")["pass"], true);
    assert_eq!(dir.run("compare adam --on ppo-retina --steps 14 --set eval.validation=1")["pass"], true);
    assert_eq!(dir.run("race dqn.toml --steps 4")["rows"].as_array().unwrap().len(), 12);
}

#[test]
fn what_cannot_work_is_refused_before_a_folder_exists() {
    let dir = dir();
    let cases: [(&str, &[&str]); 6] = [
        ("dqn.replay=1e8", &["dqn.replay", "54.3 GiB"]),
        ("model.convolutions=[[4,25,1]]", &["model.convolutions", "24×24"]),
        ("train.steps=100", &["train.steps", "dqn.start"]),
        ("train.episodes=100", &["train.episodes", "does not apply"]),
        ("dqn.explore_to=2", &["dqn.explore_to"]),
        ("env.gym=X --set env.game=forage", &["env.gym", "env.game"]),
    ];
    for (setting, words) in cases {
        dir.fails(&format!("train dqn.toml --set {setting}"), 2, words);
    }
    let output = dir.command("train cartpole").env("FOVEATE_PYTHON", "no-such-python").output().unwrap();
    crate::support::assert_exit(&output, 2, &["no-such-python", "FOVEATE_PYTHON"]);
    assert!(!dir.path("runs").exists());
}
