//! Builds and runs a classifier. Nothing here needs its data set.

use burn::prelude::*;
use burn::tensor::activation::softmax;
use foveate_env::data::LabelSpace;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::networks::{ClassifierNet, FullImageNet, GlimpsePlan, LocationSource};
use foveate_models::nn::state_dict::{self, LoadError, StateDict};
use foveate_models::ops::{points, values};

use super::config::{ClassifierModel, ClassifyConfig};
use crate::tasks::agent::{FirstGaze, Gaze};
use crate::tasks::gaze::{gaze_noise, random_gaze};
use crate::tasks::images::upload_images;
use crate::tasks::labels::{Slots, calibrate};

/// All that fixes a classifier but its weights.
pub(crate) struct ClassifierSpec {
    /// Its model has the outputs that `labels` needs.
    pub(crate) config: ClassifyConfig,
    pub(crate) labels: LabelSpace,
    pub(super) device: Device,
}

/// Who chooses the gazes.
#[derive(Clone, Copy)]
pub(crate) enum GazePolicy {
    /// The agent, without noise.
    Greedy,
    /// The agent, with noise of this standard deviation.
    Sampled(f32),
    Random,
    /// The centre.
    Fixed,
}

/// What a network made of one image.
pub(crate) struct ClassProbs {
    /// The probability of each symbol after each step.
    pub(super) probabilities: Vec<Vec<f32>>,
    pub(crate) gazes: Vec<[f32; 2]>,
}

impl ClassifierSpec {
    pub(crate) fn new(mut config: ClassifyConfig, labels: LabelSpace, device: &Device) -> Self {
        match &mut config.model {
            ClassifierModel::Ram(ram) => ram.actions = labels.symbols(),
            ClassifierModel::Dram(dram) => dram.agent.actions = labels.symbols(),
            ClassifierModel::FeedForward(network) => network.outputs = labels.slots() * labels.symbols(),
        }
        Self { config, labels, device: device.clone() }
    }

    /// A network with `weights`, or with initial ones.
    pub(crate) fn network(
        &self,
        weights: Option<StateDict>,
    ) -> Result<Box<dyn ClassifierNet + Send + Sync>, LoadError> {
        fn load<N: ClassifierNet + Module + Sync + 'static>(
            network: N,
            weights: Option<StateDict>,
        ) -> Result<Box<dyn ClassifierNet + Send + Sync>, LoadError> {
            Ok(Box::new(weights.into_iter().try_fold(network, state_dict::load)?))
        }
        let rng = &mut keyed_rng(0, Purpose::Weights, 0);
        match &self.config.model {
            ClassifierModel::Ram(ram) => load(ram.init(rng, &self.device), weights),
            ClassifierModel::Dram(dram) => load(dram.init(rng, &self.device), weights),
            ClassifierModel::FeedForward(network) => {
                load(FullImageNet::new(network.init(rng, &self.device), self.labels.symbols()), weights)
            }
        }
    }

    pub(crate) fn test_policy(&self) -> GazePolicy {
        if self.config.gaze == Gaze::Random { GazePolicy::Random } else { GazePolicy::Greedy }
    }

    pub(super) fn glimpse_plan(
        &self,
        policy: GazePolicy,
        batch: usize,
        slots: usize,
        rng: &mut KeyedRng,
        device: &Device,
    ) -> GlimpsePlan {
        let steps = slots * self.config.glimpses;
        let mut uniform = |count| (0..count).map(|_| random_gaze(rng)).collect::<Vec<_>>();
        let first_gaze = match self.config.first_gaze {
            FirstGaze::Centre => vec![[0.0; 2]; batch],
            FirstGaze::Random | FirstGaze::Target => uniform(batch),
        };
        let locations = match policy {
            GazePolicy::Greedy | GazePolicy::Fixed => vec![[0.0; 2]; batch * steps],
            GazePolicy::Random => uniform(batch * steps),
            GazePolicy::Sampled(std) => gaze_noise(rng, batch * steps, std),
        };
        let locations = points(&locations, device).reshape([batch, steps, 2]);
        GlimpsePlan {
            first_gaze: points(&first_gaze, device),
            locations: match policy {
                GazePolicy::Greedy | GazePolicy::Sampled(_) => LocationSource::Policy(locations),
                GazePolicy::Random | GazePolicy::Fixed => LocationSource::Given(locations),
            },
            map_noise: None,
        }
    }

    pub(crate) fn upload(&self, pixels: Vec<f32>) -> Tensor<4> {
        upload_images(pixels, self.config.shape, &self.device)
    }

    /// One rollout for each image.
    pub(crate) fn predict(
        &self,
        network: &dyn ClassifierNet,
        images: Tensor<4>,
        policy: GazePolicy,
        rng: &mut KeyedRng,
    ) -> Vec<ClassProbs> {
        let plan = self.glimpse_plan(policy, images.dims()[0], self.labels.slots(), rng, &self.device);
        let output = network.classify(images, &plan);
        let [_, steps, symbols] = output.logits.dims();
        // A single glimpse that the network did not choose leaves no trace.
        let gazes = output.trace.map(|trace| values(trace.gazes));
        let gazes =
            gazes.or_else(|| self.config.retina().map(|_| values(plan.first_gaze))).unwrap_or_default();
        let mut gazes = gazes.as_chunks().0.chunks(steps);
        let of_image = |probabilities: &[f32]| ClassProbs {
            probabilities: probabilities.chunks(symbols).map(<[f32]>::to_vec).collect(),
            gazes: gazes.next().unwrap_or_default().to_vec(),
        };
        values(softmax(output.logits, 2)).chunks(steps * symbols).map(of_image).collect()
    }

    /// Each slot as it stood after its last glimpse.
    pub(crate) fn slots(&self, output: &ClassProbs) -> Slots {
        output.probabilities.chunks(self.config.glimpses).filter_map(|slot| slot.last().cloned()).collect()
    }

    pub(crate) fn calibrated_slots(&self, output: &ClassProbs, temperature: f32) -> Slots {
        calibrate(&self.slots(output), temperature)
    }
}
