//! The gradient of a whole module.

use burn::module::{ModuleVisitor, Param};
use burn::prelude::*;
use burn::tensor::Gradients;

use crate::ops::{Change, Tensors};

/// A module's gradient: a flat tensor for each parameter that the loss reaches, in visiting order.
#[derive(Clone, Debug)]
pub struct Gradient(pub Vec<Option<Tensor<1>>>);

impl Gradient {
    /// Back-propagates `loss` to the parameters of `module`.
    pub fn of(loss: Tensor<1>, module: &impl Module) -> Self {
        struct Collector {
            gradients: Gradients,
            flat: Vec<Option<Tensor<1>>>,
        }
        impl ModuleVisitor for Collector {
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                let gradient = param.val().grad_remove(&mut self.gradients);
                self.flat.push(gradient.map(|gradient| gradient.reshape([-1])));
            }
        }
        let mut collector = Collector { gradients: loss.backward(), flat: Vec::new() };
        module.visit(&mut collector);
        Self(collector.flat)
    }
}

impl Tensors for Gradient {
    fn replace_each(&mut self, change: &mut Change) {
        self.0.replace_each(change);
    }
}

impl std::ops::Mul<f32> for Gradient {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self(self.0.into_iter().map(|part| Some(part? * factor)).collect())
    }
}

impl std::ops::Add for Gradient {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sums = self.0.into_iter().zip(other.0).map(|(a, b)| a.into_iter().chain(b).reduce(|a, b| a + b));
        Self(sums.collect())
    }
}
