//! Looks at photographs: cuts the views, encodes them, and stops when it is sure.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::activation::softmax;
use foveate_env::data::DataRecord;
use foveate_env::data::video::Frame;
use foveate_env::geometry::BBox;
use foveate_env::rng::KeyedRng;
use foveate_models::encoder::Features;
use foveate_models::networks::{GlanceFeatures, GlimpseFeatures, PhotoNet};
use foveate_models::nn::Dropout;
use foveate_models::ops::{indices, values};
use rayon::prelude::*;

use super::config::PhotoConfig;
use super::gaze::{self, GazePolicy, Glimpse};
use super::photo::Photo;
use crate::pretrained::{EncoderOptions, PretrainedEncoder};
use crate::tasks::agent::Gaze;
use crate::train::Setup;

/// All that a [`PhotoNet`] needs to see a photograph.
pub(crate) struct PhotoAgent {
    pub(crate) config: PhotoConfig,
    pub(super) pretrained: PretrainedEncoder,
    pub(super) device: Device,
}

/// What the agent made of one image.
pub(crate) struct Episode {
    /// The probabilities of the classes, after the glance and after each glimpse.
    pub(super) steps: Vec<Vec<f32>>,
    pub(crate) glimpses: Vec<BBox>,
}

impl Episode {
    pub(crate) fn probabilities(&self) -> &Vec<f32> {
        self.steps.last().expect("it has had a glance")
    }
}

impl PhotoAgent {
    /// Opens the encoder that `record` knows. A new record is filled in.
    pub(crate) fn open(
        mut config: PhotoConfig,
        classes: usize,
        record: &mut DataRecord,
        setup: &Setup,
    ) -> Result<Self> {
        config.network.classes = classes;
        let options = EncoderOptions { tuned_stages: config.tuned_stages, ..EncoderOptions::default() };
        let pretrained = setup.open_encoder(&config.encoder, options, &mut record.encoder)?;
        Ok(Self { config, pretrained, device: setup.device.clone() })
    }

    pub(crate) fn network(&self, rng: &mut KeyedRng, device: &Device) -> PhotoNet {
        self.config.network.init(&*self.pretrained.encoder, rng, device)
    }

    /// With the gaze that it was trained with.
    pub(crate) fn classify(&self, network: &PhotoNet, photos: &[Photo], rng: &mut KeyedRng) -> Vec<Episode> {
        self.play(network, photos, GazePolicy::Greedy, rng)
    }

    /// An image leaves the batch once one class is probable enough.
    pub(super) fn play(
        &self,
        network: &PhotoNet,
        photos: &[Photo],
        policy: GazePolicy,
        rng: &mut KeyedRng,
    ) -> Vec<Episode> {
        let glance = network.glance(self.encode_glances(network, photos), Dropout::off());
        let plans = self.choose_glimpses(photos, glance.gaze_logits, policy, rng);
        let mut episodes =
            Vec::from_iter(photos.iter().map(|_| Episode { steps: Vec::new(), glimpses: Vec::new() }));
        // Each of the following has a row for each image that is still looked at.
        let mut active = Vec::from_iter(0..photos.len());
        let mut glance_logits = glance.logits;
        let mut logits = glance_logits.clone();
        let mut evidence: Vec<Tensor<2>> = Vec::new();
        loop {
            let step = evidence.len();
            let mut unsure = Vec::new();
            for (row, probabilities) in
                values(softmax(logits, 1)).chunks(self.config.network.classes).enumerate()
            {
                episodes[active[row]].steps.push(probabilities.to_vec());
                if probabilities.iter().all(|&probability| probability <= self.config.confidence) {
                    unsure.push(row);
                }
            }
            if unsure.is_empty() || step == self.config.glimpses {
                return episodes;
            }
            active = unsure.iter().map(|&row| active[row]).collect();
            let rows = indices(unsure, &self.device);
            glance_logits = glance_logits.select(0, rows.clone());
            evidence = evidence.into_iter().map(|earlier| earlier.select(0, rows.clone())).collect();

            active.iter().for_each(|&image| episodes[image].glimpses.push(plans[image][step].bbox));
            let glimpses = Vec::from_iter(active.iter().map(|&image| (&photos[image], &plans[image][step])));
            evidence.push(network.evidence(self.encode_glimpses(network, &glimpses), Dropout::off()));
            let pooling = self.config.network.pooling;
            let steps = pooling.logits(glance_logits.clone(), Tensor::stack(evidence.clone(), 1));
            logits = steps.narrow(1, step + 1, 1).squeeze_dim(1);
        }
    }

    /// Under `train.gaze=random`, every policy is the random one.
    pub(super) fn choose_glimpses(
        &self,
        photos: &[Photo],
        gaze_logits: Tensor<2>,
        policy: GazePolicy,
        rng: &mut KeyedRng,
    ) -> Vec<Vec<Glimpse>> {
        let policy = if self.config.gaze == Gaze::Random { GazePolicy::Random } else { policy };
        let [_, actions] = gaze_logits.dims();
        let choose = |(photo, logits)| gaze::choose(&self.config, photo, logits, policy, rng);
        photos.iter().zip(values(gaze_logits).chunks(actions)).map(choose).collect()
    }

    pub(super) fn encode_glances(&self, network: &PhotoNet, photos: &[Photo]) -> GlanceFeatures {
        let side = self.config.network.glance;
        network.glance_features(
            self.encode(network, photos.par_iter().map(|photo| photo.glance(side)).collect()),
        )
    }

    pub(super) fn encode_glimpses(
        &self,
        network: &PhotoNet,
        glimpses: &[(&Photo, &Glimpse)],
    ) -> GlimpseFeatures {
        let side = self.config.network.patch;
        let cut = |(photo, glimpse): &(&Photo, &Glimpse)| photo.frame.resized_crop(glimpse.bbox, [side; 2]);
        let sizes = Vec::from_iter(glimpses.iter().map(|(_, glimpse)| glimpse.size));
        network.glimpse_features(self.encode(network, glimpses.par_iter().map(cut).collect()), &sizes)
    }

    fn encode(&self, network: &PhotoNet, views: Vec<Frame>) -> Features {
        let images = self.pretrained.normalisation.upload(&views, &self.device);
        self.pretrained.encoder.forward_tuned(images.permute([0, 3, 1, 2]), network.encoder_deltas())
    }
}

/// Each glimpse with its image, as `[images × glimpses]`.
pub(super) fn with_photos<'a>(
    photos: &'a [Photo],
    plans: &'a [Vec<Glimpse>],
) -> Vec<(&'a Photo, &'a Glimpse)> {
    photos
        .iter()
        .zip(plans)
        .flat_map(|(photo, plan)| plan.iter().map(move |glimpse| (photo, glimpse)))
        .collect()
}
