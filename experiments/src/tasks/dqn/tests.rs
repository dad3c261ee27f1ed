use foveate_env::games::{Action, ActionSpace, Env, EnvSpec, ObsDtype, StepType, TimeStep};
use foveate_env::geometry::FrameShape;
use foveate_env::rng::KeyedRng;
use foveate_models::ops::values;

use crate::config::Config;
use crate::device::DeviceChoice;
use crate::train::{Experiment, Setup};

/// One state, in which action 0 earns 1 and action 1 nothing.
#[derive(Clone)]
struct OneState(StepType);

impl Env for OneState {
    fn spec(&self) -> EnvSpec {
        EnvSpec::new(FrameShape { channels: 1, height: 1, width: 1 }, ObsDtype::U8, ActionSpace::Discrete(2))
    }

    fn reset(&mut self, _: KeyedRng) -> TimeStep {
        TimeStep::new(vec![0], 0.0, StepType::First)
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        TimeStep::new(vec![0], f32::from(matches!(action, Action::Discrete(0))), self.0)
    }
}

/// A table in all but name: the observation is 0, so the action values are the last biases.
fn learner(step_type: StepType, overrides: &str) -> Box<dyn Experiment> {
    let keys = "env.game=custom env.max_steps=8 model.convolutions=[] model.hidden=[] env.copies=2 train.discount=0.9 train.batch=16 \
        train.steps=6100 dqn.start=100 dqn.every=2 dqn.target_every=10 dqn.explore_to=1 optimizer.lr=0.05";
    let config = Config::load("catch-dqn", &Vec::from_iter(format!("{keys} {overrides}").split_whitespace()));
    let setup = Setup::new(DeviceChoice::Flex).unwrap().with_env(OneState(step_type));
    config.unwrap().build(0, &setup).unwrap()
}

#[test]
fn values_bootstrap_past_a_time_limit_and_never_past_an_end() {
    // SARSA values the random policy, which earns a half each step: V = 5.
    let cases = [
        (StepType::Middle, "", [10.0, 9.0]),
        (StepType::Middle, "dqn.double=true dqn.loss=squared", [10.0, 9.0]),
        (StepType::Middle, "dqn.target_every=0 dqn.replay=0", [10.0, 9.0]),
        (StepType::Middle, "dqn.backup=sarsa dqn.replay=0", [5.5, 4.5]),
        (StepType::Terminal, "", [1.0, 0.0]),
        (StepType::Terminal, "dqn.n_step=3", [1.0, 0.0]),
        (StepType::Middle, "dqn.backup=sarsa dqn.n_step=3", [5.5, 4.5]),
        // Each target takes one step of the random policy: Q = 1 + 0.9 × ½ + 0.81 Q, unless the limit comes first.
        (StepType::Middle, "dqn.n_step=2 env.max_steps=1000", [7.63, 6.63]),
        (StepType::Middle, "dqn.n_step=2 env.max_steps=1", [10.0, 9.0]),
    ];
    for (step_type, overrides, expected) in cases {
        let mut learner = learner(step_type, overrides);
        (0..learner.budget().updates).for_each(|update| drop(learner.update(update).unwrap()));
        let q = values(learner.parameters()[1].val());
        assert!(q.iter().zip(expected).all(|(q, expected)| (q - expected).abs() < 0.2), "{overrides}: {q:?}");
    }
}

#[test]
fn the_target_starts_as_the_online_network_and_holds_until_its_turn() {
    let mut learner = learner(StepType::Middle, "");
    let mut copied = learner.save().weights;
    for update in 0..25 {
        if update % 10 == 0 {
            copied = learner.save().weights;
        }
        learner.update(update).unwrap();
        let state = learner.save();
        assert!(state.sections["target"] == copied && state.weights != copied, "{update}");
    }
}
