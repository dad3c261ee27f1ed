//! Takes convolutions out of timm's weights, and folds their batch norms into them.

use burn::prelude::*;

use crate::nn::state_dict::{LoadError, StateDict};
use crate::ops::frozen::{Conv, Layer};
use crate::ops::{Activation, ConvShape};

const BATCH_NORM_EPSILON: f32 = 1e-5;

pub(super) struct Loader {
    /// The weights that are not yet taken.
    weights: StateDict,
    is_frozen: bool,
    device: Device,
    /// The channels of the map that the next convolution reads.
    pub(super) channels: usize,
}

impl Loader {
    pub(super) fn new(weights: StateDict, is_frozen: bool, device: Device) -> Self {
        Self { weights, is_frozen, device, channels: 3 }
    }

    /// Whether the module `name` has a tensor that is not yet taken.
    pub(super) fn has(&self, name: &str) -> bool {
        let prefix = format!("{name}.");
        self.weights.keys().any(|key| key.starts_with(&prefix))
    }

    /// The convolution `name`, with the batch norm `norm` if the weights have that.
    pub(super) fn conv(
        &mut self,
        name: &str,
        norm: &str,
        stride: usize,
        activation: Activation,
    ) -> Result<Layer, LoadError> {
        let (mut weight, dims) = self.take(&format!("{name}.weight"))?;
        let inputs = self.channels;
        let shape = match dims[..] {
            [outputs, per_group, kernel, columns] if outputs > 0 && kernel == columns && kernel % 2 == 1 => {
                let is_depthwise = per_group == 1 && outputs == inputs;
                (is_depthwise || per_group == inputs).then_some(ConvShape {
                    inputs,
                    outputs,
                    kernel,
                    stride,
                    is_depthwise,
                })
            }
            _ => None,
        };
        let shape = shape.ok_or_else(|| {
            LoadError(format!("`{name}.weight` is {dims:?}, which cannot read {inputs} channels"))
        })?;
        self.channels = shape.outputs;

        let bias = match self.has(norm) {
            true => self.fold_batch_norm(norm, &mut weight)?,
            false => self.per_channel(&format!("{name}.bias"))?,
        };
        Ok(Layer::Conv(Conv::new(shape, activation, [weight, bias], self.is_frozen, &self.device)))
    }

    /// Refuses weights with layers that were passed over, as those of another architecture would be.
    pub(super) fn finish(self) -> Result<(), LoadError> {
        let is_unused = |name: &str| {
            name.starts_with("classifier.")
                || name.starts_with("fc.")
                || name.ends_with(".num_batches_tracked")
        };
        match self.weights.keys().find(|name| !is_unused(name)) {
            Some(name) => Err(LoadError(format!("this architecture has no tensor `{name}`"))),
            None => Ok(()),
        }
    }

    /// `γ (Wx − μ) / √(σ² + ε) + β` is a convolution too. Scales `weight`, and returns the bias.
    fn fold_batch_norm(&mut self, norm: &str, weight: &mut [f32]) -> Result<Vec<f32>, LoadError> {
        let mut statistic = |name| self.per_channel(&format!("{norm}.{name}"));
        let gamma = statistic("weight")?;
        let mut bias = statistic("bias")?;
        let mean = statistic("running_mean")?;
        let variance = statistic("running_var")?;
        for (channel, filter) in weight.chunks_mut(weight.len() / self.channels).enumerate() {
            let scale = gamma[channel] / (variance[channel] + BATCH_NORM_EPSILON).sqrt();
            filter.iter_mut().for_each(|value| *value *= scale);
            bias[channel] -= mean[channel] * scale;
        }
        Ok(bias)
    }

    fn per_channel(&mut self, name: &str) -> Result<Vec<f32>, LoadError> {
        let (values, dims) = self.take(name)?;
        if dims != [self.channels] {
            return Err(LoadError(format!("`{name}` is {dims:?}, for {} channels", self.channels)));
        }
        Ok(values)
    }

    fn take(&mut self, name: &str) -> Result<(Vec<f32>, Vec<usize>), LoadError> {
        let data =
            self.weights.remove(name).ok_or_else(|| LoadError(format!("it lacks the tensor `{name}`")))?;
        let dims = data.shape().to_vec();
        Ok((data.try_into_vec().map_err(|error| LoadError(format!("`{name}`: {error}")))?, dims))
    }
}
