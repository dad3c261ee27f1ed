use burn::prelude::*;
use foveate_env::games::{Action, ActionSpace, Env, EnvSpec, ObsDtype, StepType, TimeStep};
use foveate_env::geometry::FrameShape;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::{Heads, Policy};
use foveate_models::nn::state_dict;
use foveate_models::ops::values;
use foveate_models::rl::ActionDistribution;

use super::actor::Actor;
use super::collector::RolloutCollector;
use super::config::PpoConfig;
use super::minibatch::Minibatch;
use super::network::PolicyNetwork;
use super::objective;
use super::rollout::{Draws, Rollout};
use crate::config::Config;
use crate::device::DeviceChoice;
use crate::tasks::games::GameEnvs;
use crate::train::Columns;
use crate::train::Setup;

/// It shows the time, pays 1 for each step, and its second step is of the given type.
#[derive(Clone)]
struct Clock {
    time: f32,
    second_step: StepType,
}

impl Env for Clock {
    fn spec(&self) -> EnvSpec {
        EnvSpec::new(FrameShape { channels: 1, height: 1, width: 1 }, ObsDtype::F32, ActionSpace::Discrete(2))
    }

    fn reset(&mut self, _: KeyedRng) -> TimeStep {
        self.time = 0.0;
        TimeStep::new(self.time.to_le_bytes().into(), 0.0, StepType::First)
    }

    fn step(&mut self, _: &Action) -> TimeStep {
        self.time += 1.0;
        let step_type = if self.time == 2.0 { self.second_step } else { StepType::Middle };
        TimeStep::new(self.time.to_le_bytes().into(), 1.0, step_type)
    }
}

fn config(preset: &str, keys: &str) -> PpoConfig {
    let config = Config::load(preset, &Vec::from_iter(keys.split_whitespace())).unwrap();
    config.task::<PpoConfig>().unwrap().clone()
}

fn collector(config: &PpoConfig, setup: &Setup) -> (RolloutCollector, PolicyNetwork) {
    let envs = GameEnvs::open(&config.env, setup, 0, Purpose::Train).unwrap();
    let network = PolicyNetwork::new(config, envs.spec(), &setup.device).unwrap();
    let actor = Actor::new(config, envs.spec(), &network, &setup.device);
    (RolloutCollector::new(envs, actor, config), network)
}

fn rng() -> KeyedRng {
    keyed_rng(0, Purpose::Noise, 0)
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32]) {
    let is_close =
        actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_close, "{actual:?} is not {expected:?}");
}

#[test]
fn returns_bootstrap_past_a_time_limit_and_never_past_an_end() {
    // The critic gives 2 + 4 × time, and the third step is the first of a new episode: 1 + ½ × 6 = 4.
    // At a limit, the second has 1 + ½ × 10 = 6. The first has 1 + ½ × (½ × 6 + ½ × the second's).
    let cases = [
        (StepType::Truncated, 9, [4.0, 6.0, 4.0]),
        (StepType::Middle, 2, [4.0, 6.0, 4.0]),
        (StepType::Terminal, 9, [2.75, 1.0, 4.0]),
        (StepType::Terminal, 2, [2.75, 1.0, 4.0]),
    ];
    for (second_step, max_steps, expected) in cases {
        let keys = format!(
            "env.game=custom env.copies=1 env.max_steps={max_steps} model.hidden=[] ppo.rollout=3 train.discount=0.5 \
             train.lambda=0.5 ppo.normalise_observations=false ppo.normalise_returns=false"
        );
        let setup = Setup::new(DeviceChoice::Flex).unwrap().with_env(Clock { time: 0.0, second_step });
        let (mut collector, PolicyNetwork::Planes(sizes)) = collector(&config("ppo", &keys), &setup) else {
            unreachable!()
        };
        let policy = sizes.init(&mut rng(), &setup.device);
        let mut weights = state_dict::save(&policy);
        weights.insert("critic.output.weight".to_owned(), [[4.0_f32]].into());
        weights.insert("critic.output.bias".to_owned(), [2.0_f32].into());
        let rollout =
            collector.collect(&state_dict::load(policy, weights).unwrap(), 0.0, &mut rng()).unwrap();
        assert_close(&rollout.returns, &expected);
        assert_eq!(rollout.starts, [1.0, 0.0, 1.0]);
    }
}

/// The second rollout starts in the middle of episodes, and holds ends of others.
fn assert_unrolls_as_it_played(
    policy: &impl Policy,
    mut collector: RolloutCollector,
    config: &PpoConfig,
    device: &Device,
) {
    collector.collect(policy, 0.0, &mut rng()).unwrap();
    let rollout = collector.collect(policy, 0.0, &mut rng()).unwrap().select(&[2, 0], 3);
    assert!(rollout.starts[0] == 0.0 && rollout.starts.contains(&1.0));
    let steps = Minibatch::upload(rollout.clone(), 2, device);
    let heads = steps.unroll(policy);
    assert_close(&values(heads.action.log_prob(steps.action.samples)), &rollout.action.log_probs);
    let gaze = heads.location.zip(steps.next_gaze);
    let gaze = gaze.map(|(location, draws)| {
        objective::gaze_log_prob(draws.samples, location, steps.location_stds, &config.gaze)
    });
    assert_close(&gaze.map(values).unwrap_or_default(), &rollout.next_gaze.log_probs);
}

#[test]
fn a_recurrent_policy_gives_its_rollout_the_probabilities_that_it_drew_it_with() {
    let setup = Setup::new(DeviceChoice::Flex).unwrap();
    for keys in [
        "",
        "model.recurrent=true",
        "model.kind=ram",
        "model.kind=ram model.core=rnn model.relative=true",
        "model.kind=conv model.recurrent=true",
    ] {
        let config = config("ppo-retina", &format!("env.copies=3 ppo.rollout=15 {keys}"));
        match collector(&config, &setup) {
            (collector, PolicyNetwork::Ram(sizes)) => {
                assert_unrolls_as_it_played(
                    &sizes.init(&mut rng(), &setup.device),
                    collector,
                    &config,
                    &setup.device,
                );
            }
            (collector, PolicyNetwork::Planes(sizes)) => {
                assert_unrolls_as_it_played(
                    &sizes.init(&mut rng(), &setup.device),
                    collector,
                    &config,
                    &setup.device,
                );
            }
        }
    }
}

#[test]
fn the_whole_loss_is_that_worked_by_hand() {
    let device = &Setup::new(DeviceChoice::Flex).unwrap().device;
    let draws = |samples: &[f32], log_probs: [f32; 2]| Draws {
        samples: samples.to_vec(),
        log_probs: log_probs.to_vec(),
        advantages: vec![2.0, -1.0],
    };
    let steps = Rollout {
        starts: vec![1.0, 0.0],
        inputs: vec![0.0; 2],
        gazes: vec![0.0; 4],
        action: draws(&[0.0, 1.0], [0.25_f32.ln(), 0.5_f32.ln()]),
        next_gaze: draws(&[0.5, 0.0, 2.0, 0.0], [-0.5, 0.0]),
        location_stds: vec![0.5; 2],
        returns: vec![1.0, 3.0],
        ..Rollout::default()
    };
    let steps = Minibatch::upload(steps, 1, device);
    let heads = || {
        let action = ActionDistribution::new(Tensor::zeros([2, 2], device), None);
        let location = Some(Tensor::from_data([[0.0, 0.0], [2.0, 0.0]], device));
        Heads { action, location, value: Tensor::ones([2, 1], device) }
    };
    let keys = "model.kind=ram train.entropy_weight=0.1 train.reinforce_weight=0.5 ppo.value_weight=0.25";
    // The actions' ratios are 2, clipped to 1.2, and 1. The gazes' are both 1. One of four means is 1 out of bounds.
    let (actions, gazes, critic, bounds) = ((-2.4 + 1.0) / 2.0, (-2.0 + 1.0) / 2.0, 4.0 / 2.0, 0.25);
    let others = 0.25 * critic - 0.1 * 2.0_f32.ln() + bounds;
    let loss = objective::loss(heads(), steps.clone(), &config("ppo-retina", keys));
    assert_close(&values(loss), &[actions + 0.5 * gazes + others]);

    // Without clipping, it is −A log p.
    let (actions, gazes) = (2.0_f32.ln() / 2.0, 0.5);
    let loss = objective::loss(heads(), steps, &config("ppo-retina", &format!("{keys} ppo.clip=0")));
    assert_close(&values(loss), &[actions + 0.5 * gazes + others]);
}
