//! What an optimizer's step takes, on any device.

use burn::prelude::*;

use crate::program::Value;

/// State below this size is stored as 0. Decaying moments would otherwise end as denormals, which CPUs multiply slowly.
pub(crate) const NEGLIGIBLE: f32 = 1e-30;

/// Gives the Euclidean norm of a value over all the numbers of its parameter.
pub type Norm<'n, 'a> = &'n dyn Fn(Value<'a>) -> Value<'a>;

/// Changes one number of a parameter and of its state, given the gradient.
pub type Update<'u> = dyn for<'a> Fn(&mut [Value<'a>], Value<'a>, Norm<'_, 'a>) + 'u;

/// What an [`Update`] reads.
pub struct Parameter {
    /// The flat parameter, and then its state.
    pub values: Vec<Tensor<1>>,
    /// The flat gradient.
    pub gradient: Tensor<1>,
}
