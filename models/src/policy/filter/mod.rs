//! Conditions an agent on the patch that it was first shown.
//!
//! Its memory of the object is a filter, fitted so that it scores 1 on the object and 0 around it. The
//! fit is differentiable, so the glimpse network learns features for which a few steps of it suffice.

mod config;
mod fit;

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::{log_softmax, relu};
use rand::Rng;

pub use config::{CorrelationFilterConfig, FilterGeometry};
pub(crate) use fit::FilterState;

use crate::encoder::ConvEncoder;
use crate::nn::init::linear;
use crate::ops::xcorr::{Grid, Xcorr};
use crate::ops::{Kernels, points};
use crate::sensor::{AffineSensor, BoxTensor, shifts};

/// The result of a search.
pub(crate) struct Peak {
    pub(crate) pose: BoxTensor,
    /// A logit for each place in the wide glimpse.
    pub(crate) logits: Tensor<2>,
    /// How each part of a close glimpse at `pose` differs from the memory.
    pub(crate) clues: Tensor<2>,
    /// The best score, as a share of the memory's own.
    pub(crate) confidence: Tensor<2>,
}

/// The convolutions, the images and the image of each row.
pub(crate) type FeatureSource<'a> = (&'a ConvEncoder, &'a Tensor<4>, &'a [usize]);

#[derive(Module, Debug)]
pub(crate) struct CorrelationFilter {
    features: Linear,
    /// The freedom of each cell of the filter.
    freedom: Param<Tensor<3>>,
    /// The logarithms of the fit's ridge and of the logits' gain.
    scales: Param<Tensor<1>>,
    #[module(skip)]
    plan: Plan,
}

#[derive(Clone, Debug)]
struct Plan {
    config: CorrelationFilterConfig,
    lens: AffineSensor,
    layout: FilterGeometry,
    grid: Grid,
    kernels: Kernels,
}

impl CorrelationFilter {
    pub(crate) fn new(
        config: &CorrelationFilterConfig,
        (lens, layout, kernels): (AffineSensor, FilterGeometry, Kernels),
        inputs: usize,
        rng: &mut impl Rng,
        device: &Device,
    ) -> Self {
        let side = layout.filter + 2 + (lens.retina.patch - layout.close) / layout.stride;
        let grid = Grid { side, filter: layout.filter, channels: config.channels };
        Self {
            features: linear(inputs, config.channels, 1.0, rng, device),
            freedom: Param::from_tensor(Tensor::ones([grid.filter, grid.filter, 1], device)),
            scales: Param::from_tensor(Tensor::from_data([2.0_f32, 2.7], device)),
            plan: Plan { config: config.clone(), lens, layout, grid, kernels },
        }
    }

    /// The number of [`Peak::clues`].
    pub(crate) fn clues(&self) -> usize {
        4 * self.plan.grid.filter.pow(2) + 1
    }

    fn look(&self, (_, images, picks): FeatureSource, poses: &BoxTensor, patch: usize) -> Tensor<4> {
        let mut lens = self.plan.lens;
        lens.retina.patch = patch;
        self.plan.kernels.gaze_through(&lens, images, picks, poses)
    }

    /// Features of about unit length in each cell, whatever its contrast: `[rows, side, side, channels]`.
    fn map(
        &self,
        eye: FeatureSource,
        poses: &BoxTensor,
        patch: usize,
        [mean, contrast]: &[Tensor<4>; 2],
    ) -> Tensor<4> {
        let cells = eye.0.maps((self.look(eye, poses, patch) - mean.clone()) / contrast.clone());
        let [rows, side, _, inputs] = cells.dims();
        let features = self.plan.kernels.linear(&self.features, cells.reshape([rows * side * side, inputs]));
        let lengths = (features.clone().square().sum_dim(1) + 0.01).sqrt();
        (features / lengths).reshape([rows, side, side, self.plan.grid.channels])
    }

    /// Finds the best match in a wide glimpse at `gazes`, and takes a close one there.
    ///
    /// A `fresh` template was made from this very glimpse.
    pub(crate) fn search(
        &self,
        template: &FilterState,
        eye: FeatureSource,
        gazes: &BoxTensor,
        fresh: bool,
    ) -> Peak {
        let Plan { config, lens, layout, grid, kernels } = &self.plan;
        let map = if fresh {
            template.maps[0].clone()
        } else {
            self.map(eye, gazes, lens.retina.patch, &template.tone)
        };
        let scores = Xcorr::new(map, *grid, *kernels).scores(template.filter.clone());
        let logits = scores.clone() * self.scales.val().narrow(0, 1, 1).exp().unsqueeze::<2>();

        let scores = scores.without_autodiff();
        let (places, rows) = (self.places(&scores.device()), scores.dims()[0]);
        let trust = self.bump(
            Tensor::zeros([rows, 2], &scores.device()),
            config.reach * lens.span / layout.stride as f32,
        );
        let best = (scores.clone() * trust).argmax(1);
        let top = scores.clone().gather(1, best.clone());
        // The scores around the best place tell where it lies between the cells.
        let near = self.bump(places.clone().select(0, best.squeeze_dim(1)), 1.0).greater_elem(0.3).float();
        let weights = (relu(scores - top.clone() * 0.4) + 1e-6) * near;
        let shift = weights.clone().matmul(places) / weights.sum_dim(1);
        let pose = gazes.moved(shifts(shift), layout.stride as f32 / lens.span);

        let confidence = (top / template.peak.clone()).clamp(0.0, 2.0);
        let clues = self.compare(template, self.map(eye, &pose, layout.close, &template.tone));
        Peak { pose, logits, clues: Tensor::cat(vec![clues, confidence.clone()], 1), confidence }
    }

    /// For each cell of the box: its flow along both axes, its likeness, and its part of the filter's score.
    ///
    /// None of these shows what the object looks like, so what is learnt from them holds for any object.
    fn compare(&self, template: &FilterState, close: Tensor<4>) -> Tensor<2> {
        let side = self.plan.grid.filter;
        let [now, then] = [&close, &template.face].map(|map| middle(map.clone(), side, [0, 0]));
        let flow = |[x, y]: [isize; 2]| {
            let slope =
                |map: &Tensor<4>| middle(map.clone(), side, [x, y]) - middle(map.clone(), side, [-x, -y]);
            slope(&close) * then.clone() - slope(&template.face) * now.clone()
        };
        let share = (template.filter.clone() / template.peak.clone().clamp_min(0.01)).reshape(now.shape())
            * (side * side) as f32
            / 4.0;
        let parts = vec![flow([1, 0]), flow([0, 1]), now.clone() * then.clone() * 0.5, now.clone() * share];
        Tensor::cat(parts, 1).sum_dim(3).flatten(1, 3)
    }

    /// The cross-entropy of `logits` against the places of `targets`, as seen from `gazes`: `[rows, 1]`.
    pub(crate) fn loss(&self, logits: Tensor<2>, gazes: &BoxTensor, targets: &BoxTensor) -> Tensor<2> {
        let cells =
            gazes.towards(targets, self.plan.layout.stride as f32 / self.plan.lens.span).narrow(1, 0, 2);
        let labels = self.bump(cells, 0.6);
        // A target outside the glimpse leaves almost no label, and so no loss.
        -(log_softmax(logits, 1) * labels.clone()).sum_dim(1) / labels.sum_dim(1).clamp_min(1.0)
    }

    /// Each place of the filter, in cells from the middle: `[places², 2]`.
    fn places(&self, device: &Device) -> Tensor<2> {
        let side = self.plan.grid.places();
        let place = |at: usize| [at % side, at / side].map(|index| index as f32 - (side - 1) as f32 / 2.0);
        points(&(0..side * side).map(place).collect::<Vec<_>>(), device)
    }

    /// A Gaussian of height 1 around each of `centres`: `[rows, 2]` to `[rows, places²]`.
    fn bump(&self, centres: Tensor<2>, std: f32) -> Tensor<2> {
        let places = self.places(&centres.device()).transpose();
        let gap = |axis| (places.clone().narrow(0, axis, 1) - centres.clone().narrow(1, axis, 1)).square();
        // Further out, the values would be denormal and slow.
        ((gap(0) + gap(1)) * (-0.5 / (std * std))).clamp_min(-30.0).exp()
    }
}

/// The square of `side` in the middle of each map, moved by `[x, y]`.
fn middle(maps: Tensor<4>, side: usize, [x, y]: [isize; 2]) -> Tensor<4> {
    let start = (maps.dims()[1] - side) / 2;
    maps.narrow(1, start.wrapping_add_signed(y), side).narrow(2, start.wrapping_add_signed(x), side)
}
