//! The conformance test, which every game passes.

use rand::RngExt;

use super::catch::Catch;
use super::env::*;
use super::forage::Forage;
use crate::rng::{Purpose, keyed_rng};

fn play(game: &mut dyn Env, seed: u64, actions: u64) -> Vec<TimeStep> {
    let (mut steps, mut rng) =
        (vec![game.reset(keyed_rng(seed, Purpose::Test, 0))], keyed_rng(actions, Purpose::Baseline, 0));
    while steps.len() < 300 && !steps[steps.len() - 1].stage.is_last() {
        steps.push(game.step(rng.random_range(0..game.spec().actions)));
    }
    steps
}

#[test]
fn every_game_keeps_the_contract() {
    let rng = || keyed_rng(9, Purpose::Train, 0);
    let games: [Box<dyn Env>; 2] = [Box::new(Catch::new(&mut rng())), Box::new(Forage::new(rng()))];
    for mut game in games {
        for seed in 0..10 {
            let steps = play(game.as_mut(), seed, 0);
            assert_eq!(steps[0].reward, 0.0);
            for (t, step) in steps.iter().enumerate() {
                assert_eq!(
                    (step.frame.len(), step.stage == StepType::First),
                    (game.spec().frame_bytes(), t == 0)
                );
                assert!(step.reward.is_finite());
            }
            assert!(game.still().is_none_or(|(shape, bytes)| shape.values() == bytes.len()));
            assert_ne!(play(game.as_mut(), seed + 10, 0), steps, "the seed matters");
            assert_ne!(play(game.as_mut(), seed, 1), steps, "the actions matter");
            assert_eq!(play(game.as_mut(), seed, 0), steps, "nothing outlives a reset");
        }
    }
}
