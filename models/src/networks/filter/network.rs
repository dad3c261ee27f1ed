//! The filter's learnt parts, and its three operations: initialize, search and update.

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use rand::Rng;

use super::config::{CorrelationFilterConfig, FilterGeometry};
use super::maps::{Positions, centre_crop, mean, with_differences};
use super::solver::RidgeRegression;
use crate::encoder::{ConvEncoder, ConvSpec};
use crate::networks::ram::RamConfig;
use crate::nn::init::linear;
use crate::nn::solver::dot;
use crate::ops;
use crate::ops::Xcorr;
use crate::ops::XcorrShape;
use crate::ops::{RowTracer, Value};
use crate::sensor::{AffineSensor, BoxTensor, TracedBox};

/// The fraction of the pixel statistics that a frame replaces.
const STATS_RATE: f32 = 0.02;
/// The standard deviations, in cells, of the Gaussian labels of the online fit and of the training loss.
const FIT_LABEL_STD: f32 = 0.8;
const LOSS_LABEL_STD: f32 = 0.6;

/// Where features come from: row `i` sees `images[image_indices[i]]` through the encoder.
#[derive(Clone, Copy)]
pub(crate) struct FeatureSource<'a> {
    pub(crate) encoder: &'a ConvEncoder,
    pub(crate) images: &'a Tensor<4>,
    pub(crate) image_indices: &'a [usize],
}

/// The object's mean colour, `[B, C, 1, 1]`, and contrast, `[B, 1, 1, 1]`. They normalise every crop.
#[derive(Clone, Debug)]
struct PixelStats {
    mean: Tensor<4>,
    std: Tensor<4>,
}

/// The model of each object's appearance.
#[derive(Clone, Debug)]
pub(crate) struct FilterState {
    stats: PixelStats,
    /// Running means of the feature map around the object: `[B, side, side, C]`.
    templates: Vec<Tensor<4>>,
    /// `[B, filter² × C]`.
    filter: Tensor<2>,
    /// The middle of the mean template as a close glimpse would give it, [with differences](with_differences).
    close_template: Tensor<2>,
    /// The filter's response there: `[B, 1]`.
    template_response: Tensor<2>,
    /// The filter over that response, with a row for each cell.
    unit_filter: Tensor<2>,
    /// The gain of the logits: `[B, 1]`.
    gain: Tensor<2>,
}

/// The result of a search.
pub(crate) struct Peak {
    pub(crate) boxes: BoxTensor,
    /// A logit for each position in the wide glimpse.
    pub(crate) logits: Tensor<2>,
    /// How each part of a close glimpse at `boxes` differs from the template: `[B, outputs]`.
    pub(crate) features: Tensor<2>,
    /// The peak response, as a fraction of the response to the template.
    pub(crate) confidence: Tensor<2>,
}

#[derive(Module, Debug)]
pub(crate) struct CorrelationFilter {
    /// A 1×1 convolution from the encoder's channels to the filter's.
    features: Linear,
    /// The spatial mask: a weight for each cell of the filter.
    freedom: Param<Tensor<3>>,
    /// The logarithms of the ridge's λ and of the logits' gain.
    scales: Param<Tensor<1>>,
    #[module(skip)]
    settings: Settings,
}

#[derive(Clone, Debug)]
struct Settings {
    config: CorrelationFilterConfig,
    sensor: AffineSensor,
    geometry: FilterGeometry,
    shape: XcorrShape,
}

impl CorrelationFilter {
    pub(crate) fn new(
        config: &CorrelationFilterConfig,
        sensor: AffineSensor,
        convolutions: &[ConvSpec],
        RamConfig { channels, .. }: RamConfig,
        rng: &mut impl Rng,
        device: &Device,
    ) -> Self {
        let geometry = FilterGeometry::new(convolutions, sensor.span);
        let side = geometry.filter + 2 + (sensor.retina.patch - geometry.close) / geometry.stride;
        let shape = XcorrShape { side, filter: geometry.filter, channels: config.channels };
        let inputs = convolutions.last().map_or(sensor.retina.scales * channels, |&[filters, ..]| filters);
        Self {
            features: linear(inputs, config.channels, 1.0, rng, device),
            freedom: Param::from_tensor(Tensor::ones([shape.filter, shape.filter, 1], device)),
            scales: Param::from_tensor(Tensor::from_data([2.0_f32, 2.7], device)),
            settings: Settings { config: config.clone(), sensor, geometry, shape },
        }
    }

    /// The width of [`Peak::features`].
    pub(crate) fn outputs(&self) -> usize {
        4 * self.settings.shape.filter.pow(2) + 1
    }

    /// Fits a filter to the objects in `boxes`.
    pub(crate) fn initialize(&self, source: FeatureSource, boxes: &BoxTensor) -> FilterState {
        let stats = self.pixel_stats(source, boxes);
        let template = self.feature_map(source, boxes, self.settings.sensor.retina.patch, &stats);
        self.fit(vec![template], stats)
    }

    /// Blends what is in `boxes` into the templates, as if it had been seen for `frames`: `[B, 1]`.
    pub(crate) fn update(
        &self,
        state: FilterState,
        source: FeatureSource,
        boxes: &BoxTensor,
        frames: Tensor<2>,
    ) -> FilterState {
        let frames: Tensor<4> = frames.unsqueeze_dims(&[2, 3]);
        let blend = |old: &Tensor<4>, new: Tensor<4>, rate: f32| {
            old.clone() + (new - old.clone()) * (frames.clone() * rate).clamp_max(1.0)
        };
        let current = self.pixel_stats(source, boxes);
        let stats = PixelStats {
            mean: blend(&state.stats.mean, current.mean, STATS_RATE),
            std: blend(&state.stats.std, current.std, STATS_RATE),
        };
        let map = self.feature_map(source, boxes, self.settings.sensor.retina.patch, &stats);
        // Until the first update, all rates share the one template of the first frame.
        let templates = self.settings.config.rates.iter().zip(state.templates.iter().cycle());
        self.fit(templates.map(|(&rate, old)| blend(old, map.clone(), rate)).collect(), stats)
    }

    /// Finds the peak response in a wide glimpse at `gazes`, and takes a close glimpse there.
    ///
    /// In the `first_frame`, the template is this very glimpse.
    pub(crate) fn search(
        &self,
        state: &FilterState,
        source: FeatureSource,
        gazes: &BoxTensor,
        first_frame: bool,
    ) -> Peak {
        let Settings { config, sensor, geometry, shape } = &self.settings;
        let map = if first_frame {
            state.templates[0].clone()
        } else {
            self.feature_map(source, gazes, sensor.retina.patch, &state.stats)
        };
        let response = Xcorr::new(map, *shape).response(state.filter.clone()); // [B, positions²]
        let tracer = RowTracer::default();
        let response = tracer.vector(response);
        let logits = response * tracer.vector(state.gain.clone());

        // A window penalises large displacements, as in SiamFC (Bertinetto et al. 2016).
        let response = response.detach();
        let positions = Positions::new(*shape, &tracer);
        let window = positions.gaussian([0.0; 2], config.reach * sensor.span / geometry.stride as f32);
        let argmax = (response * window).argmax();
        let maximum = response.gather(argmax);

        // The centre of mass around the maximum tells where the peak lies between the cells.
        let is_near = 1.0 - positions.gaussian(positions.0.map(|axis| axis.gather(argmax)), 1.0).less(0.3);
        let mass = ((response - maximum * 0.4).max(0.0) + 1e-6) * is_near;
        let total = mass.sum();
        let shift = positions.0.map(|axis| (mass * axis).sum() / total); // in cells
        let bbox = gazes.trace(&tracer).shifted(shift, self.cell_size());
        let confidence = (maximum / tracer.vector(state.template_response.clone())).clamp(0.0, 2.0);
        let [logits, boxes, confidence] = tracer.outputs([&[logits], &bbox.0, &[confidence]]);
        let (boxes, confidence) = (BoxTensor(boxes.without_autodiff()), confidence.without_autodiff());

        let close_map = self.feature_map(source, &boxes, geometry.close, &state.stats);
        let features = ops::cat(vec![self.match_features(state, close_map), confidence.clone()], 1);
        Peak { boxes, logits, features, confidence }
    }

    /// The cross-entropy of `logits` against a Gaussian at `target`, as seen from `gaze`.
    pub(crate) fn response_loss<'a>(
        &self,
        tracer: &'a RowTracer,
        logits: Tensor<2>,
        gaze: TracedBox<'a>,
        target: TracedBox<'a>,
    ) -> Value<'a> {
        let centre = gaze.shifts_to(target, self.cell_size());
        let label = Positions::new(self.settings.shape, tracer).gaussian(centre, LOSS_LABEL_STD);
        let cross_entropy = -(tracer.vector(logits).log_softmax() * label).sum();
        // A target outside the glimpse leaves almost no label, and so no loss.
        cross_entropy / label.sum().max(1.0)
    }

    /// Fits the filter to a Gaussian label in the middle of each template.
    fn fit(&self, templates: Vec<Tensor<4>>, stats: PixelStats) -> FilterState {
        let Settings { shape, .. } = self.settings;
        let XcorrShape { filter: side, channels, .. } = shape;
        let [batch, ..] = templates[0].dims();
        let tracer = RowTracer::default();
        let [lambda, gain] =
            tracer.vectors(self.scales.val().unsqueeze::<2>().expand([batch, 2])).map(Value::exp);
        let label = Positions::new(shape, &tracer).gaussian([0.0; 2], FIT_LABEL_STD);
        let [lambda, gain, label] = tracer.outputs([&[lambda], &[gain], &[label]]);
        let regression = RidgeRegression {
            templates: templates.iter().map(|map| Xcorr::new(map.clone(), shape)).collect(),
            mask: self.freedom.val().unsqueeze::<4>().expand([batch, side, side, channels]).flatten(1, 3),
            lambda,
        };
        let filter = regression.solve(label);

        let close_template = centre_crop(mean(templates.iter().cloned()), side + 2);
        let object = centre_crop(close_template.clone().without_autodiff(), side).flatten(1, 3);
        let tracer = RowTracer::default();
        let weights = tracer.vector(filter.clone());
        let response = dot(tracer.vector(object), weights).detach();
        let [template_response, unit_filter] = tracer.outputs([&[response], &[weights / response.max(0.01)]]);
        FilterState {
            stats,
            templates,
            filter,
            close_template: with_differences(close_template),
            template_response,
            unit_filter: unit_filter.reshape([batch * side * side, channels]),
            gain,
        }
    }

    /// For each cell of the box: its flow along both axes, its similarity, and its part of the response.
    ///
    /// None of these shows what the object looks like, so what is learnt from them holds for any object.
    fn match_features(&self, state: &FilterState, close_map: Tensor<4>) -> Tensor<2> {
        let Settings { shape, .. } = self.settings;
        let cells = shape.filter.pow(2);
        let [batch, ..] = close_map.dims();
        let tracer = RowTracer::default();
        let [current, current_x, current_y] = tracer.vectors(with_differences(close_map));
        let [template, template_x, template_y] = tracer.vectors(state.close_template.clone());
        let flow_x = current_x * template - template_x * current;
        let flow_y = current_y * template - template_y * current;
        let similarity = current * template * 0.5;
        let response = current * tracer.vector(state.unit_filter.clone()) * (cells as f32 / 4.0);
        let features = tracer.matrix(&[flow_x, flow_y, similarity, response].map(Value::sum));
        features.reshape([batch, cells, 4]).swap_dims(1, 2).flatten(1, 2)
    }

    /// Features of about unit length in each cell, whatever its contrast: `[B, side, side, C]`.
    fn feature_map(
        &self,
        source: FeatureSource,
        boxes: &BoxTensor,
        patch: usize,
        stats: &PixelStats,
    ) -> Tensor<4> {
        let crops = self.crop(source, boxes, patch); // [B, C, P, P]
        let encoded = source.encoder.feature_maps((crops - stats.mean.clone()) / stats.std.clone());
        let [batch, side, _, channels] = encoded.dims();
        let cells = encoded.reshape([batch * side * side, channels]);
        let features = ops::linear(&self.features, cells);
        ops::normalise(features, 0.01).reshape([batch, side, side, self.settings.shape.channels])
    }

    fn pixel_stats(&self, source: FeatureSource, boxes: &BoxTensor) -> PixelStats {
        let crops = self.crop(source, boxes, self.settings.sensor.span.ceil() as usize);
        let mean = crops.clone().mean_dim(3).mean_dim(2);
        let variance = (crops - mean.clone()).square().mean_dim(3).mean_dim(2).mean_dim(1);
        PixelStats { mean, std: variance.sqrt() + 0.05 }
    }

    fn crop(&self, source: FeatureSource, boxes: &BoxTensor, patch: usize) -> Tensor<4> {
        let mut sensor = self.settings.sensor;
        sensor.retina.patch = patch;
        sensor.forward(source.images, source.image_indices, boxes.0.clone())
    }

    /// A cell of the feature map, in sides of the box.
    fn cell_size(&self) -> f32 {
        self.settings.geometry.stride as f32 / self.settings.sensor.span
    }
}
