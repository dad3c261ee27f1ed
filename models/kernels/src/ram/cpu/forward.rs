//! Plays episodes, and keeps what the backward pass needs.

use rayon::prelude::*;

use super::row_buffer::{EpisodeGroup, RowBuffer, RowsMut};
use crate::backend::HostTensor;
use crate::cpu::activation::relu;
use crate::cpu::simd::vectorised;
use crate::episodes::EpisodeBatch;
use crate::product::cpu::matrix::Matrix;
use crate::product::cpu::packed::Packed;
use crate::product::cpu::tile::Addend;
use crate::rnn::cpu::lstm;
use crate::sensor::cpu::retina::RetinaKernel;
use crate::shapes::RamShape;
use crate::weights::{LinearParams, RamWeights};

/// The input and output of every layer at every step.
pub(crate) struct Tape {
    pub(crate) shape: RamShape,
    pub(crate) groups: Vec<EpisodeGroup>,
    /// The retina's output, then the gaze.
    pub(crate) patches: RowBuffer,
    pub(crate) concat: RowBuffer,
    /// The glimpse network's output, then the state of the step before.
    pub(crate) core_input: RowBuffer,
    /// The core's gates, after their activations.
    pub(crate) gates: RowBuffer,
    /// The LSTM's cell before the step.
    pub(crate) cells: RowBuffer,
}

struct Layer {
    weight: Packed,
    bias: HostTensor,
}

impl Layer {
    fn new(layer: &LinearParams) -> Self {
        let bias = HostTensor::new(layer.bias.clone());
        Self { weight: Packed::new(&Matrix::dense(&HostTensor::new(layer.weight.clone()), bias.len())), bias }
    }

    fn apply(&self, input: &Matrix, output: &mut RowsMut, rows: &[usize], column: usize) {
        output.write_product(rows, column, input, &self.weight, Addend::Bias(&self.bias));
    }
}

/// What all threads read.
struct RamForward<'a> {
    shape: RamShape,
    layers: [Layer; 4],
    location: Layer,
    gaze_scale: f32,
    gaze_carry: f32,
    images: HostTensor,
    image_shape: [usize; 3],
    image_indices: &'a [u32],
    first_gaze: HostTensor,
    locations: HostTensor,
    on_policy: bool,
}

/// Returns the hidden states, `[N, hidden]`, and the tape.
pub(crate) fn forward(weights: &RamWeights, episodes: &EpisodeBatch) -> (Vec<f32>, Tape) {
    let shape = weights.shape;
    let rows = episodes.image_indices.len();
    let [_, image_shape @ ..] = episodes.images.dims();
    let kernel = RamForward {
        shape,
        layers: weights.layers.each_ref().map(Layer::new),
        location: Layer::new(&weights.location),
        gaze_scale: weights.gaze_scale,
        gaze_carry: weights.gaze_carry,
        images: HostTensor::new(episodes.images.clone()),
        image_shape,
        image_indices: &episodes.image_indices,
        first_gaze: HostTensor::new(episodes.first_gaze.clone()),
        locations: HostTensor::new(episodes.locations.values()),
        on_policy: episodes.locations.is_policy(),
    };
    let cell_width = if shape.lstm { shape.hidden } else { 0 };
    let widths = [shape.patches + 2, shape.concat, shape.glimpse + shape.hidden, shape.gates, cell_width];
    let mut buffers = widths.map(|width| RowBuffer::zeros(rows, width));
    let mut states = RowBuffer::unpadded(rows, shape.hidden);

    // Each group of episodes gets its own rows of every buffer.
    let groups = EpisodeGroup::split(&episodes.starts());
    let mut free_tape = buffers.each_mut().map(RowBuffer::rows_mut);
    let mut free_states = states.rows_mut();
    let mut jobs = Vec::new();
    for group in &groups {
        let tape = free_tape.each_mut().map(|buffer| buffer.take(group.rows()));
        jobs.push((group, tape, free_states.take(group.rows())));
    }
    jobs.into_par_iter().for_each(|(group, tape, states)| vectorised!(kernel.forward(group, tape, states)));

    let [patches, concat, core_input, gates, cells] = buffers;
    (states.into_values(), Tape { shape, groups, patches, concat, core_input, gates, cells })
}

impl RamForward<'_> {
    #[inline(always)]
    fn forward(&self, group: &EpisodeGroup, tape: [RowsMut; 5], mut states: RowsMut) {
        let RamShape { patches: pixels, patch_units, glimpse, hidden, .. } = self.shape;
        let [mut patches, mut concat, mut core_input, mut gates, mut cells] = tape;
        let [patch_layer, gaze_layer, mix_layer, core_layer] = &self.layers;
        let mut retina = RetinaKernel::new(self.shape.retina, self.image_shape);
        let image_size: usize = self.image_shape.iter().product();
        let mut cell = RowBuffer::zeros(group.episodes.len(), hidden);
        let mut gazes = RowBuffer::unpadded(group.episodes.len(), 2);
        let mut gazes = gazes.rows_mut();
        for (e, episode) in group.episodes.clone().enumerate() {
            gazes.row_mut(e).copy_from_slice(&self.first_gaze[2 * episode..][..2]);
        }

        for t in 0..group.steps() {
            let (active, rows) = group.active(t);
            for (&e, &row) in active.iter().zip(&rows) {
                let image = &self.images[self.image_indices[group.first_row + row] as usize * image_size..]
                    [..image_size];
                let (view, gaze) = patches.row_mut(row).split_at_mut(pixels);
                gaze.copy_from_slice(gazes.row(e));
                retina.glimpse(image, [gaze[0], gaze[1]], view);
            }

            // The glimpse network.
            patch_layer.apply(&patches.matrix(&rows, 0..pixels), &mut concat, &rows, 0);
            gaze_layer.apply(&patches.matrix(&rows, pixels..pixels + 2), &mut concat, &rows, patch_units);
            for &row in &rows {
                relu(concat.row_mut(row));
            }
            mix_layer.apply(&concat.matrix(&rows, 0..self.shape.concat), &mut core_input, &rows, 0);
            for &row in &rows {
                let (features, before) = core_input.row_mut(row).split_at_mut(glimpse);
                relu(features);
                if t > 0 { before.copy_from_slice(states.row(row - 1)) } else { before.fill(0.0) }
            }

            // The core.
            core_layer.apply(&core_input.matrix(&rows, 0..glimpse + hidden), &mut gates, &rows, 0);
            for (&e, &row) in active.iter().zip(&rows) {
                if self.shape.lstm {
                    cells.row_mut(row).copy_from_slice(cell.row(e));
                    lstm::forward_row(gates.row_mut(row), cell.row_mut(e), states.row_mut(row));
                } else {
                    relu(gates.row_mut(row));
                    states.row_mut(row).copy_from_slice(gates.row(row));
                }
            }

            // The next gaze.
            if self.on_policy {
                self.location.apply(&states.matrix(&rows, 0..hidden), &mut gazes, &active, 0);
            }
            for (&e, &row) in active.iter().zip(&rows) {
                let last = &patches.row(row)[pixels..];
                let locations = &self.locations[2 * (group.first_row + row)..];
                for ((gaze, last), location) in gazes.row_mut(e).iter_mut().zip(last).zip(locations) {
                    let mean =
                        if self.on_policy { *gaze * self.gaze_scale + last * self.gaze_carry } else { 0.0 };
                    *gaze = (mean + location).clamp(-1.0, 1.0);
                }
            }
        }
    }
}
