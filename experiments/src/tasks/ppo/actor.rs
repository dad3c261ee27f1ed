//! Takes a policy through one step, and draws its actions and gazes.

use std::sync::Arc;

use burn::prelude::*;
use foveate_env::data::argmax;
use foveate_env::games::{Action, EnvSpec};
use foveate_env::rng::KeyedRng;
use foveate_models::networks::{Heads, Obs, Policy};
use foveate_models::nn::RnnState;
use foveate_models::nn::state_dict::Parameters;
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{Replay, cat, to_host, upload_rows, values};
use foveate_models::rl::ActionDistribution;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::config::PpoConfig;
use super::network::PolicyNetwork;
use super::sensor::{Sensor, Sight};
use crate::tasks::agent::Gaze;
use crate::tasks::games::Eye;
use crate::tasks::gaze::{gaze_noise, random_gaze};

/// The first gaze of an episode, and the fixed one.
const CENTRE: [f32; 2] = [0.0; 2];

/// What an agent carries from one step of an episode to the next.
#[derive(Clone)]
pub(super) struct Memory {
    pub(super) sight: Sight,
    /// The hidden state, then the cell. It is empty if the policy is not recurrent.
    pub(super) state: Vec<f32>,
}

impl Memory {
    pub(super) fn at_start(policy: &impl Policy) -> Self {
        Self { sight: Sight::default(), state: vec![0.0; 2 * policy.hidden_size()] }
    }
}

/// Splits rows of [`Memory::state`].
pub(super) fn rnn_state(states: Option<Tensor<2>>) -> Option<RnnState> {
    let [hidden, cell] = states?.chunk(2, 1).try_into().ok()?;
    Some(RnnState { hidden, cell })
}

/// Sends the states of `batch` memories, one after another, to the device. A policy that is not recurrent has none.
pub(super) fn upload_states(states: Vec<f32>, batch: usize, device: &Device) -> Option<Tensor<2>> {
    (!states.is_empty()).then(|| upload_rows(states, batch, device))
}

/// What a policy chose in one episode.
pub(super) struct Decision {
    pub(super) action: Action,
    /// The action and the gaze as they were drawn, before clamping.
    pub(super) action_sample: Vec<f32>,
    pub(super) gaze_sample: Vec<f32>,
}

#[derive(Clone, Copy)]
pub(super) enum Sampling {
    /// The likeliest action, and the mean of a Gaussian gaze. A place is still drawn.
    Greedy,
    Exploring {
        location_std: f32,
    },
}

#[derive(Clone)]
pub(super) struct Actor {
    pub(super) sensor: Sensor,
    pub(super) gaze: Gaze,
    /// How it plays outside training.
    pub(super) test_sampling: Sampling,
    /// Where the inputs of a replayed step or loss are made.
    pub(super) host: Device,
    /// The steps of the one kind of policy that it was made for.
    pub(super) steps: Arc<Replay<(Heads, Option<RnnState>)>>,
}

impl Actor {
    pub(super) fn new(config: &PpoConfig, spec: EnvSpec, network: &PolicyNetwork, device: &Device) -> Self {
        Self {
            sensor: Sensor::new(config, spec, network.input_shape()),
            gaze: config.gaze.chooser,
            test_sampling: match config.samples_in_tests {
                true => Sampling::Exploring { location_std: config.gaze.location_std.at(1.0) },
                false => Sampling::Greedy,
            },
            host: host_of(device),
            steps: Arc::new(Replay::lending(device)),
        }
    }

    /// One step of `policy`, with a row of `inputs` for each memory. What it gives is on the CPU.
    pub(super) fn step(
        &self,
        policy: &impl Policy,
        inputs: Vec<f32>,
        memories: &[Memory],
    ) -> (Heads, Option<RnnState>) {
        let batch = memories.len();
        let gazes = memories.iter().flat_map(|memory| memory.sight.gaze).collect();
        let obs = [inputs, gazes].map(|rows| upload_rows(rows, batch, &self.host));
        let states = memories.iter().flat_map(|memory| &memory.state).copied().collect();
        let inputs = (Parameters(policy.clone()), (obs, upload_states(states, batch, &self.host)));
        to_host(self.steps.call(inputs, |(Parameters(policy), ([values, gazes], states))| {
            policy.step(Obs::new(values, gazes), rnn_state(states))
        }))
    }

    /// It moves each of the `memories` on to its next gaze and state.
    pub(super) fn decide(
        &self,
        (heads, state): (&Heads, Option<RnnState>),
        memories: &mut [Memory],
        sampling: Sampling,
        rng: &mut KeyedRng,
    ) -> Vec<Decision> {
        let parameters = heads.action.parameters();
        let [batch, parameter_count] = parameters.dims();
        let location = heads.location.clone().map(|location| match self.sensor.eye {
            Some(Eye::Scene(_)) => ActionDistribution::new(location, None).parameters(),
            _ => location,
        });
        let location_size = location.as_ref().map_or(0, |location| location.dims()[1]);
        let state = state.into_iter().flat_map(|state| [state.hidden, state.cell]);
        let rows = values(cat(std::iter::once(parameters).chain(location).chain(state).collect(), 1));
        let decide = |(row, memory): (&[f32], &mut Memory)| {
            let (parameters, rest) = row.split_at(parameter_count);
            let (location, state) = rest.split_at(location_size);
            let (gaze, gaze_sample) = self.draw_gaze(location, sampling, rng);
            let (action, action_sample) = self.draw_action(parameters, sampling, rng);
            memory.sight.gaze = gaze.map(|at| at.clamp(-1.0, 1.0));
            memory.state.copy_from_slice(state);
            Decision { action, action_sample, gaze_sample }
        };
        rows.chunks(rows.len() / batch).zip(memories).map(decide).collect()
    }

    /// `location` is the mean gaze, or each place's log-probability. The sample is the gaze, or the place's index.
    fn draw_gaze(&self, location: &[f32], sampling: Sampling, rng: &mut KeyedRng) -> ([f32; 2], Vec<f32>) {
        let Some(eye) = self.sensor.eye else { return (CENTRE, CENTRE.into()) };
        let mut place = 0;
        let gaze = match (self.gaze, eye, sampling) {
            (Gaze::Fixed, ..) => CENTRE,
            (Gaze::Random, ..) => random_gaze(rng),
            (Gaze::Learned, Eye::Scene(retina), _) => {
                // The likeliest place can repeat for ever where the agent has learnt to look about.
                place = draw_index(location, rng);
                retina.gaze_at(place)
            }
            (Gaze::Learned, _, Sampling::Greedy) => [location[0], location[1]],
            (Gaze::Learned, _, Sampling::Exploring { location_std }) => {
                let [x, y] = gaze_noise(rng, 1, location_std)[0];
                [location[0] + x, location[1] + y]
            }
        };
        (gaze, if let Eye::Scene(_) = eye { vec![place as f32] } else { gaze.into() })
    }

    fn draw_action(&self, parameters: &[f32], sampling: Sampling, rng: &mut KeyedRng) -> (Action, Vec<f32>) {
        let is_greedy = matches!(sampling, Sampling::Greedy);
        if self.sensor.spec.action_space.n().is_some() {
            let index = if is_greedy { argmax(parameters) } else { draw_index(parameters, rng) };
            return (Action::Discrete(index), vec![index as f32]);
        }
        let (means, log_stds) = parameters.split_at(parameters.len() / 2);
        let mut noise = || if is_greedy { 0.0 } else { rng.sample::<f32, _>(StandardNormal) };
        let sample =
            Vec::from_iter(means.iter().zip(log_stds).map(|(mean, log_std)| mean + log_std.exp() * noise()));
        (Action::Continuous(sample.iter().map(|value| value.clamp(-1.0, 1.0)).collect()), sample)
    }
}

/// Inverse transform sampling: the index on whose part of `[0, 1)` a uniform number falls.
fn draw_index(log_probs: &[f32], rng: &mut KeyedRng) -> usize {
    let mut uniform: f32 = rng.random();
    let passed = log_probs[..log_probs.len() - 1].iter().take_while(|log_prob| {
        uniform -= log_prob.exp();
        uniform >= 0.0
    });
    passed.count()
}
