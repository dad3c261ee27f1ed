//! Plays episodes, and keeps what the backward pass needs.

use rayon::prelude::*;

use super::activation::{quarters, relu, sigmoid, tanh};
use super::matrix::Matrix;
use super::product::Packed;
use super::row_buffer::{Group, Part, RowBuffer};
use super::{RetinaKernel, vectorised};
use crate::nn::CellKind;
use crate::ops::backend::Host;
use crate::ops::{Affine, Network, Sizes};
use crate::policy::EpisodeBatch;

/// The input and output of every layer at every step.
pub(super) struct Tape {
    pub(super) sizes: Sizes,
    pub(super) groups: Vec<Group>,
    /// The retina's output, then the gaze.
    pub(super) seen: RowBuffer,
    pub(super) joined: RowBuffer,
    /// The glimpse network's output, then the state of the step before.
    pub(super) core_input: RowBuffer,
    /// The core's gates, after their activations.
    pub(super) gates: RowBuffer,
    /// The LSTM's cell before the step.
    pub(super) cells: RowBuffer,
}

struct Layer {
    weight: Packed,
    bias: Host,
}

impl Layer {
    fn new(layer: &Affine) -> Self {
        let bias = Host::new(layer.bias.clone());
        Self { weight: Packed::new(&Matrix::dense(&Host::new(layer.weight.clone()), bias.len())), bias }
    }

    fn apply(&self, input: &Matrix, output: &mut Part, rows: &[usize], column: usize) {
        for &row in rows {
            output.row_mut(row)[column..][..self.bias.len()].copy_from_slice(&self.bias);
        }
        output.accumulate(rows, column, input, &self.weight);
    }
}

/// What all threads read.
struct RamForward<'a> {
    sizes: Sizes,
    layers: [Layer; 4],
    location: Layer,
    gaze_scale: f32,
    gaze_carry: f32,
    images: Host,
    shape: [usize; 3],
    picks: &'a [u32],
    first_gaze: Host,
    cues: Host,
    free: bool,
}

/// Returns the states, `[rows, hidden]`, and the tape.
pub(super) fn play(network: &Network, episodes: &EpisodeBatch) -> (Vec<f32>, Tape) {
    let (sizes, rows) = (network.sizes, episodes.picks.len());
    let ([_, channels, height, width], (cues, free)) = (episodes.images.dims(), episodes.cues());
    let player = RamForward {
        sizes,
        layers: network.layers.each_ref().map(Layer::new),
        location: Layer::new(&network.location),
        gaze_scale: network.gaze_scale,
        gaze_carry: network.gaze_carry,
        images: Host::new(episodes.images.clone()),
        shape: [channels, height, width],
        picks: &episodes.picks,
        first_gaze: Host::new(episodes.first_gaze.clone()),
        cues: Host::new(cues),
        free,
    };
    let cell_width = if sizes.core == CellKind::Lstm { sizes.hidden } else { 0 };
    let widths = [sizes.seen + 2, sizes.joined, sizes.glimpse + sizes.hidden, sizes.gates, cell_width];
    let mut sheets = widths.map(|width| RowBuffer::new(rows, width));
    let mut states = RowBuffer::tight(rows, sizes.hidden);

    let groups = Group::split(&episodes.starts());
    let (mut rest, mut states_rest) = (sheets.each_mut().map(RowBuffer::whole), states.whole());
    let jobs: Vec<_> = groups
        .iter()
        .map(|group| {
            (group, rest.each_mut().map(|sheet| sheet.take(group.rows())), states_rest.take(group.rows()))
        })
        .collect();
    jobs.into_par_iter().for_each(|(group, tape, states)| vectorised!(player.play(group, tape, states)));

    let [seen, joined, core_input, gates, cells] = sheets;
    (states.into_values(), Tape { sizes, groups, seen, joined, core_input, gates, cells })
}

impl RamForward<'_> {
    #[inline(always)]
    fn play(&self, group: &Group, tape: [Part; 5], mut states: Part) {
        let Sizes { seen: pixels, patch_units, glimpse, hidden, .. } = self.sizes;
        let [mut seen, mut joined, mut core_input, mut gates, mut cells] = tape;
        let [patch_layer, gaze_layer, mix_layer, core_layer] = &self.layers;
        let (mut eye, image_size) =
            (RetinaKernel::new(self.sizes.retina, self.shape), self.shape.iter().product::<usize>());
        let mut cell = RowBuffer::new(group.episodes.len(), hidden);
        let mut gazes = RowBuffer::tight(group.episodes.len(), 2);
        let mut gazes = gazes.whole();
        for (e, episode) in group.episodes.clone().enumerate() {
            gazes.row_mut(e).copy_from_slice(&self.first_gaze[2 * episode..][..2]);
        }

        for t in 0..group.steps() {
            let (active, rows) = group.active(t);
            for (&e, &row) in active.iter().zip(&rows) {
                let image =
                    &self.images[self.picks[group.first_row + row] as usize * image_size..][..image_size];
                let (view, gaze) = seen.row_mut(row).split_at_mut(pixels);
                gaze.copy_from_slice(gazes.row(e));
                eye.look(image, [gaze[0], gaze[1]], view);
            }

            patch_layer.apply(&seen.matrix(&rows, 0..pixels), &mut joined, &rows, 0);
            gaze_layer.apply(&seen.matrix(&rows, pixels..pixels + 2), &mut joined, &rows, patch_units);
            for &row in &rows {
                relu(joined.row_mut(row));
            }
            mix_layer.apply(&joined.matrix(&rows, 0..self.sizes.joined), &mut core_input, &rows, 0);
            for &row in &rows {
                let (features, before) = core_input.row_mut(row).split_at_mut(glimpse);
                relu(features);
                if t > 0 {
                    before.copy_from_slice(states.row(row - 1));
                }
            }

            core_layer.apply(&core_input.matrix(&rows, 0..glimpse + hidden), &mut gates, &rows, 0);
            for (&e, &row) in active.iter().zip(&rows) {
                match self.sizes.core {
                    CellKind::Rnn => {
                        relu(gates.row_mut(row));
                        states.row_mut(row).copy_from_slice(gates.row(row));
                    }
                    CellKind::Lstm => {
                        cells.row_mut(row).copy_from_slice(cell.row(e));
                        lstm(gates.row_mut(row), cell.row_mut(e), states.row_mut(row));
                    }
                }
            }

            if self.free {
                self.location.apply(&states.matrix(&rows, 0..hidden), &mut gazes, &active, 0);
            }
            for (&e, &row) in active.iter().zip(&rows) {
                let (last, cues) = (&seen.row(row)[pixels..], &self.cues[2 * (group.first_row + row)..]);
                for ((gaze, last), cue) in gazes.row_mut(e).iter_mut().zip(last).zip(cues) {
                    let own = if self.free { *gaze * self.gaze_scale + last * self.gaze_carry } else { 0.0 };
                    *gaze = (own + cue).clamp(-1.0, 1.0);
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn lstm(gates: &mut [f32], cell: &mut [f32], state: &mut [f32]) {
    let [input, forget, candidate, output] = quarters(gates);
    for gate in [&mut *input, &mut *forget, &mut *output] {
        for value in gate {
            *value = sigmoid(*value);
        }
    }
    for (((cell, candidate), input), forget) in cell.iter_mut().zip(candidate).zip(input).zip(forget) {
        *candidate = tanh(*candidate);
        *cell = *forget * *cell + *input * *candidate;
    }
    for ((state, cell), output) in state.iter_mut().zip(cell).zip(output) {
        *state = *output * tanh(*cell);
    }
}
