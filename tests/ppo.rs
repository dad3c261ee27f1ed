use burn::prelude::*;
use foveate::{
    Action, ActionSpace, Config, Controller, DeviceChoice, Env, EnvSpec, ObsDtype, Run, Setup, StepType,
    TimeStep, Weights, is_bad_input,
};
use foveate_env::geometry::FrameShape;
use foveate_env::rng::KeyedRng;
use foveate_models::networks::{Obs, Policy, RamConfig};
use foveate_models::nn::RnnState;
use foveate_models::ops::Kernels;
use foveate_models::ops::{upload, values};
use foveate_models::optimizers::Gradient;
use rand::RngExt;

use crate::resume::assert_same_run;
use crate::support::{Workdir, assert_close, cpus, number, rng, uniform, until};

/// Five rollouts, each of six updates.
pub const SMALL: &str = "base = 'ppo-retina'
env = { copies = 3, max_steps = 30 }
model = { kind = 'ram', patch = 4, patch_units = 8, gaze_units = 4, glimpse_units = 8, hidden_units = 8, hidden = [8] }
train = { steps = 300, batch = 20 }
ppo = { rollout = 20, epochs = 2 }
optimizer.schedule = 'constant'
eval = { episodes = 5, validation = 3, every = 6 }
log.every = 3";

fn dir() -> Workdir {
    let dir = Workdir::new();
    dir.write("ppo.toml", SMALL);
    dir
}

#[test]
fn an_extended_run_equals_a_longer_one_with_every_kind_of_policy() {
    let dir = dir();
    let variants = [
        "--set env.stack=2 --set env.difference=2 --set train.gaze=random",
        "--set model.kind=conv --set env.resize=12",
        "--set model.kind=memory --set train.surprise_weight=0 --set train.influence_weight=0 --set train.gaze_entropy_weight=0 --set env.game=watch --set eval.sample=true",
        "--set model.kind=memory --set train.surprise_weight=0 --set train.influence_weight=0 --set train.gaze_entropy_weight=0 --set model.recurrent=true --set env.game=search --set env.stack=2",
        "--set model.kind=fc --set model.recurrent=true --set env.game=forage",
    ];
    for (index, variant) in variants.into_iter().enumerate() {
        let long = dir.run(&format!("train ppo.toml {variant} --out long{index}"));
        dir.run(&format!("train ppo.toml {variant} --set train.steps=120 --out short{index}"));
        let resumed = dir.run(&format!("resume short{index} --set train.steps=300"));
        assert_same_run(&dir, &format!("short{index}"), &format!("long{index}"));
        assert_eq!(
            (&resumed["eval"], &dir.run(&format!("eval long{index}"))),
            (&long["eval"], &long["eval"])
        );
    }
}

#[test]
fn kills_within_a_rollouts_epochs_change_nothing() {
    let dir = dir();
    let train = "train ppo.toml --set train.steps=12000 --set checkpoint.every=5 --set eval.every=100 --set train.std_decay=0.5 \
                 --set env.stack=2 --set env.difference=1 --set train.motion_weight=1 --out";
    dir.run(&format!("{train} unbroken"));
    let length =
        |run: &str| std::fs::metadata(dir.path(&format!("{run}/metrics.jsonl"))).map_or(0, |file| file.len());
    for kill in 1..=6 {
        let mut child =
            dir.start(&if kill == 1 { format!("{train} killed") } else { "resume killed".to_owned() });
        until(|| length("killed") > kill * length("unbroken") / 12);
        child.kill().unwrap();
        assert!(!child.wait().unwrap().success(), "the run ended before kill {kill}");
    }
    dir.run("resume killed");
    assert_same_run(&dir, "killed", "unbroken");
}

#[test]
fn a_retina_run_logs_its_training_and_plays_into_a_gif() {
    let dir = dir();
    let eval = &dir.run("train ppo.toml --out run")["eval"];
    assert_eq!(eval["pixels_per_step"], 3 * 4 * 4);
    let fixed = dir.run("eval run --set train.gaze=fixed");
    assert_eq!(eval["baselines"]["fixed_gaze"], fixed["score"]);
    assert!(eval["baselines"]["random_gaze"].is_number());

    // The first episodes end in the second rollout.
    let rows = dir.lines("run/metrics.jsonl");
    assert!(rows[0]["steps"] == 60 && rows[0]["episode_length"].is_null(), "{}", rows[0]);
    assert!(rows[2]["steps"] == 120 && rows[2]["episode_length"] == 23.0, "{}", rows[2]);
    assert!((number(&rows[0]["entropy"]) - 3.0_f64.ln()).abs() < 0.01);

    assert_eq!(dir.run("play run --out films/a.GIF --seed 1")["steps"], 23);
    dir.run("play run --out b.gif --seed 2");
    let gif = gif::Decoder::new(std::fs::File::open(dir.path("films/a.GIF")).unwrap()).unwrap();
    assert_eq!(gif.into_iter().map(Result::unwrap).count(), 24);
    assert_ne!(dir.read("films/a.GIF"), dir.read("b.gif"));
    dir.fails("play run --out run/episodes.gif", 2, &["run's own files"]);
    dir.fails("play run --out c.gif --set model.patch=5", 2, &["model.patch"]);
    dir.run("train tiny.toml --out tracker");
    dir.fails("play tracker --out c.gif", 2, &["no game's run"]);
}

#[test]
fn a_trace_holds_each_step_and_sums_to_the_score() {
    let dir = dir();
    dir.run("train ppo.toml --set model.kind=memory --set env.game=search --set env.resize=12 --out run");
    assert!(dir.lines("run/metrics.jsonl").iter().any(|row| row["is_success"].is_number()));
    assert!(dir.text("run/report.html").contains("How often the fovea covered"));
    let eval = dir.run("eval run --sample --set eval.episodes=40 --trace trace");
    let episodes = dir.lines("trace");
    let numbers = |episode: &serde_json::Value, key: &str| {
        Vec::from_iter(episode[key].as_array().unwrap().iter().map(number))
    };
    let (mut total, mut successes) = (0.0, 0.0);
    for episode in &episodes {
        let (actions, rewards) = (numbers(episode, "action"), numbers(episode, "reward"));
        // The fovea of 4×4 begins at 4 of the 12 pixels, which are each two of the game's own.
        assert_eq!(episode["gaze"][0], serde_json::json!([12.0, 12.0]));
        assert_eq!([episode["gaze"].as_array().unwrap().len(), rewards.len()], [actions.len(); 2]);
        assert!(actions.iter().zip(&rewards).all(|(&action, &reward)| (action == 0.0) == (reward == -0.01)));
        total += rewards.iter().sum::<f64>();
        successes += f64::from(rewards.contains(&1.0));
    }
    assert!(episodes.len() == 40 && (total / 40.0 - number(&eval["score"])).abs() < 1e-6, "{eval}");
    assert_eq!(number(&eval["is_success"]), successes / 40.0);
    dir.run("eval run --set eval.episodes=40 --trace likeliest");
    assert_ne!(dir.read("trace"), dir.read("likeliest"));
}

#[test]
fn the_preset_learns_to_keep_watch_which_a_fixed_gaze_cannot() {
    let train = "train ppo-retina --set env.game=watch --set train.steps=250000";
    let eval = &Workdir::new().run(train)["eval"];
    // Answering every alarm earns 7.1.
    assert!(number(&eval["score"]) > 4.0 && number(&eval["baselines"]["fixed_gaze"]) < 1.0, "{eval}");
    assert_eq!(eval["pixels_per_step"], 8 * 8 + 8 * 8);
}

#[test]
fn what_cannot_work_is_refused_before_a_folder_exists() {
    let dir = dir();
    let cases: [(&str, &[&str]); 6] = [
        ("ppo.clip=2", &["ppo.clip"]),
        ("model.kind=dram", &["model.kind"]),
        ("env.game=custom", &["Setup::with_env"]),
        ("dqn.replay=9", &["dqn.replay", "does not apply"]),
        ("model.kind=conv --set model.recurrent=true --set model.hidden=[]", &["model.recurrent"]),
        ("model.kind=fc --set ppo.rollout=1e5 --set env.copies=1000", &["ppo.rollout", "GiB"]),
    ];
    for (setting, words) in cases {
        dir.fails(&format!("train ppo.toml --set {setting}"), 2, words);
    }
    dir.fails("train mnist --set train.gaze=fixed", 2, &["train.gaze", "games"]);
    dir.fails("train mnist --set model.convolutions=auto", 2, &["model.convolutions", "expected a sequence"]);
    assert!(!dir.path("runs").exists());
}

const SIDE: usize = 12;

/// One of the two top corners is lit, and the action of the second step must say which.
///
/// A fleeting light shows in the first frame alone, so it must be remembered. A small retina must look for a lasting one.
#[derive(Clone)]
struct Corner {
    action_space: ActionSpace,
    is_fleeting: bool,
    is_right: bool,
    time: usize,
}

impl Corner {
    fn new(action_space: ActionSpace, is_fleeting: bool) -> Self {
        Self { action_space, is_fleeting, is_right: false, time: 0 }
    }

    fn observation(&self) -> Vec<u8> {
        let is_on = self.time == 0 || !self.is_fleeting;
        let is_lit = |x: usize, y: usize| is_on && y < 4 && if self.is_right { x >= SIDE - 4 } else { x < 4 };
        (0..SIDE * SIDE).map(|at| 255 * u8::from(is_lit(at % SIDE, at / SIDE))).collect()
    }
}

impl Env for Corner {
    fn spec(&self) -> EnvSpec {
        EnvSpec::new(FrameShape { channels: 1, height: SIDE, width: SIDE }, ObsDtype::U8, self.action_space)
    }

    fn reset(&mut self, mut rng: KeyedRng) -> TimeStep {
        *self = Self { is_right: rng.random(), time: 0, ..*self };
        TimeStep::new(self.observation(), 0.0, StepType::First)
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        self.time += 1;
        let says_right = match action {
            Action::Continuous(values) => values[0] > 0.0,
            other => *other == Action::Discrete(1),
        };
        match self.time {
            1 => TimeStep::new(self.observation(), 0.0, StepType::Middle),
            _ => {
                TimeStep::new(self.observation(), f32::from(says_right == self.is_right), StepType::Terminal)
            }
        }
    }
}

fn corner_config(keys: &str) -> Config {
    let common = "env.game=custom env.copies=16 ppo.rollout=16 train.batch=64 train.steps=12000 optimizer.lr=1e-2 \
                  model.scales=1 model.location_std=0.4 eval.episodes=200 eval.every=1e6";
    Config::from_toml(SMALL)
        .unwrap()
        .with(&Vec::from_iter(format!("{common} {keys}").split_whitespace()))
        .unwrap()
}

/// The mean return of a run's weights in 20 episodes at once, with no environment in the setup.
fn controller_return(run: &std::path::Path, env: &Corner) -> f32 {
    let mut controller =
        Controller::open(run, Weights::Last, &Setup::new(DeviceChoice::Flex).unwrap()).unwrap();
    let mut envs = vec![env.clone(); 20];
    let mut total = 0.0;
    for round in 0..2 {
        let mut steps =
            Vec::from_iter(envs.iter_mut().zip(20 * round..).map(|(env, seed)| env.reset(rng(seed))));
        for _ in 0..2 {
            let actions = controller.act(&steps).unwrap();
            steps = envs.iter_mut().zip(&actions).map(|(env, action)| env.step(action)).collect();
        }
        total += steps.iter().map(|step| step.reward).sum::<f32>();
    }
    let error = controller.act(&[TimeStep::new(vec![0; 3], 0.0, StepType::First)]).unwrap_err();
    assert!(is_bad_input(&error) && error.to_string().contains("3 bytes"), "{error}");
    total / 40.0
}

#[test]
fn a_retina_learns_to_look_where_the_answer_is() {
    let dir = Workdir::new();
    for (run, space) in
        [("discrete", ActionSpace::Discrete(2)), ("continuous", ActionSpace::Continuous { dim: 1 })]
    {
        let env = Corner::new(space, false);
        let setup = Setup::new(DeviceChoice::Flex).unwrap().with_env(env.clone());
        let eval = Run::train(&dir.path(run), &corner_config(""), 0, &setup).unwrap().eval;
        assert!(eval.score == 1.0 && eval.baselines["fixed_gaze"] < 0.65, "{eval:?}");
        assert_eq!(controller_return(&dir.path(run), &env), 1.0);
    }
}

#[test]
fn only_a_recurrent_policy_or_a_stack_remembers() {
    let dir = Workdir::new();
    let env = Corner::new(ActionSpace::Discrete(2), true);
    let setup = Setup::new(DeviceChoice::Flex).unwrap().with_env(env.clone());
    for (run, remembers) in [("model.recurrent=true", true), ("env.stack=2", true), ("env.stack=1", false)] {
        let config = corner_config(&format!("model.kind=conv env.resize=8 train.steps=5000 {run}"));
        let score = Run::train(&dir.path(run), &config, 0, &setup).unwrap().eval.score;
        assert!(if remembers { score == 1.0 } else { score < 0.65 }, "{run}: {score}");
        assert_eq!(controller_return(&dir.path(run), &env) == 1.0, remembers);
    }
    let keys = [
        "env.game=custom",
        "train.steps=4000",
        "dqn.start=200",
        "dqn.explore_steps=1000",
        "dqn.target_every=20",
    ];
    Run::train(&dir.path("dqn"), &Config::load("dqn-pictures", &keys).unwrap(), 0, &setup).unwrap();
    assert_eq!(controller_return(&dir.path("dqn"), &env), 1.0);
}

#[test]
fn a_run_with_continuous_actions_resumes_bit_for_bit() {
    let dir = Workdir::new();
    let setup = Setup::new(DeviceChoice::Flex)
        .unwrap()
        .with_env(Corner::new(ActionSpace::Continuous { dim: 2 }, false));
    // Three rollouts of 15 steps end in the middle of an episode.
    for (run, steps) in [("long", 1200), ("short", 720)] {
        let config = corner_config(&format!("ppo.rollout=15 train.steps={steps} log.every=8"));
        Run::train(&dir.path(run), &config, 0, &setup).unwrap();
    }
    Run::open(&dir.path("short")).unwrap().resume(&["train.steps=1200".to_owned()], &setup).unwrap();
    assert!(dir.weights("long") == dir.weights("short"));
}

#[test]
fn the_fused_lstm_over_sequences_has_the_plain_ones_outputs_and_gradients() {
    let (batch, steps) = (15, 4);
    let starts = Vec::from_iter((0..batch * steps).map(|row| f32::from(row % 7 == 0)));
    for device in cpus().map(Device::autodiff) {
        let [fused, plain] = [Kernels::Fused, Kernels::Plain].map(|kernels| {
            kernels.scope(|| {
                let rng = &mut rng(3);
                let sizes =
                    RamConfig::default().with_patch_units(5).with_glimpse_units(7).with_hidden_size(19);
                let policy = sizes.with_actions(2).init(rng, &device);
                let obs = Obs::new(
                    uniform([batch * steps, 108], rng, &device),
                    uniform([batch * steps, 2], rng, &device),
                );
                let state = RnnState {
                    hidden: uniform([batch, 19], rng, &device),
                    cell: uniform([batch, 19], rng, &device),
                };
                let starts = upload(starts.clone(), [batch * steps, 1], &device);
                let value = Policy::unroll(&policy, obs, starts, Some(state)).value;
                let loss = (value.clone() * uniform([batch * steps, 1], rng, &device)).sum();
                let gradients = Gradient::of(loss, &policy).0.into_iter().flatten().flat_map(values);
                Vec::from_iter(values(value).into_iter().chain(gradients))
            })
        });
        assert_close(&fused, &plain, 1e-5);
    }
}
