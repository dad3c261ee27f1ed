//! Looks at photographs: cuts the views, encodes them, and stops when it is sure.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::softmax;
use foveate_env::data::video::Frame;
use foveate_env::rng::{KeyedRng, Purpose, keyed_rng};
use foveate_models::encoder::Features;
use foveate_models::networks::{GlanceFeatures, GlimpseFeatures, PhotoNet, PhotoNetConfig};
use foveate_models::nn::Dropout;
use foveate_models::ops::backend::host_of;
use foveate_models::ops::{indices, upload_rows, values};
use rayon::prelude::*;

use super::gaze::{self, GazePolicy, Glimpse};
use super::objective::{Choices, TrainingBatch};
use super::photo::Photo;
use crate::tasks::agent::Gaze;
use crate::tasks::photos::agent::{Looking, PhotoAgent};
use crate::tasks::photos::config::PhotoConfig;
use crate::tasks::photos::encoder::PhotoEncoder;
use crate::tasks::photos::episode::Episode;
use crate::tasks::photos::images::{Example, Images};
use crate::tasks::photos::plan::Plan;

/// The batches of training images to which the network's normalisations are fitted.
const FITTING_BATCHES: usize = 16;

pub(in crate::tasks::photos) struct GfNetAgent {
    encoder: PhotoEncoder,
    network: PhotoNetConfig,
}

impl PhotoAgent for GfNetAgent {
    type Network = PhotoNet;
    type Batch = TrainingBatch;

    fn encoder(&self) -> &PhotoEncoder {
        &self.encoder
    }

    fn network(&self, rng: &mut KeyedRng, device: &Device) -> PhotoNet {
        self.network.init(&*self.encoder.pretrained.encoder, rng, device)
    }

    fn initialise(&self, network: &mut PhotoNet, images: &Images) -> Result<()> {
        let count = FITTING_BATCHES * self.encoder.config.trainer.batch;
        let batches =
            || images.first_examples(count).map(|examples| examples.map(|examples| self.augmented(examples)));
        let unfitted = network.valid();
        let glances = batches().map(|photos| Ok(self.encode_glances(&unfitted, &photos?)));
        network.fit_to_glances(glances.collect::<Result<_>>()?);

        let glancing = network.valid();
        let rng = &mut keyed_rng(images.seed, Purpose::Weights, 1);
        let glimpses = batches().map(|photos| {
            let photos = photos?;
            let gaze_logits = glancing.gaze_logits(self.encode_glances(&glancing, &photos));
            let plans = self.choose_glimpses(&photos, gaze_logits, GazePolicy::Sampled, rng);
            Ok(self.encode_glimpses(&glancing, &with_photos(&photos, &plans)))
        });
        network.fit_to_glimpses(glimpses.collect::<Result<_>>()?);
        Ok(())
    }

    /// In training an image gets all its glimpses, so they go through the encoder together.
    fn collect(
        &self,
        network: &PhotoNet,
        examples: Vec<Example>,
        _: u64,
        rng: &mut KeyedRng,
    ) -> TrainingBatch {
        let (dropout, host) = (self.encoder.config.dropout, &host_of(&self.encoder.device));
        let labels =
            upload_rows(examples.iter().map(|example| example.label as f32).collect(), examples.len(), host);
        let photos = self.augmented(examples);
        let glances = self.encode_glances(network, &photos);
        let glance_dropout = Dropout::draw(dropout, glances.dims(), rng, host);
        let gaze_logits = network.valid().gaze_logits(glances.clone());
        let plans = self.choose_glimpses(&photos, gaze_logits, GazePolicy::Sampled, rng);
        let glimpses = self.encode_glimpses(network, &with_photos(&photos, &plans));
        let glimpse_dropout = Dropout::draw(dropout, glimpses.dims(), rng, host);
        TrainingBatch {
            glances: (glances, glance_dropout),
            glimpses: (glimpses, glimpse_dropout),
            choices: Choices::upload(&plans, host),
            labels,
        }
    }

    fn loss(network: &PhotoNet, batch: TrainingBatch, config: &PhotoConfig) -> Tensor<1> {
        batch.loss(network, config)
    }

    fn play(
        &self,
        network: &PhotoNet,
        frames: &[Frame],
        Looking { is_random, rng, .. }: Looking,
    ) -> Vec<Episode> {
        let photos = Vec::from_iter(frames.iter().cloned().map(Photo::new));
        let policy = if is_random { GazePolicy::Random } else { GazePolicy::Greedy };
        let mut episodes = self.look(network, &photos, policy, rng);
        for episode in &mut episodes {
            episode.multiply_adds =
                network.multiply_adds(&*self.encoder.pretrained.encoder, episode.glimpses.len());
        }
        episodes
    }

    fn most_multiply_adds(&self, network: &PhotoNet, _: Option<&Plan>) -> usize {
        network.multiply_adds(&*self.encoder.pretrained.encoder, self.encoder.config.glimpses)
    }
}

impl GfNetAgent {
    pub(in crate::tasks::photos) fn new(encoder: PhotoEncoder, classes: usize) -> Self {
        Self { network: PhotoNetConfig { classes, ..encoder.config.gfnet.network.clone() }, encoder }
    }

    fn augmented(&self, examples: Vec<Example>) -> Vec<Photo> {
        let augmented =
            |mut example: Example| Photo::augmented(example.frame, &self.encoder.config, &mut example.rng);
        examples.into_par_iter().map(augmented).collect()
    }

    /// An image leaves the batch once one class is probable enough.
    fn look(
        &self,
        network: &PhotoNet,
        photos: &[Photo],
        policy: GazePolicy,
        rng: &mut KeyedRng,
    ) -> Vec<Episode> {
        let glance = network.glance(self.encode_glances(network, photos), Dropout::off());
        let plans = self.choose_glimpses(photos, glance.gaze_logits, policy, rng);
        let mut episodes = Vec::from_iter(photos.iter().map(|_| Episode::default()));
        // Each of the following has a row for each image that is still looked at.
        let mut active = Vec::from_iter(0..photos.len());
        let mut glance_logits = glance.logits;
        let mut logits = glance_logits.clone();
        let mut evidence: Vec<Tensor<2>> = Vec::new();
        loop {
            let step = evidence.len();
            let mut unsure = Vec::new();
            for (row, probabilities) in values(softmax(logits, 1)).chunks(self.network.classes).enumerate() {
                episodes[active[row]].steps.push(probabilities.to_vec());
                if probabilities
                    .iter()
                    .all(|&probability| probability <= self.encoder.config.confidence.unwrap_or(1.0))
                {
                    unsure.push(row);
                }
            }
            if unsure.is_empty() || step == self.encoder.config.glimpses {
                return episodes;
            }
            active = unsure.iter().map(|&row| active[row]).collect();
            let rows = indices(unsure, &self.encoder.device);
            glance_logits = glance_logits.select(0, rows.clone());
            evidence = evidence.into_iter().map(|earlier| earlier.select(0, rows.clone())).collect();

            active.iter().for_each(|&image| episodes[image].glimpses.push(plans[image][step].bbox));
            let glimpses = Vec::from_iter(active.iter().map(|&image| (&photos[image], &plans[image][step])));
            evidence.push(network.evidence(self.encode_glimpses(network, &glimpses), Dropout::off()));
            let pooling = self.network.pooling;
            let steps = pooling.logits(glance_logits.clone(), Tensor::stack(evidence.clone(), 1));
            logits = steps.narrow(1, step + 1, 1).squeeze_dim(1);
        }
    }

    /// Under `train.gaze=random`, every policy is the random one.
    fn choose_glimpses(
        &self,
        photos: &[Photo],
        gaze_logits: Tensor<2>,
        policy: GazePolicy,
        rng: &mut KeyedRng,
    ) -> Vec<Vec<Glimpse>> {
        let policy = if self.encoder.config.gaze == Gaze::Random { GazePolicy::Random } else { policy };
        let [_, actions] = gaze_logits.dims();
        let choose = |(photo, logits)| gaze::choose(&self.encoder.config, photo, logits, policy, rng);
        photos.iter().zip(values(gaze_logits).chunks(actions)).map(choose).collect()
    }

    fn encode_glances(&self, network: &PhotoNet, photos: &[Photo]) -> GlanceFeatures {
        let side = self.network.glance;
        network.glance_features(
            self.encode(network, photos.par_iter().map(|photo| photo.glance(side)).collect()),
        )
    }

    fn encode_glimpses(&self, network: &PhotoNet, glimpses: &[(&Photo, &Glimpse)]) -> GlimpseFeatures {
        let side = self.network.patch;
        let cut = |(photo, glimpse): &(&Photo, &Glimpse)| photo.frame.resized_crop(glimpse.bbox, [side; 2]);
        let sizes = Vec::from_iter(glimpses.iter().map(|(_, glimpse)| glimpse.size));
        network.glimpse_features(self.encode(network, glimpses.par_iter().map(cut).collect()), &sizes)
    }

    fn encode(&self, network: &PhotoNet, views: Vec<Frame>) -> Features {
        self.encoder.features(self.encoder.upload(&views), network.encoder_deltas())
    }
}

/// Each glimpse with its image, as `[images × glimpses]`.
fn with_photos<'a>(photos: &'a [Photo], plans: &'a [Vec<Glimpse>]) -> Vec<(&'a Photo, &'a Glimpse)> {
    photos
        .iter()
        .zip(plans)
        .flat_map(|(photo, plan)| plan.iter().map(move |glimpse| (photo, glimpse)))
        .collect()
}
