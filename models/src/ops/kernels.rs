//! The choice between our kernels and Burn's.

use burn::prelude::*;
use burn::tensor::{DType, GradientCheckpointingStrategy};
use serde::{Deserialize, Serialize};

use super::backend::is_cpu;

/// Which code computes a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kernels {
    /// Our own kernels, wherever they cover the sizes and the device.
    Fused,
    /// Burn's tensor operations.
    Plain,
}

/// What that comes to on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Plain,
    Cpu,
    #[cfg(feature = "wgpu")]
    Gpu,
}

impl Kernels {
    pub(crate) fn target(self, device: &Device) -> Target {
        match self {
            Self::Fused if is_cpu(device) => Target::Cpu,
            #[cfg(feature = "wgpu")]
            Self::Fused if super::backend::is_gpu(device) => Target::Gpu,
            _ => Target::Plain,
        }
    }
}

/// Whether our kernels can read `tensor`, and enter its graph.
pub(crate) fn takes_kernels<const D: usize>(tensor: &Tensor<D>) -> bool {
    Kernels::Fused.target(&tensor.device()) != Target::Plain
        && tensor.dtype() == DType::F32
        && !tensor.dims().contains(&0)
        && tensor.gradient_checkpointing_strategy() != Some(GradientCheckpointingStrategy::Balanced)
}
