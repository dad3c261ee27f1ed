//! A convolution as products.
//!
//! The sum `Σ output · (input ∗ weight)` is linear in each of its three arrays. So its three derivatives are the
//! convolution and both its gradients.

use burn_cubecl::tensor::CubeTensor;

use super::matrix::{Maps, Matrix, Windows, dims};
use super::multiply::Product;
use crate::shapes::WindowShape;

/// The sizes of a convolution. A weight's rank tells its layout:
/// - 2: `[kernel × kernel × inputs, outputs]`, or `[kernel × kernel, channels]` if it is depthwise
/// - 3: one such for each image
/// - 4: `[outputs, inputs, kernel, kernel]`, as in PyTorch
#[derive(Clone, Copy)]
pub(crate) struct Convolution {
    /// Over the input of one batch.
    windows: Windows,
    pub(crate) outputs: usize,
    batches: Batches,
}

/// What has a weight of its own, and so a product of its own.
#[derive(Clone, Copy)]
enum Batches {
    One,
    Images(usize),
    Channels(usize),
}

impl Convolution {
    pub(crate) fn new(input: &CubeTensor, weight_shape: &[usize], shape: WindowShape) -> Self {
        let mut dims = dims(input);
        let taps = shape.kernel * shape.kernel;
        let (batches, weight_cells, outputs) = match *weight_shape {
            [cells, outputs] if shape.is_depthwise([cells, outputs], dims[3]) => {
                (Batches::Channels(std::mem::replace(&mut dims[3], 1)), cells, 1)
            }
            [cells, outputs] => (Batches::One, cells, outputs),
            [images, cells, outputs] => {
                assert_eq!(dims[0], images, "each image has a weight");
                dims[0] = 1;
                (Batches::Images(images), cells, outputs)
            }
            [outputs, inputs, down, across] => (Batches::One, inputs * down * across, outputs),
            _ => unreachable!("a weight has two to four axes"),
        };
        assert_eq!(taps * dims[3], weight_cells, "a weight fits its input");
        Self { windows: Windows::new(dims, shape), outputs, batches }
    }

    /// `[B, H, W, C]` of the output.
    pub(crate) fn output_dims(self) -> [usize; 4] {
        let [down, across] = self.windows.grid;
        match self.batches {
            Batches::One => [self.windows.dims[0], down, across, self.outputs],
            Batches::Images(images) => [images, down, across, self.outputs],
            Batches::Channels(channels) => [self.windows.dims[0], down, across, channels],
        }
    }

    /// An input, an output, or something of the shape of either.
    pub(crate) fn maps(self, buffer: &CubeTensor) -> Maps {
        let mut maps = Maps::new(buffer);
        match self.batches {
            Batches::One => {}
            Batches::Images(_) => maps.strides.swap(0, 1),
            Batches::Channels(_) => maps.strides.swap(0, 4),
        }
        maps
    }

    /// A weight, with each filter as an image.
    pub(crate) fn filters(self, weight: &CubeTensor) -> Maps {
        let tap = self.windows.dims[3];
        let line = self.windows.kernel * tap;
        let strides = match weight.meta.strides()[..] {
            [cell, channel] if matches!(self.batches, Batches::Channels(_)) => {
                [channel, 0, line * cell, cell, 0]
            }
            [cell, output] => [0, output, line * cell, tap * cell, cell],
            [batch, cell, output] => [batch, output, line * cell, tap * cell, cell],
            [output, input, y, x] => [0, output, y, x, input],
            _ => unreachable!("a weight has two to four axes"),
        };
        Maps::strided(weight, strides)
    }

    /// A row for each window of an input.
    pub(crate) fn windows(self, input: &CubeTensor) -> Matrix {
        Matrix::new(self.windows, self.maps(input))
    }

    /// A row for each pixel of an input.
    pub(crate) fn input_pixels(self, input: &CubeTensor) -> Matrix {
        Matrix::new(Windows::pixels(self.windows.dims), self.maps(input))
    }

    /// A row for each pixel of an output.
    pub(crate) fn output_pixels(self, output: &CubeTensor) -> Matrix {
        let [down, across] = self.windows.grid;
        Matrix::new(Windows::pixels([self.windows.dims[0], down, across, self.outputs]), self.maps(output))
    }

    /// A row for each filter.
    pub(crate) fn filter_rows(self, weight: &CubeTensor) -> Matrix {
        self.whole_images(self.filters(weight), self.outputs, self.windows.dims[3])
    }

    fn whole_images(self, maps: Maps, images: usize, channels: usize) -> Matrix {
        let kernel = self.windows.kernel;
        Matrix::new(Windows::new([images, kernel, kernel, channels], WindowShape::sliding(kernel, 1)), maps)
    }

    fn product<'a>(self, left: Matrix, right: Matrix) -> Product<'a> {
        let mut product = Product::new(left, right);
        if let Batches::Images(count) | Batches::Channels(count) = self.batches {
            product.batches = count;
        }
        product
    }

    /// It is written to [`output_pixels`](Self::output_pixels).
    pub(crate) fn output<'a>(self, windows: Matrix, weight: &CubeTensor) -> Product<'a> {
        self.product(windows, self.filter_rows(weight))
    }

    /// It is written to transposed [`filter_rows`](Self::filter_rows).
    pub(crate) fn weight<'a>(self, windows: Matrix, output_pixels: Matrix) -> Product<'a> {
        self.product(windows.transposed(), output_pixels.transposed())
    }

    /// It is written to [`input_pixels`](Self::input_pixels). The `output` counts only where `mask` is above 0.
    pub(crate) fn input<'a>(
        self,
        weight: &CubeTensor,
        output: &CubeTensor,
        mask: Option<Maps>,
    ) -> Product<'a> {
        let readers = Matrix::new(self.windows.readers(self.outputs), self.maps(output)).with_mask(mask);
        let mut by_input = self.filters(weight);
        by_input.strides.swap(1, 4);
        self.product(readers, self.whole_images(by_input, self.windows.dims[3], self.outputs))
    }
}
