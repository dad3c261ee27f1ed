//! Which GPUs `auto` and sweeps take.

use foveate_models::ops::backend::Adapter;

/// The numbers of the discrete GPUs and Apple's, as far as `cuda_visible_devices` leaves them.
pub(super) fn choose(adapters: &[Adapter], cuda_visible_devices: Option<&str>) -> Vec<usize> {
    let mut gpus = Vec::new();
    for (number, adapter) in adapters.iter().enumerate().filter(|(_, adapter)| !adapter.software) {
        if !adapter.integrated {
            gpus.push(Gpu { number, nvidia_bus: adapter.nvidia_bus.clone() });
        } else if gpus.is_empty() {
            tracing::info!(
                "passing over the integrated {}, which `--device wgpu:{number}` takes",
                adapter.name
            );
        }
    }
    let all = gpus.iter().map(|gpu| gpu.number).collect();
    let Some(variable) = cuda_visible_devices.filter(|_| !gpus.is_empty()) else { return all };
    visible(&gpus, variable).unwrap_or_else(|| {
        tracing::warn!(
            "wgpu knows no UUIDs, so CUDA_VISIBLE_DEVICES is ignored: `--device wgpu:N` names a GPU"
        );
        all
    })
}

struct Gpu {
    /// Its N in `wgpu:N`.
    number: usize,
    nvidia_bus: Option<String>,
}

/// The numbers of those `gpus` that `CUDA_VISIBLE_DEVICES` leaves, in its order. It hides only NVIDIA's.
///
/// CUDA counts equal GPUs in the order of the bus. `None` if `variable` names them by UUID.
fn visible(gpus: &[Gpu], variable: &str) -> Option<Vec<usize>> {
    let (mut nvidia, others): (Vec<&Gpu>, Vec<&Gpu>) = gpus.iter().partition(|gpu| gpu.nvidia_bus.is_some());
    nvidia.sort_by_key(|gpu| &gpu.nvidia_bus);
    if variable.contains("GPU-") || variable.contains("MIG-") {
        return None;
    }
    // As in CUDA, the list ends at its first invalid entry, such as -1.
    let listed = variable.split(',').map_while(|entry| nvidia.get(entry.trim().parse::<usize>().ok()?));
    Some(listed.chain(&others).map(|gpu| gpu.number).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variable_counts_nvidias_gpus_in_bus_order() {
        let gpu = |number, bus: Option<&str>| Gpu { number, nvidia_bus: bus.map(str::to_owned) };
        let gpus = [gpu(0, Some("0000:81:00.0")), gpu(1, None), gpu(2, Some("0000:01:00.0"))];
        assert_eq!(visible(&gpus, "1"), Some(vec![0, 1]));
        assert_eq!(visible(&gpus, "0, 1"), Some(vec![2, 0, 1]));
        for hidden in ["", "-1", "NoDevFiles", "7,0"] {
            assert_eq!(visible(&gpus, hidden), Some(vec![1]));
        }
        assert_eq!(visible(&gpus, "GPU-8932f937"), None);
    }
}
