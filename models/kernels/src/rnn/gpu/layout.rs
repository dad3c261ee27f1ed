//! How episodes are laid out over workgroups.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::{CubeCount, CubeDim};

use crate::gpu::launch::{UNITS, max_bindings, workgroups};

/// The buffers that the largest of these kernels binds.
const BINDINGS: usize = 22;
/// Fewer workgroups than this would leave a large GPU idle.
const MIN_WORKGROUPS: usize = 128;

/// The numbers that a recurrent kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CoreConfig {
    /// Threads in a workgroup.
    pub(crate) units: usize,
    /// Episodes in a workgroup. They share each weight that it reads.
    pub(crate) slots: usize,
    /// The weights that a thread reads at once.
    pub(crate) vector_size: usize,
    pub(crate) lstm: bool,
    /// The widths of the core's input, of its state, and of its pre-activations.
    pub(crate) inputs: usize,
    pub(crate) hidden: usize,
    pub(crate) gates: usize,
}

impl CoreConfig {
    /// The most episodes in a workgroup that leave a large GPU busy and fit the adapter of `like`.
    ///
    /// Before the core, an episode holds `encoder_values` more, which come from layers of the `encoder_widths`.
    pub(crate) fn new(
        [inputs, hidden, gates]: [usize; 3],
        encoder_values: usize,
        encoder_widths: &[usize],
        episodes: usize,
        like: &CubeTensor,
    ) -> Result<Self, String> {
        let bindings = max_bindings(like);
        if bindings < BINDINGS {
            return Err(format!("the adapter binds {bindings} buffers, and the kernel needs {BINDINGS}"));
        }
        let is_even = [inputs, hidden].iter().chain(encoder_widths).all(|width| width.is_multiple_of(4));
        let mut config = Self {
            units: gates.next_power_of_two().clamp(32, UNITS),
            slots: 1,
            vector_size: if is_even { 4 } else { 1 },
            lstm: gates > hidden,
            inputs,
            hidden,
            gates,
        };
        let bytes = 4 * (encoder_values + config.values() + config.partial_sums());
        let limit = like.client.properties().hardware.max_shared_memory_size;
        if bytes > limit {
            return Err(format!(
                "an episode needs {bytes} bytes of shared memory, and the adapter has {limit}"
            ));
        }
        let fits = |slots: &usize| slots * MIN_WORKGROUPS <= episodes && slots * bytes <= limit;
        config.slots = [4, 2].into_iter().find(fits).unwrap_or(1);
        Ok(config)
    }

    /// The core's input, hidden state, cell and gates, for one episode.
    pub(crate) fn values(self) -> usize {
        self.inputs + 2 * self.hidden + self.gates
    }

    /// The values that hold the partial sums of threads that share a layer's inputs, for one episode.
    pub(crate) fn partial_sums(self) -> usize {
        self.units * self.vector_size
    }

    pub(crate) fn grid(self, episodes: usize) -> (CubeCount, CubeDim) {
        (workgroups(episodes.div_ceil(self.slots)), CubeDim::new_1d(self.units as u32))
    }
}
