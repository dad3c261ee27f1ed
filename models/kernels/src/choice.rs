//! The choice between our kernels and Burn's.

use std::cell::Cell;

use burn::prelude::*;
use burn::tensor::{DType, GradientCheckpointingStrategy};
use serde::{Deserialize, Serialize};

use super::backend::is_cpu;

thread_local! {
    static CHOSEN: Cell<Kernels> = const { Cell::new(Kernels::Fused) };
}

/// Which code computes the operations of this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kernels {
    /// Our own kernels, wherever they cover the sizes and the device. This is the default.
    Fused,
    /// Our own kernels, with a frozen encoder's 1×1 convolutions in bfloat16 on a CPU that has AVX-512 BF16.
    Bfloat16,
    /// Burn's tensor operations.
    Plain,
}

impl Kernels {
    /// Runs `work` under this choice. Like PyTorch's `no_grad`, it holds for the calling thread alone.
    pub fn scope<T>(self, work: impl FnOnce() -> T) -> T {
        struct Restore(Kernels);
        impl Drop for Restore {
            fn drop(&mut self) {
                CHOSEN.set(self.0);
            }
        }
        let _outer = Restore(CHOSEN.replace(self));
        work()
    }

    /// The choice of the calling thread, to be passed on to another.
    pub fn current() -> Self {
        CHOSEN.get()
    }
}

/// The code that the current choice comes to on a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Plain,
    Cpu,
    #[cfg(feature = "wgpu")]
    Gpu,
}

impl Target {
    pub(crate) fn of(device: &Device) -> Self {
        match Kernels::current() {
            Kernels::Fused | Kernels::Bfloat16 if is_cpu(device) => Self::Cpu,
            #[cfg(feature = "wgpu")]
            Kernels::Fused | Kernels::Bfloat16 if super::backend::is_gpu(device) => Self::Gpu,
            _ => Self::Plain,
        }
    }
}

/// Whether our kernels can read `tensor`, and enter its graph.
pub(crate) fn takes_kernels<const D: usize>(tensor: &Tensor<D>) -> bool {
    Target::of(&tensor.device()) != Target::Plain
        && tensor.dtype() == DType::F32
        && !tensor.dims().contains(&0)
        && tensor.gradient_checkpointing_strategy() != Some(GradientCheckpointingStrategy::Balanced)
}
