//! Finds and opens GPUs.

use std::sync::{Arc, LazyLock, OnceLock};

use burn::tensor::Device;
use burn::tensor::wgpu::WgpuSetup;
use futures_lite::future::block_on;
use wgpu::{AdapterInfo, Backend, DeviceType, Instance, InstanceDescriptor, InstanceFlags};

/// The one graphics API on which adapters are listed and opened.
const API: Backend = if cfg!(target_os = "macos") { Backend::Metal } else { Backend::Vulkan };
const NVIDIA_VENDOR_ID: u32 = 0x10de;
/// Mesa's driver for NVIDIA's cards, which is slower than NVIDIA's own.
const NVK: &str = "NVK";
/// The launches that may wait for one submission. CubeCL's default of 32 would split most updates.
const MAX_WAITING_LAUNCHES: usize = 128;

/// Starting the drivers is slow, so a process does it once. No launch takes its size from a buffer, so none is validated.
static INSTANCE: LazyLock<Instance> = LazyLock::new(|| {
    Instance::new(InstanceDescriptor {
        backends: API.into(),
        flags: InstanceFlags::empty().with_env(),
        ..InstanceDescriptor::new_without_display_handle()
    })
});

static ADAPTERS: LazyLock<Vec<Adapter>> = LazyLock::new(|| {
    let found = block_on(INSTANCE.enumerate_adapters(API.into()));
    let infos = Vec::from_iter(found.iter().map(wgpu::Adapter::get_info));
    one_for_each_card(&infos).into_iter().map(|index| Adapter::new(found[index].clone())).collect()
});

/// A GPU, or software that stands in for one.
#[derive(Clone, Debug)]
pub struct Adapter {
    /// The driver's name for it.
    pub name: String,
    /// Whether it runs on the CPU, as Mesa's lavapipe does.
    pub software: bool,
    /// Whether it is a part of the CPU's chip, and not Apple's. Such a GPU is seldom faster than the CPU.
    pub integrated: bool,
    /// Its place on the PCI bus, if it is NVIDIA's.
    pub nvidia_bus: Option<String>,
    handle: wgpu::Adapter,
    opened: Arc<OnceLock<Result<(Device, WgpuSetup), OpenError>>>,
}

/// Why an [`Adapter`] cannot be opened.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct OpenError(String);

impl Adapter {
    fn new(handle: wgpu::Adapter) -> Self {
        let info = handle.get_info();
        Self {
            software: info.device_type == DeviceType::Cpu,
            integrated: info.device_type == DeviceType::IntegratedGpu && !info.name.starts_with("Apple"),
            nvidia_bus: (info.vendor == NVIDIA_VENDOR_ID).then_some(info.device_pci_bus_id),
            name: info.name,
            handle,
            opened: Arc::default(),
        }
    }

    /// Opens the adapter as a Burn device.
    ///
    /// # Panics
    /// Where [`try_open`](Self::try_open) fails.
    pub fn open(&self) -> Device {
        self.try_open().expect("the adapter opens")
    }

    /// Opens the adapter as a Burn device, or finds that it is open.
    pub fn try_open(&self) -> Result<Device, OpenError> {
        self.try_open_with_setup().map(|(device, _)| device)
    }

    /// The Burn device, and wgpu's own handles of it.
    pub fn try_open_with_setup(&self) -> Result<(Device, WgpuSetup), OpenError> {
        let open = || {
            let (device, queue) = request_device(&self.handle)?;
            let adapter = self.handle.clone();
            let setup = WgpuSetup { instance: INSTANCE.clone(), adapter, device, queue, backend: API };
            let options = Device::wgpu_options().tasks_max(MAX_WAITING_LAUNCHES).setup(setup.clone());
            Ok((options.init().map_err(|error| OpenError(error.to_string()))?, setup))
        };
        self.opened.get_or_init(open).clone()
    }
}

/// CubeCL would ask for all of the adapter's features, and some of NVIDIA's set-ups then refuse ray tracing.
fn request_device(adapter: &wgpu::Adapter) -> Result<(wgpu::Device, wgpu::Queue), OpenError> {
    use wgpu::Features;

    // Only CubeCL knows the extensions that its SPIR-V needs.
    #[cfg(all(feature = "spirv", not(target_os = "macos")))]
    if let Some(device) = block_on(cubecl::wgpu::vulkan::try_request_vulkan_device(adapter)).transpose() {
        return device.map_err(|error| OpenError(error.to_string()));
    }
    // CubeCL uses these wherever the adapter has them.
    let wanted = Features::SUBGROUP
        | Features::TIMESTAMP_QUERY
        | Features::SHADER_F16
        | Features::SHADER_F64
        | Features::SHADER_INT64
        | Features::SHADER_FLOAT32_ATOMIC;
    let descriptor = wgpu::DeviceDescriptor {
        required_features: adapter.features() & wanted,
        required_limits: adapter.limits(),
        // CubeCL allocates large pages itself.
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    block_on(adapter.request_device(&descriptor)).map_err(|error| OpenError(error.to_string()))
}

/// The adapters of this machine: discrete GPUs first, and software last.
pub fn adapters() -> &'static [Adapter] {
    &ADAPTERS
}

/// The indices of the adapters to list, in their order. A card with two drivers is listed once, and so is software.
fn one_for_each_card(infos: &[AdapterInfo]) -> Vec<usize> {
    use DeviceType::{Cpu, DiscreteGpu, IntegratedGpu, VirtualGpu};

    let is_same_card = |a: &AdapterInfo, b: &AdapterInfo| match a.device_pci_bus_id.as_str() {
        "" => a.device_type == Cpu && b.device_type == Cpu,
        address => address == b.device_pci_bus_id,
    };
    let rank = |index: usize| (infos[index].driver == NVK, index);
    let has_better_driver = |index: usize| {
        (0..infos.len()).any(|other| is_same_card(&infos[index], &infos[other]) && rank(other) < rank(index))
    };
    let of_type = |wanted| (0..infos.len()).filter(move |&index| infos[index].device_type == wanted);
    let by_type = [DiscreteGpu, IntegratedGpu, VirtualGpu, Cpu].into_iter().flat_map(of_type);
    by_type.filter(|&index| !has_better_driver(index)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_with_two_drivers_is_listed_once_under_its_makers() {
        let info = |device_type, driver: &str, address: &str| AdapterInfo {
            driver: driver.to_owned(),
            device_pci_bus_id: address.to_owned(),
            ..AdapterInfo::new(device_type, API)
        };
        let infos = [
            info(DeviceType::Cpu, "llvmpipe", ""),
            info(DeviceType::DiscreteGpu, "NVK", "0000:01:00.0"),
            info(DeviceType::IntegratedGpu, "Intel", "0000:00:02.0"),
            info(DeviceType::DiscreteGpu, "NVIDIA", "0000:01:00.0"),
            info(DeviceType::DiscreteGpu, "NVIDIA", "0000:81:00.0"),
            info(DeviceType::DiscreteGpu, "NVIDIA", "0000:81:00.0"),
            info(DeviceType::Cpu, "SwiftShader", ""),
            // Without addresses, nothing says that two cards are one.
            info(DeviceType::VirtualGpu, "venus", ""),
            info(DeviceType::VirtualGpu, "venus", ""),
        ];
        assert_eq!(one_for_each_card(&infos), [3, 4, 2, 7, 8, 0]);
    }
}
