//! What is learnt on top of a pretrained encoder: the whole view's vote, each cell's evidence, and where to look.

use burn::module::Param;
use burn::prelude::*;
use rand::Rng;

use super::cells::{CELL_STRIDE, cell_channels, cells};
use super::reader::Reader;
use crate::encoder::{ConvSpec, Encoder, Features};
use crate::networks::feedforward::{FeedForward, FeedForwardConfig};
use crate::networks::pyramid::{Pyramid, PyramidConfig, STRIDE};
use crate::nn::Dropout;
use crate::nn::conv::{Conv, ConvConfig};
use crate::nn::init::HEAD_GAIN;
use crate::nn::normalisation::{Standardiser, Whitener, assign, constant};
use crate::nn::prototypes::directions;
use crate::ops::{Change, RowTracer, Tensors, matmul, values};

/// At the start, one cell in 400 is evidence of a class, or is worth a glimpse.
const LOGIT_BIAS: f32 = -6.0;
/// The evidence that each class has without any cell. Less than this decides little.
const BASE_EVIDENCE: f32 = 0.37;
/// The odds of a class grow with this power of its evidence.
const EVIDENCE_POWER: f32 = 2.0;
/// The factors on the priors and on the votes, which set how fast each learns.
const PRIOR_GAIN: f32 = 3.0;
const VOTE_GAIN: f32 = 0.45;
/// Rare directions of the cells' features are mostly noise, which whitening must not raise.
const RIDGE: f64 = 0.05;
/// The limit on the size of a whitened cell's features. A very rare cell would saturate its evidence for good.
const MAX_RMS: f32 = 2.0;

/// The sizes of an [`EvidenceNet`].
#[derive(Clone, Debug)]
pub struct EvidenceNetConfig {
    /// The number of classes.
    pub classes: usize,
    /// How many sizes of glance it learns.
    pub glances: usize,
    /// How many scales of glimpse it chooses from.
    pub scales: usize,
    /// The widths of the ReLU layers between a cell's features and its evidence.
    pub hidden: Vec<usize>,
    /// Layers of its own that read the glimpses beside the pretrained encoder, if any.
    pub convolutions: Vec<ConvSpec>,
    /// The channels of the pyramid that scores the gazes.
    pub gaze_units: usize,
}

/// A multiple-instance classifier over the cells of any views, beside a linear one over whole views.
#[derive(Module, Debug)]
pub struct EvidenceNet {
    encoder_deltas: Vec<Param<Tensor<4>>>,
    whitener: Whitener,
    cell_head: FeedForward,
    reader: Option<Reader>,
    priors: Param<Tensor<2>>,
    vote_head: FeedForward,
    pyramid: Pyramid,
    glances: Vec<GlanceParts>,
}

/// What each size of glance has of its own.
#[derive(Module, Debug)]
struct GlanceParts {
    standardiser: Standardiser,
    gaze_head: Conv,
    /// The directions of some training images' descriptors.
    exemplars: Param<Tensor<2>>,
}

/// A batch of whole views.
#[derive(Clone)]
pub struct EncodedGlances {
    /// The index of their size.
    glance: usize,
    images: Tensor<4>,
    maps: Vec<Tensor<4>>,
    descriptors: Tensor<2>,
}

impl EncodedGlances {
    /// The `features` of `[B, H, W, 3]` `images`, whose size has the index `glance`.
    pub fn new(glance: usize, images: Tensor<4>, features: Features) -> Self {
        let maps = features.channels_last(PyramidConfig::STAGES);
        Self { glance, images, maps, descriptors: features.descriptors() }
    }

    /// Their [`cells`].
    pub fn cells(&self) -> Tensor<3> {
        cells(&self.maps)
    }

    /// Their [`Features::descriptors`], whose shape is that of the vote's [`Dropout`].
    pub fn descriptors(&self) -> Tensor<2> {
        self.descriptors.clone()
    }
}

impl Tensors for EncodedGlances {
    fn replace_each(&mut self, change: &mut Change) {
        (&mut self.images, (&mut self.maps, &mut self.descriptors)).replace_each(change);
    }
}

impl EvidenceNetConfig {
    /// Draws the weights from `rng`. [Fit](EvidenceNet::fit) it before it trains.
    pub fn init(&self, encoder: &dyn Encoder, rng: &mut impl Rng, device: &Device) -> EvidenceNet {
        let (channels, features) = (cell_channels(encoder), encoder.descriptor_features());
        let pyramid = PyramidConfig {
            pretrained: encoder.feature_info()[PyramidConfig::STAGES].to_vec(),
            convolutions: Vec::new(),
            channels: self.gaze_units,
        };
        let head = |inputs, hidden| FeedForwardConfig::new([inputs, 1, 1], &[], hidden, self.classes);
        EvidenceNet {
            encoder_deltas: encoder.initial_deltas(device),
            whitener: Whitener::new(1, channels, device),
            cell_head: head(channels, &self.hidden).init_with_gains(|_, _| 0.6, HEAD_GAIN, rng, device),
            reader: Reader::new(&self.convolutions, self.classes, rng, device),
            priors: Param::from_tensor(Tensor::zeros([1, self.classes], device)),
            // With more features than images, training would not undo random weights.
            vote_head: head(features, &[]).init_with_gain(0.0, rng, device),
            pyramid: Pyramid::new(&pyramid, rng, device),
            glances: Vec::from_iter((0..self.glances).map(|_| GlanceParts {
                standardiser: Standardiser::new(features, device),
                gaze_head: ConvConfig::new([self.gaze_units, self.scales], 1).init(HEAD_GAIN, rng, device),
                exemplars: Param::from_tensor(Tensor::zeros([EvidenceNet::EXEMPLARS, features], device)),
            })),
        }
    }
}

impl EvidenceNet {
    /// The pixels of a glance from one gaze to the next.
    pub const GAZE_STRIDE: usize = STRIDE;
    /// The training images that it remembers, to tell what is new.
    pub const EXEMPLARS: usize = 192;

    /// What [`Encoder::forward_tuned`] takes.
    pub fn encoder_deltas(&self) -> &[Param<Tensor<4>>] {
        &self.encoder_deltas
    }

    /// Learns what is usual in `[N, C]` `cells`, and in `glances`, whose maps stand for those of all sizes.
    pub fn fit(&mut self, cells: Tensor<2>, glances: EncodedGlances) {
        self.whitener.fit(cells.unsqueeze_dim(1), RIDGE);
        self.pyramid.fit(glances.maps);
    }

    /// Learns what is usual in one size of glance, from the `descriptors` of [`EXEMPLARS`](Self::EXEMPLARS) images.
    pub fn fit_to_descriptors(&mut self, glance: usize, descriptors: Tensor<2>) {
        self.glances[glance].standardiser.fit(descriptors.clone());
        assign(&mut self.glances[glance].exemplars, values(directions(descriptors)));
    }

    /// `[B, N, C]` cells, such that the length of each grows with its Mahalanobis distance, up to a limit.
    pub fn whiten(&self, cells: Tensor<3>) -> Tensor<3> {
        let shape @ [.., channels] = cells.dims();
        let tracer = RowTracer::default();
        let cell = tracer.vector(self.whitener.forward(cells).flatten(0, 1));
        let excess = cell.square().sum() / (channels as f32 * MAX_RMS.powi(2));
        tracer.output(cell * (1.0 / (excess + 1.0).sqrt())).reshape(shape)
    }

    /// `[B, N, classes]`: how far each [whitened](Self::whiten) cell is evidence of each class, from 0 to 1.
    ///
    /// The `[B, C]` `dropout` takes the same features from all cells of an image.
    /// If the cells are those of glimpses, their `[glimpses, H, W, 3]` `pixels` are read too.
    pub fn evidence(&self, whitened: Tensor<3>, pixels: Option<Tensor<4>>, dropout: Dropout) -> Tensor<3> {
        let [batch, cells, _] = whitened.dims();
        let tracer = RowTracer::default();
        let mut logits =
            tracer.vector(self.cell_head.forward_flat(dropout.forward_shared(whitened).flatten(0, 1)));
        if let Some((reader, pixels)) = self.reader.as_ref().zip(pixels) {
            logits = logits + tracer.vector(reader.forward(pixels));
        }
        tracer.output((logits + LOGIT_BIAS).sigmoid()).reshape([batch as i32, cells as i32, -1])
    }

    /// The logits that follow from `[N, classes]` sums of [`evidence`](Self::evidence).
    ///
    /// While cells are weak, this is their log-sum-exp, so one can decide. Strong ones are counted.
    pub fn pooled(&self, totals: Tensor<2>) -> Tensor<2> {
        let tracer = RowTracer::default();
        let (total, prior) = (tracer.vector(totals), tracer.vector(self.priors.val()));
        tracer.output((total + BASE_EVIDENCE).ln() * EVIDENCE_POWER + prior * PRIOR_GAIN)
    }

    /// The `[B, classes]` logits of whole views.
    pub fn vote(&self, glances: &EncodedGlances, dropout: Dropout) -> Tensor<2> {
        let features = self.glances[glances.glance].standardiser.forward(glances.descriptors.clone());
        self.vote_head.forward_flat(dropout.forward(features)) * VOTE_GAIN
    }

    /// `[B, rows × columns × scales]`: the logit that a glimpse of that place, at that scale, finds evidence.
    pub fn gaze_logits(&self, glances: &EncodedGlances) -> Tensor<2> {
        let features = self.pyramid.forward(glances.images.clone(), glances.maps.clone());
        self.glances[glances.glance].gaze_head.after_relu(features, None).flatten(1, 3) + LOGIT_BIAS
    }

    /// `[B, EXEMPLARS]`: the cosine of each whole view with each training image that it remembers.
    pub fn likenesses(&self, glances: &EncodedGlances) -> Tensor<2> {
        let exemplars = constant(&self.glances[glances.glance].exemplars);
        matmul(directions(glances.descriptors()), exemplars.transpose())
    }

    /// The multiply-adds of the evidence in a glance of so many `pixels`.
    pub fn cell_multiply_adds(&self, pixels: usize) -> usize {
        pixels / CELL_STRIDE.pow(2) * (self.whitener.num_params() + self.cell_head.multiply_adds())
    }

    /// The multiply-adds of the evidence in a glimpse of so many `pixels`.
    pub fn glimpse_multiply_adds(&self, pixels: usize) -> usize {
        self.cell_multiply_adds(pixels)
            + self.reader.as_ref().map_or(0, |reader| reader.multiply_adds(pixels))
    }

    /// The multiply-adds of a vote and a distance.
    pub fn vote_multiply_adds(&self) -> usize {
        self.vote_head.multiply_adds() + self.glances[0].exemplars.num_params()
    }

    /// The multiply-adds of the gazes in a glance of so many `pixels`.
    pub fn gaze_multiply_adds(&self, pixels: usize) -> usize {
        self.pyramid.multiply_adds(pixels) + pixels / STRIDE.pow(2) * self.glances[0].gaze_head.num_params()
    }
}
