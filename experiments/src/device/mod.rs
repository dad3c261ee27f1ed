//! Choosing a device by name.

#[cfg(feature = "wgpu")]
mod preference;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, anyhow};
use burn::prelude::{Device, Tensor};
use foveate_models::ops::{backend, values};
use serde::Serialize;

use crate::error::bad_input;
pub use crate::work::Work;

/// A value of `--device`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    /// A discrete GPU or Apple's if there is one, else flex. [`for_work`](Self::for_work) weighs the job too.
    Auto,
    /// The wgpu adapter of this number, counted from 0 with the real GPUs first.
    Wgpu(usize),
    /// Burn's flex backend, the faster one on the CPU.
    Flex,
    /// Burn's ndarray backend.
    NdArray,
}

/// A device of this machine.
#[derive(Clone, Debug, Serialize)]
pub struct DeviceInfo {
    /// What to pass to `--device`.
    pub name: String,
    /// `gpu`, `software` or `cpu`.
    pub kind: &'static str,
    /// The adapter or backend, in words.
    pub description: String,
}

impl FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" | "flex" => Ok(Self::Flex),
            "ndarray" => Ok(Self::NdArray),
            "wgpu" => Ok(Self::Wgpu(0)),
            other => (other.strip_prefix("wgpu:").and_then(|number| number.parse().ok()).map(Self::Wgpu))
                .ok_or_else(|| "expected auto, wgpu, wgpu:N, cpu, ndarray or flex".to_owned()),
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Wgpu(number) => write!(formatter, "wgpu:{number}"),
            other => formatter.write_str(&format!("{other:?}").to_lowercase()),
        }
    }
}

impl DeviceChoice {
    /// `Auto` becomes the CPU unless a GPU would end the job sooner, with its start. Other choices stay.
    pub fn for_work(self, estimate: impl FnOnce() -> Work) -> Self {
        if self != Self::Auto {
            return self;
        }
        let work = estimate();
        let cpu = work.seconds_on_cpu(std::thread::available_parallelism().map_or(1, usize::from));
        let gpu = work.seconds_on_gpu();
        if gpu < cpu { self } else { Self::Flex }
    }

    /// Opens the device, logs it, and returns it with the choice that `Auto` came to.
    pub(crate) fn open(self) -> Result<(Device, Self)> {
        let device = match self {
            Self::Auto => {
                for number in preferred_gpus() {
                    match open_adapter(number).and_then(try_product) {
                        Ok(device) => return Ok((device, Self::Wgpu(number))),
                        Err(error) => tracing::warn!("passing over wgpu:{number}: {error:#}"),
                    }
                }
                tracing::info!("found no GPU to take, so using the CPU (flex)");
                missing_driver().inspect(|cure| tracing::warn!("{cure}"));
                return Ok((backend::flex(), Self::Flex));
            }
            Self::Wgpu(number) => return Ok((open_adapter(number)?, self)),
            Self::Flex => backend::flex(),
            Self::NdArray => backend::ndarray(),
        };
        tracing::info!("using the CPU ({self})");
        Ok((device, self))
    }
}

/// Runs `work` on a GPU. Burn panics when that is lost or runs out of memory, and this returns an error.
pub fn catch_failure<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        // A backtrace may follow.
        let cause: Vec<&str> = text
            .unwrap_or_default()
            .lines()
            .map(str::trim)
            .take_while(|line| !line.starts_with("Backtrace"))
            .collect();
        anyhow!(
            "the GPU failed, as it does when it is lost or out of memory ({:.160})",
            cause.join(" ").trim()
        )
    })
}

/// The plain kernels use Burn's matrix product, which wants more shared memory than some adapters have.
fn try_product(device: Device) -> Result<Device> {
    let matrix = || Tensor::<2>::ones([256, 256], &device);
    catch_failure(|| values(matrix().matmul(matrix())))?;
    Ok(device)
}

/// The numbers of the GPUs that `auto` and sweeps take.
#[cfg(feature = "wgpu")]
pub(crate) fn preferred_gpus() -> Vec<usize> {
    preference::choose(backend::adapters(), std::env::var("CUDA_VISIBLE_DEVICES").ok().as_deref())
}

#[cfg(not(feature = "wgpu"))]
pub(crate) fn preferred_gpus() -> Vec<usize> {
    Vec::new()
}

/// What to do, if this machine has an NVIDIA card and wgpu finds none.
pub fn missing_driver() -> Option<&'static str> {
    const CURE: &str = "there is an NVIDIA card, but no Vulkan driver for it. In a container, pass \
                        `-e NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics`, and install libvulkan1 and libegl1";
    #[cfg(feature = "wgpu")]
    let is_missing = || backend::adapters().iter().all(|adapter| adapter.nvidia_bus.is_none());
    #[cfg(not(feature = "wgpu"))]
    let is_missing = || false;
    (Path::new("/dev/nvidiactl").exists() && is_missing()).then_some(CURE)
}

/// Every device that `--device` can name here.
pub fn devices() -> Vec<DeviceInfo> {
    let cpu = |name: &str, description: &str| DeviceInfo {
        name: name.into(),
        kind: "cpu",
        description: description.into(),
    };
    let mut found = Vec::new();
    #[cfg(feature = "wgpu")]
    found.extend(backend::adapters().iter().enumerate().map(|(number, adapter)| DeviceInfo {
        name: DeviceChoice::Wgpu(number).to_string(),
        kind: if adapter.software { "software" } else { "gpu" },
        description: adapter.name.clone(),
    }));
    found.extend([
        cpu("flex", "Burn's flex backend, which `cpu` takes"),
        cpu("ndarray", "Burn's ndarray backend"),
    ]);
    found
}

#[cfg(feature = "wgpu")]
fn open_adapter(number: usize) -> Result<Device> {
    let adapters = backend::adapters();
    missing_driver().inspect(|cure| tracing::warn!("{cure}"));
    let adapter = adapters.get(number).ok_or_else(|| match adapters.len() {
        0 => bad_input!(
            "wgpu found no adapter. Install your GPU's Vulkan driver and the Vulkan loader (on Debian: libvulkan1, \
             with nvidia-driver or mesa-vulkan-drivers) and check it with `vulkaninfo`, or use `--device cpu`"
        ),
        count => bad_input!("there is no wgpu:{number}: `foveate devices` lists the {count} that wgpu found"),
    })?;
    tracing::info!("using wgpu:{number} ({})", adapter.name);
    adapter.try_open().map_err(|error| anyhow!("cannot open wgpu:{number} ({}): {error}", adapter.name))
}

#[cfg(not(feature = "wgpu"))]
fn open_adapter(_: usize) -> Result<Device> {
    Err(bad_input!(
        "this build has no wgpu: install foveate with its default features, or use `--device cpu`"
    ))
}
