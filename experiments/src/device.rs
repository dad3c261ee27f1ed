//! Choosing a device by name.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use burn::prelude::Device;
use foveate_models::ops::backend;
use serde::Serialize;

use crate::error::bad_input;

/// A value of `--device`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// A real GPU if there is one, else flex.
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
#[non_exhaustive]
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
    /// Opens the device, logs it, and returns it with the choice that `Auto` came to.
    pub(crate) fn open(self) -> Result<(Device, Self)> {
        let device = match self {
            Self::Auto if gpu_count() > 0 => return Self::Wgpu(0).open(),
            Self::Auto => {
                tracing::info!("found no GPU, so using the CPU (flex)");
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

/// The number of real GPUs. They are `wgpu:0` and on.
pub(crate) fn gpu_count() -> usize {
    devices().iter().filter(|device| device.kind == "gpu").count()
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
    found.extend(backend::adapters().into_iter().enumerate().map(|(number, adapter)| DeviceInfo {
        name: DeviceChoice::Wgpu(number).to_string(),
        kind: if adapter.software { "software" } else { "gpu" },
        description: adapter.name,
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
    let adapter = adapters.get(number).ok_or_else(|| match adapters.len() {
        0 => bad_input!(
            "wgpu found no adapter. Install your GPU's Vulkan driver and the Vulkan loader (on Debian: libvulkan1, \
             with nvidia-driver or mesa-vulkan-drivers) and check it with `vulkaninfo`, or use `--device cpu`"
        ),
        count => bad_input!("there is no wgpu:{number}: `foveate devices` lists the {count} that wgpu found"),
    })?;
    tracing::info!("using wgpu:{number} ({})", adapter.name);
    Ok(adapter.open())
}

#[cfg(not(feature = "wgpu"))]
fn open_adapter(_: usize) -> Result<Device> {
    Err(bad_input!(
        "this build has no wgpu: install foveate with its default features, or use `--device cpu`"
    ))
}
