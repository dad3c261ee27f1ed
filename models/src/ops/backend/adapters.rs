//! Finds GPUs. Burn panics on a missing adapter, so we ask wgpu first.

use burn::tensor::{Device, DeviceKind};
use wgpu::{Backends, DeviceType, Instance, InstanceDescriptor};

/// The one graphics API that Burn uses on this system.
const API: Backends = if cfg!(target_os = "macos") { Backends::METAL } else { Backends::VULKAN };

/// A GPU, or software that stands in for one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// The driver's name for it.
    pub name: String,
    /// Whether it runs on the CPU, as Mesa's lavapipe does.
    pub software: bool,
    kind: DeviceKind,
}

impl Adapter {
    /// Opens the adapter as a Burn device.
    pub fn open(&self) -> Device {
        Device::wgpu(self.kind.clone())
    }
}

/// The adapters of this machine: discrete GPUs first, and software last.
pub fn adapters() -> Vec<Adapter> {
    let instance = Instance::new(InstanceDescriptor {
        backends: API,
        ..InstanceDescriptor::new_without_display_handle()
    });
    let found = futures_lite::future::block_on(instance.enumerate_adapters(API));
    let of_type = |wanted: DeviceType, kind: fn(usize) -> DeviceKind| {
        let infos = found.iter().map(wgpu::Adapter::get_info).filter(move |info| info.device_type == wanted);
        infos.enumerate().map(move |(n, info)| Adapter {
            name: info.name,
            software: wanted == DeviceType::Cpu,
            kind: kind(n),
        })
    };
    of_type(DeviceType::DiscreteGpu, DeviceKind::DiscreteGpu)
        .chain(of_type(DeviceType::IntegratedGpu, DeviceKind::IntegratedGpu))
        .chain(of_type(DeviceType::VirtualGpu, DeviceKind::VirtualGpu))
        .chain(of_type(DeviceType::Cpu, |_| DeviceKind::Cpu).take(1))
        .collect()
}
