//! The recurrent core.

use burn::nn::Linear;
use burn::prelude::*;
use burn::tensor::activation::{relu, sigmoid};
use serde::{Deserialize, Serialize};

/// The kind of recurrent core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CellKind {
    /// An LSTM. Its gates are stored in PyTorch's order: input, forget, candidate, output.
    Lstm,
    /// A plain RNN with a ReLU.
    Rnn,
}

/// What a core carries from one step to the next. Both are `[batch, hidden]`.
#[derive(Clone, Debug)]
pub struct RnnState {
    /// The output of the step.
    pub hidden: Tensor<2>,
    /// The LSTM's cell. A plain RNN passes it on unchanged.
    pub cell: Tensor<2>,
}

impl RnnState {
    /// The memory before the first step.
    pub fn blank(batch: usize, hidden: usize, device: &Device) -> Self {
        let zeros = Tensor::zeros([batch, hidden], device);
        Self { hidden: zeros.clone(), cell: zeros }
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
    /// - input: `[batch, inputs]`
    pub fn step(self, layer: &Linear, input: Tensor<2>, memory: RnnState) -> RnnState {
        let [_, size] = memory.hidden.dims();
        let gates = layer.forward(Tensor::cat(vec![input, memory.hidden], 1));
        match self {
            Self::Rnn => RnnState { hidden: relu(gates), cell: memory.cell },
            Self::Lstm => {
                let [input, forget, candidate, output] =
                    [0, 1, 2, 3].map(|k| gates.clone().narrow(1, k * size, size));
                let cell = sigmoid(forget) * memory.cell + sigmoid(input) * candidate.tanh();
                RnnState { hidden: sigmoid(output) * cell.clone().tanh(), cell }
            }
        }
    }
}
