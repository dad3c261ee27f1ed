//! From a loss to its gradient.

use burn::prelude::*;
use foveate_models::nn::state_dict::Parameters;
use foveate_models::ops::backend::flex;
use foveate_models::ops::{Change, Replay, Tensors};
use foveate_models::optimizers::Gradient;

/// A loss and its gradient. Both stay on the device.
#[derive(Clone)]
pub struct Backward {
    pub(crate) loss: Tensor<1>,
    pub(crate) gradient: Gradient,
}

impl Backward {
    /// Back-propagates `loss` to the parameters of `model`.
    pub(crate) fn of(loss: Tensor<1>, model: &impl Module) -> Self {
        Self { loss: loss.clone().without_autodiff(), gradient: Gradient::of(loss, model) }
    }

    /// The backward pass of `loss(model, batch)`, which a GPU replays. The loss may depend on nothing else that changes.
    ///
    /// The tensors of `batch` may be on the host.
    pub(crate) fn replayed<M: Module, B: Tensors + Clone + Send>(
        replay: &Replay<Self>,
        model: &M,
        batch: B,
        loss: impl Fn(&M, B) -> Tensor<1> + Send,
    ) -> Self {
        forget_old_parameters();
        replay.call((Parameters(model.clone()), batch), move |(Parameters(model), batch)| {
            Self::of(loss(&model, batch), &model)
        })
    }
}

impl Tensors for Backward {
    fn replace_each(&mut self, change: &mut Change) {
        (&mut self.gradient, &mut self.loss).replace_each(change);
    }
}

/// Burn keeps a record of each step's parameters until its next backward pass, and a replay makes none.
fn forget_old_parameters() {
    Tensor::<1>::zeros([1], &flex().autodiff()).require_grad().backward();
}
