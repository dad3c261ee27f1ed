//! Enters operations with hand-written gradients into Burn's graph.

// Burn deprecates ndarray for flex. We ship and test both.
#![allow(deprecated)]

use std::fmt;
use std::sync::{Arc, Mutex};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::{
    Autodiff, Backend, BackendTensor, DispatchKindConversion, DispatchTensor, DispatchTensorKind, Flex,
    NdArray,
};
use burn::prelude::*;

/// The most inputs that [`attach_all`] gives gradients.
pub(crate) const MAX_INPUTS: usize = 8;

/// A place for each input or output of an operation, with a tensor of any rank in some.
pub(crate) type Slots = Vec<Option<DispatchTensor>>;

/// A tensor of any rank, as the input of a hand-written operation or as its gradient.
pub(crate) fn erase<const D: usize>(tensor: Tensor<D>) -> DispatchTensor {
    tensor.into_dispatch()
}

/// It as an input, if it needs a gradient.
pub(crate) fn tracked<const D: usize>(tensor: &Tensor<D>) -> Option<DispatchTensor> {
    (tensor.is_autodiff() && tensor.is_tracked()).then(|| erase(tensor.clone()))
}

/// Enters `output`, computed without autodiff from the autodiff `inputs`.
pub(crate) fn attach<const N: usize>(
    inputs: [DispatchTensor; N],
    output: Tensor<2>,
    pullback: impl FnOnce(Tensor<2>) -> [Option<DispatchTensor>; N] + Send + 'static,
) -> Tensor<2> {
    let pullback = move |upstream, _| pullback(Tensor::from_dispatch(upstream)).into();
    Tensor::from_dispatch(node(inputs, erase(output), Pullback::new(Vec::new(), pullback)))
}

/// Enters the `outputs` that are there, which depend on the `inputs` that are there.
///
/// `pullback` gets the outputs' gradients, and those that the inputs have so far. It returns the inputs' new totals,
/// so that the additions happen inside its kernels.
pub(crate) fn attach_all(
    inputs: Slots,
    outputs: Slots,
    pullback: impl FnOnce(Slots, Slots) -> Slots + Send + 'static,
) -> Slots {
    let parents = Vec::from_iter(inputs.iter().flatten().cloned());
    let Some(first) = outputs.iter().flatten().next().filter(|_| !parents.is_empty()).cloned() else {
        return vec![None; outputs.len()];
    };
    assert!(parents.len() <= MAX_INPUTS, "an operation has at most {MAX_INPUTS} tracked inputs");
    let is_tracked = Vec::from_iter(inputs.iter().map(Option::is_some));
    let of_parents = move |upstream: Slots, addends: Slots| -> Slots {
        let mut addends = addends.into_iter();
        let addends = is_tracked.iter().map(|&is_tracked| is_tracked.then(|| addends.next()?).flatten());
        let gradients = pullback(upstream, addends.collect()).into_iter().zip(&is_tracked);
        gradients.filter(|&(_, &is_tracked)| is_tracked).map(|(gradient, _)| gradient).collect()
    };
    // Burn wants the number of parents as a constant. The repeated ones get nothing.
    let padded: [_; MAX_INPUTS] = std::array::from_fn(|index| parents[index.min(parents.len() - 1)].clone());
    if outputs.len() == 1 {
        let pullback = move |upstream, addends| of_parents(vec![Some(upstream)], addends);
        return vec![Some(node(padded, first, Pullback::new(parents, pullback)))];
    }

    // A node has one output. So each gets a node that only keeps its gradient for their common parent.
    let kept: Arc<Mutex<Slots>> = Arc::new(Mutex::new(vec![None; outputs.len()]));
    let all_kept = kept.clone();
    let pullback =
        move |_, addends| of_parents(std::mem::take(&mut all_kept.lock().expect("no panic")), addends);
    let common = node(padded, first, Pullback::new(parents, pullback));
    let attach_output = |(index, output): (usize, Option<DispatchTensor>)| {
        let kept = kept.clone();
        let keep = move |upstream: DispatchTensor, _| {
            let mut kept = kept.lock().expect("no panic");
            // The parent must be given some gradient, and a second would be added to it.
            let token = kept.iter().all(Option::is_none).then(|| upstream.clone());
            kept[index] = Some(upstream);
            vec![token]
        };
        Some(node([common.clone()], output?, Pullback::new(Vec::new(), keep)))
    };
    outputs.into_iter().enumerate().map(attach_output).collect()
}

/// From the gradient of a node to those of its parents.
struct Pullback {
    /// The parents whose gradients so far it takes over.
    accumulates: Vec<DispatchTensor>,
    function: Box<dyn FnOnce(DispatchTensor, Slots) -> Slots + Send>,
}

impl Pullback {
    fn new(
        accumulates: Vec<DispatchTensor>,
        function: impl FnOnce(DispatchTensor, Slots) -> Slots + Send + 'static,
    ) -> Self {
        Self { accumulates, function: Box::new(function) }
    }
}

impl fmt::Debug for Pullback {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Pullback")
    }
}

impl<B: Backend, const N: usize> Backward<B, N> for Pullback
where
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
{
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let erase = |gradient| DispatchTensor::from_backend(BackendTensor::<B>::Float(gradient));
        let upstream = erase(gradients.consume::<B>(&ops.node));
        let so_far = |parent| gradients.remove::<B>(&primitive::<Autodiff<B>>(parent)).map(erase);
        let addends = self.accumulates.into_iter().map(so_far).collect();
        for (parent, gradient) in ops.parents.into_iter().zip((self.function)(upstream, addends)) {
            if let (Some(parent), Some(gradient)) = (parent, gradient) {
                gradients.register::<B>(parent.id, primitive::<B>(gradient));
            }
        }
    }
}

fn primitive<B: Backend>(tensor: DispatchTensor) -> B::FloatTensorPrimitive
where
    DispatchTensor: DispatchKindConversion<B>,
{
    DispatchTensor::try_into_backend(tensor).expect("an operation's tensors share one backend").float()
}

fn node<const N: usize>(
    inputs: [DispatchTensor; N],
    output: DispatchTensor,
    pullback: Pullback,
) -> DispatchTensor {
    match output.kind {
        DispatchTensorKind::Flex(_) => node_on::<Flex, N>(inputs, output, pullback),
        DispatchTensorKind::NdArray(_) => node_on::<NdArray, N>(inputs, output, pullback),
        #[cfg(feature = "wgpu")]
        DispatchTensorKind::Cube(_) => node_on::<burn::backend::Cube, N>(inputs, output, pullback),
        _ => unreachable!("kernels run only on the backends above"),
    }
}

fn node_on<B: Backend, const N: usize>(
    inputs: [DispatchTensor; N],
    output: DispatchTensor,
    pullback: Pullback,
) -> DispatchTensor
where
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
{
    let nodes = inputs.map(|input| primitive::<Autodiff<B>>(input).node());
    let output = primitive::<B>(output);
    let attached =
        match Backward::<B, N>::prepare::<NoCheckpointing>(pullback, nodes).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish((), output),
            OpsKind::UnTracked(step) => step.finish(output),
        };
    DispatchTensor::from_backend(BackendTensor::<Autodiff<B>>::Float(attached))
}
