//! The operations that all networks share, by our kernels or by Burn's.

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;

use super::backend::{attach, erase, tracked};
use super::cpu;
#[cfg(feature = "wgpu")]
use super::gpu;
use super::kernels::{Kernels, Target, takes_kernels};
use super::tracer::RowTracer;
use super::transfer::indices;
use super::weights::LinearParams;

impl Kernels {
    pub(crate) fn linear(self, layer: &Linear, input: Tensor<2>) -> Tensor<2> {
        self.linear_scaled(layer, input, 1.0)
    }

    /// The layer's output times `scale`.
    pub(crate) fn linear_scaled(self, layer: &Linear, input: Tensor<2>, scale: f32) -> Tensor<2> {
        let output = match self.target(&input.device()) {
            Target::Plain => layer.forward(input),
            Target::Cpu => {
                let LinearParams { weight, bias } = LinearParams::of(layer);
                cpu::layer(input, None, weight, bias, false)
            }
            #[cfg(feature = "wgpu")]
            Target::Gpu => {
                let LinearParams { weight, bias } = LinearParams::of(layer);
                return gpu::Layer { scale, ..gpu::Layer::LINEAR }.forward(input, weight, Some(bias), None);
            }
        };
        if scale == 1.0 { output } else { output * scale }
    }

    pub(crate) fn linear_relu(self, layer: &Linear, input: Tensor<2>) -> Tensor<2> {
        let LinearParams { weight, bias } = LinearParams::of(layer);
        match self.target(&input.device()) {
            Target::Plain => relu(layer.forward(input)),
            Target::Cpu => cpu::layer(input, None, weight, bias, true),
            #[cfg(feature = "wgpu")]
            Target::Gpu => {
                gpu::Layer { relu_after: true, ..gpu::Layer::LINEAR }.forward(input, weight, Some(bias), None)
            }
        }
    }

    /// The layer on `inputs` that lie side by side, with a ReLU if `with_relu`.
    pub(crate) fn linear_joined(self, layer: &Linear, inputs: Vec<Tensor<2>>, with_relu: bool) -> Tensor<2> {
        #[cfg(feature = "wgpu")]
        if let [left, right] = &inputs[..]
            && self.target(&left.device()) == Target::Gpu
            && ![left, right, &layer.weight.val()].into_iter().any(Tensor::is_autodiff)
        {
            use super::convolution::Activation;
            let activation = if with_relu { Activation::Relu } else { Activation::Identity };
            return gpu::linear_joined([left.clone(), right.clone()], LinearParams::of(layer), activation);
        }
        let input = self.cat(inputs, 1);
        if with_relu { self.linear_relu(layer, input) } else { self.linear(layer, input) }
    }

    /// Of two matrices, or of two equally large batches of them.
    pub(crate) fn matmul<const D: usize>(self, left: Tensor<D>, right: Tensor<D>) -> Tensor<D> {
        match self.target(&left.device()) {
            #[cfg(feature = "wgpu")]
            Target::Gpu => gpu::Layer::LINEAR.forward(left, right, None, None),
            _ => left.matmul(right),
        }
    }

    pub(crate) fn cat(self, mut parts: Vec<Tensor<2>>, dim: usize) -> Tensor<2> {
        match self.target(&parts[0].device()) {
            _ if parts.len() == 1 => parts.remove(0),
            #[cfg(feature = "wgpu")]
            Target::Gpu => gpu::concat::cat(parts, dim),
            _ => Tensor::cat(parts, dim),
        }
    }

    /// Equal `[B, n]` matrices as `[B, count, n]`.
    pub(crate) fn stack(self, parts: Vec<Tensor<2>>) -> Tensor<3> {
        let [batch, width] = parts[0].dims();
        let count = parts.len();
        self.cat(parts, 1).reshape([batch, count, width])
    }

    /// Gives each row of `[N, C]` about unit length, unless its square is below `floor`.
    pub(crate) fn normalise(self, rows: Tensor<2>, floor: f32) -> Tensor<2> {
        let tracer = RowTracer::new(self);
        let row = tracer.vector(rows);
        tracer.output(row * (1.0 / (row.square().sum() + floor).sqrt()))
    }

    pub(crate) fn exp(self, exponents: Tensor<3>) -> Tensor<3> {
        let shape = exponents.dims();
        let tracer = RowTracer::new(self);
        tracer.output(tracer.vector(exponents.flatten(0, 1)).exp()).reshape(shape)
    }
}

/// Joins matrices along `dim`. On a GPU it takes one launch, where `Tensor::cat` takes one for each.
pub fn cat(parts: Vec<Tensor<2>>, dim: usize) -> Tensor<2> {
    Kernels::Fused.cat(parts, dim)
}

/// The matrix product. On a GPU it is our own, which runs on any adapter.
pub fn matmul(left: Tensor<2>, right: Tensor<2>) -> Tensor<2> {
    scaled_product(1.0, left, right, None)
}

/// `scale × left × right + addend`.
pub(crate) fn scaled_product(
    scale: f32,
    left: Tensor<2>,
    right: Tensor<2>,
    addend: Option<Tensor<2>>,
) -> Tensor<2> {
    #[cfg(feature = "wgpu")]
    if Kernels::Fused.target(&left.device()) == Target::Gpu {
        return gpu::Layer { scale, ..gpu::Layer::LINEAR }.forward(left, right, None, addend);
    }
    let product = left.matmul(right);
    addend.into_iter().fold(if scale == 1.0 { product } else { product * scale }, |sum, addend| sum + addend)
}

/// The mean of all its numbers. On a GPU, `Tensor::mean` would leave them all to one thread.
pub fn mean<const D: usize>(tensor: Tensor<D>) -> Tensor<1> {
    let rows = tensor.dims()[0];
    let matrix = tensor.reshape([rows as i32, -1]);
    let tracer = RowTracer::default();
    tracer.mean(tracer.vector(matrix))
}

/// The mean of all rows, as one row. `Tensor::mean_dim` would leave each column to one thread.
pub fn mean_row(matrix: Tensor<2>) -> Tensor<2> {
    let [rows, _] = matrix.dims();
    scaled_product(1.0 / rows as f32, Tensor::ones([1, rows], &matrix.device()), matrix, None)
}

/// The `rows` of each of some equally high matrices. No row may be named twice.
///
/// So the gradient is a selection too. That of `Tensor::select` has each thread of a GPU walk all the rows.
pub(crate) fn select_rows(
    rows: &[usize],
    height: usize,
    device: &Device,
) -> impl Fn(Tensor<2>) -> Tensor<2> + use<> {
    // A row that is left out takes the zeros that follow the gradient.
    let mut places = vec![rows.len(); height];
    for (place, &row) in rows.iter().enumerate() {
        assert_eq!(places[row], rows.len(), "row {row} is named twice");
        places[row] = place;
    }
    let device = device.clone().without_autodiff();
    let [rows, places] = [rows, &places].map(|list| indices(list.iter().copied(), &device));
    move |matrix| {
        let Some(parent) = tracked(&matrix).filter(|_| takes_kernels(&matrix)) else {
            return matrix.select(0, rows.clone());
        };
        let places = places.clone();
        attach([parent], matrix.without_autodiff().select(0, rows.clone()), move |upstream| {
            let zeros = Tensor::zeros([1, upstream.dims()[1]], &upstream.device());
            [Some(erase(cat(vec![upstream, zeros], 0).select(0, places)))]
        })
    }
}
