//! DRAM's context network, which sees a coarse image and tells where to look.

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::module::avg_pool2d;
use burn::tensor::ops::AvgPoolOptions;
use rand::Rng;

use super::config::DramConfig;
use super::priority_map::PriorityMap;
use crate::encoder::{ConvEncoder, ConvSpec};
use crate::nn::RnnState;
use crate::nn::init::{linear, weight_count};
use crate::ops;
use crate::ops::tanh;

/// A map must grow logits of 10 or so, from weights that move by a thousandth at a step.
const PRIORITY_SCALE: f32 = 10.0;

/// It has one of the two heads.
#[derive(Module, Debug)]
pub(super) struct ContextNet {
    convolutions: ConvEncoder,
    /// From the whole of the last map to the first state of the upper layer.
    state: Option<Linear>,
    /// From each cell of that map to its logit.
    priority: Option<Linear>,
    downsample: usize,
    #[module(skip)]
    cell_centres: Vec<[f32; 2]>,
}

impl ContextNet {
    pub(super) fn new(config: &DramConfig, rng: &mut impl Rng, device: &Device) -> Self {
        let DramConfig { agent, size, context: downsample, context_convolutions: layers, .. } = config;
        let coarse = [agent.channels, size[0] / downsample, size[1] / downsample];
        let convolutions = ConvEncoder::new(coarse, layers, rng, device);
        let [rows, columns] = size.map(|side| cell_centres(side, *downsample, layers));
        let cell_centres = Vec::from_iter(rows.iter().flat_map(|&y| columns.iter().map(move |&x| [x, y])));
        let features = convolutions.outputs;
        let has_map = config.priority_period.is_some();
        Self {
            state: (!has_map).then(|| linear(features, agent.hidden_units, 1.0, rng, device)),
            // At first every cell is as likely as any other, whatever it shows.
            priority: has_map.then(|| linear(features / cell_centres.len(), 1, 0.0, rng, device)),
            convolutions,
            downsample: *downsample,
            cell_centres,
        }
    }

    pub(super) fn state(&self, images: &Tensor<4>) -> Option<RnnState> {
        let head = self.state.as_ref()?;
        let cell = ops::linear(head, self.convolutions.forward(self.coarse(images)));
        Some(RnnState { hidden: tanh(cell.clone()), cell })
    }

    pub(super) fn priority_map(&self, images: &Tensor<4>, noise: Option<Tensor<2>>) -> Option<PriorityMap> {
        let head = self.priority.as_ref()?;
        let cells = self.convolutions.feature_maps(self.coarse(images)).flatten(0, 2);
        let logits = ops::linear(head, cells).reshape([images.dims()[0], self.cell_centres.len()]);
        Some(PriorityMap::new(logits * PRIORITY_SCALE, &self.cell_centres, noise))
    }

    pub(super) fn map_cells(&self) -> Option<usize> {
        self.priority.is_some().then_some(self.cell_centres.len())
    }

    pub(super) fn multiply_adds(&self) -> usize {
        let head = self.state.as_ref().map_or(self.convolutions.outputs, |state| weight_count([state]));
        self.convolutions.multiply_adds + head
    }

    fn coarse(&self, images: &Tensor<4>) -> Tensor<4> {
        avg_pool2d(images.clone(), AvgPoolOptions::new([self.downsample; 2]))
    }
}

/// The centres of the last map's receptive fields along a side of the image, from −1 to 1.
fn cell_centres(side: usize, downsample: usize, layers: &[ConvSpec]) -> Vec<f32> {
    let pixels = Vec::from_iter((0..side).map(|pixel| (2 * pixel + 1) as f32 / side as f32 - 1.0));
    let windows = layers.iter().map(|&[_, kernel, stride]| [kernel, stride]);
    std::iter::once([downsample; 2]).chain(windows).fold(pixels, |centres, [kernel, stride]| {
        centres.windows(kernel).step_by(stride).map(|window| (window[0] + window[kernel - 1]) / 2.0).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_lie_at_the_centres_of_their_receptive_fields() {
        // Fields of 28 pixels, 8 apart: from 0 to 28, 8 to 36, and 16 to 44 of 48.
        let centres = cell_centres(48, 4, &[[1, 5, 1], [1, 3, 2]]);
        assert_eq!(
            Vec::from_iter(centres.iter().map(|gaze| ((gaze + 1.0) * 24.0).round())),
            [14.0, 22.0, 30.0]
        );
    }
}
