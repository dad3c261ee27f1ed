//! The conformance tests, which every built-in environment passes.

use super::catch::Catch;
use super::forage::Forage;
use super::search::Search;
use super::watch::Watch;
use super::{Action, Env, EnvCommand, StepType, SyncVecEnv, TimeStep, VecEnv, VecEnvPool};
use crate::rng::{Purpose, keyed_rng};

const MAX_STEPS: usize = 300;

/// An episode under a random policy.
fn rollout(env: &mut dyn Env, env_seed: u64, policy_seed: u64) -> Vec<TimeStep> {
    let mut policy_rng = keyed_rng(policy_seed, Purpose::Baseline, 0);
    let mut steps = vec![env.reset(keyed_rng(env_seed, Purpose::Test, 0))];
    while steps.len() < MAX_STEPS && !steps.last().unwrap().step_type.is_last() {
        let action = env.spec().action_space.sample(&mut policy_rng);
        steps.push(env.step(&action));
    }
    steps
}

pub(crate) fn check_env(env: &mut dyn Env) {
    for seed in 0..10 {
        let steps = rollout(env, seed, 0);
        assert_eq!(steps[0].reward, 0.0);
        for (t, step) in steps.iter().enumerate() {
            assert_eq!(step.observation.len(), env.spec().obs_bytes());
            assert_eq!(step.step_type == StepType::First, t == 0);
            assert!(step.reward.is_finite());
        }
        if let Some((shape, bytes)) = env.render() {
            assert_eq!(shape.values(), bytes.len());
        }
        assert_ne!(rollout(env, seed + 10, 0), steps, "the seed matters");
        assert!((1..9).any(|other| rollout(env, seed, other) != steps), "the actions matter");
        assert_eq!(rollout(env, seed, 0), steps, "no state outlives a reset");
    }
}

#[test]
fn catch_conforms() {
    check_env(&mut Catch::new(&mut keyed_rng(9, Purpose::Train, 0)));
}

#[test]
fn forage_conforms() {
    check_env(&mut Forage::new(keyed_rng(9, Purpose::Train, 0)));
}

#[test]
fn the_games_of_looking_conform() {
    check_env(&mut Search::default());
    check_env(&mut Watch::default());
}

#[test]
fn the_instances_of_a_vector_environment_are_independent() {
    let mut single = Forage::new(keyed_rng(9, Purpose::Train, 0));
    let mut envs = SyncVecEnv::new(single.clone());
    let action = Action::Discrete(1);

    envs.send(&[(2, EnvCommand::Reset(7)), (0, EnvCommand::Reset(8))]).unwrap();
    assert_eq!(envs.receive().unwrap()[0], single.reset(keyed_rng(7, Purpose::Train, 0)));

    envs.send(&[(0, EnvCommand::Step(Action::Discrete(4))), (2, EnvCommand::Step(action.clone()))]).unwrap();
    assert_eq!(envs.receive().unwrap()[1], single.step(&action));
    assert_eq!(envs.render(2).unwrap(), single.render());
}

#[test]
fn a_pool_plays_as_one_vector_environment() {
    let new = || SyncVecEnv::new(Forage::new(keyed_rng(9, Purpose::Train, 0)));
    let mut single = new();
    let mut pool = VecEnvPool::new(vec![new(), new(), new()]);
    let resets = [4, 0, 2, 1, 3].map(|index| (index, EnvCommand::Reset(index as u32)));
    let steps = [3, 4, 0].map(|index| (index, EnvCommand::Step(Action::Discrete(index))));
    for commands in [&resets[..], &steps] {
        single.send(commands).unwrap();
        pool.send(commands).unwrap();
        assert_eq!(pool.receive().unwrap(), single.receive().unwrap());
    }
    assert_eq!(pool.render(4).unwrap(), single.render(4).unwrap());
}
