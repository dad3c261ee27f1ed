//! Sends bytes to the device, a quarter of what floats would be, and widens them there.

use burn::prelude::{Device, Tensor as BurnTensor};
use cubecl::prelude::*;

use super::launch::{arg, threads, units, upload};
use crate::ops::backend::{from_gpu, gpu_view};

/// Each byte times `scale`.
pub(crate) fn upload_bytes<const D: usize>(
    mut bytes: Vec<u8>,
    scale: f32,
    shape: [usize; D],
    device: &Device,
) -> BurnTensor<D> {
    let values = gpu_view(BurnTensor::<D>::empty(shape, device));
    let count = bytes.len();
    bytes.resize(count.next_multiple_of(4), 0);
    let words = upload(&values, bytes.as_chunks::<4>().0);
    widen::launch(&values.client, threads(count), units(), arg(&words), arg(&values), scale);
    from_gpu(values)
}

#[cube(launch)]
fn widen(words: &[u32], values: &mut [f32], scale: f32) {
    let at = ABSOLUTE_POS;
    if at < values.len() {
        values[at] = f32::cast_from((words[at / 4] >> u32::cast_from(at % 4 * 8)) & 0xff) * scale;
    }
}
