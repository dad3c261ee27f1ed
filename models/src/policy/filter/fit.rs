//! A matcher's memory of its object, and how it is fitted.

use burn::prelude::*;

use super::{CorrelationFilter, FeatureSource, Plan, middle};
use crate::ops::xcorr::Xcorr;
use crate::sensor::BoxTensor;

/// Steps of conjugate gradients in a fit. Each starts from zero, since the features were learnt for just that.
const FIT_STEPS: usize = 6;
/// The share of the tone that a frame replaces.
const TONE_RATE: f32 = 0.02;

/// What a matcher remembers of each object.
#[derive(Clone, Debug)]
pub(crate) struct FilterState {
    /// The object's mean colour and its contrast, to which all views are brought.
    pub(super) tone: [Tensor<4>; 2],
    /// Running means of the map around it.
    pub(super) maps: Vec<Tensor<4>>,
    pub(super) filter: Tensor<2>,
    /// The middle of the maps, as a close glimpse would give it.
    pub(super) face: Tensor<4>,
    /// The filter's score there.
    pub(super) peak: Tensor<2>,
}

impl CorrelationFilter {
    fn tone(&self, eye: FeatureSource, poses: &BoxTensor) -> [Tensor<4>; 2] {
        let view = self.look(eye, poses, self.plan.lens.span.ceil() as usize);
        let mean = view.clone().mean_dim(3).mean_dim(2);
        let spread = (view - mean.clone()).square().mean_dim(3).mean_dim(2).mean_dim(1).sqrt();
        [mean, spread + 0.05]
    }

    /// The memory of the objects at `poses`.
    pub(crate) fn memorise(&self, eye: FeatureSource, poses: &BoxTensor) -> FilterState {
        let tone = self.tone(eye, poses);
        self.fit(vec![self.map(eye, poses, self.plan.lens.retina.patch, &tone)], tone)
    }

    /// Blends what is at `poses` into the memory, as if it had been seen for `frames`: `[rows, 1]`.
    pub(crate) fn refresh(
        &self,
        template: FilterState,
        eye: FeatureSource,
        poses: &BoxTensor,
        frames: Tensor<2>,
    ) -> FilterState {
        let frames: Tensor<4> = frames.unsqueeze_dims(&[2, 3]);
        let blend = |old: &Tensor<4>, new: Tensor<4>, rate: f32| {
            old.clone() + (new - old.clone()) * (frames.clone() * rate).clamp_max(1.0)
        };
        let now = self.tone(eye, poses);
        let tone = [0, 1].map(|k| blend(&template.tone[k], now[k].clone(), TONE_RATE));
        let map = self.map(eye, poses, self.plan.lens.retina.patch, &tone);
        let maps = self.plan.config.rates.iter().zip(template.maps.iter().cycle());
        self.fit(maps.map(|(&rate, old)| blend(old, map.clone(), rate)).collect(), tone)
    }

    /// Ridge regression from every window of the maps to a bump at their middle.
    fn fit(&self, maps: Vec<Tensor<4>>, tone: [Tensor<4>; 2]) -> FilterState {
        let (Plan { grid, kernels, .. }, [rows, ..]) = (&self.plan, maps[0].dims());
        let scans: Vec<Xcorr> = maps.iter().map(|map| Xcorr::new(map.clone(), *grid, *kernels)).collect();
        let freedom = self.freedom.val().expand([grid.filter, grid.filter, grid.channels]).reshape([1, -1]);
        let ridge = self.scales.val().narrow(0, 0, 1).exp().unsqueeze::<2>();
        let blend = |weights: &dyn Fn(&Xcorr) -> Tensor<2>| {
            mean(scans.iter().map(|scan| scan.blend(weights(scan)))) * freedom.clone()
        };
        let dot = |a: &Tensor<2>, b: &Tensor<2>| (a.clone() * b.clone()).sum_dim(1) + 1e-9;

        let bump = self.bump(Tensor::zeros([rows, 2], &tone[0].device()), 0.8);
        let mut residual = blend(&|_| bump.clone());
        let (mut filter, mut direction, mut error) =
            (residual.zeros_like(), residual.clone(), dot(&residual, &residual));
        for _ in 0..FIT_STEPS {
            let trial = direction.clone() * freedom.clone();
            let curved = blend(&|scan| scan.scores(trial.clone())) + direction.clone() * ridge.clone();
            let step = error.clone() / dot(&direction, &curved);
            filter = filter + trial * step.clone();
            residual = residual - curved * step;
            let last = std::mem::replace(&mut error, dot(&residual, &residual));
            direction = residual.clone() + direction * (error.clone() / last);
        }
        let face = middle(mean(maps.iter().cloned()), grid.filter + 2, [0, 0]);
        let peak = dot(&middle(face.clone(), grid.filter, [0, 0]).flatten(1, 3), &filter).without_autodiff();
        FilterState { tone, maps, filter, face, peak }
    }
}

fn mean<const D: usize>(parts: impl ExactSizeIterator<Item = Tensor<D>>) -> Tensor<D> {
    let count = parts.len();
    let sum = parts.reduce(|sum, part| sum + part).expect("there is a map");
    if count == 1 { sum } else { sum / count as f32 }
}
