//! The feature maps of a batch in an encoder with fixed weights, and the operations on them.

use burn::prelude::Tensor;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::ComptimeOption;

use super::depthwise::{CHANNELS, Filters, FiltersLaunch, depthwise};
use crate::activation::Activation;
use crate::backend::{from_gpu, gpu_view};
use crate::gpu::launch::{arg, empty, units, workgroups};
use crate::gpu::source_cache::launch_cached;
use crate::product::gpu::convolution::Convolution;
use crate::product::gpu::matrix::{Maps, Matrix, Windows, dims};
use crate::product::gpu::matrix_access::Matrix as KernelMatrix;
use crate::product::gpu::multiply::Product;
use crate::shapes::ConvShape;
use crate::shapes::WindowShape;

/// A map of up to so many pixels is one band of the depthwise kernel, which then gives its mean for nothing.
const MAX_BAND: usize = 1024;
const BAND: usize = 256;

/// `[B, H, W, C]`.
#[derive(Clone)]
pub(crate) struct FeatureMaps {
    values: CubeTensor,
    /// A factor for each image and channel, which whoever reads the values applies.
    gate: Option<CubeTensor>,
    mean: Option<CubeTensor>,
}

impl FeatureMaps {
    pub(crate) fn new(maps: Tensor<4>) -> Self {
        Self::of(gpu_view(maps))
    }

    fn of(values: CubeTensor) -> Self {
        Self { values, gate: None, mean: None }
    }

    pub(crate) fn into_tensor(self) -> Tensor<4> {
        self.gate.into_iter().map(from_gpu).fold(from_gpu(self.values), |maps, gate: Tensor<4>| maps * gate)
    }

    fn windows(&self, shape: WindowShape) -> Matrix {
        let mut windows = Matrix::new(Windows::new(dims(&self.values), shape), Maps::new(&self.values));
        windows.gate = self.gate.as_ref().map(|gate| {
            let [_, image, _, _, channel] = Maps::new(gate).strides;
            Maps::strided(gate, [0, image, 0, 0, channel])
        });
        windows
    }

    /// `activation(convolution + residual)`. `weight` is `[outputs, inputs or 1, kernel, kernel]`.
    pub(crate) fn conv(
        &self,
        shape: ConvShape,
        (weight, bias): (Tensor<4>, Tensor<1>),
        residual: Option<&Self>,
        activation: Activation,
    ) -> Self {
        let (weight, bias) = (gpu_view(weight), gpu_view(bias));
        let windows = shape.windows();
        if shape.is_depthwise {
            let filters = Some(FiltersLaunch::new(arg(&weight), arg(&bias)));
            return match residual {
                None => self.by_channel(windows, filters, activation),
                Some(residual) => {
                    self.by_channel(windows, filters, Activation::Identity).add(residual, activation)
                }
            };
        }
        let convolution = Convolution::new(&self.values, weight.meta.shape(), windows);
        let output = empty(&weight, convolution.output_dims());
        let mut product = convolution.output(self.windows(windows), &weight);
        product.bias = Some(&bias);
        product.activation = activation;
        let residual = residual.map(|residual| Maps::new(&gpu_view(residual.clone().into_tensor())));
        product.write(Matrix::of(&output).with_addend(residual));
        Self::of(output)
    }

    /// The maxima of 3×3 windows, at a stride of 2.
    pub(crate) fn max_pool(&self) -> Self {
        self.by_channel(WindowShape { margin: 1, ..WindowShape::sliding(3, 2) }, None, Activation::Identity)
    }

    fn by_channel(&self, shape: WindowShape, filters: Option<FiltersLaunch>, activation: Activation) -> Self {
        let [images, height, width, channels] = dims(&self.values);
        let [height, width] = [height, width].map(|side| shape.positions(side));
        let band_size = if height * width <= MAX_BAND { height * width } else { BAND };
        let bands = (height * width).div_ceil(band_size);
        let values = empty(&self.values, [images, height, width, channels]);
        let means = empty(&self.values, [images * bands, 1, 1, channels]);
        let count = workgroups(images * bands * channels.div_ceil(CHANNELS));
        launch_cached!(
            depthwise::Depthwise, &values.client, count, units();
            self.windows(shape).arg() => KernelMatrix,
            filters.into() => ComptimeOption<Filters>,
            arg(&values) => [f32],
            arg(&means) => [f32],
            band_size => usize;
            activation
        );
        Self { values, gate: None, mean: (bands == 1).then_some(means) }
    }

    /// The mean of each channel, as maps of one pixel.
    pub(crate) fn mean(&self) -> Self {
        Self::of(self.mean.clone().unwrap_or_else(|| {
            let values = gpu_view(self.clone().into_tensor());
            let [images, height, width, channels] = dims(&values);
            let mean = empty(&values, [images, 1, 1, channels]);
            let of_image = |buffer: &CubeTensor, size: [usize; 2]| {
                let mut maps = Maps::new(buffer);
                maps.strides.swap(0, 1);
                Matrix::new(Windows::pixels([1, size[0], size[1], channels]), maps)
            };
            let by_channel = of_image(&values, [height, width]).transposed();
            Product::row_sums(by_channel, images, 1.0 / (height * width) as f32, of_image(&mean, [1, 1]));
            mean
        }))
    }

    /// Multiplies each channel by that of `gate`, which has one pixel.
    pub(crate) fn gated(self, gate: &Self) -> Self {
        let [values, gate] = [self, gate.clone()].map(|maps| gpu_view(maps.into_tensor()));
        Self { values, gate: Some(gate), mean: None }
    }

    pub(crate) fn add(self, other: &Self, activation: Activation) -> Self {
        Self::new(activation.forward(self.into_tensor() + other.clone().into_tensor()))
    }
}
