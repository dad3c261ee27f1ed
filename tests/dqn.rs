use crate::resume::assert_same_run;
use crate::support::{Desk, number};

const CONFIG: &str = "base = 'catch-dqn'
env = { copies = 3, max_steps = 40 }
model = { convolutions = [[4, 3, 2]], hidden = [8] }
train = { steps = 600, batch = 4 }
dqn = { replay = 250, start = 100, every = 5, target_every = 7, explore_steps = 400 }
optimizer.schedule = 'constant'
eval = { episodes = 20, validation = 3, every = 20 }
log.every = 10";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("dqn.toml", CONFIG);
    desk
}

#[test]
fn an_extended_run_equals_a_longer_one_in_every_game() {
    let desk = desk();
    let variants = [
        "",
        "--set env.game=forage --set dqn.double=true",
        "--set dqn.backup=sarsa --set dqn.explore=softmax",
    ];
    for (index, variant) in variants.into_iter().enumerate() {
        let long = desk.run(&format!("train dqn.toml {variant} --out long{index}"));
        desk.run(&format!("train dqn.toml {variant} --set train.steps=300 --out short{index}"));
        let resumed = desk.run(&format!("resume short{index} --set train.steps=600"));
        assert_same_run(&desk, &format!("short{index}"), &format!("long{index}"));
        assert_eq!(
            (&resumed["eval"], &desk.run(&format!("eval long{index}"))),
            (&long["eval"], &long["eval"])
        );
    }
    assert_eq!(desk.lines("long0/metrics.jsonl")[9]["steps"], 600);
    desk.fails("resume long0 --set train.steps=200", 2, &["train.steps", "100 updates"]);
    desk.fails("resume long0 --set dqn.replay=300", 2, &["dqn.replay"]);
}

#[test]
fn a_damaged_replay_is_refused_and_the_best_checkpoint_goes_on_without_one() {
    let desk = desk();
    desk.run("train dqn.toml --out run");
    let (name, resume) = ("run/checkpoint/last.ckpt", "resume run --set train.steps=700");
    let mut bytes = desk.read(name);
    *bytes.last_mut().unwrap() ^= 1;
    desk.write(name, &bytes);
    desk.fails(resume, 2, &[name, "checksum of its replay"]);
    desk.write(name, &bytes[..bytes.len() - 1]);
    desk.fails(resume, 2, &[name, "truncated"]);
    desk.write(name, desk.read("run/checkpoint/best.ckpt"));
    assert_eq!(desk.run(resume)["updates"], 120);
}

#[test]
fn the_forager_learns_to_prefer_apples() {
    let desk = Desk::new();
    let small = "--set train.steps=120000 --set dqn.explore_steps=40000 --set eval.episodes=20";
    let eval = &desk.run(&format!("train forage-dqn {small} --out run"))["eval"];
    assert!(eval["metric"] == "return" && number(&eval["apples"]) > 2.0 * number(&eval["poisons"]), "{eval}");
    assert!(number(&eval["score"]) > number(&eval["baselines"]["random"]), "{eval}");
    assert!(!desk.text("run/report.html").contains("return, %"));
}

#[test]
fn sweeps_and_optimizer_studies_take_a_game() {
    let desk = desk();
    let sweep =
        desk.run("sweep dqn.toml --seeds 2 --grid env.game=forage --grid dqn.replay=0,250 --out sweep");
    assert!(sweep["rows"][1]["metric"] == "return" && number(&sweep["rows"][1]["iqm"]) > 1.0, "{sweep}");
    assert_eq!(desk.run("compare adam --on dqn.toml --steps 20")["pass"], true);
    assert_eq!(desk.run("race dqn.toml --steps 4")["rows"].as_array().unwrap().len(), 9);
}

#[test]
fn what_cannot_work_is_refused_before_a_folder_exists() {
    let desk = desk();
    let cases: [(&str, &[&str]); 6] = [
        ("dqn.replay=1e8", &["dqn.replay", "54.3 GiB"]),
        ("model.convolutions=[[4,25,1]]", &["model.convolutions", "24×24"]),
        ("train.steps=100", &["train.steps", "dqn.start"]),
        ("train.episodes=100", &["train.episodes", "does not apply"]),
        ("dqn.explore_to=2", &["dqn.explore_to"]),
        ("env.gym=X --set env.game=forage", &["env.gym", "env.game"]),
    ];
    for (setting, words) in cases {
        desk.fails(&format!("train dqn.toml --set {setting}"), 2, words);
    }
    let output = desk.command("train cartpole").env("FOVEATE_PYTHON", "no-such-python").output().unwrap();
    crate::support::complains(&output, 2, &["no-such-python", "FOVEATE_PYTHON"]);
    assert!(!desk.path("runs").exists());
}
