//! Linear layers and matrix products.

pub(crate) mod cpu;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::relu;

use crate::choice::Target;
use crate::concat::cat;
use crate::weights::LinearParams;

/// `layer.forward(input)`.
pub fn linear(layer: &Linear, input: Tensor<2>) -> Tensor<2> {
    linear_scaled(layer, input, 1.0)
}

/// `layer.forward(input) × scale`.
pub fn linear_scaled(layer: &Linear, input: Tensor<2>, scale: f32) -> Tensor<2> {
    let LinearParams { weight, bias } = LinearParams::of(layer);
    let output = match Target::of(&input.device()) {
        Target::Plain => layer.forward(input),
        Target::Cpu => cpu::layer(input, None, weight, bias, false),
        #[cfg(feature = "wgpu")]
        Target::Gpu => {
            return gpu::Layer { scale, ..gpu::Layer::LINEAR }.forward(input, weight, Some(bias), None);
        }
    };
    if scale == 1.0 { output } else { output * scale }
}

/// `relu(layer.forward(input))`.
pub fn linear_relu(layer: &Linear, input: Tensor<2>) -> Tensor<2> {
    let LinearParams { weight, bias } = LinearParams::of(layer);
    match Target::of(&input.device()) {
        Target::Plain => relu(layer.forward(input)),
        Target::Cpu => cpu::layer(input, None, weight, bias, true),
        #[cfg(feature = "wgpu")]
        Target::Gpu => {
            gpu::Layer { relu_after: true, ..gpu::Layer::LINEAR }.forward(input, weight, Some(bias), None)
        }
    }
}

/// The layer on `inputs` that lie side by side, with a ReLU if `with_relu`.
pub fn linear_joined(layer: &Linear, inputs: Vec<Tensor<2>>, with_relu: bool) -> Tensor<2> {
    #[cfg(feature = "wgpu")]
    if let [left, right] = &inputs[..]
        && Target::of(&left.device()) == Target::Gpu
        && ![left, right, &layer.weight.val()].into_iter().any(Tensor::is_autodiff)
    {
        use crate::activation::Activation;
        let activation = if with_relu { Activation::Relu } else { Activation::Identity };
        return gpu::linear_joined([left.clone(), right.clone()], LinearParams::of(layer), activation);
    }
    let input = cat(inputs, 1);
    if with_relu { linear_relu(layer, input) } else { linear(layer, input) }
}

/// The product of two matrices, or of two equally large batches of them.
pub fn matmul<const D: usize>(left: Tensor<D>, right: Tensor<D>) -> Tensor<D> {
    if D == 3 && Target::of(&left.device()) == Target::Cpu && !left.is_autodiff() && !right.is_autodiff() {
        return cpu::batched_product(left, right);
    }
    scaled_product(1.0, left, right, None)
}

/// `scale × left × right + addend`.
pub fn scaled_product<const D: usize>(
    scale: f32,
    left: Tensor<D>,
    right: Tensor<D>,
    addend: Option<Tensor<D>>,
) -> Tensor<D> {
    #[cfg(feature = "wgpu")]
    if Target::of(&left.device()) == Target::Gpu {
        return gpu::Layer { scale, ..gpu::Layer::LINEAR }.forward(left, right, None, addend);
    }
    let product = left.matmul(right);
    addend.into_iter().fold(if scale == 1.0 { product } else { product * scale }, |sum, addend| sum + addend)
}
