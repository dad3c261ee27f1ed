//! Finds and opens GPUs. Burn would panic on a missing adapter, so we ask wgpu first.

use burn::tensor::wgpu::{WgpuBackend, WgpuInitError};
use burn::tensor::{Device, DeviceKind};
use cubecl::wgpu::{WgpuDevice, WgpuDeviceKind};
use wgpu::{Backends, DeviceType, Instance, InstanceDescriptor};

/// The one graphics API on which adapters are listed and opened, in the terms of wgpu and of Burn.
const API: (Backends, WgpuBackend) = match cfg!(target_os = "macos") {
    true => (Backends::METAL, WgpuBackend::Metal),
    false => (Backends::VULKAN, WgpuBackend::Vulkan),
};
const NVIDIA_VENDOR_ID: u32 = 0x10de;

/// A GPU, or software that stands in for one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Adapter {
    /// The driver's name for it.
    pub name: String,
    /// Whether it runs on the CPU, as Mesa's lavapipe does.
    pub software: bool,
    /// Whether it is a part of the CPU's chip, and not Apple's. Such a GPU is seldom faster than the CPU.
    pub integrated: bool,
    /// Its place on the PCI bus, if it is NVIDIA's.
    pub nvidia_bus: Option<String>,
    kind: DeviceKind,
}

impl Adapter {
    /// Opens the adapter as a Burn device.
    ///
    /// # Panics
    /// Where [`try_open`](Self::try_open) fails.
    pub fn open(&self) -> Device {
        self.try_open().expect("the adapter opens")
    }

    /// Opens the adapter as a Burn device, or finds that it is open.
    pub fn try_open(&self) -> Result<Device, WgpuInitError> {
        match Device::wgpu_options().device_kind(self.kind.clone()).graphics_api(API.1).init() {
            Err(WgpuInitError::Registration { .. }) => {
                Ok(Device::new(WgpuDevice::new(self.selector()).on(API.1)))
            }
            opened => opened,
        }
    }

    /// Its kind in CubeCL's terms.
    fn selector(&self) -> WgpuDeviceKind {
        match self.kind {
            DeviceKind::DiscreteGpu(n) => WgpuDeviceKind::DiscreteGpu(n),
            DeviceKind::IntegratedGpu(n) => WgpuDeviceKind::IntegratedGpu(n),
            DeviceKind::VirtualGpu(n) => WgpuDeviceKind::VirtualGpu(n),
            _ => WgpuDeviceKind::Cpu,
        }
    }
}

/// The adapters of this machine: discrete GPUs first, and software last.
pub fn adapters() -> Vec<Adapter> {
    let instance = Instance::new(InstanceDescriptor {
        backends: API.0,
        ..InstanceDescriptor::new_without_display_handle()
    });
    let found = futures_lite::future::block_on(instance.enumerate_adapters(API.0));
    let of_type = |wanted: DeviceType, kind: fn(usize) -> DeviceKind| {
        let infos = found.iter().map(wgpu::Adapter::get_info).filter(move |info| info.device_type == wanted);
        infos.enumerate().map(move |(n, info)| Adapter {
            software: wanted == DeviceType::Cpu,
            integrated: wanted == DeviceType::IntegratedGpu && !info.name.starts_with("Apple"),
            nvidia_bus: (info.vendor == NVIDIA_VENDOR_ID).then_some(info.device_pci_bus_id),
            name: info.name,
            kind: kind(n),
        })
    };
    of_type(DeviceType::DiscreteGpu, DeviceKind::DiscreteGpu)
        .chain(of_type(DeviceType::IntegratedGpu, DeviceKind::IntegratedGpu))
        .chain(of_type(DeviceType::VirtualGpu, DeviceKind::VirtualGpu))
        .chain(of_type(DeviceType::Cpu, |_| DeviceKind::Cpu).take(1))
        .collect()
}
