//! Recurrent cells.

pub(crate) mod cpu;
#[cfg(feature = "wgpu")]
pub(crate) mod gpu;

use burn::nn::Linear;
use burn::prelude::*;
use serde::{Deserialize, Serialize};

use crate::choice::Target;
use crate::concat::cat;
use crate::linear::{self, linear_joined};
use crate::program::RowTracer;
use crate::tensors::{Change, Tensors};
use crate::transfer::values;
use crate::weights::LinearParams;

/// The kind of recurrent cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CellKind {
    /// An LSTM (Hochreiter and Schmidhuber 1997), with its gates in PyTorch's order: input, forget,
    /// candidate, output.
    Lstm,
    /// A plain RNN with a ReLU.
    Rnn,
}

/// What a cell carries from one step to the next. Both are `[B, hidden]`.
#[derive(Clone, Debug)]
pub struct RnnState {
    /// The output of the step.
    pub hidden: Tensor<2>,
    /// The LSTM's cell state. A plain RNN passes it on unchanged.
    pub cell: Tensor<2>,
}

impl RnnState {
    /// The state before the first step.
    pub fn zeros(batch: usize, hidden: usize, device: &Device) -> Self {
        let zeros = Tensor::zeros([batch, hidden], device);
        Self { hidden: zeros.clone(), cell: zeros }
    }
}

impl Tensors for RnnState {
    fn replace_each(&mut self, change: &mut Change) {
        [&mut self.hidden, &mut self.cell].replace_each(change);
    }
}

impl CellKind {
    /// The number of pre-activations for each hidden unit.
    pub fn gates(self) -> usize {
        match self {
            Self::Lstm => 4,
            Self::Rnn => 1,
        }
    }

    /// One step, with one product for all gates.
    ///
    /// # Shapes
    /// - layer: from `inputs + hidden` to `gates × hidden`
    /// - inputs: each `[B, n]`, side by side
    pub fn step(
        self,
        layer: &Linear,
        inputs: impl IntoIterator<Item = Tensor<2>>,
        state: RnnState,
    ) -> RnnState {
        let inputs = inputs.into_iter().chain([state.hidden]).collect();
        match self {
            Self::Rnn => RnnState { hidden: linear_joined(layer, inputs, true), cell: state.cell },
            Self::Lstm => {
                let tracer = RowTracer::default();
                let [input, forget, candidate, output] = tracer.vectors(linear_joined(layer, inputs, false));
                let cell = forget.sigmoid() * tracer.vector(state.cell) + input.sigmoid() * candidate.tanh();
                let [hidden, cell] = tracer.outputs([&[output.sigmoid() * cell.tanh()], &[cell]]);
                RnnState { hidden, cell }
            }
        }
    }

    /// The hidden state after each step of `B` sequences, whose `T` rows are consecutive. No gradient reaches `state`.
    ///
    /// # Shapes
    /// - inputs: `[B × T, inputs]`
    /// - starts: `[B × T, 1]`, 1 where the state is 0 before the step
    /// - output: `[B × T, hidden]`
    pub fn unroll(
        self,
        layer: &Linear,
        inputs: Tensor<2>,
        starts: Tensor<2>,
        mut state: RnnState,
    ) -> Tensor<2> {
        let [batch, size] = state.hidden.dims();
        let [rows, width] = inputs.dims();
        let steps = rows / batch;
        let device = inputs.device();
        #[cfg(feature = "wgpu")]
        if Target::of(&device) == Target::Gpu {
            let state = [state.hidden.clone(), state.cell.clone()];
            if let Some(hidden) =
                gpu::sequences::unroll(LinearParams::of(layer), inputs.clone(), starts.clone(), state)
            {
                return hidden;
            }
        }
        if self == Self::Lstm && Target::of(&device) == Target::Cpu {
            let LinearParams { weight, bias } = LinearParams::of(layer);
            let gates = linear::cpu::layer(inputs, None, weight.clone().narrow(0, 0, width), bias, false);
            return cpu::sequences::lstm_sequences(
                gates,
                weight.narrow(0, width, size),
                &Vec::from_iter(values(starts).into_iter().map(|start| start > 0.0)),
                [state.hidden, state.cell],
            );
        }
        let kept: Tensor<2> = 1.0 - starts.reshape([batch, steps]);
        let inputs = inputs.reshape([batch, steps * width]);
        let mut outputs = Vec::new();
        for t in 0..steps {
            let kept = kept.clone().narrow(1, t, 1);
            let before = RnnState { hidden: state.hidden * kept.clone(), cell: state.cell * kept };
            state = self.step(layer, [inputs.clone().narrow(1, t * width, width)], before);
            outputs.push(state.hidden.clone());
        }
        cat(outputs, 1).reshape([rows, size])
    }
}
