//! How a RAM's episodes are laid out over workgroups.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::{CubeCount, CubeDim};

use super::launch::workgroups;
use crate::ops::shapes::{Pooling, RamShape};

/// The buffers that the forward kernel binds, and one for its sizes.
const BINDINGS: u32 = 22;
/// Fewer workgroups than this would leave a large GPU idle.
const MIN_WORKGROUPS: usize = 128;

/// The numbers that a kernel is compiled for. The widths are those of [`RamShape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct KernelConfig {
    /// Threads in a workgroup.
    pub(super) units: usize,
    /// Episodes in a workgroup. They share each weight that it reads.
    pub(super) slots: usize,
    pub(super) lstm: bool,
    pub(super) max_pool: bool,
    pub(super) patch: usize,
    pub(super) patches: usize,
    pub(super) patch_units: usize,
    pub(super) concat: usize,
    pub(super) glimpse: usize,
    pub(super) hidden: usize,
    pub(super) gates: usize,
}

impl KernelConfig {
    /// The most episodes in a workgroup that leave a large GPU busy and fit the adapter of `like`.
    pub(super) fn new(shape: RamShape, episodes: usize, like: &CubeTensor) -> Result<Self, String> {
        let hardware = &like.client.properties().hardware;
        if hardware.max_bindings < BINDINGS {
            let bindings = hardware.max_bindings;
            return Err(format!("the adapter binds {bindings} buffers, and the kernel needs {BINDINGS}"));
        }
        let RamShape { retina, lstm, patches, patch_units, concat, glimpse, hidden, gates } = shape;
        let bytes = 4 * (patches + 2 + concat + glimpse + 2 * hidden + gates);
        let limit = hardware.max_shared_memory_size;
        if bytes > limit {
            return Err(format!(
                "an episode needs {bytes} bytes of shared memory, and the adapter has {limit}"
            ));
        }
        let fits = |slots: &usize| slots * MIN_WORKGROUPS <= episodes && slots * bytes <= limit;
        Ok(Self {
            units: gates.next_power_of_two().clamp(32, 512).min(hardware.max_units_per_cube as usize),
            slots: [4, 2].into_iter().find(fits).unwrap_or(1),
            lstm,
            max_pool: retina.pooling == Pooling::Max,
            patch: retina.patch,
            patches,
            patch_units,
            concat,
            glimpse,
            hidden,
            gates,
        })
    }

    pub(super) fn grid(self, episodes: usize) -> (CubeCount, CubeDim) {
        (workgroups(episodes.div_ceil(self.slots)), CubeDim::new_1d(self.units as u32))
    }
}
