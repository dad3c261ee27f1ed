//! A linear layer, a convolution or a batch of products as one operation of Burn's graph.

use burn::backend::DispatchTensor;
use burn::prelude::Tensor;
use burn_cubecl::tensor::CubeTensor;

use crate::activation::Activation;
use crate::backend::{Slots, attach, attach_all, erase, erase_gpu, from_gpu, gpu_view, tracked, unerase_gpu};
use crate::gpu::launch::{empty, with_strides};
use crate::product::gpu::convolution::Convolution;
use crate::product::gpu::matrix::{Maps, Matrix};
use crate::product::gpu::multiply::Product;
use crate::shapes::WindowShape;
use crate::weights::LinearParams;

/// `scale × (input ∗ weight + bias) + residual`, with a ReLU before or after it.
#[derive(Clone, Copy)]
pub(crate) struct Layer {
    pub(crate) windows: WindowShape,
    pub(crate) relu_before: bool,
    /// It does not go with a residual.
    pub(crate) relu_after: bool,
    pub(crate) scale: f32,
    /// Whether the output's channels come first in memory. Its axes stay as they are.
    pub(crate) channels_first: bool,
}

impl Layer {
    pub(crate) const LINEAR: Self = Self {
        windows: WindowShape::POINTWISE,
        relu_before: false,
        relu_after: false,
        scale: 1.0,
        channels_first: false,
    };

    /// The channels of `input` are its last axis, and [`Convolution`] has the shapes of `weight`. Strides are free.
    pub(crate) fn forward<const D: usize, const W: usize>(
        self,
        input: Tensor<D>,
        weight: Tensor<W>,
        bias: Option<Tensor<1>>,
        residual: Option<Tensor<D>>,
    ) -> Tensor<D> {
        let parents = vec![
            tracked(&input),
            tracked(&weight),
            bias.as_ref().and_then(tracked),
            residual.as_ref().and_then(tracked),
        ];
        let (input, weight) = (gpu_view(input), gpu_view(weight));
        Tensor::from_dispatch(self.attached(
            parents,
            input,
            weight,
            bias.map(gpu_view),
            residual.map(gpu_view),
        ))
    }

    fn attached(
        self,
        parents: Slots,
        input: CubeTensor,
        weight: CubeTensor,
        bias: Option<CubeTensor>,
        residual: Option<CubeTensor>,
    ) -> DispatchTensor {
        let convolution = Convolution::new(&input, weight.meta.shape(), self.windows);
        let output = self.empty_output(convolution, &input);
        let input_mask = self.relu_before.then(|| convolution.maps(&input));
        let windows = convolution.windows(&input).with_mask(input_mask.clone());
        let mut product = convolution.output(windows.clone(), &weight);
        product.bias = bias.as_ref();
        product.scale = self.scale;
        product.activation = if self.relu_after { Activation::Relu } else { Activation::Identity };
        let residual = residual.map(|residual| convolution.maps(&residual));
        product.write(convolution.output_pixels(&output).with_addend(residual));

        let is_wanted = Vec::from_iter(parents.iter().map(Option::is_some));
        let output_mask = self.relu_after.then(|| convolution.maps(&output));
        let output = erase_gpu(output);
        let pullback = move |mut upstream: Slots, addends: Slots| {
            let upstream = unerase_gpu(upstream.remove(0).expect("the only output has a gradient"));
            let addends = Vec::from_iter(addends.into_iter().map(|addend| addend.map(unerase_gpu)));
            let mut gradients = vec![None; 4];
            if is_wanted[0] {
                let d_input = gradients[0].insert(empty(&input, input.meta.shape().clone()));
                let mut product = convolution.input(&weight, &upstream, output_mask.clone());
                product.scale = self.scale;
                let addend = addends[0].as_ref().map(|addend| convolution.maps(addend));
                product.write(convolution.input_pixels(d_input).with_mask(input_mask).with_addend(addend));
            }
            if is_wanted[1] || is_wanted[2] {
                let mut product =
                    convolution.weight(windows, convolution.output_pixels(&upstream).with_mask(output_mask));
                product.scale = self.scale;
                product.sums = is_wanted[2].then(|| {
                    let d_bias = gradients[2].insert(empty(&input, [convolution.outputs]));
                    Matrix::of(d_bias).with_addend(addends[2].as_ref().map(Maps::new))
                });
                let d_weight = gradients[1].insert(empty(&input, weight.meta.shape().clone()));
                let addend = addends[1].as_ref().map(|addend| convolution.filters(addend));
                product.write(convolution.filter_rows(d_weight).transposed().with_addend(addend));
            }
            if is_wanted[3] {
                let add = burn_cubecl::ops::numeric::add;
                gradients[3] = Some(addends[3].clone().into_iter().fold(upstream, add));
            }
            gradients.into_iter().map(|gradient| gradient.map(erase_gpu)).collect()
        };
        attach_all(parents, vec![Some(output.clone())], pullback).remove(0).unwrap_or(output)
    }

    /// With as many axes as `input`.
    fn empty_output(self, convolution: Convolution, input: &CubeTensor) -> CubeTensor {
        let dims @ [images, height, width, channels] = convolution.output_dims();
        match input.meta.num_dims() {
            2 => empty(input, [images, channels]),
            3 => empty(input, [images, width, channels]),
            _ if self.channels_first => with_strides(
                empty(input, dims),
                &dims,
                &[channels * height * width, width, 1, height * width],
            ),
            _ => empty(input, dims),
        }
    }
}

/// A linear layer on two `inputs` side by side, without the launch that would join them. It has no gradient.
pub(crate) fn linear_joined(
    inputs: [Tensor<2>; 2],
    layer: LinearParams,
    activation: Activation,
) -> Tensor<2> {
    let shape = [inputs[0].dims()[0], layer.bias.dims()[0]];
    let [left, right] = inputs.map(gpu_view);
    let bias = gpu_view(layer.bias);
    let output = empty(&left, shape);
    let mut product =
        Product::new(Matrix::joined(&left, &right), Matrix::of(&gpu_view(layer.weight)).transposed());
    product.bias = Some(&bias);
    product.activation = activation;
    product.write(Matrix::of(&output));
    from_gpu(output)
}

/// The sum of all its numbers. Its gradient takes no launch.
pub(crate) fn sum(matrix: Tensor<2>) -> Tensor<1> {
    let shape = matrix.dims();
    let parent = tracked(&matrix);
    let row = gpu_view(matrix.without_autodiff().reshape([1, -1]));
    let total = empty(&row, [1]);
    Product::row_sums(Matrix::of(&row), 1, 1.0, Matrix::of(&total));
    let total = erase_gpu(total);
    let pullback = move |mut upstream: Slots, mut addends: Slots| {
        let upstream = unerase_gpu(upstream.remove(0).expect("the only output has a gradient"));
        let gradient = from_gpu::<2>(with_strides(upstream, &shape, &[0, 0]));
        let addend = addends.remove(0).map(Tensor::from_dispatch);
        vec![Some(addend.into_iter().fold(gradient, |sum, addend| sum + addend).into_dispatch())]
    };
    Tensor::from_dispatch(
        attach_all(vec![parent], vec![Some(total.clone())], pullback).remove(0).unwrap_or(total),
    )
}

/// A view of the autodiff `row` as so many `rows`. Its gradient is a product, which splits a long sum.
pub(crate) fn repeat_row(row: Tensor<2>, rows: usize) -> Tensor<2> {
    let [_, columns] = row.dims();
    attach([erase(row.clone())], row.without_autodiff().expand([rows, columns]), move |upstream| {
        let upstream = gpu_view(upstream);
        let sums = empty(&upstream, [1, columns]);
        Product::row_sums(Matrix::of(&upstream).transposed(), 1, 1.0, Matrix::of(&sums));
        [Some(erase_gpu(sums))]
    })
}
