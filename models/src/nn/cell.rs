//! Recurrent cells.

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::{relu, sigmoid};
use serde::{Deserialize, Serialize};

use super::activation::tanh;
use crate::ops::weights::LinearParams;
use crate::ops::{Change, Kernels, RowTracer, Target, Tensors, cpu, values};

/// The kind of recurrent cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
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

    /// One step in Burn's operations, with one product for all gates.
    ///
    /// # Shapes
    /// - layer: from `inputs + hidden` to `gates × hidden`
    /// - input: `[B, inputs]`
    pub fn step(self, layer: &Linear, input: Tensor<2>, state: RnnState) -> RnnState {
        let [_, size] = state.hidden.dims();
        let gates = layer.forward(Tensor::cat(vec![input, state.hidden], 1));
        match self {
            Self::Rnn => RnnState { hidden: relu(gates), cell: state.cell },
            Self::Lstm => {
                let [input, forget, candidate, output] =
                    [0, 1, 2, 3].map(|gate| gates.clone().narrow(1, gate * size, size));
                let cell = sigmoid(forget) * state.cell + sigmoid(input) * tanh(candidate);
                let hidden = sigmoid(output) * tanh(cell.clone());
                RnnState { hidden, cell }
            }
        }
    }

    /// [`step`](Self::step) on the chosen kernels. The `inputs` lie side by side.
    pub(crate) fn forward(
        self,
        kernels: Kernels,
        layer: &Linear,
        inputs: impl IntoIterator<Item = Tensor<2>>,
        state: RnnState,
    ) -> RnnState {
        let mut inputs = Vec::from_iter(inputs);
        if kernels == Kernels::Plain {
            return self.step(layer, kernels.cat(inputs, 1), state);
        }
        inputs.push(state.hidden);
        let gates = kernels.linear_joined(layer, inputs, self == Self::Rnn);
        if self == Self::Rnn {
            return RnnState { hidden: gates, cell: state.cell };
        }
        let tracer = RowTracer::default();
        let [input, forget, candidate, output] = tracer.vectors(gates);
        let cell = forget.sigmoid() * tracer.vector(state.cell) + input.sigmoid() * candidate.tanh();
        let [hidden, cell] = tracer.outputs([&[output.sigmoid() * cell.tanh()], &[cell]]);
        RnnState { hidden, cell }
    }

    /// The hidden state after each step of `B` sequences, whose `T` rows are consecutive. No gradient reaches `state`.
    ///
    /// # Shapes
    /// - inputs: `[B × T, inputs]`
    /// - starts: `[B × T, 1]`, 1 where the state is 0 before the step
    /// - output: `[B × T, hidden]`
    pub(crate) fn unroll(
        self,
        kernels: Kernels,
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
        if kernels.target(&device) == Target::Gpu {
            let state = [state.hidden.clone(), state.cell.clone()];
            if let Some(hidden) = crate::ops::gpu::sequences::unroll(
                LinearParams::of(layer),
                inputs.clone(),
                starts.clone(),
                state,
            ) {
                return hidden;
            }
        }
        if self == Self::Lstm && kernels.target(&device) == Target::Cpu {
            let LinearParams { weight, bias } = LinearParams::of(layer);
            let gates = cpu::layer(inputs, None, weight.clone().narrow(0, 0, width), bias, false);
            return cpu::lstm_sequences(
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
            state = self.forward(kernels, layer, [inputs.clone().narrow(1, t * width, width)], before);
            outputs.push(state.hidden.clone());
        }
        kernels.cat(outputs, 1).reshape([rows, size])
    }
}
