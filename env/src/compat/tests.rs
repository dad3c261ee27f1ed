//! Checks that the adapters give what the present interfaces give.

use std::sync::Arc;

use super::arcade::{Arcade, Local, Order};
use super::game::Step;
use super::labelled::Labelled;
use crate::data::mnist::{Images, Mnist};
use crate::data::{Dataset, DigitConfig, DigitScenes, Split};
use crate::games::forage::Forage;
use crate::games::{Action, EnvCommand, SyncVecEnv, VecEnv};
use crate::rng::{Purpose, keyed_rng};

#[test]
fn a_labelled_gives_the_samples_of_its_dataset() {
    let digits = || {
        let images = Images { side: 10, pixels: (0..200).collect(), labels: vec![4, 7] };
        let config = DigitConfig { clutter: 2, ..DigitConfig::new(20) };
        DigitScenes::new(Mnist { train: images.clone(), test: images }, config, 1)
    };
    let labelled: Arc<dyn Labelled> = Arc::new(digits());
    let adapted: &dyn Dataset = &labelled;
    let direct: &dyn Dataset = &digits();
    assert_eq!(adapted.shape(), direct.shape());
    assert_eq!(adapted.labels(), direct.labels());
    for split in [Split::Train, Split::Validation, Split::Test] {
        let sample =
            |dataset: &dyn Dataset| dataset.get(split, 0, &mut keyed_rng(0, Purpose::Test, 0)).unwrap();
        assert_eq!(adapted.len(split), direct.len(split));
        assert_eq!(sample(adapted), sample(direct));
    }
}

#[test]
fn an_arcade_gives_the_steps_of_a_vector_environment() {
    let env = Forage::new(keyed_rng(0, Purpose::Test, 0));
    let mut arcade = Local::new(env.clone());
    let mut envs = SyncVecEnv::new(env);
    assert_eq!(arcade.spec().to_env_spec(), envs.spec());

    let cases =
        [(Order::Reset(3), EnvCommand::Reset(3)), (Order::Act(2), EnvCommand::Step(Action::Discrete(2)))];
    for (order, command) in cases {
        arcade.send(&[(1, order)]).unwrap();
        envs.send(&[(1, command)]).unwrap();
        let adapted: Vec<_> = arcade.receive().unwrap().into_iter().map(Step::into_time_step).collect();
        assert_eq!(adapted, envs.receive().unwrap());
    }
    assert_eq!(arcade.still(1).unwrap(), envs.render(1).unwrap());
}
