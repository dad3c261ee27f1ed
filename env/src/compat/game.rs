//! The predecessor of [`Env`], which has only discrete actions.

pub use crate::games::StepType as Stage;
use crate::games::catch::Catch;
use crate::games::forage::Forage;
use crate::games::{Action, ActionSpace, Env, EnvSpec, ObsDtype, TimeStep};
use crate::geometry::FrameShape;
use crate::rng::KeyedRng;

#[deprecated(note = "use `games::RenderFrame`")]
pub type Still = crate::games::RenderFrame;
#[deprecated(note = "use `games::ScriptedPolicy`")]
pub type Script = crate::games::ScriptedPolicy;

#[deprecated(note = "use `games::ObsDtype`")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    Byte,
    Float,
}

#[deprecated(note = "use `games::EnvSpec`")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spec {
    pub shape: FrameShape,
    pub coding: Coding,
    pub actions: usize,
}

impl Spec {
    pub fn frame_bytes(&self) -> usize {
        self.to_env_spec().obs_bytes()
    }

    pub fn decode(&self, frame: &[u8], values: &mut Vec<f32>) {
        self.to_env_spec().decode(frame, values);
    }

    pub(super) fn to_env_spec(self) -> EnvSpec {
        let obs_dtype = match self.coding {
            Coding::Byte => ObsDtype::U8,
            Coding::Float => ObsDtype::F32,
        };
        EnvSpec::new(self.shape, obs_dtype, ActionSpace::Discrete(self.actions))
    }

    pub(super) fn from_env_spec(spec: EnvSpec) -> Self {
        let coding = match spec.obs_dtype {
            ObsDtype::U8 => Coding::Byte,
            ObsDtype::F32 => Coding::Float,
        };
        let actions = spec.action_space.n().expect("only discrete environments are adapted");
        Self { shape: spec.obs_shape, coding, actions }
    }
}

#[deprecated(note = "use `games::TimeStep`")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    pub frame: Vec<u8>,
    pub reward: f32,
    pub stage: Stage,
    pub events: Vec<&'static str>,
}

impl Step {
    pub fn new(frame: Vec<u8>, reward: f32, stage: Stage) -> Self {
        Self { frame, reward, stage, events: Vec::new() }
    }

    pub(super) fn into_time_step(self) -> TimeStep {
        TimeStep { observation: self.frame, reward: self.reward, step_type: self.stage, events: self.events }
    }

    pub(super) fn from_time_step(step: TimeStep) -> Self {
        Self { frame: step.observation, reward: step.reward, stage: step.step_type, events: step.events }
    }
}

#[deprecated(note = "use `games::Env`")]
pub trait Game {
    fn spec(&self) -> Spec;

    fn reset(&mut self, rng: KeyedRng) -> Step;

    fn step(&mut self, action: usize) -> Step;

    fn still(&self) -> Option<Still> {
        None
    }
}

// A blanket implementation would take in continuous environments, and could collide with a user's.
macro_rules! impl_game_for_env {
    ($env:ty) => {
        impl Game for $env {
            fn spec(&self) -> Spec {
                Spec::from_env_spec(Env::spec(self))
            }

            fn reset(&mut self, rng: KeyedRng) -> Step {
                Step::from_time_step(Env::reset(self, rng))
            }

            fn step(&mut self, action: usize) -> Step {
                Step::from_time_step(Env::step(self, &Action::Discrete(action)))
            }

            fn still(&self) -> Option<Still> {
                Env::render(self)
            }
        }
    };
}

impl_game_for_env!(Catch);
impl_game_for_env!(Forage);
