//! The network's learnt parts, and its steps: embed a search region, fit the filters, and predict.

use burn::module::Param;
use burn::prelude::*;
use rand::Rng;

use super::config::VideoNetConfig;
use super::features::CellFeatures;
use super::filter::{FilterMaps, FilterSample, Filters};
use super::head::{HeadMaps, OUTPUTS};
use super::template::{CUES, Template};
use crate::networks::pyramid::{Pyramid, PyramidConfig, STRIDE};
use crate::nn::conv::{Conv, ConvConfig};
use crate::nn::init::{HEAD_GAIN, RESIDUAL_GAIN};
use crate::ops;
use crate::ops::{RowTracer, to_host, upload};

/// The dilations of the head's layers. Together they see an object and what is around it.
const DILATIONS: [usize; 4] = [1, 2, 4, 1];
/// Added to an embedding's squared length.
const NORM_FLOOR: f32 = 1e-6;
/// Keeps the attention's exponentials finite.
const MAX_TEMPERATURE: f32 = 30.0;

/// The learnt positive scalars, in the order of `VideoNet::scales`.
#[derive(Clone, Copy)]
enum Scale {
    CentreRidge,
    MaskRidge,
    ResponseGain,
    Temperature,
}

/// A tracker for real video. `S` is an eighth of a search region's side, which may differ from call to call.
#[derive(Module, Debug)]
pub struct VideoNet {
    pyramid: Pyramid,
    /// Embeds each cell for the centre filter.
    centre_features: Conv,
    /// Embeds each cell for the mask filter.
    mask_features: Conv,
    /// Embeds each cell for the attention.
    keys: Conv,
    /// From the pyramid's features to the head's input.
    features: Conv,
    /// From the filters' responses and the attention to the head's input.
    cues: Conv,
    head: Vec<Conv>,
    output: Conv,
    /// The logarithm of each [`Scale`].
    scales: Param<Tensor<1>>,
    #[module(skip)]
    config: VideoNetConfig,
}

/// A batch of search regions, as the network sees them whatever the object.
#[derive(Clone)]
pub struct Embedding {
    /// `[B, S, S, channels]`.
    features: Tensor<4>,
    filter_maps: FilterMaps,
    /// `[B, S, S, embedding]`.
    keys: Tensor<4>,
}

impl Embedding {
    /// `[B, S, S, channels]`: all that the rest of the network reads of the regions.
    pub fn features(&self) -> Tensor<4> {
        self.features.clone()
    }

    /// Those of each region.
    pub fn cell_features(&self) -> Vec<CellFeatures> {
        CellFeatures::of_batch(to_host(self.cell_maps()))
    }

    /// Moves a `head` for these regions to the host, with their [features](Self::cell_features), in one read-back.
    pub fn read_back(&self, mut head: HeadMaps) -> (HeadMaps, Vec<CellFeatures>) {
        let cell_maps;
        (head.maps, cell_maps) = to_host((head.maps.without_autodiff(), self.cell_maps()));
        (head, CellFeatures::of_batch(cell_maps))
    }

    fn cell_maps(&self) -> [Tensor<3>; 2] {
        [self.keys.clone().flatten(1, 2), self.filter_maps.mask.clone()].map(Tensor::without_autodiff)
    }

    /// The regions as frames to remember, given the left, top, right and bottom of the object in each.
    pub fn sample(&self, boxes: &[[f32; 4]]) -> FilterSample {
        self.filter_maps.sample(boxes)
    }

    /// One of them alone.
    pub fn sample_of(&self, index: usize, edges: [f32; 4]) -> FilterSample {
        self.filter_maps.region(index).sample(&[edges])
    }
}

impl VideoNetConfig {
    /// A network with random weights.
    pub fn init(&self, rng: &mut impl Rng, device: &Device) -> VideoNet {
        let Self { channels, embedding, .. } = *self;
        let (pretrained, convolutions) = (self.pretrained.clone(), self.convolutions.clone());
        let pyramid = Pyramid::new(&PyramidConfig { pretrained, convolutions, channels }, rng, device);
        let mut conv = |sizes, kernel, dilation, gain| {
            ConvConfig { dilation, ..ConvConfig::new(sizes, kernel) }.init(gain, rng, device)
        };
        VideoNet {
            pyramid,
            centre_features: conv([channels, embedding], 1, 1, RESIDUAL_GAIN),
            mask_features: conv([channels, embedding], 1, 1, RESIDUAL_GAIN),
            keys: conv([channels, embedding], 1, 1, RESIDUAL_GAIN),
            features: conv([channels; 2], 1, 1, RESIDUAL_GAIN / 2.0),
            cues: conv([CUES + 3, channels], 3, 1, RESIDUAL_GAIN),
            head: DILATIONS.map(|dilation| conv([channels; 2], 3, dilation, RESIDUAL_GAIN)).into(),
            output: conv([channels, OUTPUTS], 1, 1, HEAD_GAIN),
            scales: Param::from_tensor(Tensor::from_data([-0.2_f32, 0.8, 1.8, 2.6], device)),
            config: self.clone(),
        }
    }
}

impl VideoNet {
    /// Fits its normalisation to a sample of the pretrained encoder's maps.
    pub fn fit_to_maps(&mut self, pretrained: Vec<Tensor<4>>) {
        self.pyramid.fit(pretrained);
    }

    /// The multiply-adds for a search region with a side of `patch`, without the filters and the attention.
    pub fn multiply_adds(&self, patch: usize) -> usize {
        let layers = [
            &self.centre_features,
            &self.mask_features,
            &self.keys,
            &self.features,
            &self.cues,
            &self.output,
        ];
        let weights =
            layers.into_iter().chain(&self.head).map(|layer| layer.config.fan_in() * layer.config.outputs);
        self.pyramid.multiply_adds(patch * patch) + (patch / STRIDE).pow(2) * weights.sum::<usize>()
    }

    /// `images` is `[B, 8S, 8S, 3]`, and normalised. `pretrained` has the encoder's maps of them, with channels last too.
    pub fn embed(&self, images: Tensor<4>, pretrained: Vec<Tensor<4>>) -> Embedding {
        let features = self.pyramid.forward(images, pretrained);
        let [centre, mask, keys] = [&self.centre_features, &self.mask_features, &self.keys].map(|layer| {
            let maps = layer.forward(features.clone());
            ops::normalise(maps.clone().flatten(0, 2), NORM_FLOOR).reshape(maps.dims())
        });
        Embedding { features, filter_maps: FilterMaps::new(centre, mask), keys }
    }

    /// From the first frame, in whose middle each box lies.
    pub fn template(&self, first: &Embedding, boxes: &[[f32; 4]]) -> Template {
        Template::new(first.keys.clone(), boxes, self.config.span, self.temperature().unsqueeze())
    }

    /// Each sample comes with a weight for each object, and the first's is above 0.
    pub fn fit_filters(&self, samples: &[(&FilterSample, Vec<f32>)]) -> Filters {
        let objects = samples[0].1.len();
        Filters::fit(
            samples,
            [Scale::CentreRidge, Scale::MaskRidge].map(|ridge| self.scale(ridge).expand([objects, 1])),
        )
    }

    /// Looks for each object in its own region. `aspects` has the logarithm of each last box's width over its height.
    pub fn predict(
        &self,
        regions: &Embedding,
        template: &Template,
        filters: Filters,
        aspects: &[f32],
    ) -> HeadMaps {
        let [batch, side, _, _] = regions.keys.dims();
        let (response, mask) = regions.filter_maps.responses(filters);
        let tracer = RowTracer::default();
        let attended = template.attend(&tracer, regions.keys.clone().flatten(1, 2), self.temperature());
        let shapes = aspects.iter().flat_map(|&aspect| vec![aspect; side * side]).collect();
        let shape =
            tracer.vector(upload(shapes, [batch * side * side, 1], &response.device().without_autodiff()));
        let response = tracer.vector(response.reshape([-1, 1]));
        let cues =
            [&attended[..], &[response * 3.0, tracer.vector(mask.flatten(0, 1)) * 2.0, shape]].concat();
        let [cues, filter_logits] =
            tracer.outputs([&cues, &[response * tracer.vector(self.scale(Scale::ResponseGain))]]);

        let cues = self.cues.forward(cues.reshape([batch, side, side, CUES + 3]));
        let input = self.features.added_to(cues, regions.features.clone());
        let hidden = self.head.iter().fold(input, |maps, layer| layer.after_relu(maps.clone(), Some(maps)));
        let last_sizes =
            aspects.iter().map(|aspect| [0.5, -0.5].map(|power| (aspect * power).exp() * self.config.span));
        HeadMaps::new(self.output.after_relu(hidden, None), filter_logits, last_sizes.collect())
    }

    fn temperature(&self) -> Tensor<2> {
        let tracer = RowTracer::default();
        tracer.output(
            tracer.scalars(self.scales.val().unsqueeze())[Scale::Temperature as usize]
                .exp()
                .min(MAX_TEMPERATURE),
        )
    }

    /// `[1, 1]`.
    fn scale(&self, which: Scale) -> Tensor<2> {
        let tracer = RowTracer::default();
        tracer.output(tracer.scalars(self.scales.val().unsqueeze())[which as usize].exp())
    }
}
