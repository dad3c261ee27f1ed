//! Values that hold tensors, as JAX's pytrees do.

use burn::prelude::*;

/// Is given the shape and the flat values of a tensor, and may return flat values that replace them.
pub type Change<'a> = dyn FnMut(Shape, Tensor<1>) -> Option<Tensor<1>> + 'a;

/// A value whose tensors can be replaced one by one.
pub trait Tensors {
    /// Offers each tensor to `change`, always in the same order.
    fn replace_each(&mut self, change: &mut Change);
}

impl<const D: usize> Tensors for Tensor<D> {
    fn replace_each(&mut self, change: &mut Change) {
        let shape = self.dims();
        if let Some(values) = change(shape.into(), self.clone().reshape([shape.iter().product::<usize>()])) {
            *self = values.reshape(shape);
        }
    }
}

impl<T: Tensors> Tensors for &mut T {
    fn replace_each(&mut self, change: &mut Change) {
        T::replace_each(self, change);
    }
}

impl<T: Tensors> Tensors for Option<T> {
    fn replace_each(&mut self, change: &mut Change) {
        self.iter_mut().for_each(|part| part.replace_each(change));
    }
}

impl<T: Tensors> Tensors for Vec<T> {
    fn replace_each(&mut self, change: &mut Change) {
        self.iter_mut().for_each(|part| part.replace_each(change));
    }
}

impl<T: Tensors, const N: usize> Tensors for [T; N] {
    fn replace_each(&mut self, change: &mut Change) {
        self.iter_mut().for_each(|part| part.replace_each(change));
    }
}

impl<A: Tensors, B: Tensors> Tensors for (A, B) {
    fn replace_each(&mut self, change: &mut Change) {
        self.0.replace_each(change);
        self.1.replace_each(change);
    }
}
