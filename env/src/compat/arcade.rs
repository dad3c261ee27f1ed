//! The predecessor of [`VecEnv`], which has only discrete actions.

use super::game::{Game, Spec, Step, Still};
use crate::games::{
    Action, Env, EnvCommand, EnvSpec, Gym, GymError, RenderFrame, SyncVecEnv, TimeStep, VecEnv,
};
use crate::rng::KeyedRng;

#[deprecated(note = "use `games::EnvCommand`")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Reset(u32),
    Act(usize),
}

#[deprecated(note = "use `games::VecEnv`")]
pub trait Arcade {
    fn spec(&self) -> Spec;

    fn send(&mut self, orders: &[(usize, Order)]) -> Result<(), GymError>;

    fn receive(&mut self) -> Result<Vec<Step>, GymError>;

    fn still(&mut self, copy: usize) -> Result<Option<Still>, GymError>;
}

#[deprecated(note = "use `games::SyncVecEnv`")]
pub struct Local<G> {
    envs: SyncVecEnv<GameAsEnv<G>>,
}

impl<G> Local<G> {
    pub fn new(game: G) -> Self {
        Self { envs: SyncVecEnv::new(GameAsEnv(game)) }
    }
}

impl<G: Game + Clone> Arcade for Local<G> {
    fn spec(&self) -> Spec {
        Spec::from_env_spec(self.envs.spec())
    }

    fn send(&mut self, orders: &[(usize, Order)]) -> Result<(), GymError> {
        self.envs.send(&to_commands(orders))
    }

    fn receive(&mut self) -> Result<Vec<Step>, GymError> {
        self.envs.receive().map(to_steps)
    }

    fn still(&mut self, copy: usize) -> Result<Option<Still>, GymError> {
        self.envs.render(copy)
    }
}

impl Arcade for Gym {
    fn spec(&self) -> Spec {
        Spec::from_env_spec(VecEnv::spec(self))
    }

    fn send(&mut self, orders: &[(usize, Order)]) -> Result<(), GymError> {
        VecEnv::send(self, &to_commands(orders))
    }

    fn receive(&mut self) -> Result<Vec<Step>, GymError> {
        VecEnv::receive(self).map(to_steps)
    }

    fn still(&mut self, copy: usize) -> Result<Option<Still>, GymError> {
        VecEnv::render(self, copy)
    }
}

fn to_commands(orders: &[(usize, Order)]) -> Vec<(usize, EnvCommand)> {
    let to_command = |order| match order {
        Order::Reset(seed) => EnvCommand::Reset(seed),
        Order::Act(action) => EnvCommand::Step(Action::Discrete(action)),
    };
    orders.iter().map(|&(index, order)| (index, to_command(order))).collect()
}

fn to_steps(time_steps: Vec<TimeStep>) -> Vec<Step> {
    time_steps.into_iter().map(Step::from_time_step).collect()
}

#[derive(Clone)]
struct GameAsEnv<G>(G);

impl<G: Game> Env for GameAsEnv<G> {
    fn spec(&self) -> EnvSpec {
        self.0.spec().to_env_spec()
    }

    fn reset(&mut self, rng: KeyedRng) -> TimeStep {
        self.0.reset(rng).into_time_step()
    }

    fn step(&mut self, action: &Action) -> TimeStep {
        let action = action.index().expect("an order's action is discrete");
        self.0.step(action).into_time_step()
    }

    fn render(&self) -> Option<RenderFrame> {
        self.0.still()
    }
}
