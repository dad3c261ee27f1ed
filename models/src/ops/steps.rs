//! The parts of a network that goes a step at a time. On a GPU they are Burn's operations.

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;

use super::backend::is_cpu;
use super::transfer::indices;
use super::{Affine, Kernels, cpu};
use crate::nn::{CellKind, RnnState};
use crate::sensor::{AffineSensor, BoxTensor, Retina};

impl Kernels {
    pub(crate) fn fuses_on_cpu(self, device: &Device) -> bool {
        self == Self::Fused && is_cpu(device)
    }

    pub(crate) fn linear(self, layer: &Linear, input: Tensor<2>) -> Tensor<2> {
        if !self.fuses_on_cpu(&input.device()) {
            return layer.forward(input);
        }
        let Affine { weight, bias } = Affine::of(layer);
        cpu::layer(input, None, weight, bias, false)
    }

    /// [`linear`](Self::linear), then a ReLU.
    pub(crate) fn rectified(self, layer: &Linear, input: Tensor<2>) -> Tensor<2> {
        if !self.fuses_on_cpu(&input.device()) {
            return relu(layer.forward(input));
        }
        let Affine { weight, bias } = Affine::of(layer);
        cpu::layer(input, None, weight, bias, true)
    }

    /// [`CellKind::step`].
    pub(crate) fn step(self, core: CellKind, layer: &Linear, input: Tensor<2>, memory: RnnState) -> RnnState {
        if !self.fuses_on_cpu(&input.device()) {
            return core.step(layer, input, memory);
        }
        let joined = Tensor::cat(vec![input, memory.hidden], 1);
        match core {
            CellKind::Rnn => RnnState { hidden: self.rectified(layer, joined), cell: memory.cell },
            CellKind::Lstm => cpu::lstm(self.linear(layer, joined), memory.cell),
        }
    }

    /// [`AffineSensor::forward`].
    pub(crate) fn gaze_through(
        self,
        lens: &AffineSensor,
        images: &Tensor<4>,
        picks: &[usize],
        poses: &BoxTensor,
    ) -> Tensor<4> {
        if self.fuses_on_cpu(&images.device()) {
            return cpu::affine_sensor::look(lens, images, picks, poses);
        }
        lens.forward(images, picks, poses)
    }

    /// [`Retina::forward`], with a gaze for each image.
    pub(crate) fn look(self, retina: Retina, images: &Tensor<4>, gaze: &Tensor<2>) -> Tensor<2> {
        let device = images.device();
        if self.fuses_on_cpu(&device) {
            return cpu::look(retina, images, gaze);
        }
        retina.forward(images.clone(), indices(0..images.dims()[0], &device), gaze.clone())
    }
}
