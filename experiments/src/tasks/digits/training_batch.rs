//! All that the loss of one update depends on, beside the weights.

use burn::prelude::*;
use foveate_env::rng::KeyedRng;
use foveate_models::networks::{ClassifierNet, GlimpsePlan};
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{Change, Tensors, upload};
use rand::RngExt;

use super::loader::Loaded;
use super::spec::{ClassifierSpec, GazePolicy};
use super::targets::{longest, upload_labels};
use super::{guide, objective};
use crate::tasks::agent::Gaze;

#[derive(Clone)]
pub(super) struct TrainingBatch {
    images: Tensor<4>,
    labels: Tensor<2>,
    plan: GlimpsePlan,
    guide_targets: Option<guide::Targets>,
    /// `[1, 1]`. It is a tensor since it changes during training, which a replay must see.
    location_std: Tensor<2>,
    /// `[1, 1]`.
    guide_coef: Tensor<2>,
}

impl TrainingBatch {
    /// Draws the noise of the gazes. It and the labels stay on the host.
    pub(super) fn new(
        spec: &ClassifierSpec,
        network: &impl ClassifierNet,
        Loaded { images, labels, guide_targets }: Loaded,
        progress: f64,
        rng: &mut KeyedRng,
    ) -> Self {
        let (config, device) = (&spec.config, &host_of(&spec.device));
        let std = config.location_std.at(progress);
        let policy = match config.gaze {
            Gaze::Learned => GazePolicy::Sampled(std),
            Gaze::Random | Gaze::Fixed => GazePolicy::Random,
        };
        let slots = longest(&labels);
        let mut plan = spec.glimpse_plan(policy, labels.len(), slots, rng, device);
        plan.map_noise = network.map_cells().map(|cells| {
            let gumbel = (0..labels.len() * cells).map(|_| -(-rng.random::<f32>().ln()).ln());
            upload(gumbel.collect(), [labels.len(), cells], device)
        });
        let guide_coef = (config.loss.guide_coef * (1.0 - progress)) as f32;
        let [location_std, guide_coef] = [std, guide_coef].map(|value| upload(vec![value], [1, 1], device));
        Self {
            images,
            guide_targets,
            labels: upload_labels(&spec.labels, &labels, slots * config.glimpses, config.glimpses, device),
            plan,
            location_std,
            guide_coef,
        }
    }

    pub(super) fn loss(self, spec: &ClassifierSpec, network: &impl ClassifierNet) -> Tensor<1> {
        let output = network.classify(self.images, &self.plan);
        let guide_loss = (self.guide_targets.zip(output.trace.as_ref())).map(|(targets, trace)| {
            guide::loss(trace.means.clone(), targets, spec.config.glimpses) * self.guide_coef.flatten(0, 1)
        });
        let hybrid_loss = objective::loss(spec, output, &self.plan, self.labels, self.location_std);
        guide_loss.into_iter().fold(hybrid_loss, Tensor::add)
    }
}

impl Tensors for TrainingBatch {
    fn replace_each(&mut self, change: &mut Change) {
        self.images.replace_each(change);
        self.plan.replace_each(change);
        self.guide_targets.replace_each(change);
        [&mut self.labels, &mut self.location_std, &mut self.guide_coef].replace_each(change);
    }
}
