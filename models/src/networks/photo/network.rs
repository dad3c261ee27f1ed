//! What is learnt on top of a pretrained encoder: where to look, and what each view says of the class.

use burn::module::Param;
use burn::prelude::*;
use burn::tensor::activation::softmax;
use rand::Rng;

use super::config::PhotoNetConfig;
use crate::encoder::{Encoder, Features};
use crate::networks::feedforward::{FeedForward, FeedForwardConfig};
use crate::nn::Dropout;
use crate::nn::init::HEAD_GAIN;
use crate::nn::normalisation::{Standardiser, Whitener};
use crate::ops::{Change, Tensors, upload};

/// Keeps the logarithm of a distance finite.
const MIN_DISTANCE: f32 = 1e-3;
/// Keeps the covariance of the cells invertible.
const RIDGE: f64 = 1e-3;

/// It reads the [`Features`] of an encoder, which is no part of it.
#[derive(Module, Debug)]
pub struct PhotoNet {
    encoder_deltas: Vec<Param<Tensor<4>>>,
    whitener: Whitener,
    gaze_head: FeedForward,
    glance_norm: Standardiser,
    glance_head: FeedForward,
    glimpse_norm: Standardiser,
    /// It has an output for each size of glimpse and each class.
    glimpse_head: FeedForward,
    #[module(skip)]
    config: PhotoNetConfig,
}

/// What a [`PhotoNet`] reads of the features of whole images.
#[derive(Clone)]
pub struct GlanceFeatures {
    /// The map on which it chooses gazes: `[B, cells, C]`.
    map: Tensor<3>,
    descriptors: Tensor<2>,
}

/// What a [`PhotoNet`] reads of the features of `N` glimpses.
#[derive(Clone)]
pub struct GlimpseFeatures {
    descriptors: Tensor<2>,
    /// The size of each, one-hot: `[N, sizes, 1]`.
    sizes: Tensor<3>,
}

impl GlanceFeatures {
    /// The shape of the inputs of the glance's classifier, which is that of its [`Dropout`].
    pub fn dims(&self) -> [usize; 2] {
        let [batch, features] = self.descriptors.dims();
        [batch, self.map.dims()[2] + features]
    }
}

impl GlimpseFeatures {
    /// The shape of the inputs of the glimpses' classifier, which is that of its [`Dropout`].
    pub fn dims(&self) -> [usize; 2] {
        self.descriptors.dims()
    }
}

impl Tensors for GlanceFeatures {
    fn replace_each(&mut self, change: &mut Change) {
        (&mut self.map, &mut self.descriptors).replace_each(change);
    }
}

impl Tensors for GlimpseFeatures {
    fn replace_each(&mut self, change: &mut Change) {
        (&mut self.descriptors, &mut self.sizes).replace_each(change);
    }
}

/// What a [`PhotoNet`] makes of whole images.
pub struct Glance {
    /// `[B, classes]`.
    pub logits: Tensor<2>,
    /// `[B, rows × columns × sizes]`: the policy's logits for each gaze and size of glimpse.
    pub gaze_logits: Tensor<2>,
}

impl PhotoNetConfig {
    /// Draws the weights from `rng`. Fit it to [glances](PhotoNet::fit_to_glances) and glimpses before it trains.
    pub fn init(&self, encoder: &dyn Encoder, rng: &mut impl Rng, device: &Device) -> PhotoNet {
        let maps = encoder.feature_info();
        let gaze_channels = maps[self.gaze_stage()].channels;
        let features = encoder.descriptor_features();
        let mut head = |inputs, hidden: &[usize], outputs, gain| {
            FeedForwardConfig::new([inputs, 1, 1], &[], hidden, outputs).init_with_gain(gain, rng, device)
        };
        // The classifiers start at zero: with more features than images, training would not undo random weights.
        PhotoNet {
            encoder_deltas: encoder.initial_deltas(device),
            whitener: Whitener::new(self.grid().pow(2), gaze_channels, device),
            gaze_head: head(gaze_channels, &[self.gaze_units], self.sizes, HEAD_GAIN),
            glance_norm: Standardiser::new(features, device),
            glance_head: head(features + gaze_channels, &[], self.classes, 0.0),
            glimpse_norm: Standardiser::new(features, device),
            glimpse_head: head(features, &self.hidden, self.sizes * self.classes, 0.0),
            config: self.clone(),
        }
    }
}

impl PhotoNet {
    /// What [`Encoder::forward_tuned`] takes.
    pub fn encoder_deltas(&self) -> &[Param<Tensor<4>>] {
        &self.encoder_deltas
    }

    /// Keeps what it reads of the features of whole images.
    pub fn glance_features(&self, features: Features) -> GlanceFeatures {
        let map = cells(features.maps[self.config.gaze_stage()].clone());
        GlanceFeatures { map, descriptors: features.descriptors() }
    }

    /// Keeps what it reads of the features of glimpses, each of which has one of the `sizes`.
    pub fn glimpse_features(&self, features: Features, sizes: &[usize]) -> GlimpseFeatures {
        let count = self.config.sizes;
        let one_hot = sizes.iter().flat_map(|&size| (0..count).map(move |other| f32::from(other == size)));
        let device = features.pooled.device().without_autodiff();
        let sizes = upload(one_hot.collect(), [sizes.len(), count, 1], &device);
        GlimpseFeatures { descriptors: features.descriptors(), sizes }
    }

    /// Learns what is usual in a glance, from at least one batch of them.
    pub fn fit_to_glances(&mut self, batches: Vec<GlanceFeatures>) {
        let (maps, descriptors) = batches.into_iter().map(|batch| (batch.map, batch.descriptors)).unzip();
        self.whitener.fit(Tensor::cat(maps, 0), RIDGE);
        self.glance_norm.fit(Tensor::cat(descriptors, 0));
    }

    /// Learns what is usual in a glimpse, from at least one batch of them.
    pub fn fit_to_glimpses(&mut self, batches: Vec<GlimpseFeatures>) {
        self.glimpse_norm.fit(Tensor::cat(batches.into_iter().map(|batch| batch.descriptors).collect(), 0));
    }

    /// The [`Glance::gaze_logits`] alone.
    pub fn gaze_logits(&self, features: GlanceFeatures) -> Tensor<2> {
        self.score_gazes(self.whitener.forward(features.map)).flatten(1, 2)
    }

    /// Classifies whole images, and scores the glimpses that it could take of them.
    pub fn glance(&self, features: GlanceFeatures, dropout: Dropout) -> Glance {
        let map = self.whitener.forward(features.map);
        let gaze_logits = self.score_gazes(map.clone());

        // Attention pooling (Ilse et al. 2018), through which the labels reach every gaze.
        let attention = softmax(gaze_logits.clone().mean_dim(2), 1);
        let attended = (map * attention).sum_dim(1).squeeze_dim(1);
        let inputs = Tensor::cat(vec![attended, self.glance_norm.forward(features.descriptors)], 1);
        Glance {
            logits: self.glance_head.forward_flat(dropout.forward(inputs)),
            gaze_logits: gaze_logits.flatten(1, 2),
        }
    }

    /// The `[N, classes]` evidence of `N` glimpses.
    pub fn evidence(&self, features: GlimpseFeatures, dropout: Dropout) -> Tensor<2> {
        let shape = [features.dims()[0], self.config.sizes, self.config.classes];
        let inputs = dropout.forward(self.glimpse_norm.forward(features.descriptors));
        let by_size = self.glimpse_head.forward_flat(inputs).reshape(shape);
        (by_size * features.sizes).sum_dim(1).squeeze_dim(1)
    }

    /// The multiply-adds for an image and so many glimpses of it, with those of the `encoder`.
    pub fn multiply_adds(&self, encoder: &dyn Encoder, glimpses: usize) -> usize {
        let PhotoNetConfig { glance, patch, .. } = self.config;
        let channels = encoder.feature_info()[self.config.gaze_stage()].channels;
        // Whitening, the distance and the attention.
        let per_cell = channels * (channels + 2) + self.gaze_head.multiply_adds();
        let heads = self.config.grid().pow(2) * per_cell + self.glance_head.multiply_adds();
        let per_glimpse = encoder.multiply_adds(patch, patch) + self.glimpse_head.multiply_adds();
        encoder.multiply_adds(glance, glance) + heads + glimpses * per_glimpse
    }

    /// From the whitened `[B, cells, C]` map to `[B, cells, sizes]`.
    ///
    /// A gaze scores by how rare its cell's features are (Bruce and Tsotsos 2005), plus a learnt term.
    fn score_gazes(&self, map: Tensor<3>) -> Tensor<3> {
        let [batch, cells, _] = map.dims();
        let saliency = (map.clone().square().mean_dim(2) + MIN_DISTANCE).log();
        let learnt = self.gaze_head.forward_flat(map.flatten(0, 1)) * self.config.gaze_scale;
        learnt.reshape([batch, cells, self.config.sizes]) + saliency * self.config.saliency_weight
    }
}

/// `[B, C, H, W]` to `[B, H × W, C]`.
fn cells(map: Tensor<4>) -> Tensor<3> {
    map.permute([0, 2, 3, 1]).flatten(1, 2)
}
