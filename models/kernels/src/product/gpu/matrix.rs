//! A view of memory as a matrix, with a row for each window of some maps. It makes convolutions free of copies.

use burn_cubecl::tensor::CubeTensor;

use super::matrix_access::{Form, MapsLaunch, MatrixLaunch, RestLaunch};
use crate::gpu::launch::arg;
use crate::shapes::WindowShape;

/// Maps of any layout, perhaps in several batches.
#[derive(Clone)]
pub(crate) struct Maps {
    pub(crate) buffer: CubeTensor,
    /// Of the batch, the image, y, x and the channel.
    pub(crate) strides: [usize; 5],
    /// Where they start in the buffer.
    start: usize,
}

impl Maps {
    /// From `[B, H, W, C]`, `[B, W, C]`, `[B, C]` or `[C]`.
    pub(crate) fn new(buffer: &CubeTensor) -> Self {
        let strides = match buffer.meta.strides()[..] {
            [image, y, x, channel] => [0, image, y, x, channel],
            [image, x, channel] => [0, image, 0, x, channel],
            [image, channel] => [0, image, 0, 0, channel],
            [channel] => [0, 0, 0, 0, channel],
            _ => unreachable!("maps have at most four axes"),
        };
        Self::strided(buffer, strides)
    }

    pub(crate) fn strided(buffer: &CubeTensor, strides: [usize; 5]) -> Self {
        Self { buffer: buffer.clone(), strides, start: 0 }
    }

    pub(crate) fn arg(&self) -> MapsLaunch {
        let [batch, image, y, x, channel] = self.strides;
        MapsLaunch::new(arg(&self.buffer), self.start, batch, image, y, x, channel)
    }
}

/// The sizes `[B, H, W, C]` of what [`Maps::new`] takes.
pub(crate) fn dims(buffer: &CubeTensor) -> [usize; 4] {
    match buffer.meta.shape()[..] {
        [images, height, width, channels] => [images, height, width, channels],
        [images, width, channels] => [images, 1, width, channels],
        [images, channels] => [images, 1, 1, channels],
        [channels] => [1, 1, 1, channels],
        _ => unreachable!("maps have at most four axes"),
    }
}

/// The tap `k` of the window `p` reads the pixel `(p × stride + k × dilation − margin) / divisor`, along each axis.
/// Where there is no such pixel, it reads 0.
#[derive(Clone, Copy)]
pub(crate) struct Windows {
    /// `[B, H, W, C]` of the maps.
    pub(crate) dims: [usize; 4],
    /// The windows down and across an image.
    pub(crate) grid: [usize; 2],
    pub(crate) kernel: usize,
    stride: i32,
    dilation: i32,
    margin: i32,
    divisor: i32,
}

impl Windows {
    pub(crate) fn new(dims @ [_, height, width, _]: [usize; 4], shape: WindowShape) -> Self {
        let WindowShape { kernel, stride, dilation, margin } = shape;
        let [stride, dilation, margin] = [stride, dilation, margin].map(|size| size as i32);
        let grid = [height, width].map(|side| shape.positions(side));
        Self { dims, grid, kernel, stride, dilation, margin, divisor: 1 }
    }

    /// A window for each pixel.
    pub(crate) fn pixels(dims: [usize; 4]) -> Self {
        Self::new(dims, WindowShape::POINTWISE)
    }

    /// For each pixel, the windows that read it, as maps with so many `channels`. That is a transposed convolution.
    pub(crate) fn readers(self, channels: usize) -> Self {
        let [images, height, width, _] = self.dims;
        Self {
            dims: [images, self.grid[0], self.grid[1], channels],
            grid: [height, width],
            kernel: self.kernel,
            stride: 1,
            dilation: -self.dilation,
            margin: -self.margin,
            divisor: self.stride,
        }
    }

    fn is_pointwise(self) -> bool {
        [self.kernel as i32, self.stride, self.divisor, self.margin] == [1, 1, 1, 0]
    }
}

/// A row for each window, and a column for each tap and channel, unless it is transposed.
#[derive(Clone)]
pub(crate) struct Matrix {
    windows: Windows,
    is_transposed: bool,
    pub(crate) values: Maps,
    /// The matrix is 0 where this is not above 0, as after a ReLU.
    pub(crate) mask: Option<Maps>,
    /// What is read is multiplied by this.
    pub(crate) gate: Option<Maps>,
    /// What is written has this added.
    pub(crate) addend: Option<Maps>,
    /// Another buffer, and the first of the columns that are read from it.
    rest: Option<(Maps, usize)>,
}

impl Matrix {
    pub(crate) fn new(windows: Windows, values: Maps) -> Self {
        Self { windows, is_transposed: false, values, mask: None, gate: None, addend: None, rest: None }
    }

    /// A row for each pixel of what [`Maps::new`] takes.
    pub(crate) fn of(buffer: &CubeTensor) -> Self {
        Self::new(Windows::pixels(dims(buffer)), Maps::new(buffer))
    }

    /// So many columns of a `[rows, columns]` buffer, from `first` on.
    pub(crate) fn columns(buffer: &CubeTensor, first: usize, count: usize) -> Self {
        let maps = Maps::new(buffer);
        Self::new(
            Windows::pixels([dims(buffer)[0], 1, 1, count]),
            Maps { start: first * maps.strides[4], ..maps },
        )
    }

    /// Two `[rows, columns]` buffers side by side, to be read.
    pub(crate) fn joined(left: &CubeTensor, right: &CubeTensor) -> Self {
        let first = dims(left)[3];
        Self { rest: Some((Maps::new(right), first)), ..Self::columns(left, 0, first + dims(right)[3]) }
    }

    pub(crate) fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    pub(crate) fn with_mask(self, mask: Option<Maps>) -> Self {
        Self { mask, ..self }
    }

    pub(crate) fn with_addend(self, addend: Option<Maps>) -> Self {
        Self { addend, ..self }
    }

    /// Its rows and columns.
    pub(crate) fn size(&self) -> [usize; 2] {
        let Windows { dims: [images, .., channels], grid: [down, across], kernel, .. } = self.windows;
        let [windows, cells] = [images * down * across, kernel * kernel * channels];
        if self.is_transposed { [cells, windows] } else { [windows, cells] }
    }

    /// Whether the neighbours in a row lie closer in memory than those in a column.
    pub(crate) fn is_row_major(&self) -> bool {
        let [_, image, _, x, channel] = self.values.strides;
        let next_window = if self.windows.grid[1] > 1 { x * self.windows.stride as usize } else { image };
        (channel <= next_window) != self.is_transposed
    }

    pub(crate) fn arg(&self) -> MatrixLaunch {
        let Windows {
            dims: [images, height, width, channels],
            grid,
            kernel,
            stride,
            dilation,
            margin,
            divisor,
        } = self.windows;
        let optional = [&self.mask, &self.gate, &self.addend];
        // Where all pixels lie evenly apart, a row needs no division to be found.
        let pixel_stride = |maps: &Maps| {
            let [_, image, y, x, _] = maps.strides;
            let step = if width > 1 {
                x
            } else if height > 1 {
                y
            } else {
                image
            };
            ((height == 1 || y == width * step) && (images == 1 || image == height * width * step))
                .then_some(step)
        };
        let mut all_maps = optional.into_iter().flatten().chain([&self.values]);
        let is_dense = self.windows.is_pointwise() && all_maps.all(|maps| pixel_stride(maps).is_some());
        let maps_arg = |maps: &Maps| {
            let mut maps = maps.clone();
            maps.strides[1] = pixel_stride(&maps).filter(|_| is_dense).unwrap_or(maps.strides[1]);
            maps.arg()
        };
        let [mask, gate, addend] = optional.map(|maps| maps.as_ref().map(maps_arg).into());
        let [rows, columns] = self.size();
        let form = Form {
            kernel,
            is_dense,
            is_padded: margin != 0 || dilation < 0,
            is_fractional: divisor > 1,
            is_transposed: self.is_transposed,
        };
        let [height, width] = [height, width].map(|side| side as i32);
        let values = maps_arg(&self.values);
        let rest = self.rest.as_ref().map(|(maps, first)| RestLaunch::new(maps.arg(), *first)).into();
        MatrixLaunch::new(
            values, mask, gate, addend, rest, rows, columns, height, width, channels, grid[0], grid[1],
            stride, dilation, margin, divisor, form,
        )
    }
}
