//! Cross-correlation of each example's own filter with its own map, and its transpose.

use burn::prelude::Tensor;
use burn_cubecl::tensor::CubeTensor;

use crate::backend::{Slots, attach_all, erase_gpu, gpu_view, tracked, unerase_gpu};
use crate::gpu::launch::{empty, with_strides};
use crate::linear::gpu::Layer;
use crate::product::gpu::convolution::Convolution;
use crate::shapes::{WindowShape, XcorrShape};

/// From `[B, side, side, C]` maps and `[B, filter² × C]` filters to `[B, positions²]`.
pub(crate) fn response(shape: XcorrShape, maps: Tensor<4>, filters: Tensor<2>) -> Tensor<2> {
    let layer = Layer { windows: WindowShape::sliding(shape.filter, 1), ..Layer::LINEAR };
    layer.forward(maps, filters.unsqueeze_dim::<3>(2), None, None).flatten(1, 3)
}

/// The sum of the windows of `[B, side, side, C]` maps, each times its weight: `[B, positions²]` to `[B, filter² × C]`.
pub(crate) fn transposed(shape: XcorrShape, maps: Tensor<4>, weights: Tensor<2>) -> Tensor<2> {
    let parents = vec![tracked(&maps), tracked(&weights)];
    let (maps, weights) = (gpu_view(maps), gpu_view(weights));
    let batch = weights.meta.shape()[0];
    let cells = shape.filter * shape.filter * shape.channels;
    let side = shape.positions();
    let convolution = Convolution::new(&maps, &[batch, cells, 1], WindowShape::sliding(shape.filter, 1));
    let as_filter = move |rows: &CubeTensor| {
        let strides = rows.meta.strides();
        with_strides(rows.clone(), &[batch, cells, 1], &[strides[0], strides[1], 0])
    };
    let as_response = move |rows: &CubeTensor| {
        let strides = rows.meta.strides();
        with_strides(rows.clone(), &[batch, side, side, 1], &[strides[0], side * strides[1], strides[1], 0])
    };

    let filter = empty(&maps, [batch, cells]);
    let response = as_response(&weights);
    let product = convolution.weight(convolution.windows(&maps), convolution.output_pixels(&response));
    product.write(convolution.filter_rows(&as_filter(&filter)).transposed());

    let is_wanted = Vec::from_iter(parents.iter().map(Option::is_some));
    let pullback = move |mut upstream: Slots, addends: Slots| {
        let upstream = as_filter(&unerase_gpu(upstream.remove(0).expect("the only output has a gradient")));
        let addends = Vec::from_iter(addends.into_iter().map(|addend| addend.map(unerase_gpu)));
        let d_maps = is_wanted[0].then(|| {
            let d_maps = empty(&maps, maps.meta.shape().clone());
            let addend = addends[0].as_ref().map(|addend| convolution.maps(addend));
            convolution
                .input(&upstream, &response, None)
                .write(convolution.input_pixels(&d_maps).with_addend(addend));
            erase_gpu(d_maps)
        });
        let d_weights = is_wanted[1].then(|| {
            let d_weights = empty(&maps, [batch, side * side]);
            let addend = addends[1].as_ref().map(|addend| convolution.maps(&as_response(addend)));
            let output = convolution.output_pixels(&as_response(&d_weights)).with_addend(addend);
            convolution.output(convolution.windows(&maps), &upstream).write(output);
            erase_gpu(d_weights)
        });
        vec![d_maps, d_weights]
    };
    let filter = erase_gpu(filter);
    Tensor::from_dispatch(
        attach_all(parents, vec![Some(filter.clone())], pullback).remove(0).unwrap_or(filter),
    )
}
