//! Keeps a copy of the replay's frames on a GPU. Each then travels once, and a batch is only a list of indices.

use burn::prelude::*;
use foveate_env::games::{EnvSpec, ObsDtype, ReplayBuffer};
use foveate_env::geometry::BYTE_SCALE;
use foveate_models::ops::backend::flex;
use foveate_models::ops::{ByteRows, upload_rows};

/// A larger replay could crowd the network out of a small GPU.
const MAX_BYTES: usize = 1 << 30;
/// A restored replay goes in parts of about this size, since each is copied on the host first.
const MAX_WRITE_BYTES: usize = 1 << 24;

pub(super) struct DeviceFrames {
    /// Frame `t` is in the row `t % capacity`.
    rows: ByteRows,
    capacity: u64,
    frames_per_write: u64,
    /// The index of the first frame that is not yet there.
    next: u64,
}

impl DeviceFrames {
    /// There are none on the CPU, for observations that are no bytes, or for a replay that is too large.
    pub(super) fn new(capacity: usize, spec: EnvSpec, device: &Device) -> Option<Self> {
        if spec.obs_dtype != ObsDtype::U8 || capacity * spec.obs_bytes() > MAX_BYTES {
            return None;
        }
        Some(Self {
            rows: ByteRows::new(capacity, spec.obs_bytes(), device)?,
            capacity: capacity as u64,
            frames_per_write: MAX_WRITE_BYTES.div_ceil(spec.obs_bytes()) as u64,
            next: 0,
        })
    }

    /// The rows of the frames of the stacks that end with the `last` ones, as a tensor on the host.
    pub(super) fn indices(&mut self, buffer: &ReplayBuffer, last: &[u64]) -> Tensor<2> {
        self.catch_up(buffer);
        let rows = last.iter().flat_map(|&t| buffer.stack_indices(t)).map(|t| (t % self.capacity) as f32);
        upload_rows(rows.collect(), last.len(), &flex())
    }

    /// A row for each of these [`indices`](Self::indices), once they are on the device.
    pub(super) fn select(&self, indices: Tensor<2>) -> Tensor<2> {
        self.rows.select(indices.flatten(0, 1), BYTE_SCALE)
    }

    fn catch_up(&mut self, buffer: &ReplayBuffer) {
        let stored = buffer.indices();
        self.next = self.next.max(stored.start);
        while self.next < stored.end {
            let row = self.next % self.capacity;
            let end = stored.end.min(self.next + self.frames_per_write.min(self.capacity - row));
            self.rows.write(row as usize, (self.next..end).map(|t| buffer.frame(t)));
            self.next = end;
        }
    }
}
