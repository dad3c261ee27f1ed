//! A linear layer or a convolution as one product, with its backward pass.

use burn::prelude::*;
use rayon::prelude::*;

use crate::backend::{HostTensor, attach, erase};
use crate::cpu::activation::{relu, relu_backward};
use crate::cpu::memory::MIN_PARALLEL_VALUES;
use crate::cpu::simd::vectorised;
use crate::product::cpu::matrix::{Matrix, nested, offsets};
use crate::product::cpu::multiply::{biased_product, parameter_gradients, product};
use crate::product::cpu::packed::Packed;
use crate::product::cpu::tile::Addend;
use crate::product::cpu::transpose::transposed;
use crate::transfer::{self, upload};

/// The windows of a convolution over one example, as offsets into its values.
pub(crate) struct Windows {
    pub(crate) corners: Vec<usize>,
    pub(crate) cells: Vec<usize>,
}

impl Windows {
    /// Square windows over a `[channels, height, width]` map whose axes have these `strides`.
    pub(crate) fn sliding(
        [channels, height, width]: [usize; 3],
        strides: [usize; 3],
        kernel: usize,
        stride: usize,
    ) -> Self {
        let grid = |counts: [usize; 3], stride: usize| -> Vec<usize> {
            let index_of =
                |at: usize| [at / (counts[1] * counts[2]), at / counts[2] % counts[1], at % counts[2]];
            let offset = |[c, y, x]: [usize; 3]| c * strides[0] + stride * (y * strides[1] + x * strides[2]);
            (0..counts.iter().product()).map(index_of).map(offset).collect()
        };
        let output_size = |size: usize| (size - kernel) / stride + 1;
        Self {
            corners: grid([1, output_size(height), output_size(width)], stride),
            cells: grid([channels, kernel, kernel], 1),
        }
    }

    /// Square windows over a `[height, width, channels]` map. A window's cells have their channels last too.
    pub(crate) fn channels_last(
        [height, width, channels]: [usize; 3],
        kernel: usize,
        stride: usize,
        dilation: usize,
    ) -> Self {
        let grid = |rows: usize, columns: usize, step: usize| {
            (0..rows * columns).map(move |at| (at / columns * width + at % columns) * step * channels)
        };
        let output_size = |size: usize| (size - dilation * (kernel - 1) - 1) / stride + 1;
        Self {
            corners: grid(output_size(height), output_size(width), stride).collect(),
            cells: grid(kernel, kernel, dilation).flat_map(|tap| tap..tap + channels).collect(),
        }
    }

    /// A row for each window of each example.
    fn matrix<'a>(&self, values: &'a [f32], size: usize) -> Matrix<'a> {
        Matrix::new(values, nested(&offsets(values.len() / size, size), &self.corners), self.cells.clone())
    }

    /// Col2im: sums the gradient of every window into the values that the window covers.
    fn fold(&self, d_output: &[f32], weight: &[f32], batch: usize, size: usize) -> Vec<f32> {
        let cells = self.cells.len();
        let outputs = weight.len() / cells;
        // In the order of memory, the cells come in runs of adjacent values.
        let mut order = Vec::from_iter(0..cells);
        order.sort_by_key(|&cell| self.cells[cell]);
        let runs = order.chunk_by(|&a, &b| self.cells[a] + 1 == self.cells[b]);
        let runs = Vec::from_iter(runs.map(|run| (self.cells[run[0]], run.len())));
        let columns = order.iter().map(|cell| cell * outputs).collect();
        let weight = Packed::new(&Matrix::new(weight, offsets(outputs, 1), columns));

        let mut d_input = vec![0.0; batch * size];
        let rows = offsets(self.corners.len(), cells);
        let examples = d_input.par_chunks_mut(size).zip(d_output.par_chunks(rows.len() * outputs));
        examples.for_each_init(
            || vec![0.0; rows.len() * cells],
            |d_windows, (d_input, d_output)| {
                weight.multiply(&Matrix::dense(d_output, outputs), Addend::Zero, d_windows, &rows);
                vectorised!(for (corner, mut window) in self.corners.iter().zip(d_windows.chunks(cells)) {
                    for &(first, length) in &runs {
                        let gradients = window.split_off(..length).expect("the runs cover a window");
                        d_input[corner + first..]
                            .iter_mut()
                            .zip(gradients)
                            .for_each(|(sum, gradient)| *sum += gradient);
                    }
                });
            },
        );
        d_input
    }
}

/// `input × weight + bias` on each of the `windows`, or on whole rows, with a ReLU if `with_relu`.
///
/// # Shapes
/// - input: `[batch, size]`
/// - weight: `[cells of a window, outputs]`
/// - output: `[batch, windows × outputs]`
pub(crate) fn layer(
    input: Tensor<2>,
    windows: Option<Windows>,
    weight: Tensor<2>,
    bias: Tensor<1>,
    with_relu: bool,
) -> Tensor<2> {
    let [batch, size] = input.dims();
    let [cells, outputs] = weight.dims();
    let device = input.device().without_autodiff();
    let values = HostTensor::new(input.clone());
    let weights = HostTensor::new(weight.clone());
    let result = biased_product(
        &unfold(&windows, &values, size),
        &Matrix::dense(&weights, outputs),
        Some(&HostTensor::new(bias.clone())),
        |part| {
            if with_relu {
                vectorised!(relu(part))
            }
        },
    );
    let width = result.len() / batch;
    let output = upload(result, [batch, width], &device);
    if !weight.is_autodiff() {
        return output;
    }

    let input = input.autodiff();
    let input_needs_grad = input.is_tracked();
    let activations = with_relu.then(|| HostTensor::new(output.clone()));
    attach([erase(input), erase(weight), erase(bias.autodiff())], output, move |upstream| {
        let mut d_output = transfer::values(upstream);
        if let Some(activations) = activations {
            let chunks =
                d_output.par_chunks_mut(MIN_PARALLEL_VALUES).zip(activations.par_chunks(MIN_PARALLEL_VALUES));
            chunks.for_each(|(d_output, activations)| vectorised!(relu_backward(d_output, activations)));
        }
        let d_rows = Matrix::dense(&d_output, outputs);
        let weight = Matrix::dense(&weights, outputs).transposed();
        let d_input = || match &windows {
            Some(windows) => windows.fold(&d_output, &weights, batch, size),
            // Transposing the gradient costs less than transposing a weight that is larger.
            None if 2 * batch < outputs.min(cells) => {
                let swapped = product(&weight.clone().transposed(), &d_rows.clone().transposed());
                transposed(&swapped, [size, batch])
            }
            None => product(&d_rows, &weight),
        };
        let d_input = input_needs_grad.then(d_input);
        let (d_weight, d_bias) = parameter_gradients(&unfold(&windows, &values, size).transposed(), &d_rows);
        [
            d_input.map(|values| erase(upload(values, [batch, size], &device))),
            Some(erase(upload(d_weight, [cells, outputs], &device))),
            Some(erase(upload(d_bias, [outputs], &device))),
        ]
    })
}

/// Unlike Burn's product, it rounds alike on every CPU. A video tracker would let a last bit grow into pixels.
pub(crate) fn batched_product<const D: usize>(left: Tensor<D>, right: Tensor<D>) -> Tensor<D> {
    let (mut shape, device) = (left.dims(), left.device());
    let [rows, depth, columns] = [shape[D - 2], shape[D - 1], right.dims()[D - 1]];
    let [left, right] = [left, right].map(HostTensor::new);
    let pairs = left.par_chunks(rows * depth).zip_eq(right.par_chunks(depth * columns));
    let products =
        pairs.map(|(left, right)| product(&Matrix::dense(left, depth), &Matrix::dense(right, columns)));
    shape[D - 1] = columns;
    upload(products.collect::<Vec<_>>().concat(), shape, &device)
}

fn unfold<'a>(windows: &Option<Windows>, values: &'a [f32], size: usize) -> Matrix<'a> {
    windows.as_ref().map_or_else(|| Matrix::dense(values, size), |windows| windows.matrix(values, size))
}
